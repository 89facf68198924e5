"""Node and bun projects: their package scripts, run by the package manager that they use."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from stepwell.install.guess.offer import NAMES, Offer
from stepwell.install.guess.project_files import has_any, table_in, text_of
from stepwell.install.guess.unfit_commands import WORD, without_unfit_flags

_LOCKS = {"pnpm": ("pnpm-lock.yaml", "pnpm-workspace.yaml"), "yarn": ("yarn.lock",), "bun": ("bun.lock", "bun.lockb")}
_EXECUTE = {"npm": "npx --no --", "pnpm": "pnpm exec", "yarn": "yarn", "bun": "bun run"}
_EVERY_MEMBER = {
    "npm": "npm test --workspaces --if-present",
    "pnpm": "pnpm -r test",
    "yarn": "yarn workspaces foreach --all run test",
    "bun": "bun run --filter '*' test",
}
# These wait for changes for ever, even with no terminal, unless CI is set.
_WATCHES_OUTSIDE_CI = re.compile(r"(?<![./-])\bvitest\b(?! run|[.-])|\b(?:react-scripts|react-app-rewired|craco) test")
_RUNNER = re.compile(
    r"\s*(?:cross-env )?((?:\w+=\S* )*)"
    r"(?:((?:node|bun) .*\btest\b.*)|((?:jest|vitest|mocha|ava|tsx|ng test|react-scripts test|craco test)(?: .*)?))"
)
_TEST_FILES = [f"{folder}*.{word}.[jt]s*" for folder in ("", "src/**/", "test*/**/") for word in ("test", "spec")]


def offers(root: Path) -> Iterator[Offer]:
    scripts, tool = scripts_of(root), _package_manager(root)
    for check, names in NAMES.items():
        for name in filter(scripts.__contains__, names):
            runs = _script_text(scripts, name)
            # `bun test` is bun's own runner, whatever the script says.
            command = f"{tool} test" if name == "test" and tool != "bun" else f"{tool} run {name}"
            yield _offer(check, command, runs, f"{' --' * (tool == 'npm')} --watch=false" * _is_angular(scripts[name]))
    if "test" in scripts:
        yield from _runner_alone(scripts, tool)
    elif members := _member_tests(root):
        is_yarn_classic = tool == "yarn" and not has_any(root, ".yarnrc.yml")  # it stops at a package with no tests
        yield _offer("test", _EVERY_MEMBER["npm" if is_yarn_classic else tool], members)
    elif tool == "bun" and has_any(root, *_TEST_FILES):
        yield Offer(check="test", command="bun test")


def scripts_of(root: Path) -> dict[str, str]:
    scripts = table_in(root / "package.json", "scripts")
    return {name: str(text) for name, text in scripts.items() if "no test specified" not in str(text)}


def called_by(scripts: Mapping[str, str], command: str) -> str:
    """The package scripts that a command runs."""
    return "".join(f"\n{_script_text(scripts, name)}" for name in dict.fromkeys(_scripts_named(command)))


def _offer(check: str, command: str, runs: str, flags: str = "") -> Offer:
    prefix = "CI=true " if _WATCHES_OUTSIDE_CI.search(runs) else ""
    return Offer(check=check, command=f"{prefix}{command}{flags}", runs=runs)


def _is_angular(script: str) -> bool:
    """It watches unless it is told not to."""
    return bool(re.search(r"\bng test\b[^&;|]*$", script)) and "watch" not in script


def _runner_alone(scripts: Mapping[str, str], tool: str) -> Iterator[Offer]:
    """For a `test` script that watches or edits: the test runner in it, without the flags that do so."""
    runs = _script_text(scripts, "test")
    found = [each for part in re.split(r"&&|\n", runs) if (each := _RUNNER.fullmatch(without_unfit_flags(part)))]
    calls = [f"{each[1]}{each[2] or f'{_EXECUTE[tool]} {each[3]}'}" for each in found]
    if command := " && ".join(call + " --watch=false" * _is_angular(call) for call in calls):
        yield _offer("test", command, command)


def _package_manager(root: Path) -> str:
    declared = str(table_in(root / "package.json").get("packageManager")).partition("@")[0]
    if declared in _EXECUTE:
        return declared
    locked = next((tool for tool, names in _LOCKS.items() if has_any(root, *names)), None)
    uses_bun = has_any(root, "bunfig.toml") or scripts_of(root).get("test", "").startswith("bun ")
    return locked or ("bun" if uses_bun else "npm")


def _member_tests(root: Path) -> str:
    """The `test` scripts of a workspace's packages."""
    listed = table_in(root / "package.json").get("workspaces")
    listed = listed.get("packages") if isinstance(listed, dict) else listed
    patterns = re.findall(r"""^ *- *['"]?([^'"\s]+)""", text_of(root, "pnpm-workspace.yaml"), re.M)
    patterns += map(str, listed if isinstance(listed, list) else ())
    plain = (re.sub(r"\*+", "*", each) for each in patterns if re.fullmatch(r"[\w.@*-][\w.@*/-]*", each))
    members = (scripts_of(path.parent) for pattern in plain for path in root.glob(f"{pattern}/package.json"))
    return "\n".join(_script_text(scripts, "test") for scripts in members if "test" in scripts)


def _script_text(scripts: Mapping[str, str], name: str) -> str:
    """A package script with all the scripts that it runs, `pre` and `post` ones too."""
    reached = [name]
    for each in reached:
        named = [f"pre{each}", f"post{each}", *_scripts_named(scripts.get(each, ""))]
        reached += [other for other in scripts if other not in reached and any(fnmatchcase(other, p) for p in named)]
    return "\n".join(scripts.get(each, "") for each in reached)


def _scripts_named(command: str) -> Iterator[str]:
    for call in re.findall(r"\b(?:p?npm|yarn|bun|run-[sp]|npm-run-all2?|node --run)\b([^;&|\n]*)", command):
        yield from (word.strip(":/").replace(".*", "*") for word in WORD.findall(call))  # pnpm takes /patterns/
