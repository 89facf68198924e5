"""Opening a session, and its brief."""

from __future__ import annotations

import os

from stepwell.audit import drift, drift_commits
from stepwell.core import working_memory
from stepwell.core.projects import project_at
from stepwell.core.queue import load_queue
from stepwell.hosts.events import Answer
from stepwell.install.locations import ask_for_hooks_paths, command_to_wire, missing_local_parts
from stepwell.model.errors import Refused
from stepwell.sessions import last_session, lifecycle, run_notes
from stepwell.status.briefs import render_brief
from stepwell.status.overview import read_overview
from stepwell.store.project import Project
from stepwell.store.state import hook_state, run_folders
from stepwell.store.state.paths import shims_folder
from stepwell.system.shell import quote
from stepwell.system.spawn import meanwhile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from stepwell.hosts.events import Event
    from stepwell.model.actor import Actor
    from stepwell.model.queue import Queue
    from stepwell.store.layout import Layout
    from stepwell.system.git import Status


def answer(event: Event, layout: Layout, actor: Actor, git_status: Callable[[], Status]) -> Answer:
    project = project_at(layout)
    queue, trouble = None, ""
    is_quiet = event.kind == "subagent-start" or event.source == "compact"
    hooks_paths = None if is_quiet else ask_for_hooks_paths(layout)
    wait_for_git = _ask_about_new_commits(project)
    if event.kind == "session-start":
        try:
            _export(layout, actor)
            if actor.session:  # first, since the scan of the task files is still under way
                last_session.take_reports(project, actor, git_status)
            queue = _open(project, event, actor)
        except (Refused, OSError) as error:
            trouble = f"Stepwell could not record this session's start. {error}"
    queue = queue or load_queue(project)
    wait_for_git()
    overview = read_overview(project, actor, queue, git_status())
    lost = hook_state.take_lost(layout) if event.kind == "session-start" else None
    brief = render_brief(overview, for_subagent=event.kind == "subagent-start", news=lost.reason if lost else "")
    return Answer(context=brief, notice=(_notice(project, hooks_paths()) or trouble) if hooks_paths else "")


def _ask_about_new_commits(project: Project) -> Callable[[], object]:
    """After a pull, git answers while the queue is loaded, and the answers are remembered for the brief."""
    head = project.git.head()
    if not (head and drift_commits.are_unseen(project, head)):
        return lambda: None

    def ask(*questions: Callable[[Project, str], object]) -> None:
        try:
            for question in questions:
                question(project, head)
        except (Refused, OSError):
            pass  # the brief asks again what it needs, and says what is wrong

    audited = meanwhile(lambda: ask(drift_commits.read_ahead))
    described = meanwhile(lambda: ask(drift.describe_ahead, working_memory.describe_head))
    return lambda: [wait() for wait in (audited, described)]


def _open(project: Project, event: Event, actor: Actor) -> Queue:
    if actor.session and event.source != "compact":
        hook_state.write_turn(project.layout, actor.session, None)
    # One locked step: a `start` or `done` between the load and the publishing would be overwritten.
    with project.writing() as write:
        if actor.session:
            process = os.environ.get("CLAUDE_PID")
            lifecycle.open_session(project, actor, host=event.host, source=event.source, process=process)
        write.queue = queue = load_queue(project)
    if actor.session:
        run_notes.open_folder(project, actor, actor.session, event.host)
    return queue


def _notice(project: Project, hooks_paths: list[str]) -> str:
    if project.config_error:
        return f"Stepwell cannot read its config, so tasks cannot be started or closed. {project.config_error.message}"
    if missing := missing_local_parts(project.layout, hooks_paths):
        return f"This clone is missing Stepwell's {' and '.join(missing)}: run `{command_to_wire(project.layout)}`."
    return ""


def _export(layout: Layout, actor: Actor) -> None:
    """The agent's shell reads this file. With it, `stepwell` is found even on a bare PATH."""
    target = os.environ.get("CLAUDE_ENV_FILE")
    if not target:
        return
    variables = {"STEPWELL_PROJECT_DIR": layout.root, "STEPWELL_ROLE": actor.role}
    if actor.session:
        folder = layout.at(run_folders.folder_of(actor.session))
        variables |= {"STEPWELL_RUN_ID": actor.session, "STEPWELL_RUN_DIR": folder}
    lines = [
        f'PATH="$PATH":{quote(shims_folder(layout))}',
        *(f"{key}={quote(each)}" for key, each in variables.items()),
    ]
    with open(target, "ab") as file:
        file.write(os.fsencode("".join(f"export {line}\n" for line in lines)))
