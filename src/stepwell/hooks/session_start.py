"""Session start, also after a clear or a compaction, and subagent start: the brief."""

from __future__ import annotations

import os

from stepwell.hosts.events import Answer
from stepwell.install.locations import missing_local_parts, shims_folder
from stepwell.model.errors import BadFile
from stepwell.render.brief import render_brief
from stepwell.store import live, run_folders
from stepwell.store.project import Project
from stepwell.system.shell import quote
from stepwell.work import guard, run_notes, sessions
from stepwell.work.overview import read_overview

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.hosts.events import Event
    from stepwell.model.actor import Actor
    from stepwell.store.layout import Layout


def handle(event: Event, layout: Layout, actor: Actor) -> Answer:
    project = Project(layout)
    if event.kind == "subagent-start":
        return Answer(context=render_brief(read_overview(project, actor)))
    if actor.session and not project.config_error:
        process = os.environ.get("CLAUDE_PID")
        sessions.open_session(project, actor, host=event.host, source=event.source, process=process)
        if event.source != "compact":
            live.write_turn(layout, actor.session, None)
    overview = read_overview(project, actor)
    guard.publish(project, overview.queue)
    trouble = ""
    try:
        if actor.session:
            run_notes.open_folder(project, actor, actor.session, event.host)
        _export(layout, actor)
    except (BadFile, OSError) as error:
        trouble = f"Stepwell could not open this session's run folder. {error}"
    notice = "" if event.source == "compact" else _notice(project) or trouble
    return Answer(context=render_brief(overview), notice=notice)


def _notice(project: Project) -> str:
    if project.config_error:
        return f"Stepwell cannot read its config, so tasks cannot be started or closed. {project.config_error.message}"
    if missing := missing_local_parts(project.layout):
        return f"This clone is missing Stepwell's {' and '.join(missing)}: run `stepwell init`."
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
