"""Finding Stepwell's own modules by their names, with no search.

Python's search lists each package's folder and tries every kind of file. That is a fifth of what these small modules
cost to import, and importing is most of what a hook does. Python's own loader still checks and compiles each file.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec, SourceFileLoader
else:  # importing them by name would cost more than is saved
    ModuleSpec, SourceFileLoader = type(__spec__), type(__spec__.loader)

_SOURCE = __file__.removesuffix("stepwell/system/own_modules.py")


class _Loader(SourceFileLoader):
    def get_data(self, path: str) -> bytes:
        with open(path, "rb", buffering=0) as file:
            return file.read()


class _Finder:
    @staticmethod
    def find_spec(name: str, path: object, target: object = None) -> ModuleSpec | None:
        if not name.startswith("stepwell."):
            return None
        place = _SOURCE + name.replace(".", "/")
        for file in (f"{place}.py", f"{place}/__init__.py"):
            if os.access(file, os.F_OK):
                spec = ModuleSpec(name, _Loader(name, file), origin=file)
                spec.has_location = True
                spec.submodule_search_locations = None if file == f"{place}.py" else [place]
                return spec
        return None


def find_directly() -> None:
    """Only where they are plain source files, as pip and uv install them."""
    if SourceFileLoader.__name__ == "SourceFileLoader" and _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
