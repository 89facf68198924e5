"""The `[control:...]` blocks: the project's state as structured text, for an agent to read and explain."""

from __future__ import annotations

from stepwell.model.text import clip, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.finding import Fault, Finding
    from stepwell.status.session_facts import SessionFacts

_BRIEF_WIDTH = 160


def drift_block(finding: Finding, width: int = _BRIEF_WIDTH) -> str:
    facts = {key: clip(one_line(getattr(finding, key)), width) for key in ("type", "level", "expected", "actual")}
    commit = {"commit": finding.commit[:12]} if finding.commit else {}
    advice = {"fix": one_line(finding.fix)}  # a command cut short would not run
    return _block("drift", {**facts, **commit, **advice, **({"hint": finding.hint} if finding.hint else {})})


def validate_block(fault: Fault) -> str:
    detail = one_line(f"{fault.path}:{fault.line}: {fault.message}")
    return _block("validate", {"severity": fault.severity, "check": fault.check, "detail": detail, "fix": fault.fix})


def state_block(session_facts: SessionFacts) -> str:
    facts = {
        "branch": session_facts.branch,
        "last-commit-sha": session_facts.commit[:7],
        "last-commit-subject": session_facts.subject,
        "working-tree": "dirty" if session_facts.is_dirty else "clean",
        "last-tag": session_facts.tag,
    }
    return _block("state", {key: clip(one_line(value), 80) for key, value in facts.items()})


def snapshot_block(session_facts: SessionFacts) -> str:
    return _block("snapshot", {"latest-precompact": session_facts.precompact or "none"})


def _block(name: str, fields: dict[str, str]) -> str:
    return "\n".join([f"[control:{name}]", *(f"{key}: {value}" for key, value in fields.items()), f"[/control:{name}]"])
