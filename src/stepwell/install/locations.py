"""Where the parts that belong to one clone live, and whether they are there."""

from __future__ import annotations

import os

from stepwell.model.wiring import MARKER
from stepwell.system.git import Git
from stepwell.system.shell import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from stepwell.store.layout import Layout

LAUNCHER = "stepwell/launch"  # from git's common directory
LEGACY_SUFFIX = ".legacy"  # `pre-commit install` renames the hook that it finds, and runs it first
HOOKS_PATH = "core.hooksPath"


def launcher_path(layout: Layout) -> str:
    return f"{layout.common_dir}/{LAUNCHER}"


def missing_local_parts(layout: Layout, paths: list[str] | None = None) -> list[str]:
    missing = [] if os.path.exists(launcher_path(layout)) else ["launcher"]
    folder = hooks_folder(layout, paths)
    chained = holds_hook(project_script(folder)[0]) and not _lacks_husky(folder)
    return missing if chained else [*missing, "git commit-msg hook"]


def command_to_wire(layout: Layout) -> str:
    """What brings the missing parts. Git ignores husky's own scripts, so a new worktree runs no hook at all."""
    folder = hooks_folder(layout)
    if not (_lacks_husky(folder) and holds_hook(project_script(folder)[0])):
        return "stepwell init"
    main = os.path.join(os.path.dirname(layout.common_dir), os.path.relpath(folder, layout.root))
    return "npx husky" if _lacks_husky(main) else f"cp -R {quote(f'{main}/.')} {quote(folder)}"


def _lacks_husky(folder: str) -> bool:
    return project_script(folder)[1] and not os.path.exists(f"{folder}/commit-msg")


def hooks_paths(layout: Layout) -> list[str]:
    """Git's default folder, then each stored value of the setting, the winning one last.

    `git rev-parse --git-path hooks` would obey Gemini's shell, which overrides the key for its own commands only.
    """
    return ask_for_hooks_paths(layout)()


def ask_for_hooks_paths(layout: Layout) -> Callable[[], list[str]]:
    result = Git(layout.root).begin("config", "-z", "--show-scope", "--type=path", "--get-all", HOOKS_PATH)

    def paths() -> list[str]:
        code, out, _ = result()
        fields = [] if code else out.split("\0")
        values = zip(fields[::2], fields[1::2], strict=False)
        return [f"{layout.common_dir}/hooks", *(value or os.devnull for scope, value in values if scope != "command")]

    return paths


def hooks_folder(layout: Layout, paths: list[str] | None = None) -> str:
    """A caller that has the `hooks_paths` may give them."""
    return layout.at((paths or hooks_paths(layout))[-1])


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
