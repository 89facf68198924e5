"""What waits for a person, as a terminal shows it."""

from __future__ import annotations

import click

from stepwell.model.text import clip, counted, some_of
from stepwell.review.item import Detail, Item
from stepwell.review.landed import Branch
from stepwell.review.unseen import visible
from stepwell.status.proof_text import describe_flag

Line = tuple[str, str]  # its style, and its text

_STYLES = {
    "heading": "\x1b[1m",
    "doubt": "\x1b[33m",
    "+": "\x1b[32m",
    "-": "\x1b[31m",
    "@": "\x1b[36m",
}


def list_text(items: list[Item], branches: list[Branch]) -> str:
    width = max((len(item.ref) for item in items), default=0)
    rows = []
    for item in items:
        is_landed = item.kind == "landed"
        facts = [*[item.summary] * is_landed, *_cost(item), *([f"in {item.worktree}"] if item.worktree else [])]
        rows.append(f"{item.ref:{width}}  {item.kind:8}  {item.title}" + (f"  [{', '.join(facts)}]" if facts else ""))
        below = [f"! {line}" for line in _doubts(item)] if is_landed else [item.summary, " or ".join(_typed(item))]
        rows += [f"{'':{width}}  {clip(line, 300)}" for line in below]
    if not items:
        rows.append("Nothing waits for you.")
    else:
        rows += ["", "`stepwell review ID` shows the plan or the diff."]
    if any(item.kind == "landed" for item in items):
        rows.append("`stepwell accept [ID]...` takes landed work. `stepwell reject ID --reason TEXT` sends it back.")
    for branch in (each for each in branches if each.reopened):
        names = some_of([each.name for each in branch.landed if each not in branch.waiting])
        rows.append(f"Reopened, and on {branch.name} until the next `stepwell run` or `stepwell accept`: {names}.")
    return "\n".join(rows)


def detail_text(detail: Detail) -> str:
    return "\n".join(text for _, text in _shown(detail))


def page(detail: Detail) -> None:
    """In colour unless NO_COLOR is set, and through the pager when it is longer than the window."""
    import os
    import shutil

    styles = {} if os.environ.get("NO_COLOR") else _STYLES
    lines = ((styles.get(style), text) for style, text in _shown(detail))
    text = "\n".join(f"{style}{line}\x1b[0m" if style else line for style, line in lines)
    if text.count("\n") + 2 < shutil.get_terminal_size().lines:
        click.echo(text)
    else:
        click.echo_via_pager(text)


def _shown(detail: Detail) -> list[Line]:
    return [(style, visible(text.removesuffix("\r"))) for style, text in _detail_lines(detail)]


def _detail_lines(detail: Detail) -> list[Line]:
    item, proof, verdict = detail.item, detail.item.proof, detail.verdict
    place = f" on {item.branch}" if item.branch else f" in {item.worktree}" if item.worktree else ""
    facts = [*_cost(item), *([counted(detail.attempts, "attempt")] if detail.attempts else [])]
    lines = [("heading", f"{item.ref}: {item.title}"), ("", f"{item.kind.capitalize()}{place}: {item.summary}")]
    lines += _plain(detail.gate.context if detail.gate else detail.failure or "")
    lines += [("doubt", part) for line in _doubts(item.replace(remarks=detail.remarks)) for part in line.split("\n")]
    lines += _plain(f"Proven by {some_of(proof.by, 10)}." if proof and proof.proven else "")
    lines += _plain(
        f"It took {' and '.join(facts)}{', over all runs' * ((detail.attempts or 0) > 1)}." if facts else ""
    )
    lines += _plain(f"You can run {' or '.join(_typed(item))}." if item.actions else "")
    lines += _section("The task", _plain(detail.body))
    if verdict:
        who = "the session that did the work" if verdict.by_author else verdict.by or "a reviewer"
        lines += _section(f"Verdict of {who}: {verdict.verdict}", _plain(verdict.notes or "No notes."))
    lines += _section("The agent's last message", _plain(detail.last_message or ""))
    lines += _section("Sent back before", _plain(detail.rejected_for or ""))
    if detail.since_rejected is not None:
        lines += _section("Changed since it was sent back", _diff(detail.since_rejected) or _plain("Nothing."))
    if detail.plan is not None:
        name = detail.gate.covers if detail.gate else "plan"
        lines += _section(f"The {name}", _plain(detail.plan or "Nothing has been written."))
    if detail.diff is not None:
        lines += _section("The change", _diff(detail.diff) or _plain("No file has changed but records."))
    return lines + [("doubt", "The diff is too long, and the rest is left out.")] * detail.diff_is_cut


def _doubts(item: Item) -> list[str]:
    proof = item.proof
    return [*(map(describe_flag, proof.flags) if proof else ()), *(proof.remarks if proof else ()), *item.remarks]


def _cost(item: Item) -> list[str]:
    return [f"${item.cost_usd:.2f}"] if item.cost_usd else []


def _typed(item: Item) -> list[str]:
    return [f"`{action}`" for action in item.actions]


def _section(heading: str, lines: list[Line]) -> list[Line]:
    return [("", ""), ("heading", f"== {heading} =="), *lines] if lines else []


def _plain(text: str) -> list[Line]:
    return [("", line) for line in text.strip("\n").split("\n")] if text.strip() else []


def _diff(text: str) -> list[Line]:
    return [("heading" if line.startswith("diff ") else line[:1], line) for _, line in _plain(text)]
