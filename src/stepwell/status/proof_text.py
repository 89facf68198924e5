"""A task's proof, as a terminal shows it."""

from __future__ import annotations

from typing import Any

from stepwell.core import acceptance
from stepwell.model.proof import Flag, Proof, proof_of
from stepwell.model.text import clip, one_line, some_of
from stepwell.store.records.acceptance_fields import entries_in, readable_commands
from stepwell.store.records.frontmatter import Page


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


def acceptance_lines(page: Page) -> list[str]:
    """A task's acceptance commands, each with its name and who wrote it."""
    authors, lines = entries_in(page), []
    for name, command in acceptance.named(readable_commands(page)).items():
        author = authors.get(command, {})
        who = f"an agent of {author.get('by')}" if author.get("session") else author.get("by")
        lines.append(f"  {name}: " + one_line(f"`{command}`" + (f", added by {who}" if who else "")))
    return lines


def closing_lines(task_id: str, closing: dict[str, Any]) -> list[str]:
    """What a finished task's closing shows beyond green checks."""
    proof = proof_of(closing)
    lines = [*proof_lines(proof), *acceptance.remarks(closing), *verdict_lines(closing)]
    if proof and proof.flags:
        lines.append(f"Flags stay in the record of a closed task. To work on them: `stepwell reopen {task_id}`.")
    return lines


def verdict_lines(closing: dict[str, Any]) -> list[str]:
    """Who approved the change in review. A verdict that asked for changes is among the flags."""
    review = closing.get("verdict")
    if not (isinstance(review, dict) and review.get("verdict") == "approve"):
        return []
    agent = "the session that did the work" if review.get("by_author") else "another session"
    who = "a person" if review.get("writer") == "person" else agent
    return [clip(one_line(f"Review: approved, as recorded by {who}: {review.get('notes')}"), 400)]


def proof_json(proof: Proof | None) -> dict[str, object]:
    """The keys that a reply gains: the proof, and how to clear each kind of flag in it."""
    ways = {flag.kind: flag.way_to_clear for flag in (proof.flags if proof else ())}
    return {"proof": proof and proof.as_dict(), **({"to_clear": ways} if ways else {})}
