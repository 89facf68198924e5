"""What an agent may write at the moment. The before-tool hook builds this on every call, so it is light."""

from __future__ import annotations

from stepwell.model.writable import TESTS, may_write
from stepwell.store.layout import LEARNINGS, LOCAL, NOTES, WORK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.wiring import HostTraces
    from stepwell.store.layout import Layout
    from stepwell.store.state.hook_state import Guard


class Limits:
    def __init__(
        self, layout: Layout, guard: Guard | None, hosts: HostTraces, *, discussing: bool, reviewing: bool
    ) -> None:
        self.layout, self.guard, self.hosts, self.reviewing = layout, guard, hosts, reviewing
        self.discussing = discussing = discussing or reviewing  # a reviewer has the limits of a `d:` turn
        writes = [WORK, LOCAL] if discussing else guard.writes if guard else None
        self.writes = None if writes is None else [*writes, *hosts.plan_folders]
        self.guards_commits = discussing or bool(guard and (not guard.commits or guard.approved_work))

    def forbids(self, inside: str | None) -> bool:
        """Whether a read-only turn or stage covers this path from the root. None is outside the worktree."""
        return inside is not None and not may_write(self.writes, inside, _is_test)

    def may_hold_rules(self, full: str, inside: str | None) -> bool:
        """A first look at a path: Stepwell's state and notes always matter, and during a task so do hidden folders."""
        from stepwell.store.state.paths import is_state

        if is_state(self.layout, full) or (inside or "").startswith((f"{NOTES}/", f"{LEARNINGS}/")):
            return True
        hidden = "/." in full if inside is None else inside[0] == "." and not inside.startswith((WORK, LOCAL))
        return (hidden or full.endswith("/commit-msg")) and self.guard is not None

    def why_read_only(self) -> str:
        guard = self.guard
        if self.reviewing:
            return "a reviewer is read-only. Report the finding, and try things in a folder outside the repository."
        if self.discussing or guard is None:
            return "a `d:` turn is read-only. Describe the change; the next prompt lifts this."
        if guard.owed:
            return f"{guard.owed} Files are read-only until a person approves: `stepwell flow status` has the question."
        tests = ", apart from tests" if TESTS in (guard.writes or ()) else ""
        return (
            f"stage {guard.stage} of task {guard.ref} is read-only{tests}. "
            f"Write notes in {WORK}/{guard.task}/ and scratch "
            "files outside the repository. `stepwell flow advance` moves on, or asks for the approval that it needs. "
            "A person can also run `stepwell pause`."
        )


def _is_test(path: str) -> bool:
    from stepwell.core.proof.test_files import belongs_to_tests  # it imports `re`, and few stages ask

    return belongs_to_tests(path) or belongs_to_tests(f"{path}/")
