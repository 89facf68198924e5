"""Where the parts that belong to one clone live, and whether they are there."""

from __future__ import annotations

import os

from stepwell.model.wiring import MARKER
from stepwell.system.git import Git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.layout import Layout

LAUNCHER = "stepwell/launch"  # from git's common directory
LEGACY_SUFFIX = ".legacy"  # `pre-commit install` renames the hook that it finds, and runs it first
HOOKS_PATH = "core.hooksPath"


def launcher_path(layout: Layout) -> str:
    return f"{layout.common_dir}/{LAUNCHER}"


def missing_local_parts(layout: Layout) -> list[str]:
    missing = [] if os.path.exists(launcher_path(layout)) else ["launcher"]
    chained = holds_hook(project_script(hooks_folder(layout))[0])
    return missing if chained else [*missing, "git commit-msg hook"]


def hooks_paths(layout: Layout) -> list[str]:
    """Git's default folder, then each stored value of the setting, the winning one last.

    `git rev-parse --git-path hooks` would obey Gemini's shell, which overrides the key for its own commands only.
    """
    fields = (Git(layout.root).ask("config", "-z", "--show-scope", "--type=path", "--get-all", HOOKS_PATH) or "").split(
        "\0"
    )
    values = zip(fields[::2], fields[1::2], strict=False)
    return [f"{layout.common_dir}/hooks", *(value or os.devnull for scope, value in values if scope != "command")]


def hooks_folder(layout: Layout) -> str:
    return layout.at(hooks_paths(layout)[-1])


def project_script(folder: str) -> tuple[str, bool]:
    """Husky generates `.husky/_`, whose scripts run the project's own from the folder above with `sh -e`."""
    folder = os.path.normpath(folder)
    is_husky = os.path.basename(folder) == "_" and (os.path.exists(f"{folder}/h") or folder.endswith("/.husky/_"))
    return f"{os.path.dirname(folder) if is_husky else folder}/commit-msg", is_husky


def holds_hook(script: str, *, or_legacy: bool = True) -> bool:
    content = _read(script)
    if or_legacy and b"pre-commit" in content:
        content += _read(script + LEGACY_SUFFIX)
    return f"exec {MARKER} ".encode() in content


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""
