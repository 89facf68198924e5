"""A phase: a numbered group of tasks that ends with a git tag."""

from __future__ import annotations

from stepwell.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.config import Config

PHASE_TRAILER = "Stepwell-Phase"
ROLLBACK_TRAILER = "Stepwell-Rollback"


class Phase(Record):
    """What the queue needs of a phase file. Its goal, criteria and deferred items are in the file's body."""

    number: str
    title: str
    path: str = ""
    closed: bool = False
    result: str | None = None  # `closed.result`; None without a closing that `phase close` or an import wrote
    tag: str | None = None  # `closed.tag`

    @property
    def name(self) -> str:
        """The slug in its file's name, which stays when the title changes."""
        return self.path.rpartition("/")[2][: -len(".md")].partition("-")[2]

    @property
    def ref(self) -> str:
        """What gates and commit scopes call it."""
        return f"phase-{self.number}"


class Criterion(Record):
    text: str
    command: str | None = None  # None: a person decides


class PhaseText(Record):
    """A phase file's body."""

    goal: str = ""
    criteria: list[Criterion] = []
    deferred: list[str] = []


def is_carried(task_id: str) -> bool:
    """Whether `phase close` made this task from a deferred item. Their ids are `d` and seven digits of a hash."""
    return len(task_id) == 8 and task_id[0] == "d" and not task_id.strip("0123456789abcdef")


def tag_name(config: Config, phase: Phase) -> str:
    """The tag that a phase was closed with, or will be."""
    name = "-".join(phase.name.split()) or "unnamed"
    return phase.tag or config.phases.tag_format.replace("{n}", phase.number).replace("{name}", name)
