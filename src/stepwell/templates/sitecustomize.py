"""Runs in each Python that a regression test starts in a temporary worktree.

An editable install points at the user's checkout, by a .pth file or an import hook. Both are led to the same place in
the temporary worktree. This runs on the project's Python, which may be older than Stepwell's.
"""

from __future__ import annotations

import os
import sys
from importlib import machinery, util

CHECKOUT = os.environ.get("STEPWELL_CHECKOUT", "")
COPY = os.environ.get("STEPWELL_CHECKOUT_COPY", "")
INSTALLED = {os.path.realpath(prefix) + os.sep for prefix in (sys.prefix, sys.base_prefix)} - {CHECKOUT + os.sep}


def moved(path: str) -> str:
    real = os.path.realpath(path) + os.sep
    ours = real.startswith(CHECKOUT + os.sep) and not real.startswith(COPY + os.sep) and "-packages/" not in real
    if not ours or any(real.startswith(prefix) for prefix in INSTALLED if prefix.startswith(CHECKOUT + os.sep)):
        return path
    return COPY + real[len(CHECKOUT) : -1]


class FromTheCopy:
    @classmethod
    def find_spec(cls, name: str, path: list[str] | None = None, target: None = None) -> machinery.ModuleSpec | None:
        others = sys.meta_path[[id(each) for each in sys.meta_path].index(id(cls)) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in others if hasattr(finder, "find_spec"))
        spec = next((spec for spec in specs if spec), None)
        if not (spec and spec.has_location and spec.origin) or moved(spec.origin) == spec.origin:
            return spec
        if not os.path.exists(moved(spec.origin)):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return util.spec_from_file_location(name, moved(spec.origin))


def run_the_hidden_sitecustomize() -> None:
    here = os.path.dirname(__file__)
    spec = machinery.PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != here])
    if spec and spec.loader:
        spec.loader.exec_module(util.module_from_spec(spec))


if CHECKOUT and COPY:
    sys.path[:] = [moved(entry) for entry in sys.path]
    sys.meta_path.insert(0, FromTheCopy)  # type: ignore[arg-type]
    run_the_hidden_sitecustomize()
