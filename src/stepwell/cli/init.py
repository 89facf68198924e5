"""`stepwell init`."""

from __future__ import annotations

import os

import click

from stepwell.cli.base import Call, Reply, command, lines
from stepwell.cli.closing_text import describe_result
from stepwell.core.checks import as_json
from stepwell.exchange.readers.formats import offers
from stepwell.hosts.identity import find_actor
from stepwell.hosts.table import HOSTS
from stepwell.install.changes import Change
from stepwell.install.init import InitReport, InitRequest, init
from stepwell.model.config import Check
from stepwell.model.errors import WrongUsage
from stepwell.model.text import some_of
from stepwell.skills.catalogue import PACKS
from stepwell.store.layout import CONFIG, TASKS
from stepwell.system import files


@command(
    "init",
    examples=(
        "init",
        'init --check test="pytest -q" --check lint="ruff check ."',
        "init --host codex --host gemini",
        "init --skills core --skills verbs --strict",
    ),
)
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(file_okay=False))
@click.option(
    "--host",
    "hosts",
    multiple=True,
    type=click.Choice(list(HOSTS), case_sensitive=False),
    help="A coding agent to set up, besides those already set up. Repeatable. The default is claude.",
)
@click.option(
    "--check",
    "checks",
    multiple=True,
    metavar="NAME=CMD",
    help="A check to use instead of the detected ones. Repeatable.",
)
@click.option(
    "--skills",
    "packs",
    multiple=True,
    type=click.Choice([*PACKS, "none"], case_sensitive=False),
    help="Install only this pack of skills. Repeatable. The default is all; `none` keeps only /approve.",
)
@click.option("--strict", is_flag=True, help="An agent needs your approval to close a task with any flag but `flaky`.")
@click.option("--dry-run", is_flag=True, help="Show what would be written.")
@click.option("--no-commit", is_flag=True, help="Leave the files uncommitted.")
@click.option("--local", is_flag=True, help="Change no tracked file: use Stepwell in this clone alone.")
def set_up(
    call: Call,
    folder: str,
    hosts: tuple[str, ...],
    checks: tuple[str, ...],
    packs: tuple[str, ...],
    strict: bool,
    dry_run: bool,
    no_commit: bool,
    local: bool,
) -> Reply:
    """Set Stepwell up in a repository, or in a new clone.

    It finds your test command, adds hooks, instructions and skills for your coding agent, and commits those files. In a
    clone of a project that already uses Stepwell, it installs only what git does not carry.
    """
    request = InitRequest(
        folder=folder,
        hosts=list(hosts),
        checks=list(map(_check, checks)),
        dry_run=dry_run,
        commit=not no_commit,
        local=local,
        packs=_packs(packs),
        strict=strict,
    )
    report = init(request, find_actor(folder), call.progress)
    report = report.replace(advice=[*report.advice, *offers(report.root)])
    data = {
        "root": report.root,
        "dry_run": dry_run,
        "hosts": report.hosts,
        "files": [change.path for change in report.changes],
        "removed": report.removed,
        "git_config": report.git_config,
        "checks": {check.name: check.command for check in report.checks},
        "packs": report.packs,
        "allowed": report.allowed,
        "evidence": [as_json(result) for result in report.evidence],
        "commit": report.commit and report.commit.hash,
        "tag": report.tag,
        "warnings": report.warnings,
        "advice": report.advice,
    }
    return Reply(data=data, text=_describe(report, folder, dry_run))


def _check(text: str) -> Check:
    name, _, shell_command = (part.strip() for part in text.partition("="))
    if len(name.split()) != 1 or not shell_command:
        raise WrongUsage(f"`--check {text}` is not NAME=CMD.", 'Write it like --check test="pytest -q".')
    return Check(name=name, command=shell_command)


def _packs(words: tuple[str, ...]) -> list[str] | None:
    if "none" in words and set(words) != {"none"}:
        raise WrongUsage("`--skills none` contradicts the packs beside it.", "Give either `none` or the packs to keep.")
    return [word for word in words if word != "none"] if words else None


def _describe(report: InitReport, folder: str, dry_run: bool) -> str:
    warnings = [f"Warning: {warning}" for warning in report.warnings]
    if not (report.changes or report.removed or report.git_config or report.commit):
        return lines("Stepwell is already set up here. Nothing changed.", *warnings)
    if dry_run:
        return lines(
            f"Would run `git init` in {report.root}." if report.new_repository else None,
            "Would write:",
            *describe_files(report.changes),
            f"Would remove {some_of(report.removed, 3)}." if report.removed else None,
            *_describe_choices(report),
            *(f"Would set {key} to {value}." for key, value in report.git_config.items()),
            *(f"Would run {check.name}: {check.command}" for check in report.checks),
            _describe_guess(report),
            *warnings,
        )
    commit = report.commit
    place = "" if report.root == os.path.realpath(folder) else f", in {report.root}"
    return lines(
        f"Ran `git init` in {report.root}." if report.new_repository else None,
        f"Wrote{place}:" if report.changes else None,
        *describe_files(report.changes),
        f"Removed {some_of(report.removed, 3)}." if report.removed else None,
        *_describe_choices(report),
        *describe_git_config(report.git_config),
        *map(describe_result, report.evidence),
        _describe_guess(report),
        f"Committed Stepwell's own files as {commit.hash[:7]}: {some_of(commit.files, 3)}." if commit else None,
        report.tag and f"Tagged that commit {report.tag}.",
        *warnings,
        *report.advice,
        _next_move(report.root),
    )


def _next_move(root: str) -> str:
    if files.names_in(f"{root}/{TASKS}"):
        return "Next: open your agent here and type `s` to see where things stand."
    return "Next: open your agent here and type `p: your first task`, then `x`."


def _describe_guess(report: InitReport) -> str | None:
    change = f'run `stepwell init --check test="CMD"`, or edit [checks] in {CONFIG}'
    if not report.checks:
        return f"No test command was found: tasks close as unverified until you {change}."
    if not report.is_guess:
        return None
    guessed = ", ".join(f"{check.name} is `{check.command}`" for check in report.checks)
    no_test = "" if any(check.needs_tests for check in report.checks) else " No test command was found."
    return f"Guessed from the project's files: {guessed}.{no_test} To change that, {change}."


def _describe_choices(report: InitReport) -> list[str]:
    said = []
    if report.removed or any(change.path == CONFIG or change.purpose == "skills" for change in report.changes):
        packs = ", ".join(f"{pack} ({PACKS[pack]})" for pack in report.packs) or "none"
        left_out = ", ".join(pack for pack in PACKS if pack not in report.packs)
        rest = f" Left out: {left_out}." if left_out else ""
        said.append(f"Skill packs: {packs}.{rest} `stepwell init --skills PACK` chooses among them.")
    if report.allowed:
        said.append(f"Claude Code needs no prompt for these `stepwell` commands: {', '.join(report.allowed)}.")
    return said


def describe_files(changes: list[Change]) -> list[str]:
    by_purpose: dict[str, list[str]] = {}
    for change in changes:
        by_purpose.setdefault(change.purpose, []).append(change.path)
    return [f"  {some_of(paths, 1)}: {purpose}" for purpose, paths in by_purpose.items()]


def describe_git_config(values: dict[str, str | None]) -> list[str]:
    return [
        f"Unset {key} in this clone." if value is None else f"Set {key} to {value} in this clone."
        for key, value in values.items()
    ]
