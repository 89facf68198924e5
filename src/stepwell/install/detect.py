"""Guessing a project's test and lint commands from its files."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
from pathlib import Path

from stepwell.install.editing_commands import edits_files, make_rules, script_text, target_text
from stepwell.model.config import Check

# These wait for changes for ever, even with no terminal, unless CI is set.
_WATCHER = re.compile(r"\bvitest\b(?! run)|\b(?:react-scripts|react-app-rewired|craco) test")
_RUFF_SETTINGS = ("pyproject.toml", "ruff.toml", ".ruff.toml")
_LINT_NAMES = ("lint", "lint:check", "lint:ci", "lint-check", "lint-ci")  # the others stand in where `lint` edits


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


def editing_checks(root: str) -> dict[str, str]:
    """The project's own `test` and `lint` commands that say they edit files: each one's text, with its name."""
    folder = Path(root)
    offered = {"make {}": _targets(folder), f"{_package_tool(folder)} run {{}}": _scripts(folder)}
    return {form.format(name): name for form, edits in offered.items() for name in ("test", "lint") if edits.get(name)}


def _make(root: Path) -> dict[str, str]:
    targets = _targets(root)
    found = {"test": "test" if "test" in targets else None, "lint": _harmless_lint(targets)}
    return {name: f"make {target}" for name, target in found.items() if target}


def _targets(root: Path) -> dict[str, bool]:
    """The make targets that could be checks, and whether each edits files."""
    rules = make_rules("".join(_text(root / name) for name in ("GNUmakefile", "Makefile", "makefile")))
    names, scripts = rules.keys() & {"test", *_LINT_NAMES}, _package_scripts(root)
    return {name: edits_files(target_text(rules, name, scripts), ruff_fixes=bool(_ruff_flags(root))) for name in names}


def _scripts(root: Path) -> dict[str, bool]:
    """The same for package scripts."""
    scripts = _package_scripts(root)
    names = scripts.keys() & {"test", *_LINT_NAMES}
    return {name: edits_files(script_text(scripts, name), ruff_fixes=bool(_ruff_flags(root))) for name in names}


def _harmless_lint(edits: dict[str, bool]) -> str | None:
    return next((name for name in _LINT_NAMES if edits.get(name) is False), None) if "lint" in edits else None


def _ruff_flags(root: Path) -> str:
    """What keeps `ruff check` from editing. Settings that extend another file may inherit `fix` from it."""
    settings = "\n".join(_text(root / name) for name in _RUFF_SETTINGS)
    if re.search(r"\bfix-only\W*=\s*true", settings):
        return " --no-fix --no-fix-only"
    return " --no-fix" if re.search(r"(?<![\w-])(?:fix\W*=\s*true|extend\s*=)", settings) else ""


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
        ruff = f"{prefix if managed or (root / prefix / 'ruff').exists() else ''}ruff"
        commands["lint"] = f"{ruff} check{_ruff_flags(root)} ."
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
    scripts, tool, commands = _package_scripts(root), _package_tool(root), {}
    if "test" in scripts and "no test specified" not in scripts["test"]:
        commands["test"] = f"{'CI=true ' if _WATCHER.search(scripts['test']) else ''}{tool} test"
    if lint := _harmless_lint(_scripts(root)):
        commands["lint"] = f"{tool} run {lint}"
    return commands


def _package_scripts(root: Path) -> dict[str, str]:
    try:
        scripts = dict(json.loads(_text(root / "package.json")).get("scripts", {}))
    except (ValueError, AttributeError, TypeError):
        return {}
    return {name: str(text) for name, text in scripts.items()}


def _package_tool(root: Path) -> str:
    return "pnpm" if (root / "pnpm-lock.yaml").exists() else "yarn" if (root / "yarn.lock").exists() else "npm"


def _cargo(root: Path) -> dict[str, str]:
    if not (root / "Cargo.toml").exists():
        return {}
    return {"test": "cargo test", **({"lint": "cargo clippy"} if shutil.which("cargo-clippy") else {})}


def _go(root: Path) -> dict[str, str]:
    # Only with -v does go name the tests that it ran.
    return {"test": "go test -v ./...", "lint": "go vet ./..."} if (root / "go.mod").exists() else {}


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""
