"""What a task's or a phase's `closed` must hold, judged from the record alone."""

from __future__ import annotations

import re

from stepwell.model.task import RESULTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TREE = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")


def result_of(closing: object) -> str | None:
    result = str(closing.get("result")).lower() if isinstance(closing, dict) else None
    return result if result in RESULTS else None


def entries(closing: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """The checks, criteria or approvals. Anything else under that key counts as none."""
    value = closing.get(key)
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def paths_of(check: dict[str, Any]) -> list[str]:
    """The `paths` of one of a closing's checks."""
    paths = check.get("paths")
    return [each for each in paths if isinstance(each, str) and "\0" not in each] if isinstance(paths, list) else []


def missing_evidence(closing: Any, *, is_issue: bool = False) -> str | None:
    """Why no Stepwell can have written this closing, or None."""
    result = result_of(closing)
    if result is None:
        return "it has no `closed` record with a result"
    if result == "imported":
        return None
    if not _TREE.fullmatch(str(closing.get("work"))):
        return "`closed.work` is not a work hash"
    checks = entries(closing, "checks")
    for check in checks:
        if check.get("result") != "green" and (check.get("result"), result) != ("waived", "waived"):
            return f"it is {result}, but check `{check.get('name')}` is recorded as {check.get('result')}"
    if result != "unverified" and not (checks or entries(closing, "criteria")):
        return f"it is {result}, but records no check"
    if is_issue and not any(check.get("name") == "regression-test" for check in checks):
        return "it is an issue, but records no regression test"
    return None


def missing_approvals(closing: dict[str, Any]) -> list[str]:
    """The gates that the closing shows were passed, and holds no approval for."""
    needed = {
        "waiver": any(check.get("result") == "waived" for check in entries(closing, "checks")),
        "criteria": any(criterion.get("result") == "approved" for criterion in entries(closing, "criteria")),
    }
    given = {approval.get("gate") for approval in entries(closing, "approvals") if approval.get("route")}
    return [gate for gate, passed in needed.items() if passed and gate not in given]
