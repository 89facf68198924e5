"""How a task closed, in the words that the board shows."""

from __future__ import annotations

from typing import Any

from stepwell.model.closing import entries
from stepwell.model.proof import Proof, proof_of
from stepwell.review.doubts import doubts_in
from stepwell.store.records.frontmatter import Page


def marks(page: Page) -> list[str]:
    """What sets a closing apart from others with its result."""
    proof = proof_of(page.closing)
    return doubts_in(page.closing) + ["proven"] * bool(proof and proof.proven)


def proof_data(proof: Proof | None) -> dict[str, Any] | None:
    if proof is None:
        return None
    flags = [{"kind": flag.kind, "detail": flag.detail} for flag in proof.flags]
    return {"proven": proof.proven, "by": proof.by, "flags": flags, "remarks": proof.remarks}


def check_lines(closed: dict[str, Any]) -> list[str]:
    return [
        f"{check.get('name')}: {check.get('result')}"
        + (f", {check['tests']} executed" if "tests" in check else "")
        + f" ({check.get('command')})"
        for check in entries(closed, "checks")
    ]
