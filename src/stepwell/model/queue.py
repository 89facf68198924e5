"""Which tasks are ready, in what order, and what the others wait for."""

from __future__ import annotations

from stepwell.model.errors import BadFile, Refused
from stepwell.model.task import number_key
from stepwell.model.task_table import TaskTable, arrange, start_order
from stepwell.model.text import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator

    from stepwell.model.claim import Claim
    from stepwell.model.errors import Problem
    from stepwell.model.phase import Phase
    from stepwell.model.task import Task


class Queue:
    """One worktree's tasks at one moment, joined with the live facts about them."""

    def __init__(
        self,
        tasks: TaskTable | list[Task],
        *,
        phases: list[Phase],
        problems: list[Problem],
        claims: dict[str, Claim],
        parked: dict[str, str],
        done_elsewhere: dict[str, str],
        worktree: str,
        suspended: Collection[str] = (),
    ) -> None:
        self.by_id = TaskTable(tasks, arrange(tasks)) if isinstance(tasks, list) else tasks
        self.phases = sorted(phases, key=lambda phase: number_key(phase.number))
        self.problems = problems
        self.claims = claims
        self.parked = parked  # id to reason
        self.done_elsewhere = done_elsewhere  # id to branch
        self.worktree = worktree
        self.suspended = suspended  # ids whose uncommitted work is kept under a ref
        self.current_phase = next((phase for phase in self.phases if not phase.closed), None)

    @property
    def tasks(self) -> list[Task]:
        """This unpacks every task. Hooks and `next` keep to `by_id` and `ready`."""
        return self.by_id.all()

    @property
    def unproven(self) -> list[Task]:
        """Tasks that are marked done and have no closing."""
        return self.by_id.unproven()

    def steps_of(self, phase: str) -> list[Task]:
        return self.by_id.steps_of(phase)

    def open_steps_of(self, phase: str) -> list[Task]:
        return self.by_id.open_steps_of(phase)

    def matching(self, ref: str) -> list[Task]:
        """The task with this id, else every task with this step number."""
        return [self.by_id[ref]] if ref in self.by_id else self.by_id.numbered(ref)

    def find(self, ref: str) -> Task:
        found = self.matching(ref)
        if len(found) == 1:
            return found[0]
        if found:
            ids = " and ".join(task.id for task in found)
            hint = "Give the id, or run `stepwell validate --fix` to renumber the newer one."
            raise Refused("ambiguous-step", f"Step {ref} names more than one task: {ids}.", hint)
        if problem := self.unreadable(ref):
            raise BadFile(problem.path, problem.line, problem.message)
        near = self.near(ref)
        offers = " or ".join(f"`{name}` ({clip(task.title, 60)})" for name, task in near.items())
        message = f"There is no task `{ref}`.{f' Did you mean {offers}?' if near else ''}"
        hint = "`stepwell list --all` shows every task, and `stepwell list WORD` searches."
        raise Refused("no-such-task", message, hint, near=[task.id for task in near.values()])

    def near(self, ref: str, limit: int = 3) -> dict[str, Task]:
        """What a mistyped id may mean: those that begin so, else those spelt alike, else titles with that word."""
        from difflib import get_close_matches

        typed, tasks = ref.strip().lower(), sorted(self.tasks, key=lambda task: not task.is_open)
        known = {name.lower(): (name, task) for task in tasks for name in (task.id, task.step) if name}
        names = [name for name in known if name.startswith(typed)] or get_close_matches(typed, known, n=limit)
        found = [known[name] for name in names] or [(task.id, task) for task in tasks if typed in task.title.lower()]
        return dict(found[:limit]) if typed else {}

    def unreadable(self, task_id: str) -> Problem | None:
        """The problem with the file that is named after this id."""
        names = (f"{task_id}-", f"{task_id}.md")
        return next((each for each in self.problems if each.path.rpartition("/")[2].startswith(names)), None)

    @property
    def active_claim(self) -> Claim | None:
        """The claim on the task that is in progress in this worktree."""
        started = (claim for claim in self.claims.values() if claim.started_at is not None)
        return next((claim for claim in started if claim.worktree == self.worktree), None)

    @property
    def active(self) -> Task | None:
        claim = self.active_claim
        return self.by_id.get(claim.task) if claim else None

    def status_of(self, task: Task) -> str:
        """The stored status, or the live one that stands over it."""
        claim = self.claims.get(task.id)
        if claim and claim.started_at is not None and claim.worktree == self.worktree:
            return "in_progress"
        if task.status != "pending":
            return task.status
        if claim and not claim.expired:
            return "claimed" if claim.started_at is None else "in_progress"
        return "parked" if task.id in self.parked else "pending"

    def is_suspended(self, task: Task) -> bool:
        return task.is_open and task.id in self.suspended

    def suspended_tasks(self) -> list[Task]:
        return self.by_id.open_among(list(self.suspended))

    def dependencies(self, task: Task) -> list[str]:
        """Ids of the tasks that this one waits for, the implied step before it included."""
        if task.after is None:
            before = self.by_id.step_before(task)
            return [before.id] if before else []
        return [found[0].id if len(found := self.matching(ref)) == 1 else ref for ref in task.after]

    def unmet(self, task: Task) -> list[str]:
        return [
            task_id
            for task_id in self.dependencies(task)
            if task_id not in self.by_id or self.by_id[task_id].status != "done"
        ]

    def in_later_phase(self, task: Task) -> bool:
        phase = task.phase
        return bool(phase and self.current_phase and number_key(phase) > number_key(self.current_phase.number))

    def is_ready(self, task: Task) -> bool:
        return (
            self.status_of(task) == "pending"
            and task.id not in self.done_elsewhere
            and not self.in_later_phase(task)
            and not self.unmet(task)
        )

    def open_tasks(self) -> list[Task]:
        """Pending and blocked tasks, in the order in which they would be started."""
        return list(self.by_id.open())

    def ready(self) -> Iterator[Task]:
        return filter(self.is_ready, self.by_id.open())

    def reserved_by(self, owner: str) -> Task | None:
        """The first task that this owner has claimed, not started, and could start."""
        held = (claim for claim in self.claims.values() if claim.owner == owner and claim.started_at is None)
        tasks = (self.by_id[claim.task] for claim in held if claim.task in self.by_id)
        startable = (task for task in tasks if task.status == "pending" and not self.unmet(task))
        return min(startable, key=start_order, default=None)

    def why_waiting(self, task: Task) -> str | None:
        """Why an open task cannot be started now, in words, or that it is suspended; otherwise None."""
        status = self.status_of(task)
        if status == "blocked":
            return f"blocked: {task.reason or 'no reason given'}"
        if status == "parked":
            return f"parked: {self.parked[task.id]}"
        if status in ("claimed", "in_progress"):
            return f"held by {self.claims[task.id].owner}"
        if task.id in self.done_elsewhere:
            return f"done on branch {self.done_elsewhere[task.id]}, not merged here"
        if unmet := self.unmet(task):
            return self.waits_for(unmet)
        if self.current_phase and self.in_later_phase(task):
            return f"waits for phase {self.current_phase.number} to close"
        return f"suspended: `stepwell start {task.id}` brings its work back" if self.is_suspended(task) else None

    def waits_for(self, unmet: list[str]) -> str:
        return "waits for " + ", ".join(map(self._describe_dependency, unmet))

    def _describe_dependency(self, task_id: str) -> str:
        task = self.by_id.get(task_id)
        if task is None:
            return f"{task_id} ({'unreadable' if self.unreadable(task_id) else 'missing'})"
        return task.ref if task.status == "pending" else f"{task.ref} ({task.status})"

    def cycle_from(self, starts: list[str]) -> list[str]:
        """A circle of dependencies that can be reached from these ids, as `[a, b, a]`; empty if none."""
        cleared: set[str] = set()
        path: dict[str, None] = {}
        pending = [iter(starts)]
        while pending:
            task_id = next(pending[-1], None)
            if task_id is None:
                pending.pop()
                if path:
                    cleared.add(path.popitem()[0])
            elif task_id in path:
                ids = list(path)
                return [*ids[ids.index(task_id) :], task_id]
            elif task_id in self.by_id and task_id not in cleared:
                path[task_id] = None
                pending.append(iter(self.dependencies(self.by_id[task_id])))
        return []

    def with_task(self, task: Task) -> Queue:
        """The queue as it would be with this task added or replaced."""
        return Queue(
            list({**self.by_id, task.id: task}.values()),
            phases=self.phases,
            problems=self.problems,
            claims=self.claims,
            parked=self.parked,
            done_elsewhere=self.done_elsewhere,
            worktree=self.worktree,
            suspended=self.suspended,
        )
