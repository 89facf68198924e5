"""Loading the queue."""

from __future__ import annotations

from stepwell.model.queue import Queue
from stepwell.store import claims, index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.task import Task
    from stepwell.store.project import Project


def load_queue(project: Project) -> Queue:
    # Claims are read first: `done` writes the task's file before it gives up the claim.
    held = claims.all_claims(project)
    tasks, task_problems = index.load_tasks(project.layout, project.database)
    phases, phase_problems = index.load_phases(project.layout, project.database)
    return Queue(
        tasks,
        phases=phases,
        problems=[*task_problems, *phase_problems],
        claims=held,
        parked={row["task"]: row["reason"] for row in project.database.rows("SELECT task, reason FROM parked")},
        done_elsewhere=_done_elsewhere(project, tasks),
        worktree=project.root,
    )


def note_closing(project: Project, task: Task, branch: str, at: str) -> None:
    """Remember that `branch` has this task closed at time `at`, so that other branches do not offer it."""
    project.database.put("closings", task=task.id, branch=branch, path=task.path, at=at)


def _done_elsewhere(project: Project, tasks: list[Task]) -> dict[str, str]:
    closings = project.database.rows("SELECT task, branch, path, at FROM closings")
    pending = {task.id for task in tasks if task.status == "pending"} if closings else set()
    elsewhere = {}
    for closing in closings:
        if closing["task"] in pending:
            branch, path, at = closing["branch"], closing["path"], closing["at"]
            still_there = at in (project.git.show(f"refs/heads/{branch}", path) or "")
            if still_there and not project.git.ask("log", "-1", "--format=%h", f"-S{at}", "--", f":(literal){path}"):
                elsewhere[closing["task"]] = branch
    return elsewhere
