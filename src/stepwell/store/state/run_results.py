"""What became of each task that a run took up: for a person's review, and for the next run to go on from."""

from __future__ import annotations

from stepwell.model.gate import Gate
from stepwell.model.record import Record
from stepwell.store.state import parked
from stepwell.system import clock, fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from stepwell.store.project import Project


class RunResult(Record):
    task: str
    # `repair` and `taken-off`: it had landed, and is off the branch again. Only a repair goes on from `commit`.
    state: Literal["landed", "parked", "repair", "taken-off"]
    run_branch: str = ""
    commit: str | None = None  # the task's whole change: as it landed, or as it is kept
    base: str | None = None  # that commit's parent
    branch: str | None = None  # where `commit` is kept, unless it landed
    kept: list[str] = []  # the branches of all attempts that were kept, oldest first
    reason: str = ""
    gate: Gate | None = None  # the one that it was parked at, with the answer once there is one
    question: str = ""  # the agent's, if it was parked for one
    approvals: list[Gate] = []  # given earlier. They hold for this patch,
    patch: str = ""  # which is the id of the change in `commit`
    cost: float = 0  # US dollars, over all runs
    attempts: int = 0  # agent sessions, repairs included, over all runs
    last_message: str = ""
    at: str = ""
    job: str = ""  # which job of which run ended so

    @property
    def approved(self) -> list[Gate]:
        return [*self.approvals, *([self.gate] if self.gate and self.gate.verdict == "approved" else [])]


def save(project: Project, result: RunResult) -> None:
    text = fastjson.dumps(result.replace(at=clock.stamp()).as_dict())
    project.database.put("run_results", task=result.task, state=result.state, result=text)


def read(project: Project, task_id: str) -> RunResult | None:
    text = project.database.value("SELECT result FROM run_results WHERE task = ?", task_id)
    return result_of(text) if text else None


def in_state(project: Project, state: str) -> list[RunResult]:
    """Oldest first. Whether landed work is accepted, or a parked task still parked, is for git and the queue to say."""
    rows = project.database.rows("SELECT result FROM run_results WHERE state = ? ORDER BY rowid", state)
    return [result_of(row["result"]) for row in rows]


def waiting_gates(project: Project) -> list[Gate]:
    """Their content is the kept commit, so it cannot change while they wait."""
    still_parked = parked.reasons(project)
    gates = (result.gate for result in in_state(project, "parked") if result.task in still_parked)
    return [gate for gate in gates if gate and gate.verdict == "waiting"]


def answer_gate(project: Project, gate: Gate) -> None:
    """Keep the verdict on a parked task's gate, and offer the task to the next run. Call it inside `writing()`."""
    if result := read(project, gate.target):
        save(project, result.replace(gate=gate))
        parked.unpark(project, gate.target)


def ask_for_repair(project: Project, task_id: str, *, commit: str, reason: str, branch: str | None = None) -> None:
    """Have the next run put this commit's change on its tip, and give it to an agent with the reason."""
    _take_back(project, task_id, branch, state="repair", commit=commit, base=None, reason=reason)


def note_taken_off(project: Project, task_id: str, *, reason: str, branch: str | None = None) -> None:
    """The next run starts this task afresh. `branch` keeps the work that was taken off."""
    _take_back(project, task_id, branch, state="taken-off", reason=reason)


def _take_back(project: Project, task_id: str, branch: str | None, **changes: object) -> None:
    result = read(project, task_id) or RunResult(task=task_id, state="taken-off")
    kept = list(dict.fromkeys([*result.kept, *filter(None, [branch])]))
    save(project, result.replace(branch=branch, kept=kept, gate=None, question="", **changes))
    parked.unpark(project, task_id)


def result_of(text: str) -> RunResult:
    values = fastjson.loads(text)
    gate, approvals = values["gate"], values["approvals"]
    return RunResult(**{**values, "gate": gate and Gate(**gate), "approvals": [Gate(**each) for each in approvals]})
