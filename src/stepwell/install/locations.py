"""Where the parts that belong to one clone live, and whether they are there."""

from __future__ import annotations

import os

from stepwell.store import live

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.layout import Layout

LAUNCHER = "stepwell/launch"  # from git's common directory
MARKER = "stepwell-hook"  # every hook command that Stepwell has ever registered holds this word
PROBE = "stepwell-probe"  # by this word, a hook knows that `doctor` is calling
LEGACY_SUFFIX = ".legacy"  # `pre-commit install` renames the hook that it finds, and runs it first


def launcher_path(layout: Layout) -> str:
    return f"{layout.common_dir}/{LAUNCHER}"


def shims_folder(layout: Layout) -> str:
    return f"{layout.shared}/bin"


def ledger_path(layout: Layout) -> str:
    return f"{layout.shared}/install.json"


def missing_local_parts(layout: Layout) -> list[str]:
    """Told without starting git. A changed core.hooksPath takes the hook out of use, wherever it lies."""
    missing = [] if os.path.exists(launcher_path(layout)) else ["launcher"]
    ledger = live.read_json(ledger_path(layout)) or {}
    chained = holds_hook(layout.at(ledger.get("git_hook") or "")) and ledger.get("hooks_path") == hooks_path_lines(
        layout
    )
    return missing if chained else [*missing, "git commit-msg hook"]


def holds_hook(script: str, *, or_legacy: bool = True) -> bool:
    content = _read(script)
    if or_legacy and b"pre-commit" in content:
        content += _read(script + LEGACY_SUFFIX)
    return f"exec {MARKER} ".encode() in content


def hooks_path_lines(layout: Layout) -> list[str]:
    lines = _read(f"{layout.common_dir}/config").decode(errors="replace").splitlines()
    return [line.strip() for line in lines if line.strip().lower().startswith("hookspath")]


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""
