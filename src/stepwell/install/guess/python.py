"""Python projects: pytest or unittest, ruff and mypy, in the environment that the project uses."""

from __future__ import annotations

import re
import shutil
import subprocess
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from shlex import quote

from stepwell.install.guess.offer import Offer
from stepwell.install.guess.project_files import ci_text, has_any, table_in, text_of

_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")
_RUFF_FILES = ("ruff.toml", ".ruff.toml")
_MYPY_FILES = ("mypy.ini", ".mypy.ini")
_TEST_FILES = ("test_*.py", "*_test.py", "test*/**/test_*.py", "test*/**/*_test.py", "*/test*/test_*.py")
_SAMPLED = 50  # test files


def offers(root: Path) -> Iterator[Offer]:
    settings = text_of(root, *_SETTINGS)
    if command := _tests(root, settings):
        yield Offer(check="test", command=command)
    if "[tool.ruff" in settings or has_any(root, *_RUFF_FILES):
        yield Offer(check="lint", command=f"{_program(root, 'ruff')} check{ruff_flags(root)} .")
    if _keeps_mypy_green(root, settings):
        yield Offer(check="types", command=" ".join([_program(root, "mypy"), *_mypy_targets(root)]))


def manager(root: Path) -> str:
    """What goes before a command to run it in the project's environment."""
    locks = {"uv": "uv.lock", "poetry": "poetry.lock", "pdm": "pdm.lock", "pipenv": "Pipfile.lock"}
    return next((f"{tool} run " for tool, lock in locks.items() if (root / lock).exists()), "")


def ruff_flags(root: Path) -> str:
    """What keeps `ruff check` from editing. Settings that extend another file may inherit `fix` from it."""
    settings = text_of(root, "pyproject.toml", *_RUFF_FILES)
    if re.search(r"\bfix-only\W*=\s*true", settings):
        return " --no-fix --no-fix-only"
    return " --no-fix" if re.search(r"(?<![\w-])(?:fix\W*=\s*true|extend\s*=)", settings) else ""


def _tests(root: Path, settings: str) -> str | None:
    requirements = (path.name for path in root.glob("*requirements*.txt"))
    names_pytest = "pytest" in settings + text_of(root, *requirements) or has_any(root, "pytest.ini", "conftest.py")
    prefix = _prefix(root, "pytest")
    if not names_pytest and "django" in text_of(root, "manage.py"):
        return f"{prefix + 'python' if prefix else 'python3'} manage.py test"
    # A folder of a project in another language may hold Python tests of its own.
    patterns = _TEST_FILES if settings or has_any(root, "setup.py") else _TEST_FILES[:-1]
    found = list(islice((path for pattern in patterns for path in root.glob(pattern)), _SAMPLED))
    if not ("pytest" in settings or has_any(root, "pytest.ini", "conftest.py") or found):
        return None
    command = f"{prefix}python -m pytest" if prefix else _pytest_on_path()
    has_pytest = has_any(root, f"{prefix}pytest") if prefix else command != "pytest" or shutil.which("pytest")
    texts = [text_of(path.parent, path.name) for path in found]
    if names_pytest or has_pytest or not (texts and all("unittest" in text and "pytest" not in text for text in texts)):
        return command
    top = found[0].relative_to(root).parts[0]
    is_hidden = (root / top).is_dir() and not (root / top / "__init__.py").exists()  # discovery passes it over
    return f"{prefix + 'python' if prefix else 'python3'} -m unittest" + f" discover -s {quote(top)}" * is_hidden


def _program(root: Path, name: str) -> str:
    prefix = _prefix(root, name)
    return f"{prefix}{name}" if manager(root) or (root / prefix / name).exists() else name


def _prefix(root: Path, package: str) -> str:
    if managed := manager(root):
        return managed + (_uv_selection(root, package) if managed == "uv run " else "")
    return next((f"{name}/bin/" for name in (".venv", "venv") if (root / name / "bin/python").exists()), "")


def _uv_selection(root: Path, package: str) -> str:
    """`uv run` installs only the default groups, and no extra."""
    pyproject = root / "pyproject.toml"
    groups, uv = table_in(pyproject, "dependency-groups"), table_in(pyproject, "tool", "uv")
    extras = table_in(pyproject, "project", "optional-dependencies")
    defaults = uv.get("default-groups", ["dev"])
    reached = list(map(str, defaults)) if isinstance(defaults, list) else list(groups)
    for name in reached:
        reached += [other for other in groups if other not in reached and f": {other!r}" in str(groups.get(name))]

    def holds(requirements: object) -> bool:
        return bool(re.search(rf"""['"]{package}\b""", str(requirements)))

    always = (table_in(pyproject, "project").get("dependencies"), uv.get("dev-dependencies"), *map(groups.get, reached))
    if any(map(holds, always)):
        return ""
    flags = [f"--group {quote(name)} " for name in groups if holds(groups[name])]
    flags += [f"--extra {quote(name)} " for name in extras if holds(extras[name])]
    return flags[0] if flags else ""


def _pytest_on_path() -> str:
    """`python -m pytest` also puts the project's root on the import path, so it is preferred."""
    for python in ("python3", "python"):
        if (
            shutil.which(python)
            and subprocess.run([python, "-c", "import pytest"], capture_output=True).returncode == 0
        ):
            return f"{python} -m pytest"
    return "pytest"


def _keeps_mypy_green(root: Path, settings: str) -> bool:
    """Where a project has CI and nothing runs mypy, its settings are for editors, and it would be red."""
    if not (re.search(r"^\[(?:tool\.)?mypy\]", settings, re.M) or has_any(root, *_MYPY_FILES)):
        return False
    ci = ci_text(root)
    callers = text_of(root, ".pre-commit-config.yaml", "tox.ini", "noxfile.py", "Makefile", "justfile", "Justfile")
    return not ci or "mypy" in ci + callers + str(table_in(root / "pyproject.toml", "tool", "tox"))


def _mypy_targets(root: Path) -> list[str]:
    """None where its settings name them. `mypy .` would also take in docs, examples and tests that were never typed."""
    ini = re.search(r"^\[mypy\]\n((?:(?!\[).*\n?)*)", text_of(root, *_MYPY_FILES, "setup.cfg"), re.M)
    keys = {*table_in(root / "pyproject.toml", "tool", "mypy"), *re.findall(r"^\w+", ini[1] if ini else "", re.M)}
    if keys & {"files", "packages", "modules"}:
        return []
    if has_any(root, "src/**/*.py"):
        return ["src"]
    packages = {path.parent.name for path in root.glob("*/__init__.py")} - {"test", "tests", "docs", "examples"}
    return sorted(map(quote, packages)) or ["."]
