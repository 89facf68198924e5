"""The `sitecustomize` of each Python that a test check starts. It waits for pytest or unittest to be imported.

The probes run on the project's Python, which may be older than Stepwell's.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HERE = os.path.dirname(__file__)
PROBES = {"_pytest.config": "pytest_probe", "unittest.runner": "unittest_probe"}


def load(name: str) -> Any:
    module = type(sys)(f"stepwell_{name}")
    path = os.path.join(HERE, f"{name}.py")
    with open(path, "rb") as file:
        exec(compile(file.read(), path, "exec"), vars(module))
    return module


class AfterImport:
    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in PROBES or not os.path.exists(os.path.join(HERE, f"{PROBES[name]}.py")):
            return None
        others = sys.meta_path[[id(each) for each in sys.meta_path].index(id(cls)) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in others if hasattr(finder, "find_spec"))
        spec: Any = next((spec for spec in specs if spec), None)
        if spec and hasattr(spec.loader, "exec_module"):
            execute = spec.loader.exec_module

            def exec_module(module: Any) -> None:
                execute(module)
                if module.__name__ == name:
                    load(PROBES[name]).attach(module, load("python_report").Report)

            spec.loader.exec_module = exec_module
        return spec


def run_the_hidden_sitecustomize(later: list[str]) -> None:
    from importlib import machinery

    # A scratch worktree's has run already: it comes first, and runs this one.
    others = [entry for entry in later if not os.path.exists(os.path.join(entry, "stepwell-places"))]
    spec = machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        from importlib import util

        sys.modules["sitecustomize"] = util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["sitecustomize"])


if "STEPWELL_REPORTS" in os.environ or "STEPWELL_WORKERS" in os.environ:
    sys.meta_path.insert(0, AfterImport)  # type: ignore[arg-type,unused-ignore]
LATER = sys.path[sys.path.index(HERE) + 1 :]
sys.path.remove(HERE)
run_the_hidden_sitecustomize(LATER)
