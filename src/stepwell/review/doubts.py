"""What in a closing deserves a closer look."""

from __future__ import annotations

from typing import Any

from stepwell.core import acceptance
from stepwell.model.closing import entries, result_of
from stepwell.model.proof import proof_of
from stepwell.model.text import one_line
from stepwell.review.item import Verdict

_RESULTS = {
    "partial": "Its checks also saw files that were never committed.",
    "unverified": "No check was configured, so none has run.",
}


def doubts_in(closing: dict[str, Any]) -> list[str]:
    """In a word each."""
    proof, result, verdict = proof_of(closing), result_of(closing), verdict_in(closing)
    found = {
        **{flag.kind: True for flag in (proof.flags if proof else ())},
        str(result): result in ("waived", *_RESULTS),
        "no-changes": closing.get("no_changes"),
        "self-reviewed": verdict and verdict.by_author,
        "own-acceptance": any(each.get("same_session") for each in entries(closing, "acceptance")),
        "remarks": proof and proof.remarks and not proof.proven,
    }
    return [word for word, applies in found.items() if applies]


def remarks_on(closing: dict[str, Any]) -> list[str]:
    """In a sentence each, less what the proof says itself."""
    waived = (check for check in entries(closing, "checks") if check.get("result") == "waived")
    verdict, unchanged = verdict_in(closing), closing.get("no_changes")
    found = [
        _RESULTS.get(result_of(closing) or ""),
        *(f"Check `{check.get('name')}` was waived: {check.get('reason')}" for check in waived),
        unchanged and f"It was closed with no changes: {unchanged}",
        verdict and verdict.by_author and "The review's verdict came from the session that did the work.",
        *acceptance.remarks(closing),
    ]
    return [one_line(each) for each in found if isinstance(each, str)]


def verdict_in(closing: dict[str, Any]) -> Verdict | None:
    stored = closing.get("verdict")
    if not isinstance(stored, dict):
        return None
    return Verdict(
        verdict=str(stored.get("verdict")),
        notes=str(stored.get("notes") or ""),
        by=str(stored["by"]) if stored.get("by") else None,
        by_author=stored.get("by_author") is True,
    )


def cost_in(closing: dict[str, Any]) -> float | None:
    cost = closing.get("cost_usd")
    return float(cost) if isinstance(cost, int | float) and cost > 0 else None
