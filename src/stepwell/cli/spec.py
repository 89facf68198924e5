"""Commands for the spec."""

from __future__ import annotations

import click

from stepwell.cli.base import Call, Reply, command
from stepwell.cli.records import Written, commit_option, section_options, sections_given, written
from stepwell.planning import spec_files
from stepwell.planning.spec import amend
from stepwell.store.layout import SPEC
from stepwell.store.records import markdown
from stepwell.system import files


@click.group("spec")
def spec_group() -> None:
    """Amend and read the spec."""


@command(
    "amend",
    group=spec_group,
    examples=('spec amend "Add a Redis cache" --kind pivot --scope "Tech choices" --summary "Reads are too slow."',),
)
@click.argument("title", default="Amendment", required=False)
@click.option(
    "--kind", type=click.Choice(spec_files.KINDS, case_sensitive=False), default="addendum", show_default=True
)
@click.option("--scope", default="", metavar="TEXT", help="The parts of the spec that it touches.")
@section_options(spec_files.SECTIONS)
@commit_option
def amend_spec(call: Call, title: str, kind: str, scope: str, **sections: str) -> Written:
    """Add a dated amendment. It wins over the spec and over older amendments."""
    made = amend(call.project, call.actor, title, kind, scope, sections_given(spec_files.SECTIONS, sections))
    reply = Reply(data=made.as_dict(), text=f"Amended the spec ({made.kind}): {made.path}")
    return written(reply, f"docs(spec): {made.title}", [made.path])


@command("show", group=spec_group, examples=("spec show",))
def show_spec(call: Call) -> Reply:
    """Print the spec, then its amendments from the oldest to the newest."""
    text = files.normalised(files.read_if_present(call.project.layout.at(SPEC), SPEC) or "").strip()
    amendments, problems = spec_files.load_amendments(call.project.layout)
    parts = [text or f"There is no {SPEC}. Write it, or run `stepwell plan apply FILE`."]
    for each in amendments:
        parts.append(f"## Amendment of {each.at[:10]} ({each.kind}): {each.title}")
        parts += filter(None, (each.scope and f"Scope: {each.scope}", markdown.nested(each.body)))
    data = {
        "spec": text or None,
        "amendments": [each.as_dict() for each in amendments],
        "problems": [each.as_dict() for each in problems],
    }
    return Reply(data=data, text="\n\n".join([*parts, *(f"Unreadable: {each}" for each in problems)]))
