"""`stepwell check`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from stepwell.cli.base import Call, Reply, command, lines, owner_option
from stepwell.cli.closing_text import NO_CHECKS, describe_result
from stepwell.cli.regression import regression_options, tests_given
from stepwell.core import acceptance, checks
from stepwell.core.closing.request import DoneRequest
from stepwell.model.errors import WrongUsage
from stepwell.model.evidence import Evidence
from stepwell.status.proof_text import proof_json, proof_lines

if TYPE_CHECKING:
    pass


@command("check", examples=("check", "check test --fresh", "check --proof"))
@click.argument("name", required=False)
@click.option("--fresh", is_flag=True, help="Run even the checks that have passed on these files.")
@click.option("--proof", is_flag=True, help="Also show the proof and the flags that `done` would record.")
@click.option("--type", "kind", metavar="TYPE", help="With --proof, the type that `done` will be given.")
@regression_options
@owner_option
def check(
    call: Call,
    name: str | None,
    fresh: bool,
    proof: bool,
    kind: str | None,
    tests: tuple[str, ...],
    test_command: str | None,
) -> Reply:
    """Run the checks, such as the tests and the linter.

    With NAME, run only that check. A check that has already passed on exactly these files is not run again. During a
    task, its acceptance commands are checks too: accept-1, accept-2 and so on.
    """
    if proof and name:
        raise WrongUsage("`--proof` needs all the checks.", "Leave out the name: `stepwell check --proof`.")
    if (kind or tests or test_command) and not proof:
        raise WrongUsage("`--type`, `--test` and `--test-command` work only with `--proof`.", "Add `--proof`.")
    if proof:
        return _preview(call, DoneRequest(kind=kind, tests=tests_given(call, tests), test_command=test_command), fresh)
    chosen = acceptance.select(call.project, name)
    results, content = checks.verify(call.project, call.actor, chosen, fresh=fresh, progress=call.progress)
    return _report_checks(results, content.work)


def _report_checks(results: list[Evidence], work: str) -> Reply:
    green = all(result.green for result in results)
    data = {"checks": [checks.as_json(result) for result in results], "green": green, "work": work}
    return Reply(
        data=data, text=lines(*map(describe_result, results)) or f"Unverified. {NO_CHECKS}", exit_code=int(not green)
    )


def _preview(call: Call, request: DoneRequest, fresh: bool) -> Reply:
    """Flags alone leave the exit code at 0, as they let `done` through."""
    from stepwell.core.closing.preview import preview

    found = preview(call.project, call.actor, request, call.progress, fresh=fresh)
    reply, refusal = _report_checks(found.results, found.work), found.refusal
    is_plain = found.proof and not (found.proof.proven or found.proof.flags)
    text = lines(
        reply.text,
        *proof_lines(found.proof),
        None if found.proof else "Nothing can be proven while a check is red.",
        "No flags. Nothing proves this change, and its type needs no proof." if is_plain else None,
        *(f"`stepwell done` would need a person's approval: {gate.question}" for gate in found.gates),
        f"`stepwell done` would refuse. {refusal.message}\n{refusal.hint}" if refusal else None,
    )
    data = {
        **reply.data,
        **proof_json(found.proof),
        "gates": [gate.as_dict() for gate in found.gates],
        "refusal": refusal and {"code": refusal.code, "message": refusal.message, "hint": refusal.hint},
    }
    return Reply(data=data, text=text, exit_code=reply.exit_code or int(bool(found.gates or refusal)))
