"""Commands for proposals, devlogs, reviews and reports."""

from __future__ import annotations

import os

import click

from stepwell.cli.base import Call, Reply, command, emit, lines
from stepwell.documents import editing
from stepwell.documents.document import TYPES, VERDICTS, Document, advise, keyword, verdict_of
from stepwell.documents.document_index import load_documents
from stepwell.documents.triage import changed_documents, documents_at, triage
from stepwell.documents.triage_report import render_report, report_json
from stepwell.model.errors import WrongUsage
from stepwell.model.text import some_of

_by_option = click.option("--by", metavar="NAME", help="A model or a person. The default is the git user, or @agent.")


@click.group("doc")
def doc() -> None:
    """Create, list and update proposals, devlogs, reviews and reports."""


@command(
    "new",
    group=doc,
    examples=('doc new proposal "Cache the index" --tag caching', "doc new review --of cdocs/proposals/cache.md"),
)
@click.argument("kind", metavar="TYPE", type=click.Choice(TYPES, case_sensitive=False))
@click.argument("title", default="")
@click.option("--of", "--review-of", "review_of", metavar="PATH", help="For a review: what it reviews.")
@click.option("--request", is_flag=True, help="For a proposal: only ask for one, with a scope and open questions.")
@click.option("--task-list", metavar="NAME", help="The line of work that it belongs to, such as `api/export`.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="A topic. Repeatable.")
@_by_option
def new(
    call: Call,
    kind: str,
    title: str,
    review_of: str | None,
    request: bool,
    task_list: str | None,
    tags: tuple[str, ...],
    by: str | None,
) -> Reply:
    """Create a proposal, devlog, review or report, with its sections and frontmatter."""
    subject = _path(call, review_of) if review_of else None
    document = editing.create(
        call.project,
        call.actor,
        kind,
        title,
        by=by,
        task_list=task_list,
        tags=[*tags],
        review_of=subject,
        request=request,
    )
    return Reply(data=_json(document), text=f"Created {document.path}")


@command("list", group=doc, examples=("doc list --type proposal --status wip", "doc list --waiting"))
@click.option("--type", "kind", metavar="TYPE", help="Only this type.")
@click.option("--state", metavar="STATE", help="Only this state, such as live.")
@click.option("--status", metavar="STATUS", help="Only this status, such as review_ready.")
@click.option("--verdict", metavar="VERDICT", help="Only those whose last review said this.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only those with this tag. Repeatable.")
@click.option("--task-list", metavar="NAME", help="Only this line of work, and those under it.")
@click.option("--waiting", is_flag=True, help="Only those that wait for a review, a revision, a status or a person.")
def list_documents(
    call: Call,
    kind: str | None,
    state: str | None,
    status: str | None,
    verdict: str | None,
    tags: tuple[str, ...],
    task_list: str | None,
    waiting: bool,
) -> Reply:
    """List documents, with their status and last review."""
    found, problems = load_documents(call.project)
    exact = {"type": kind, "state": state, "status": status, "verdict": verdict and verdict_of(verdict)}
    chosen = [
        each
        for each in found
        if all(getattr(each, field) == keyword(value) for field, value in exact.items() if value)
        and {*map(keyword, tags)} <= {*map(keyword, each.tags)}
        and (not task_list or f"{each.task_list}/".startswith(task_list.rstrip("/") + "/"))
        and (not waiting or advise(each).action != "NONE")
    ]
    nothing = "No document matches." if found else f"No documents in {call.project.config.documents.folder}/."
    return Reply(
        data={"documents": [*map(_json, chosen)], "problems": [problem.as_dict() for problem in problems]},
        text=lines(*map(_row, chosen), None if chosen else nothing, *(f"Unreadable: {each}" for each in problems)),
    )


@command(
    "set",
    group=doc,
    examples=("doc set cdocs/proposals/cache.md status review_ready", 'doc set cdocs/proposals/cache.md tags "a, b"'),
)
@click.argument("path")
@click.argument("field")
@click.argument("value", required=False)
@click.option("--unset", is_flag=True, help="Remove the field.")
def set_field(call: Call, path: str, field: str, value: str | None, unset: bool) -> Reply:
    """Change one field of a document's frontmatter, and no other byte.

    `last_reviewed.round` names a nested field. A list is given with commas. FIELD=VALUE works too.
    """
    if value is None and "=" in field:
        field, _, value = field.partition("=")
    if unset == (value is not None):
        raise WrongUsage("Give either a value or `--unset`.", "`stepwell doc set --help` shows the usage.")
    document = editing.set_field(call.project, call.actor, _path(call, path), field, value)
    return Reply(data=_json(document), text=f"{'Removed' if unset else 'Set'} {field} in {document.path}")


@command("review", group=doc, examples=("doc review cdocs/proposals/cache.md --verdict accepted --by @ada",))
@click.argument("path")
@click.argument("given", metavar="[VERDICT]", required=False)
@click.option("--verdict", metavar="VERDICT", help=f"One of {', '.join(VERDICTS)}. It may also follow PATH.")
@click.option("--review", "written", metavar="PATH", help="The review's own file, to be marked done.")
@_by_option
def review(call: Call, path: str, given: str | None, verdict: str | None, written: str | None, by: str | None) -> Reply:
    """Record a review's verdict on the document, and advance its round.

    Unless it is accepted, a document that was review_ready goes back to wip.
    """
    if bool(given) == bool(verdict):
        raise WrongUsage("Give one verdict.", f"`--verdict` takes {', '.join(VERDICTS)}.")
    document = editing.record_review(
        call.project,
        call.actor,
        _path(call, path),
        verdict or given or "",
        by=by,
        review=written and _path(call, written),
    )
    text = f"Recorded round {document.round} of {document.path}: {document.verdict}. Its status is {document.status}."
    return Reply(data=_json(document), text=text)


@command("triage", examples=("triage", "triage cdocs/proposals --dry-run", "triage --all"))
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every document.")
@click.option("--dry-run", is_flag=True, help="Report the edits without making them.")
def triage_documents(call: Call, paths: tuple[str, ...], everything: bool, dry_run: bool) -> Reply:
    """Fix documents' frontmatter, and say what each needs next.

    With no path it takes the documents that this turn changed, or else those with uncommitted changes. It adds
    missing fields, repairs timestamps and keeps tags. It never changes a status: it recommends one.
    """
    project, folder = call.project, call.project.config.documents.folder
    given = [_path(call, path) for path in paths]
    if everything and os.path.isdir(project.layout.at(folder)):
        given.append(folder)
    chosen = documents_at(project, given) if paths or everything else changed_documents(project, call.actor)
    report = triage(project, call.actor, chosen, dry_run=dry_run)
    triaged = {each.path for each in report.documents}
    skipped = [path for path in given if path not in triaged and os.path.isfile(project.layout.at(path))]
    if skipped and not call.as_json:
        emit(f"Not documents, so left out: {some_of(skipped)}", err=True)
    return Reply(data={**report_json(report), "skipped": skipped}, text=render_report(report))


def _path(call: Call, given: str) -> str:
    """Reports print paths from the repository's root, so those work from any folder."""
    from_root = call.project.layout.at(given)
    return call.path(from_root if not os.path.lexists(given) and os.path.lexists(from_root) else given)


def _json(document: Document) -> dict[str, object]:
    return {**document.as_dict(), "action": advise(document).action}


def _row(document: Document) -> str:
    action = advise(document).action
    facts = [
        document.state not in ("live", "") and document.state,
        document.verdict and f"round {document.round or '?'}: {document.verdict}",
        action != "NONE" and action,
    ]
    return f"{document.status or '-':<20}  {document.path}" + "".join(f"  [{fact}]" for fact in facts if fact)
