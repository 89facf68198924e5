"""`stepwell skills`: list, lint and compile skills."""

from __future__ import annotations

import os
from pathlib import Path

import click

from stepwell.cli.base import Call, Reply, command, lines, replace_option
from stepwell.hosts.table import HOSTS
from stepwell.model.config import Config
from stepwell.model.errors import BadFile, Problem, Refused
from stepwell.model.text import clip, counted, one_line
from stepwell.skills.build import write_build
from stepwell.skills.catalogue import Catalogue, read_catalogue
from stepwell.skills.compiler import Built, compile_source
from stepwell.skills.mapping import load_mapping
from stepwell.skills.sources import read_sources
from stepwell.store.layout import Layout, find_repository
from stepwell.store.records.config import load_config

_host_type = click.Choice(list(HOSTS), case_sensitive=False)
_out_option = click.option(
    "--out", required=True, metavar="DIR", type=click.Path(file_okay=False, path_type=Path), help="Where to build."
)
_mapping_option = click.option(
    "--mapping", metavar="FILE", type=click.Path(exists=True, dir_okay=False), help="Lay this over the host's mapping."
)


@click.group("skills")
def skills() -> None:
    """List, lint and compile skills."""


@command("list", group=skills, examples=("skills list", "skills list --host codex --json"))
@click.option("--host", type=_host_type, default="claude", help="Show the names and files of this host.")
def list_skills(call: Call, host: str) -> Reply:
    """List the skills and agents, and how each one's installed file stands."""
    from stepwell.install.skills import survey

    layout = _layout()
    found = survey(layout or Layout(os.getcwd(), ""), host, _config(layout))
    placed = sorted(
        found.placed, key=lambda each: (each.built.source.kind == "agent", each.built.source.pack != "core")
    )
    rows = {
        kind: [
            {
                "name": each.built.name,
                "pack": each.built.source.pack,
                "description": each.built.source.description,
                "user_only": each.built.source.user_only,
                "path": each.path,
                "state": each.state,
            }
            for each in placed
            if each.built.source.kind == kind
        ]
        for kind in ("skill", "agent")
    }
    width = max((len(each.built.name) for each in placed), default=0)
    table = [
        f"{each.built.name:{width}}  {each.built.source.pack:7}  {each.built.source.kind}  "
        + clip(one_line(each.built.source.description), 70)
        + (f"  [{each.state}]" if layout and each.state != "current" else "")
        for each in placed
    ]
    return Reply(
        data={"skills": rows["skill"], "agents": rows["agent"], "warnings": found.warnings},
        text=lines(*table, *(f"Warning: {warning}" for warning in found.warnings)),
    )


@command("lint", group=skills, examples=("skills lint .stepwell/skills", "skills lint deploy/SKILL.md"))
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--host", type=_host_type, default="claude", help="Judge by this host's mapping.")
@_mapping_option
def lint(call: Call, path: Path, host: str, mapping: str | None) -> Reply:
    """Check a skill, or a folder of skills. Anything that `compile` would warn of fails here."""
    built, problems = _compile(path, host, mapping)
    problems += [warning for each in built for warning in each.warnings]
    return Reply(
        data={"checked": len(built), "problems": [problem.as_dict() for problem in problems]},
        text=lines(*map(str, problems), f"{_count(built)}: {counted(len(problems), 'problem')}."),
        exit_code=int(bool(problems)),
    )


@command(
    "compile",
    group=skills,
    examples=("skills compile my-skills --host claude --out build", "skills compile --host portable --out skills"),
)
@click.argument("source", metavar="[SRC]", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--host", type=_host_type, required=True, help="The host to build for.")
@_out_option
@_mapping_option
@replace_option
def compile_skills(call: Call, source: Path | None, host: str, out: Path, mapping: str | None, force: bool) -> Reply:
    """Turn the markers in skills into one host's instructions.

    SRC and DIR both hold `<name>/SKILL.md`; without SRC it builds Stepwell's own library. DIR also gets
    `registry.json`, which lists what was built. A source that cannot be read stops the build.
    """
    built, problems = _compile(source, host, mapping)
    if problems:
        first, *others = problems
        raise BadFile(first.path, first.line, lines(first.message, *map(str, others)), "Fix that. Nothing was built.")
    registry = write_build(out, host, built, force=force)
    warnings = [warning for each in built for warning in each.warnings]
    return Reply(
        data={**registry, "out": str(out), "warnings": [warning.as_dict() for warning in warnings]},
        text=lines(*(f"Warning: {each}" for each in warnings), f"Built {_count(built)} for {host} in {out}."),
    )


@command("plugin", group=skills, examples=("skills plugin --out stepwell-plugin",))
@_out_option
@replace_option
def plugin(call: Call, out: Path, force: bool) -> Reply:
    """Build Stepwell's skills, agents and hooks as a Claude Code plugin."""
    from stepwell.install.plugin import build_plugin

    registry = build_plugin(out, force=force)
    return Reply(
        data={**registry, "out": str(out)}, text=f"Built the plugin in {out}. Try it: claude --plugin-dir {out}"
    )


def _compile(path: Path | None, host: str, override: str | None) -> tuple[list[Built], list[Problem]]:
    layout = _layout()
    mapping = load_mapping(host, layout.root if layout else None, override)
    if path is None:
        return read_catalogue(None, _config(layout).skills).build(mapping), []
    sources, problems = read_sources(path)
    if not (sources or problems):
        raise Refused("no-skills", f"{path} holds no skill.", "A skill is a folder with a SKILL.md in it.")
    # Nothing is renamed here, so the prose stays as it was written.
    names = Catalogue(sources=sources).names(mapping).replace(skills={})
    built = []
    for source in sources:
        if source.kind == "skill" or mapping.format == "claude":
            try:
                built.append(compile_source(source, mapping, names))
            except BadFile as error:
                problems.append(error.problem)
    return built, problems


def _layout() -> Layout | None:
    """These commands also work outside a project."""
    layout = find_repository(os.getcwd())
    return layout if layout and layout.is_initialised else None


def _config(layout: Layout | None) -> Config:
    return load_config(layout) if layout else Config()


def _count(built: list[Built]) -> str:
    agents = sum(each.source.kind == "agent" for each in built)
    return counted(len(built) - agents, "skill") + (f" and {counted(agents, 'agent')}" if agents else "")
