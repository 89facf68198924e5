"""Reading a project's own files for hints. One that is missing or broken gives none."""

from __future__ import annotations

import json
import os
import tomllib
from pathlib import Path
from typing import Any


def text_of(root: Path, *names: str) -> str:
    paths = (root / name for name in names)
    return "\n".join(path.read_text("utf-8-sig", errors="replace") for path in paths if path.is_file())


def table_in(path: Path, *keys: str) -> dict[str, Any]:
    """The table under these keys of a JSON or TOML file."""
    try:
        value = (json.loads if path.suffix == ".json" else tomllib.loads)(text_of(path.parent, path.name))
    except (ValueError, RecursionError):
        return {}
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def has_any(root: Path, *patterns: str) -> bool:
    return any(next(root.glob(pattern), None) for pattern in patterns)


def ci_text(root: Path) -> str:
    return text_of(root, *map(str, root.glob(".github/workflows/*.y*ml")), ".gitlab-ci.yml")


def as_command(root: Path, script: str) -> str:
    """A script that was committed from Windows often lacks the right to execute."""
    if os.access(root / script, os.X_OK):
        return script if "/" in script else f"./{script}"
    first = text_of(root, script).partition("\n")[0]
    return f"{next((name for name in ('bash', 'python3', 'node') if name.rstrip('3') in first), 'sh')} {script}"
