"""Whether a phase has any work left."""

from __future__ import annotations

from stepwell.core import commits
from stepwell.core.content import Content, is_work
from stepwell.model.errors import Refused
from stepwell.model.phase import Phase
from stepwell.model.queue import Queue
from stepwell.model.task import Task
from stepwell.model.text import clip, some_of
from stepwell.store.layout import TASKS
from stepwell.store.project import Project
from stepwell.store.records import history


def require_finished(project: Project, queue: Queue, phase: Phase, content: Content) -> None:
    """Refuses with everything that stands in the way, not just the first."""
    steps = queue.steps_of(phase.number)
    blockers = [task for task in queue.tasks if task.severity == "blocker"]
    uncommitted = set(commits.changed_under(project, [TASKS]))
    missing: list[tuple[str, str, str]] = []
    for problem in queue.problems[:5]:
        missing.append(("bad-file", f"{problem}, and may be one of its steps", f"fix {problem.path}"))
    if found := [task for task in steps if task.is_open]:
        first = found[0]
        finish = f"`stepwell {'reopen' if first.status == 'blocked' else 'start'} {first.id}`"
        finish = "`stepwell done`" if first is queue.active else finish
        missing.append(("open-steps", f"steps are open: {_named(found)}", f"{finish} or `stepwell drop {first.id}`"))
    if found := [task for task in blockers if task.is_open]:
        missing.append(("open-blocker", f"blockers are open: {_named(found)}", f"`stepwell issue close {found[0].id}`"))
    done = [task for task in (*steps, *blockers) if task.status == "done"]
    if found := [t for t in done if not t.result or (t.path in uncommitted and not is_on_record(project, t))]:
        missing.append(
            ("no-evidence", f"marked done with no evidence: {_named(found)}", f"`stepwell done {found[0].id}`")
        )
    if dirty := [path for path in content.dirty if is_work(project, path)]:
        message = f"the tag would not hold these uncommitted files: {some_of(dirty)}"
        missing.append(("dirty-tree", message, "`stepwell commit` or `git stash -u`"))
    if missing:
        message = f"Phase {phase.number} cannot close:" + "".join(f"\n  - {what}" for _, what, _ in missing)
        hint = f"First {'; '.join(fix for _, _, fix in missing)}. Then run {retry_command(phase)} again."
        raise Refused(missing[0][0], message, hint, missing=[code for code, _, _ in missing])


def _named(found: list[Task]) -> str:
    return some_of([f"{task.ref} ({clip(task.title, 50)})" for task in found])


def retry_command(phase: Phase) -> str:
    return f"`stepwell phase close {phase.number}`"


def is_on_record(project: Project, record: Phase | Task) -> bool:
    """Whether it has a closing that was not just typed into the file."""
    git = project.git
    if not record.result:
        return False
    is_new_import = record.result == "imported" and git.show("HEAD", record.path) is None
    return is_new_import or bool(history.closing_at(git, "HEAD", record.path)) or git.is_ignored(record.path)
