"""Putting skills and agents where a host reads them.

Each file ends with a hash of the rest, so any clone can tell an untouched file from an edited one or the user's own.
"""

from __future__ import annotations

import os
import re
from pathlib import Path
from weakref import WeakKeyDictionary

from stepwell.hosts.table import HOSTS
from stepwell.install.changes import Change, Plan, digest
from stepwell.model.config import Config
from stepwell.model.errors import BadFile
from stepwell.model.record import Record
from stepwell.model.text import some_of
from stepwell.skills.catalogue import ALWAYS, OWN_PACK, read_catalogue
from stepwell.skills.compiler import Built
from stepwell.skills.lint import is_valid_name
from stepwell.skills.mapping import load_mapping
from stepwell.skills.sources import SKILL_FILE
from stepwell.store.layout import CONFIG, Layout
from stepwell.system import files

CLAUDE_SKILLS, PORTABLE_SKILLS = HOSTS["claude"].skills, HOSTS["portable"].skills
_REFERENCES = "references"
_IN_SKILL = (SKILL_FILE, f"{_REFERENCES}/*.md")
_PLACES = {
    "claude": (*(f"{CLAUDE_SKILLS}/*/{each}" for each in _IN_SKILL), ".claude/commands/*/*.md", ".claude/agents/*.md"),
    "portable": tuple(f"{PORTABLE_SKILLS}/*/{each}" for each in _IN_SKILL),
}
_STAMP = "<!-- Built by Stepwell ({}). Once you edit this file, upgrades leave it alone. -->"
_ANY_STAMP = re.compile(r"^<!-- Built by Stepwell \((\w+)\).*", re.M)


class Placed(Record):
    built: Built
    path: str
    text: str
    state: str  # missing, current, outdated, edited, taken (by the user's own), reserved or outside

    @property
    def is_writable(self) -> bool:
        return self.state in ("missing", "current", "outdated")


class Survey(Record):
    placed: list[Placed]
    references: list[Placed]  # the files that the library's skills read on demand
    warnings: list[str]
    complete: bool  # every source could be read

    @property
    def files(self) -> list[Placed]:
        return [*self.placed, *self.references]


_surveys: WeakKeyDictionary[Plan, dict[str, Survey]] = WeakKeyDictionary()


def plan_skills(plan: Plan, host: str, config: Config, *, local: bool) -> list[str]:
    """Returns the files that git must be told to ignore."""
    found = _survey_once(plan, host, config)
    planned = {change.path for change in plan.changes}
    for each in found.files:
        if each.state in ("missing", "outdated") and plan.name(each.path) not in planned:
            purpose = "skills" if each.built.source.kind == "skill" else "agent roles"
            plan.want(Change(path=each.path, text=each.text, purpose=purpose, shared=not local))
    plan.warnings += [warning for warning in found.warnings if warning not in plan.warnings]
    return [plan.name(each.path) for each in found.files if local and each.is_writable]


def stale_skill_files(plan: Plan, host: str, config: Config) -> list[str]:
    """Untouched files that are no longer wanted: the prefix changed, or their pack is now left out."""
    found = _survey_once(plan, host, config)
    wanted = {plan.name(each.path) for each in found.files if each.is_writable}
    untouched, _ = installed_skill_files(plan.layout, _build_for(plan.layout, host))
    return [path for path in untouched if path not in wanted and found.complete]


def kept_skill_files(plan: Plan, host: str, config: Config) -> list[str]:
    """Files that are not refreshed, because the user wrote or edited them."""
    return [each.path for each in _survey_once(plan, host, config).files if each.state in ("edited", "taken")]


def installed_skill_files(layout: Layout, build: str | None = None) -> tuple[list[str], list[str]]:
    """The files that Stepwell built: those that are untouched, and those that were edited since."""
    patterns = [pattern for name, places in _PLACES.items() if build in (None, name) for pattern in places]
    found = {layout.relative(str(path), layout.root) for each in patterns for path in Path(layout.root).glob(each)}
    origins = {path: _origin(_read(layout, path)) for path in sorted(filter(None, found))}
    # An edited skill stays, and so must the files that it points to.
    for path, origin in origins.items():
        if origin == "untouched" and origins.get(f"{path.rpartition(f'/{_REFERENCES}/')[0]}/{SKILL_FILE}") == "edited":
            origins[path] = "needed"
    return (
        [path for path, origin in origins.items() if origin == "untouched"],
        [path for path, origin in origins.items() if origin == "edited"],
    )


def survey(layout: Layout, host: str, config: Config) -> Survey:
    """What the host should have, and how each file stands."""
    build = _build_for(layout, host)
    mapping = load_mapping(build, layout.root)
    catalogue = read_catalogue(layout.root, config.skills)
    placed = []
    for built in catalogue.build(mapping, namespaces=build == "claude"):
        path, text = _path(built, build), _stamped(_with_pointer(built))
        usable = is_valid_name(built.name.replace(":", "-")) and built.name not in mapping.reserved
        state = _state(layout, built, path, text) if usable else "reserved"
        placed.append(Placed(built=built, path=path, text=text, state=state))
    warnings = [
        *catalogue.warnings,
        *(f"{problem}. It is not installed." for problem in catalogue.problems),
        *(str(doubt) for each in placed if each.built.source.pack == OWN_PACK for doubt in each.built.warnings),
        *_refusals(placed),
    ]
    references = [reference for each in placed for reference in _references(layout, each)]
    return Survey(placed=placed, references=references, warnings=warnings, complete=not catalogue.problems)


def _survey_once(plan: Plan, host: str, config: Config) -> Survey:
    """No file changes while a plan is made."""
    known, build = _surveys.setdefault(plan, {}), _build_for(plan.layout, host)
    if build not in known:
        known[build] = survey(plan.layout, host, config)
    return known[build]


def _build_for(layout: Layout, host: str) -> str:
    """There is a build for each of the two skill folders, unless a link makes the two folders one."""
    one_folder = os.path.realpath(layout.at(CLAUDE_SKILLS)) == os.path.realpath(layout.at(PORTABLE_SKILLS))
    return "claude" if HOSTS[host].skills == CLAUDE_SKILLS or one_folder else "portable"


def _path(built: Built, build: str) -> str:
    if built.source.kind == "agent":
        return f".claude/agents/{built.name}.md"
    if ":" in built.name:
        return f".claude/commands/{built.name.replace(':', '/')}.md"
    return f"{CLAUDE_SKILLS if build == 'claude' else PORTABLE_SKILLS}/{built.name}/{SKILL_FILE}"


def _references(layout: Layout, skill: Placed) -> list[Placed]:
    source, placed = skill.built.source, []
    if source.pack != OWN_PACK and (skill.is_writable or skill.state == "edited"):
        for name, file in source.side_files().items():
            path, text = f"{os.path.dirname(skill.path)}/{name}", _stamped(file.read_text("utf-8"))
            placed.append(skill.replace(path=path, text=text, state=_state(layout, skill.built, path, text)))
    return placed


def _with_pointer(built: Built) -> str:
    """The project's own files may be of any kind and cannot be stamped, so they stay where they are."""
    text, source = built.text, built.source
    if source.pack == OWN_PACK and source.side_files():
        text += f"\nThis skill's other files are in `{os.path.dirname(source.page.path)}/`.\n"
    return text


def _stamped(text: str) -> str:
    return f"{text}\n{_STAMP.format(_hash(text))}\n"


def _state(layout: Layout, built: Built, path: str, text: str) -> str:
    if layout.relative(path, layout.root) is None:
        return "outside"
    # A skill hides a command of the same name.
    if path.startswith(CLAUDE_SKILLS) and os.path.lexists(layout.at(f".claude/commands/{built.name}.md")):
        return "taken"
    if not os.path.lexists(layout.at(path)):
        folder = layout.at(os.path.dirname(path))
        in_use = path.endswith(SKILL_FILE) and (os.path.islink(folder) or _holds_the_users(layout, folder))
        return "taken" if in_use else "missing"
    present = _read(layout, path)
    return (
        "current" if present == text else {"untouched": "outdated", "edited": "edited"}.get(_origin(present), "taken")
    )


def _holds_the_users(layout: Layout, path: str) -> bool:
    if os.path.isdir(path) and not os.path.islink(path):
        return any(_holds_the_users(layout, f"{path}/{name}") for name in files.names_in(path))
    return os.path.lexists(path) and (os.path.islink(path) or _origin(_read(layout, path)) == "own")


def _read(layout: Layout, path: str) -> str:
    """Git may have changed the line ends. A file that cannot be read is not Stepwell's."""
    try:
        return files.normalised(files.read_if_present(layout.at(path)) or "")
    except BadFile:
        return ""


def _origin(text: str) -> str:
    stamp = _ANY_STAMP.search(text)
    if not stamp:
        return "own"
    return "untouched" if stamp[1] == _hash(text[: stamp.start()] + text[stamp.end() :]) else "edited"


def _hash(text: str) -> str:
    return digest(text.rstrip().encode())[:12]


def _refusals(placed: list[Placed]) -> list[str]:
    causes = {
        "taken": f"you have your own of that name. Set `prefix` under [skills] in {CONFIG} to have both",
        "reserved": "that name is the host's own, or not a valid one",
        "outside": "the host's folder is a link that leads out of the repository",
    }
    refusals = []
    for state, cause in causes.items():
        if skipped := [each.built for each in placed if each.state == state]:
            refusals.append(f"Did not install {some_of([built.name for built in skipped])}: {cause}.")
            if any(built.source.name == ALWAYS for built in skipped):
                refusals.append("Without that skill, approve gates with `stepwell approve` in a terminal.")
    return refusals
