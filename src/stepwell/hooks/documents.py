"""What the after-tool and stop hooks do about documents. They import this only when one may have been touched."""

from __future__ import annotations

import os
import time

from stepwell.documents.document import may_be_document
from stepwell.hosts.events import Answer
from stepwell.model.errors import BadFile
from stepwell.store.records.config import load_config
from stepwell.store.state import hook_state
from stepwell.store.state.changed_documents import Touched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.hosts.events import Event
    from stepwell.model.actor import Actor
    from stepwell.store.layout import Layout

_JUST_NOW_SECONDS = 10
_FAULTS_SHOWN = 10
_DOCUMENTS_SHOWN = 12  # a host cuts off a longer report
_SHELL_PUNCTUATION = dict.fromkeys(map(ord, "\"'<>|;&()=`"), " ")


def after_edit(event: Event, layout: Layout, actor: Actor, edited: list[str]) -> Answer | None:
    """Note the documents that a tool changed, and tell the agent of invalid frontmatter."""
    try:
        folder = load_config(layout).documents.folder
    except BadFile:
        return None  # session start has said so
    command = event.tool.command if event.tool else None
    candidates = _just_written(command, event.cwd, layout) if command else edited
    paths = sorted({path for path in candidates if may_be_document(path, folder)})
    if not paths or hook_state.read_pause(layout):
        return None
    from stepwell.core.projects import project_at
    from stepwell.documents.triage import find_faults, still_there

    project, touched = project_at(layout), Touched(layout, actor.session or actor.owner)
    touched.note("changed", paths)
    warned = touched.noted("warned")
    unreadable, faults = find_faults(project, still_there(project, paths))
    # An old document's missing field is said once a turn, not after each edit to its text.
    told = [*map(str, unreadable), *(fault for fault in faults if fault not in warned)][:_FAULTS_SHOWN]
    if not told:
        return None
    touched.note("warned", told)
    return Answer(context="\n".join(["[stepwell] Invalid frontmatter:", *told]))


def at_stop(layout: Layout, actor: Actor, touched: Touched, answer: Answer | None) -> Answer | None:
    """Add the turn's one report to `answer`. It is a dry run, since hooks change no tracked file."""
    paths = touched.to_report()
    # Nobody is there to dispatch a review in an unattended run, and its edits would come after the task's commit.
    silent = not paths or os.environ.get("STEPWELL_TASK") or hook_state.read_pause(layout)
    # Cleared first: if the report fails, later turns must not fail over it too.
    changed = touched.noted("changed")
    touched.clear()
    if silent or not (report := _report(layout, actor, paths)):
        return answer
    touched.note("changed", changed)
    touched.note("reported", paths)
    return (answer or Answer()).replace(send_back=report)


def _report(layout: Layout, actor: Actor, paths: list[str]) -> str:
    from stepwell.core.projects import project_at
    from stepwell.documents.triage import still_there, triage
    from stepwell.documents.triage_report import render_report

    project = project_at(layout)
    if project.config_error:
        return ""
    report = triage(project, actor, still_there(project, paths), dry_run=True)
    if not any(each.has_work for each in report.documents):
        return ""
    shown = sorted(report.documents, key=lambda each: not each.has_work)[:_DOCUMENTS_SHOWN]
    rest = len(report.documents) - len(shown)
    return (
        f"[stepwell] This turn changed documents.\n\n{render_report(report.replace(documents=shown))}\n\n"
        + (f"{rest} more are not shown. " if rest else "")
        + "Nothing was edited. `stepwell triage` applies the changes, and the cdocs triage skill says how to act on "
        "the rest. If the person wants it left for now, say what waits and stop."
    )


def _just_written(command: str, cwd: str, layout: Layout) -> list[str]:
    """A shell command does not say what it writes: take the Markdown files that it names and that are new."""
    if "stepwell triage" in command:
        return []  # it has just reported on its own edits
    paths = []
    for word in {word for word in command.translate(_SHELL_PUNCTUATION).split() if word.endswith(".md")}:
        try:
            is_new = os.stat(os.path.join(cwd, word)).st_mtime > time.time() - _JUST_NOW_SECONDS
        except (OSError, ValueError):
            continue
        if is_new and (path := layout.relative(word, cwd)):
            paths.append(path)
    return paths
