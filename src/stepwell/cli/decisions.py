"""Commands for decisions (ADRs)."""

from __future__ import annotations

import click

from stepwell.cli.base import Call, Reply, command, lines
from stepwell.cli.records import Written, commit_option, section_options, sections_given, written
from stepwell.model.errors import WrongUsage
from stepwell.planning import decisions
from stepwell.planning.decision_files import SECTIONS, Decision, load_decisions


@click.group("adr")
def adr_group() -> None:
    """Record architecture decisions."""


@command("new", group=adr_group, examples=('adr new "Store tasks in SQLite" --decision "One file, no server."',))
@click.argument("title")
@section_options(SECTIONS)
@commit_option
def new(call: Call, title: str, **sections: str) -> Written:
    """Propose a decision."""
    decision = decisions.propose(call.project, call.actor, title, sections_given(SECTIONS, sections))
    return _written(_as_json(decision), _proposed(decision), f"propose {decision.ref} {decision.title}", decision)


@command("accept", group=adr_group, examples=("adr accept 3 --commit",))
@click.argument("ref", metavar="N")
@commit_option
def accept(call: Call, ref: str) -> Written:
    """Accept a decision. From then on its title and text may not change."""
    decision = decisions.accept(call.project, call.actor, ref)
    empty = decisions.empty_sections(call.project, decision)
    text = lines(
        f"Accepted {decision.ref}: {decision.title}. Its text is final.",
        f"These sections are empty: {', '.join(empty)}." if empty else None,
    )
    return _written(_as_json(decision), text, f"accept {decision.ref} {decision.title}", decision)


@command("supersede", group=adr_group, examples=('adr supersede 3 "Store tasks in Postgres"', "adr supersede 3 --by 7"))
@click.argument("ref", metavar="N")
@click.argument("title", required=False)
@click.option("--by", metavar="M", help="An existing decision that takes its place, instead of a new one.")
@section_options(SECTIONS)
@commit_option
def supersede(call: Call, ref: str, title: str | None, by: str | None, **sections: str) -> Written:
    """Mark a decision as superseded, and propose the one that takes its place."""
    if by and (title or any(sections.values())):
        raise WrongUsage("`--by` names a decision that is written already.", "Give `--by`, or a title and sections.")
    given = sections_given(SECTIONS, sections)
    old, successor = decisions.supersede(call.project, call.actor, ref, by=by, title=title, sections=given)
    text = lines(
        f"{old.ref} is superseded by {successor.ref}.",
        _proposed(successor) if successor.status == "proposed" else None,
    )
    data = {**_as_json(successor), "supersedes": _as_json(old)}
    return _written(data, text, f"supersede {old.ref} with {successor.ref}", old, successor)


@command("restore", group=adr_group, examples=("adr restore 3",))
@click.argument("ref", metavar="N")
@commit_option
def restore(call: Call, ref: str) -> Written:
    """Put back the text with which a decision was accepted. The rewritten text is saved."""
    decision, saved = decisions.restore(call.project, call.actor, ref)
    text = f"Restored {decision.ref}. The rewritten text is in {saved}." if saved else f"{decision.ref} is unchanged."
    return _written({**_as_json(decision), "saved": saved}, text, f"restore {decision.ref}", decision)


@command("list", group=adr_group, examples=("adr list",))
def list_decisions(call: Call) -> Reply:
    """List the decisions."""
    found, problems = load_decisions(call.project.layout)
    shown = (
        f"{each.ref}  {each.title} ({each.status}{f' by {each.superseded_by}' * bool(each.superseded_by)}"
        f"{'; rewritten since' * each.is_rewritten})"
        for each in found
    )
    return Reply(
        data={"decisions": [_as_json(each) for each in found], "problems": [each.as_dict() for each in problems]},
        text=lines(*shown, *(f"Unreadable: {each}" for each in problems))
        or "No decisions. `stepwell adr new TITLE` proposes one.",
    )


def _proposed(decision: Decision) -> str:
    accept = f"When it is complete and agreed, run `stepwell adr accept {decision.number}`."
    return f"Proposed {decision.ref}: {decision.path}\n{accept}"


def _written(data: dict[str, object], text: str, subject: str, *changed: Decision) -> Written:
    return written(Reply(data=data, text=text), f"docs(adr): {subject}", [decision.path for decision in changed])


def _as_json(decision: Decision) -> dict[str, object]:
    shown = {key: value for key, value in decision.as_dict().items() if key not in ("digest", "seal")}
    return {**shown, "id": decision.ref, "rewritten": decision.is_rewritten}
