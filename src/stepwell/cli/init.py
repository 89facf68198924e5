"""`stepwell init`."""

from __future__ import annotations

import click

from stepwell.cli.base import Call, Reply, command, lines
from stepwell.cli.finishing import describe_result
from stepwell.hosts.identity import find_actor
from stepwell.install.init import HOSTS, InitReport, InitRequest, init
from stepwell.model.config import Check
from stepwell.model.errors import WrongUsage
from stepwell.model.text import some_of
from stepwell.store.layout import CONFIG
from stepwell.work.checks import as_json


@command("init", examples=("init", 'init --check test="pytest -q" --check lint="ruff check ."', "init --dry-run"))
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(file_okay=False))
@click.option(
    "--host",
    "hosts",
    multiple=True,
    type=click.Choice(HOSTS, case_sensitive=False),
    help="The agent program to wire. Repeatable.",
)
@click.option(
    "--check", "checks", multiple=True, metavar="NAME=CMD", help="A check, in place of those detected. Repeatable."
)
@click.option("--dry-run", is_flag=True, help="Show what would be written.")
@click.option("--no-commit", is_flag=True, help="Leave the files uncommitted.")
@click.option("--local", is_flag=True, help="Change no tracked file: use Stepwell in this clone alone.")
def set_up(
    call: Call,
    folder: str,
    hosts: tuple[str, ...],
    checks: tuple[str, ...],
    dry_run: bool,
    no_commit: bool,
    local: bool,
) -> Reply:
    """Set Stepwell up in a repository, or in a clone of one that has it."""
    request = InitRequest(
        folder=folder,
        hosts=list(hosts),
        checks=list(map(_check, checks)),
        dry_run=dry_run,
        commit=not no_commit,
        local=local,
    )
    report = init(request, find_actor(folder), call.progress)
    data = {
        "root": report.root,
        "dry_run": dry_run,
        "files": [change.path for change in report.changes],
        "checks": {check.name: check.command for check in report.checks},
        "evidence": [as_json(result) for result in report.evidence],
        "commit": report.commit and report.commit.hash,
        "tag": report.tag,
        "warnings": report.warnings,
    }
    return Reply(data=data, text=_describe(report, dry_run))


def _check(text: str) -> Check:
    name, _, shell_command = (part.strip() for part in text.partition("="))
    if len(name.split()) != 1 or not shell_command:
        raise WrongUsage(f"`--check {text}` is not NAME=CMD.", 'Write it like --check test="pytest -q".')
    return Check(name=name, command=shell_command)


def _describe(report: InitReport, dry_run: bool) -> str:
    warnings = [f"Warning: {warning}" for warning in report.warnings]
    if not (report.changes or report.commit):
        return lines("Stepwell is already set up here. Nothing changed.", *warnings)
    if dry_run:
        return lines(
            f"Would run `git init` in {report.root}." if report.new_repository else None,
            "Would write:",
            *_files(report),
            *(f"Would run {check.name}: {check.command}" for check in report.checks),
            *warnings,
        )
    commit = report.commit
    return lines(
        f"Ran `git init` in {report.root}." if report.new_repository else None,
        "Wrote:" if report.changes else None,
        *_files(report),
        *map(describe_result, report.evidence),
        None if report.checks else f"No test command was found: tasks close as unverified until {CONFIG} has one.",
        f"Committed Stepwell's own files as {commit.hash[:7]}: {some_of(commit.files, 3)}." if commit else None,
        report.tag and f"Tagged that commit {report.tag}.",
        *warnings,
        "Next: open your agent here and type `p: your first task`, then `x`.",
    )


def _files(report: InitReport) -> list[str]:
    by_purpose: dict[str, list[str]] = {}
    for change in report.changes:
        by_purpose.setdefault(change.purpose, []).append(change.path)
    return [f"  {some_of(paths, 1)}: {purpose}" for purpose, paths in by_purpose.items()]
