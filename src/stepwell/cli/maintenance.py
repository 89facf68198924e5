"""`stepwell doctor`, `upgrade` and `uninstall`."""

from __future__ import annotations

import os

import click

from stepwell.cli.base import Call, Reply, command, lines
from stepwell.cli.init import describe_files, describe_git_config
from stepwell.core.projects import open_project
from stepwell.hosts.identity import find_actor
from stepwell.install.doctor import diagnose
from stepwell.install.uninstall import uninstall
from stepwell.install.upgrade import upgrade
from stepwell.model.errors import Refused
from stepwell.model.text import some_of
from stepwell.store.layout import RECORDS, find_repository
from stepwell.system.git_version import require_recent_git


@command("doctor", examples=("doctor",))
def doctor(call: Call) -> Reply:
    """Test the hooks, and say whether they are working."""
    require_recent_git()
    project = open_project(os.getcwd())
    click.get_current_context().call_on_close(project.database.close)
    found = diagnose(project)
    enforced = all(each.level != "problem" for each in found)
    rows = (lines(f"{each.level:8}{each.subject}: {each.message}", each.fix and f"{'':8}{each.fix}") for each in found)
    return Reply(
        data={"enforced": enforced, "findings": [each.as_dict() for each in found]},
        text=lines(
            *rows,
            "Enforcement is on."
            if enforced
            else "Enforcement is NOT fully on. Fix the problems above, then run `stepwell doctor` again.",
        ),
        exit_code=0 if enforced else 1,
    )


@command("upgrade", examples=("upgrade", "upgrade --commit"))
@click.option("--dry-run", is_flag=True, help="Show what would change.")
@click.option("--commit", is_flag=True, help="Commit the refreshed files.")
def refresh(call: Call, dry_run: bool, commit: bool) -> Reply:
    """Bring hooks, instructions, skills and stored data up to this version. Edited files are kept."""
    report = upgrade(call.project, dry_run=dry_run, commit=commit)
    data = {
        "dry_run": dry_run,
        "files": [change.path for change in report.changes],
        "removed": report.removed,
        "kept": report.kept,
        "backups": report.backups,
        "commit": report.commit and report.commit.hash,
        "warnings": report.warnings,
    }
    to_commit = not (dry_run or commit) and any(change.shared for change in report.changes)
    text = lines(
        ("Would write:" if dry_run else "Wrote:") if report.changes else None,
        *describe_files(report.changes),
        _listing("Would remove" if dry_run else "Removed", report.removed),
        None if report.changes or report.removed else "Stepwell's files are up to date.",
        *(f"Kept, because you wrote or edited it: {path}" for path in report.kept),
        *(f"Migrated the database. The old one is {path}." for path in report.backups),
        f"Committed as {report.commit.hash[:7]}." if report.commit else None,
        "`stepwell upgrade --commit` commits them." if to_commit else None,
        *(f"Warning: {warning}" for warning in report.warnings),
    )
    return Reply(data=data, text=text)


@command("uninstall", examples=("uninstall", "uninstall --purge"))
@click.option("--purge", is_flag=True, help=f"Also delete {RECORDS}/ and the database.")
@click.option("--force", is_flag=True, help="Go ahead although a task is in progress or records are uncommitted.")
def take_out(call: Call, purge: bool, force: bool) -> Reply:
    """Take Stepwell's hooks, instructions and skills out of this repository. Records stay, and nothing is committed."""
    layout = find_repository(os.getcwd())
    if layout is None:
        raise Refused("no-repository", "This folder is not in a git repository.", "Run it where Stepwell is set up.")
    require_recent_git()
    report = uninstall(layout, find_actor(layout.root), purge=purge, force=force)
    changed = report.restored or report.removed or report.purged
    has_records = os.path.isdir(layout.at(RECORDS))
    text = lines(
        _listing("Restored", report.restored),
        _listing("Removed", report.removed),
        *describe_git_config(report.git_config),
        *(f"Kept, because you edited it: {path}" for path in report.kept),
        f"Deleted {RECORDS}/ and the database." if report.purged else None,
        f"Kept {RECORDS}/; `stepwell uninstall --purge` deletes it." if has_records else None,
        *(f"Warning: {warning}" for warning in report.warnings),
        "Nothing was committed: `git status` shows the changes."
        if changed
        else "Nothing was removed, because Stepwell's hooks are not set up here.",
    )
    return Reply(data=report.as_dict(), text=text)


def _listing(verb: str, paths: list[str]) -> str | None:
    return f"{verb} {some_of(paths, 5)}." if paths else None
