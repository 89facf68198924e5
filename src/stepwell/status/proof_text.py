"""A task's proof, as a terminal shows it."""

from __future__ import annotations

from stepwell.model.proof import Flag, Proof
from stepwell.model.text import one_line, some_of


def proof_lines(proof: Proof | None) -> list[str]:
    """Flags come first, each kind with the way to clear it. A proof that has nothing to say gives no line."""
    if proof is None:
        return []
    lines: list[str] = []
    for kind in dict.fromkeys(flag.kind for flag in proof.flags):
        alike = [flag for flag in proof.flags if flag.kind == kind]
        lines += map(describe_flag, alike)
        lines += [f"  To clear it: {alike[0].way_to_clear}"] if alike[0].way_to_clear else []
    if proof.proven:
        lines.append(f"Proven, by failing before the change and passing after it: {some_of(proof.by, 5)}.")
    return [*lines, *map(one_line, proof.remarks)]


def describe_flag(flag: Flag) -> str:
    return one_line(f"Flag `{flag.kind}`: {flag.detail}" if flag.detail else f"Flag `{flag.kind}`")
