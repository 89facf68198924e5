"""Opening a session, and its brief."""

from __future__ import annotations

import os

from stepwell.core import working_memory
from stepwell.core.projects import project_at
from stepwell.core.queue import load_queue
from stepwell.hosts.events import Answer
from stepwell.install.locations import command_to_wire, missing_local_parts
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


def answer(
    event: Event, layout: Layout, actor: Actor, git_status: Callable[[], Status], scanned: Callable[[], bytes] | None
) -> Answer:
    project = project_at(layout)
    queue, trouble = None, ""
    is_quiet = event.kind == "subagent-start" or event.source == "compact"
    with working_memory.TagsAskedOnce(project):
        # Git answers these while the queue is loaded. The first answer is remembered for the brief.
        described = meanwhile(lambda: working_memory.describe_head(project, project.git.head()))
        notice = meanwhile(lambda: "" if is_quiet else _notice(project))
        if event.kind == "session-start":
            try:
                _export(layout, actor)
                queue = _open(project, event, actor, scanned)
                if actor.session:
                    last_session.take_reports(project, actor, git_status)
            except (Refused, OSError) as error:
                trouble = f"Stepwell could not record this session's start. {error}"
        queue = queue or load_queue(project, None if trouble else scanned)
        overview = read_overview(project, actor, queue, git_status())
        described()
        lost = hook_state.take_lost(layout) if event.kind == "session-start" else None
        brief = render_brief(overview, for_subagent=event.kind == "subagent-start", news=lost.reason if lost else "")
    return Answer(context=brief, notice="" if is_quiet else notice() or trouble)


def _open(project: Project, event: Event, actor: Actor, scanned: Callable[[], bytes] | None) -> Queue:
    if actor.session and event.source != "compact":
        hook_state.write_turn(project.layout, actor.session, None)
    # One locked step: a `start` or `done` between the load and the publishing would be overwritten.
    with project.writing() as write:
        if actor.session:
            process = os.environ.get("CLAUDE_PID")
            lifecycle.open_session(project, actor, host=event.host, source=event.source, process=process)
        queue = load_queue(project, scanned)
        if queue.active_claim and not queue.active:
            queue = load_queue(project)  # the task may have been added and started since the scan
        write.queue = queue
    if actor.session:
        run_notes.open_folder(project, actor, actor.session, event.host)
    return queue


def _notice(project: Project) -> str:
    if project.config_error:
        return f"Stepwell cannot read its config, so tasks cannot be started or closed. {project.config_error.message}"
    if missing := missing_local_parts(project.layout):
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
