"""Compiling a folder of sources into another folder, with a registry of what was built."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path, PurePosixPath

from stepwell.model.errors import Refused
from stepwell.model.record import Record
from stepwell.model.text import some_of
from stepwell.skills.compiler import Built
from stepwell.skills.sources import REGISTRY, SKILL_FILE, Source
from stepwell.store import live
from stepwell.system import files


class Output(Record):
    path: str  # from the output folder
    content: bytes
    executable: bool = False


def outputs_of(built: Built, skills_folder: str = "") -> list[Output]:
    source = built.source
    if source.kind == "agent":
        return [Output(path=f"agents/{source.name}.md", content=built.text.encode())]
    folder = PurePosixPath(skills_folder, source.name)
    return [
        Output(path=str(folder / SKILL_FILE), content=built.text.encode()),
        *(
            Output(path=str(folder / name), content=path.read_bytes(), executable=os.access(path, os.X_OK))
            for name, path in source.side_files().items()
        ),
    ]


def describe(built: Built, skills_folder: str = "") -> dict[str, object]:
    """Its entry in the registry."""
    return {
        "name": built.source.name,
        "description": built.source.description,
        "path": f"agents/{built.source.name}.md"
        if built.source.kind == "agent"
        else str(PurePosixPath(skills_folder, built.source.name, SKILL_FILE)),
        "markers": built.markers,
    }


def write_build(
    out: Path, host: str, built: list[Built], *, skills_folder: str = "", more: tuple[Output, ...] = ()
) -> dict[str, object]:
    """Replace the last build in `out`, and return the registry. Files that no build wrote are never touched."""
    outputs = [*(output for each in built for output in outputs_of(each, skills_folder)), *more]
    earlier = _earlier_files(out)
    _refuse_sources(out, outputs, [each.source for each in built])
    foreign = [each.path for each in outputs if each.path not in earlier and _differs(out / each.path, each.content)]
    if foreign:
        message = f"{out} already holds {some_of(foreign)}, which Stepwell did not build."
        raise Refused("not-a-build", message, "Choose another --out, or move those files away.")
    registry: dict[str, object] = {
        "builder": "stepwell",
        "host": host,
        **{
            f"{kind}s": [describe(each, skills_folder) for each in built if each.source.kind == kind]
            for kind in ("skill", "agent")
        },
        "files": {each.path: hashlib.sha256(each.content).hexdigest() for each in outputs},
    }
    for path in earlier.keys() - {each.path for each in outputs}:
        _remove_if_untouched(out, path, earlier[path])
    # The registry comes first, so that the next run may replace whatever an interrupted one left.
    files.write(str(out / REGISTRY), json.dumps(registry, indent=2, ensure_ascii=False) + "\n", durable=False)
    for each in outputs:
        files.write(str(out / each.path), each.content, executable=each.executable, durable=False)
    return registry


def _earlier_files(out: Path) -> dict[str, str]:
    if not (out / REGISTRY).exists():
        return {}
    registry = live.read_json(str(out / REGISTRY)) or {}
    if registry.get("builder") != "stepwell" or not isinstance(registry.get("files"), dict):
        message = f"{out / REGISTRY} is not a registry that Stepwell wrote."
        raise Refused("not-a-build", message, "Choose another --out, or move that file away.")
    return dict(registry["files"])


def _refuse_sources(out: Path, outputs: list[Output], sources: list[Source]) -> None:
    owned = {(source.folder or source.file).resolve() for source in sources}
    for output in outputs:
        target = (out / output.path).resolve()
        if owned.intersection((target, *target.parents)):
            message = f"{out / output.path} is part of the sources, which are never changed."
            raise Refused("out-is-source", message, "Choose an --out folder outside the skills' own folders.")


def _differs(path: Path, content: bytes) -> bool:
    return os.path.lexists(path) and not (path.is_file() and path.read_bytes() == content)


def _remove_if_untouched(out: Path, name: str, digest: str) -> None:
    path, top = (out / name).resolve(), out.resolve()
    if top in path.parents and path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == digest:
        path.unlink()
        for folder in path.parents:
            if folder == top or any(folder.iterdir()):
                break
            folder.rmdir()
