"""Moving tasks in and out."""

from __future__ import annotations

import os
from collections import Counter

import click

from stepwell.cli.base import Call, Reply, command, emit, lines, replace_option
from stepwell.cli.records import Written, committing, written
from stepwell.exchange.apply.draft import Report
from stepwell.exchange.apply.importing import import_records
from stepwell.exchange.export import mermaid, ralf, session_md
from stepwell.exchange.export.earlier_export import is_earlier_export
from stepwell.exchange.export.gather import Export, as_document, gather, json_text
from stepwell.exchange.readers.formats import READERS, read_path
from stepwell.model.errors import WrongUsage
from stepwell.model.text import counted, some_of
from stepwell.store.project import Project
from stepwell.store.state import events
from stepwell.system import files
from stepwell.system.outputs import require_replaceable

_NOUNS = ("task", "phase", "decision", "spec", "handoff", "event", "setting", "text")


@command(
    "import",
    examples=("import agents/session.md --dry-run", "import .control --commit", "import TODO.md"),
)
@click.argument("path", type=click.Path(readable=False))
@click.option(
    "--from",
    "wanted",
    type=click.Choice(sorted(READERS), case_sensitive=False),
    metavar="FORMAT",
    help=f"Read it as this format: {', '.join(sorted(READERS))}.",
)
@click.option("--dry-run", is_flag=True, help="Say what would come in, and change nothing.")
@committing("Commit the records.")
def import_source(call: Call, path: str, wanted: str | None, dry_run: bool) -> Written:
    """Bring in another tool's tasks: all of them, or none.

    PATH is a file or a folder, and its content tells the format. The source is never changed, nor is a task that is
    already here, so importing again adds only what is new.
    """
    report = import_records(call.project, call.actor, read_path(path, wanted), dry_run=dry_run)
    formats = ", ".join(dict.fromkeys(source["format"] for source in report.sources))
    data = {
        "dry_run": dry_run,
        "sources": report.sources,
        "added": {f"{noun}s": report.added[noun] for noun in _NOUNS},
        "already_here": {f"{noun}s": report.present[noun] for noun in _NOUNS},
        "statuses": dict(report.statuses),
        "tasks": report.tasks,
        "renamed": report.renamed,
        "absent_dependencies": report.absent,
        "left_out": [{"what": what, "why": why} for what, why in report.left_out],
        "notes": report.remarks,
    }
    reply = Reply(data=data, text=lines(*_details(report), _totals(report, dry_run)))
    return written(reply, f"chore(state): import from {formats}", report.paths)


@command(
    "export",
    examples=("export json > tasks.json", "export session-md -o session.md", "export ralf -o communications"),
)
@click.argument("name", metavar="FORMAT", type=click.Choice(["session-md", "ralf", "json", "mermaid"], False))
@click.option("-o", "--output", type=click.Path(), help="Write to this file. For ralf, the folder for both its files.")
@click.option("--events", "log_only", is_flag=True, help="For ralf: print events.yaml, not queue.yaml.")
@replace_option
def export_tasks(call: Call, name: str, output: str | None, log_only: bool, force: bool) -> Reply:
    """Write every task as session-md, ralf, json or mermaid.

    `stepwell import` reads each of them back. A record that cannot be read is named, and the exit code is then 1.
    """
    if log_only and (name != "ralf" or output):
        raise WrongUsage(
            "--events goes only with ralf, and without --output.", "`export ralf -o DIR` writes both files."
        )
    export = gather(call.project)
    text = _events(call.project) if log_only else _render(name, export)
    problems = export.queue.problems
    for problem in problems:
        emit(f"Not exported: {problem}", err=True)
    data: dict[str, object] = {"format": name, "problems": [problem.as_dict() for problem in problems]}
    if not output:
        data |= as_document(export) if name == "json" else {"text": text}
        return Reply(data=data, text=text.removesuffix("\n"), exit_code=int(bool(problems)))
    texts = {output: text}
    if name == "ralf":
        folder, queue_file = os.path.split(output) if output.endswith((".yaml", ".yml")) else (output, ralf.QUEUE_FILE)
        texts = {os.path.join(folder, ralf.EVENTS_FILE): _events(call.project), os.path.join(folder, queue_file): text}
    _write(texts, force)
    said = f"Wrote {counted(len(export.tasks), 'task')}: {', '.join(reversed(texts))}."
    return Reply(data={**data, "files": list(texts)}, text=said, exit_code=int(bool(problems)))


def _render(name: str, export: Export) -> str:
    if name == "json":
        return json_text(as_document(export), indent=2) + "\n"
    if name == "mermaid":
        return mermaid.render_graph(export.queue, [each.task for each in export.tasks])
    return ralf.render_queue(export) if name == "ralf" else session_md.render_session(export)


def _events(project: Project) -> str:
    kinds = [kind for kind in events.known(project, "kind") if kind != "tool"]
    return ralf.render_events(events.query(project, kind=kinds) if kinds else [])


def _write(texts: dict[str, str], force: bool) -> None:
    require_replaceable(texts, lambda path, content: is_earlier_export(content, texts[path]), force=force)
    for path, text in texts.items():
        files.write(path, text)


def _details(report: Report) -> list[str]:
    sources = [f"{each['path']} ({each['format']})" for each in report.sources]
    said = [f"Read {some_of(sources)}."]
    if report.renamed:
        pairs = [f"{each['from']} is {each['to']}" for each in report.renamed]
        said.append(f"Renamed, since the name was taken or does not fit here: {some_of(pairs, 3)}.")
    if report.absent:
        pairs = [f"{each['task']} on {each['after']}" for each in report.absent]
        said.append(f"Dependencies on absent tasks, which do not block: {some_of(pairs)}.")
    reasons: dict[str, list[str]] = {}
    for what, why in report.left_out:
        reasons.setdefault(why, []).append(what)
    return [*said, *report.remarks, *(f"Left out {some_of(names, 3)}: {why}." for why, names in reasons.items())]


def _totals(report: Report, dry_run: bool) -> str:
    statuses = ", ".join(f"{number} {status}" for status, number in report.statuses.most_common())
    added = _listed(report.added, f" ({statuses})")
    present = f" Already here: {_listed(report.present)}." if +report.present else ""
    return (
        f"{'Would import' if dry_run else 'Imported'} {added or 'nothing'}.{present} Left out: {len(report.left_out)}."
    )


def _listed(counts: Counter[str], about_tasks: str = "") -> str:
    return ", ".join(counted(counts[noun], noun) + about_tasks * (noun == "task") for noun in _NOUNS if counts[noun])
