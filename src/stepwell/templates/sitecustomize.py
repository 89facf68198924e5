"""Runs in each Python that is started in a scratch worktree.

An editable install points at the user's checkout, by a .pth file or an import hook. Both are led to the same place in
the scratch worktree. This runs on the project's Python, which may be older than Stepwell's.
"""

from __future__ import annotations

import os
import sys
from importlib import machinery

HERE = os.path.dirname(__file__)
PLACES = "stepwell-places"  # the worktree, then each checkout that it stands for
with open(os.path.join(HERE, PLACES), "rb") as file:
    WORKTREE, *CHECKOUTS = os.fsdecode(file.read()).split("\0")
INSTALLED = os.path.join(HERE, "installed")
PREFIXES = [os.path.realpath(prefix) for prefix in (sys.prefix, sys.base_prefix)]


def is_under(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def moved(path: str) -> str:
    real = os.path.realpath(path)
    checkout = next((each for each in CHECKOUTS if is_under(real, each)), None)
    if not checkout or is_under(real, WORKTREE) or "-packages/" in real + os.sep:
        return path
    inside = real[len(checkout) :]
    if os.path.exists(os.path.join(checkout, *inside.split(os.sep)[1:2], "pyvenv.cfg")) and inside.count(os.sep) > 1:
        return path
    if any(is_under(real, prefix) for prefix in PREFIXES if prefix.startswith(checkout + os.sep)):
        return path
    return WORKTREE + inside


def is_shared() -> bool:
    """Whether this Python is the user's, and not an environment that was made for or since the worktree."""
    if is_under(PREFIXES[0], WORKTREE) or is_under(PREFIXES[0], os.path.dirname(HERE)):
        return False
    settings = os.path.join(sys.prefix, "pyvenv.cfg")
    return not os.path.exists(settings) or os.path.getmtime(settings) < os.path.getmtime(os.path.join(HERE, PLACES))


def keep_an_editable_install_apart() -> None:
    """Otherwise pip would point the user's Python at a worktree that is about to go."""
    words = sys.argv[1:]
    has_place = any(word.startswith(("--prefix", "--target", "--root")) for word in words)
    if any(word.startswith(("-e", "--editable")) for word in words) and not has_place and is_shared():
        os.environ.update(PIP_PREFIX=INSTALLED, PIP_IGNORE_INSTALLED="1")


def add_what_was_kept_apart() -> None:
    import glob
    import site

    before = list(sys.path)
    version = f"python{sys.version_info[0]}.{sys.version_info[1]}"
    for place in ("lib*", "local/lib*"):
        for folder in glob.glob(os.path.join(glob.escape(INSTALLED), place, version, "*-packages")):
            site.addsitedir(folder)
    sys.path[:] = [entry for entry in sys.path if entry not in before] + before


class FromTheWorktree:
    @classmethod
    def find_spec(cls, name: str, path: list[str] | None = None, target: None = None) -> machinery.ModuleSpec | None:
        if name == "pip._internal.commands.install":
            keep_an_editable_install_apart()
        others = sys.meta_path[[id(each) for each in sys.meta_path].index(id(cls)) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in others if hasattr(finder, "find_spec"))
        spec = next((spec for spec in specs if spec), None)
        if spec and not spec.has_location and spec.submodule_search_locations:  # a namespace package
            folders = list(spec.submodule_search_locations)
            if (there := [moved(each) if os.path.isabs(each) else each for each in folders]) != folders:
                spec.submodule_search_locations = there
        if not (spec and spec.has_location and spec.origin) or moved(spec.origin) == spec.origin:
            return spec
        from importlib import util

        # A module may have become a package, or the reverse.
        origin = moved(spec.origin)
        stem = os.path.splitext(origin)[0]
        other = os.path.dirname(stem) + ".py" if stem.endswith("__init__") else os.path.join(stem, "__init__.py")
        for candidate in (origin, other):
            if os.path.exists(candidate):
                return util.spec_from_file_location(name, candidate)
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def run_the_hidden_sitecustomize() -> None:
    others = [entry for entry in sys.path if not os.path.exists(os.path.join(entry, PLACES))]
    spec = machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        from importlib import util

        spec.loader.exec_module(util.module_from_spec(spec))


if os.path.isdir(INSTALLED) and is_shared():
    add_what_was_kept_apart()
# A strict editable install is a folder of links. It stays on the path, and each module in it is moved when imported.
sys.path[:] = [entry if "__editable__" in entry else moved(entry) for entry in sys.path]
sys.meta_path.insert(0, FromTheWorktree)  # type: ignore[arg-type]
run_the_hidden_sitecustomize()
