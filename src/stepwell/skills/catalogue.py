"""The skills and agents of a project: the library less what the config leaves out, plus the project's own."""

from __future__ import annotations

import functools
from pathlib import Path

from stepwell.model.config import SkillsConfig
from stepwell.model.errors import Problem, Refused
from stepwell.model.record import Record
from stepwell.model.text import did_you_mean
from stepwell.skills.compiler import Built, compile_source
from stepwell.skills.lint import is_valid_name
from stepwell.skills.mapping import Mapping
from stepwell.skills.prose import Names
from stepwell.skills.sources import OWN_SKILLS, Source, read_library, read_sources
from stepwell.store.layout import CONFIG

ALWAYS = "approve"  # gates depend on it
OWN_PACK = "project"
PACKS = {
    "core": "planning and sessions",
    "verbs": "ways of working, such as /x-plan and /x-review",
    "roles": "subagents that plan and review",
    "cdocs": "proposals and reports under cdocs/",
}
NAMESPACES = ("cdocs",)  # packs whose skills Claude Code calls `/pack:name`

library = functools.cache(read_library)


class Catalogue(Record):
    sources: list[Source]
    excluded: list[Source] = []
    prefix: str = ""
    problems: list[Problem] = []  # the project's sources that cannot be read
    warnings: list[str] = []

    def names(self, mapping: Mapping, *, namespaces: bool = False, plugin: str = "") -> Names:
        def called(source: Source) -> str:
            spaced = namespaces and source.kind == "skill" and source.pack in NAMESPACES
            name = source.name.replace(f"{source.pack}-", f"{source.pack}:", 1) if spaced else source.name
            return f"{plugin}:{name}" if plugin else self.prefix + name

        absent = self.excluded if mapping.format == "claude" else [*self.excluded, *self.sources]
        return Names(
            skills={source.name: called(source) for source in self.sources if source.kind == "skill"},
            agents={source.name: called(source) for source in self.sources if source.kind == "agent"},
            absent_agents={source.name: source.page.body for source in absent if source.kind == "agent"},
        )

    def build(self, mapping: Mapping, *, namespaces: bool = False, plugin: str = "") -> list[Built]:
        names = self.names(mapping, namespaces=namespaces, plugin=plugin)
        return [
            compile_source(source, mapping, names)
            for source in self.sources
            if (not mapping.left_out.get(source.name) if source.kind == "skill" else mapping.format == "claude")
        ]


def installed_packs(config: SkillsConfig) -> list[str]:
    return [pack for pack in PACKS if pack not in _unwanted(config)]


def read_catalogue(root: str | None, config: SkillsConfig) -> Catalogue:
    if not is_valid_name(f"{config.prefix}x") or len(config.prefix) > 32:
        message = f"{CONFIG}: `skills.prefix` must be at most 32 lower-case letters, digits and single hyphens."
        raise Refused("bad-prefix", message, 'Write it like prefix = "sw-".')
    own, problems = read_sources(Path(root, OWN_SKILLS), shown_as=OWN_SKILLS, pack=OWN_PACK) if root else ([], [])
    # A project's own source takes the place of the library's.
    everything = list({(source.kind, source.name): source for source in (*library(), *own)}.values())
    unwanted = _unwanted(config)
    known = sorted({word for source in (*library(), *own) for word in (source.pack, source.name)})
    excluded = [source for source in everything if {source.pack, source.name} & unwanted and source.name != ALWAYS]
    return Catalogue(
        sources=[source for source in everything if not any(source is each for each in excluded)],
        excluded=excluded,
        prefix=config.prefix,
        problems=problems,
        warnings=[
            f"{CONFIG}: `skills.exclude` holds `{word}`, which is no pack or skill.{did_you_mean(word, known)}"
            for word in sorted(unwanted.difference(known))
        ],
    )


def _unwanted(config: SkillsConfig) -> set[str]:
    return {word.strip().lower().replace(":", "-") for word in config.exclude}
