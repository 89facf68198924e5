"""Compiling a folder of sources into another folder, with a registry of what was built."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path, PurePosixPath

from stepwell.model.errors import Refused
from stepwell.model.record import Record
from stepwell.skills.compiler import Built
from stepwell.skills.sources import REGISTRY, SKILL_FILE, Source
from stepwell.store.state import hook_state
from stepwell.system import files
from stepwell.system.outputs import require_replaceable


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
    out: Path, host: str, built: list[Built], *, force: bool, skills_folder: str = "", more: tuple[Output, ...] = ()
) -> dict[str, object]:
    """Replace the last build in `out`, and return the registry. Other files there stay."""
    outputs = [*(output for each in built for output in outputs_of(each, skills_folder)), *more]
    earlier = _earlier_files(out)
    _refuse_sources(out, outputs, [each.source for each in built])
    wanted = {str(out / each.path): each.content for each in outputs}

    def is_built(path: str, content: bytes) -> bool:
        name = Path(path).relative_to(out).as_posix()
        if name == REGISTRY and earlier is not None:
            return True
        return content == wanted.get(path) or hashlib.sha256(content).hexdigest() == (earlier or {}).get(name)

    require_replaceable([*wanted, str(out / REGISTRY)], is_built, force=force, code="not-a-build")
    registry: dict[str, object] = {
        "builder": "stepwell",
        "host": host,
        **{
            f"{kind}s": [describe(each, skills_folder) for each in built if each.source.kind == kind]
            for kind in ("skill", "agent")
        },
        "files": {each.path: hashlib.sha256(each.content).hexdigest() for each in outputs},
    }
    for path, digest in (earlier or {}).items():
        if str(out / path) not in wanted:
            _remove_if_untouched(out, path, digest)
    for each in outputs:
        files.write(str(out / each.path), each.content, executable=each.executable, durable=False)
    # The registry comes last: after an interruption, each file is as the old one says or as the next run wants it.
    files.write(str(out / REGISTRY), json.dumps(registry, indent=2, ensure_ascii=False) + "\n", durable=False)
    return registry


def _earlier_files(out: Path) -> dict[str, str] | None:
    """Each file of the last build with its hash, or None where Stepwell wrote no registry."""
    registry = (hook_state.read_json(str(out / REGISTRY)) if (out / REGISTRY).is_file() else None) or {}
    is_ours = registry.get("builder") == "stepwell" and isinstance(registry.get("files"), dict)
    return dict(registry["files"]) if is_ours else None


def _refuse_sources(out: Path, outputs: list[Output], sources: list[Source]) -> None:
    owned = {(source.folder or source.file).resolve() for source in sources}
    for output in outputs:
        target = (out / output.path).resolve()
        if owned.intersection((target, *target.parents)):
            message = f"{out / output.path} is part of the sources, which are never changed."
            raise Refused("out-is-source", message, "Choose an --out folder outside the skills' own folders.")


def _remove_if_untouched(out: Path, name: str, digest: str) -> None:
    path, top = (out / name).resolve(), out.resolve()
    if top in path.parents and path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == digest:
        path.unlink()
        for folder in path.parents:
            if folder == top or any(folder.iterdir()):
                break
            folder.rmdir()
