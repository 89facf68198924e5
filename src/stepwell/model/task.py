"""A task, and the rules for its id and step number."""

from __future__ import annotations

from stepwell.model.record import Record

STATUSES = ("pending", "blocked", "done", "dropped")
PRIORITIES = ("critical", "high", "medium", "low")
RESULTS = ("verified", "partial", "unverified", "waived", "imported")


class Task(Record):
    """What a task file's frontmatter says, as the table in `task_fields` reads it. Other keys stay in the file."""

    id: str
    title: str
    status: str = "pending"
    path: str = ""  # from the repository's root
    priority: str = "medium"
    step: str | None = None
    after: list[str] | None = None  # None: a step waits for the step before it
    severity: str | None = None
    halt: str | None = None
    workflow: str | None = None
    command: str | None = None
    model: str | None = None
    restart: bool = False
    type: str | None = None
    acceptance_commands: list[str] = []
    tags: list[str] = []
    link: str | None = None
    created: str = ""
    reason: str | None = None  # why it is blocked or dropped
    result: str | None = None  # `closed.result`; None without a closing
    closed_at: str | None = None
    flags: list[str] = []  # the kinds in `closed.proof`

    @property
    def ref(self) -> str:
        """What people call it: its step number, else its id."""
        return self.step or self.id

    @property
    def phase(self) -> str | None:
        return self.step.partition(".")[0] if self.step else None

    @property
    def is_open(self) -> bool:
        return self.status in ("pending", "blocked")


def is_id(text: str) -> bool:
    """Ids name folders and branches, so they keep to characters that are safe in both."""
    return (
        0 < len(text) <= 100
        and text[0].isalnum()
        and text.replace("-", "").replace("_", "").replace(".", "").isalnum()
        and ".." not in text
    )


def is_number(text: str) -> bool:
    """A phase's number, or half of a step's: `4` or `4a`."""
    digits = text[:-1] if "a" <= text[-1:] <= "z" else text
    return digits.isascii() and digits.isdigit() and len(digits) < 10


def is_step(text: str) -> bool:
    phase, _, position = text.partition(".")
    return is_number(phase) and is_number(position)


def number_key(number: str) -> tuple[int, str]:
    return (int(number), "") if number.isdigit() else (int(number[:-1]), number[-1])


def step_key(step: str) -> tuple[int, str, int, str]:
    phase, _, position = step.partition(".")
    return (*number_key(phase), *number_key(position))
