"""Guessing a project's test and lint commands from its files."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
from pathlib import Path

from stepwell.model.config import Check

# These wait for changes for ever, even with no terminal, unless CI is set.
_WATCHER = re.compile(r"\bvitest\b(?! run)|\b(?:react-scripts|react-app-rewired|craco) test")


def detect_checks(root: str) -> list[Check]:
    """A Makefile's targets speak for the whole project. Otherwise each language adds its own."""
    folder = Path(root)
    made = _make(folder)
    checks = [Check(name=name, command=command) for name, command in made.items()]
    for language, detect in (("python", _python), ("js", _javascript), ("rust", _cargo), ("go", _go)):
        for name, command in detect(folder).items():
            if name not in made:
                taken = any(check.name == name for check in checks)
                checks.append(
                    Check(name=f"{name}-{language}" if taken else name, command=command, tests=taken and name == "test")
                )
    return checks


def _make(root: Path) -> dict[str, str]:
    makefile = "".join(_text(root / name) for name in ("GNUmakefile", "Makefile", "makefile"))
    targets = " ".join(re.findall(r"^(\w[^:=#\n]*):(?!:*=)", makefile, re.M)).split()
    return {target: f"make {target}" for target in ("test", "lint") if target in targets}


def _python(root: Path) -> dict[str, str]:
    settings = "".join(_text(root / name) for name in ("pyproject.toml", "setup.cfg", "tox.ini"))
    patterns = ("pytest.ini", "conftest.py", "test_*.py", "*_test.py", "test*/**/test_*.py", "test*/**/*_test.py")
    managed = next((f"{tool} run " for tool in ("uv", "poetry", "pdm") if (root / f"{tool}.lock").exists()), "")
    prefix = managed or next(
        (f"{name}/bin/" for name in (".venv", "venv") if (root / name / "bin/python").exists()), ""
    )
    commands = {}
    if "pytest" in settings or any(next(root.glob(pattern), None) for pattern in patterns):
        commands["test"] = f"{prefix}python -m pytest" if prefix else _pytest_on_path()
    if "[tool.ruff" in settings or (root / "ruff.toml").exists() or (root / ".ruff.toml").exists():
        commands["lint"] = f"{prefix if managed or (root / prefix / 'ruff').exists() else ''}ruff check ."
    return commands


def _pytest_on_path() -> str:
    """`python -m pytest` also puts the project's root on the import path, so it is preferred."""
    for python in ("python3", "python"):
        if (
            shutil.which(python)
            and subprocess.run([python, "-c", "import pytest"], capture_output=True).returncode == 0
        ):
            return f"{python} -m pytest"
    return "pytest"


def _javascript(root: Path) -> dict[str, str]:
    try:
        scripts = dict(json.loads(_text(root / "package.json")).get("scripts", {}))
    except (ValueError, AttributeError, TypeError):
        return {}
    tool = "pnpm" if (root / "pnpm-lock.yaml").exists() else "yarn" if (root / "yarn.lock").exists() else "npm"
    once = "CI=true " if _WATCHER.search(str(scripts.get("test"))) else ""
    commands = {"test": f"{once}{tool} test", "lint": f"{tool} run lint"}
    return {
        name: command
        for name, command in commands.items()
        if name in scripts and "no test specified" not in str(scripts[name])
    }


def _cargo(root: Path) -> dict[str, str]:
    if not (root / "Cargo.toml").exists():
        return {}
    return {"test": "cargo test", **({"lint": "cargo clippy"} if shutil.which("cargo-clippy") else {})}


def _go(root: Path) -> dict[str, str]:
    # Only with -v does go name the tests that it ran.
    return {"test": "go test -v ./...", "lint": "go vet ./..."} if (root / "go.mod").exists() else {}


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""
