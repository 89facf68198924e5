"""Finding and reading the sources of skills and agents. They are never changed."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from stepwell.model.errors import BadFile, Problem
from stepwell.model.record import Record
from stepwell.store.layout import RECORDS
from stepwell.store.records.frontmatter import Page
from stepwell.system import files

LIBRARY = Path(__file__).with_name("library")
OWN_SKILLS = f"{RECORDS}/skills"
SKILL_FILE = "SKILL.md"
REGISTRY = "registry.json"


class Source(Record):
    kind: str  # skill or agent
    name: str
    pack: str
    page: Page
    file: Path

    @property
    def description(self) -> str:
        return str(self.page.fields.get("description") or "").strip()

    @property
    def user_only(self) -> bool:
        return str(self.page.fields.get("disable-model-invocation")).lower() == "true"

    @property
    def folder(self) -> Path | None:
        """A skill's own folder, which may hold more files."""
        return self.file.parent if self.file.name.lower() == SKILL_FILE.lower() else None

    def side_files(self) -> dict[str, Path]:
        """By their path in the skill's folder. Hidden files are left out."""
        found = sorted(self.folder.rglob("*")) if self.folder else []
        named = {path.relative_to(self.file.parent).as_posix(): path for path in found if path != self.file}
        return {name: path for name, path in named.items() if "/." not in f"/{name}" and path.is_file()}


def read_sources(top: Path, *, shown_as: str | None = None, pack: str = "") -> tuple[list[Source], list[Problem]]:
    """Every source in a folder, or the one in a file, and the files that cannot be read."""
    sources: dict[tuple[str, str], Source] = {}
    problems = []
    for kind, path in _find(top):
        shown = os.path.normpath(Path(shown_as or top, path.relative_to(top)))
        try:
            page = Page(files.normalised(files.read_text(str(path), shown)), shown)
        except BadFile as error:
            problems.append(error.problem)
            continue
        except FileNotFoundError:
            problems.append(Problem(path=shown, line=1, message="is a link to nothing"))
            continue
        in_folder = path.name.lower() == SKILL_FILE.lower()
        name = Path(os.path.abspath(path)).parent.name if in_folder else path.stem.removesuffix(".skill")
        if twin := sources.get((kind, name)):
            problems.append(Problem(path=shown, line=1, message=f"{twin.page.path} is named `{name}` too"))
        else:
            sources[kind, name] = Source(kind=kind, name=name, pack=pack, page=page, file=path)
    return list(sources.values()), problems


def read_library() -> list[Source]:
    library = []
    for pack in files.names_in(str(LIBRARY)):
        sources, problems = read_sources(LIBRARY / pack, pack=pack)
        if problems:
            raise problems[0].refusal("Install Stepwell again.")
        library += sources
    return library


def _find(top: Path) -> Iterator[tuple[str, Path]]:
    if top.is_file():
        yield "agent" if top.parent.name == "agents" and top.name != SKILL_FILE else "skill", top
        return
    visited = set()
    for folder, inner, names in os.walk(top, followlinks=True):
        real = os.path.realpath(folder)
        skill = next((name for name in sorted(names) if name.lower() == SKILL_FILE.lower()), None)
        is_build = REGISTRY in names and Path(folder) != top
        if real in visited or is_build or skill:
            inner.clear()
        inner[:] = sorted(name for name in inner if not name.startswith(".") and name != "node_modules")
        if real in visited or is_build:
            continue
        visited.add(real)
        for name in [skill] if skill else sorted(names):
            if skill or name.endswith(".skill.md"):
                yield "skill", Path(folder, name)
            elif Path(folder).name == "agents" and name.endswith(".md") and name != "README.md":
                yield "agent", Path(folder, name)
