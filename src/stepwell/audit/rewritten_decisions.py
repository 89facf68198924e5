"""The alarm for an accepted decision whose text was changed, in the worktree or by a commit."""

from __future__ import annotations

from stepwell.model.finding import ALARM, Finding
from stepwell.system.shell import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.planning.decision_files import Decision


def rewritten(decision: Decision, holder: str | None = None) -> Finding:
    """`holder` is a commit that has the file, when that is gone."""
    actual, fix = "its text was changed", f"stepwell adr restore {decision.number}"
    if holder:
        actual = "its file was deleted, or cannot be read"
        fix = f"git restore --source={holder[:12]} -- {quote(f':/{decision.path}')}"
    expected = f"{decision.ref} as it was accepted"
    return Finding(type="adr-rewritten", level=ALARM, expected=expected, actual=actual, fix=fix, path=decision.path)
