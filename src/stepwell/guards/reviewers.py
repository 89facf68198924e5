"""Which subagents are Stepwell's reviewers. They need a shell for the diff and the tests, and may change nothing."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.layout import Layout

_REVIEWERS = ("x-reviewer", "x-reviewer-quick", "x-security-reviewer")
_PLUGIN = "stepwell:"


def is_reviewer(layout: Layout, agent: str) -> bool:
    if not agent.endswith(_REVIEWERS):
        return False
    from stepwell.guards.objections import skill_prefix

    return agent.removeprefix(_PLUGIN) in _REVIEWERS or agent.removeprefix(skill_prefix(layout)) in _REVIEWERS
