"""Who is calling: a person or an agent, and in which session."""

from __future__ import annotations

from stepwell.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    OwnerKind = Literal["named", "session", "terminal"]


class Actor(Record):
    """Who asks for an operation."""

    owner: str
    kind: OwnerKind = "named"  # where the owner's name came from
    session: str | None = None
    in_agent: bool = False
    in_run: bool = False  # an unattended run, or an agent that one started
    attended: bool = False  # a person is at the host's screen
    role: str = "executor"
