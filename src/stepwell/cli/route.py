"""The command that suggests a workflow."""

from __future__ import annotations

import tomllib
from importlib import resources

import click

from stepwell.cli.base import Call, Reply, command, lines
from stepwell.core.workflows import routing
from stepwell.model.errors import WrongUsage

MAX_TEXT = 100_000


@command("route", examples=('route "the export sometimes crashes"',))
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
def route(call: Call, words: tuple[str, ...]) -> Reply:
    """Suggest a workflow, first stage and model for a request. It changes nothing."""
    text = " ".join(words)
    if not text.strip() or len(text) > MAX_TEXT:
        raise WrongUsage(f"The request must have 1 to {MAX_TEXT:,} characters.", "Say what is wanted in a sentence.")
    rules = tomllib.loads(resources.files("stepwell").joinpath("templates/routing.toml").read_text("utf-8"))
    found = routing.route(text, rules)
    start = f"stepwell flow start {found.workflow} --stage {found.stage}"
    others = " or ".join([found.workflow, *found.alternatives]) if found.alternatives else "which workflow they mean"
    report = lines(
        f"Workflow: {found.workflow}, from stage {found.stage} (`{start}`)",
        f"Complexity: {found.complexity} ({found.tier}) | Model: {found.model} | Team: {found.team or 'none'}",
        f"Signals: {', '.join(found.signals) or 'none'} | Confidence: {found.confidence:.0%}",
        *found.advice,
        f"That is below {rules['confidence_bar']:.0%}: ask the person first ({others})." if found.ask else None,
    )
    return Reply(data={**found.as_dict(), "command": start}, text=report)
