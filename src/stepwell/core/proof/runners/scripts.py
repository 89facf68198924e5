"""What a command goes on to run, as far as reading tells: package scripts, make's recipes, tox's and shell scripts."""

from __future__ import annotations

import glob
import json
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from stepwell.model.lazy_pattern import lazy_pattern

_LARGEST_SCRIPT = 256 * 1024
_MOST_SCRIPTS = 50
_WORD = lazy_pattern(r"[\w@:./*+-]+")
_FOLDER = lazy_pattern(r"(?:\bcd|\s-C|--prefix|--cwd|--dir|--directory)[ =]+[\"']?([\w./-]+)")
_PACKAGE_MANAGER = lazy_pattern(r"\b(?:npm|pnpm|yarn|bun run|run-[sp]|npm-run-all|node --run)\b([^&;|\n]*)")
_IN_WORKSPACES = lazy_pattern(r"\s(?:-ws?|-r|-F|--recursive|--filter|-*workspaces?)\b")
_MAKE = lazy_pattern(r"(?:\bg?make\b|\$[({]MAKE[)}]|\bjust\b)([^&;|\n]*)")
_RULE = lazy_pattern(r"^([^\s:=#][^:=\n]*):(?!=)(.*)\n((?:[ \t].*\n|\n)*)", re.M)
_NOT_RUN = lazy_pattern(r"^\s*#.*|(?<![\w:./-])(?:install|add|echo|printf) [^&;|\n]*", re.M)


def spelled_out(command: str, root: str) -> str:
    """The command, followed by the text of what it calls."""
    found = [(command, root)]
    for text, folder in found:
        for place in dict.fromkeys([folder, *(os.path.join(folder, name) for name in _FOLDER.findall(text))]):
            for called in _called_by(_NOT_RUN.sub("", text), os.path.normpath(place)):
                if called[0] and called not in found and len(found) < _MOST_SCRIPTS:
                    found.append(called)
    return "\n".join(_NOT_RUN.sub("", text) for text, _ in found)


def _called_by(text: str, folder: str) -> Iterator[tuple[str, str]]:
    for words in _PACKAGE_MANAGER.findall(text):
        names = ["test" if word == "t" else word for word in _WORD.findall(words)]
        for package in [folder, *(_workspaces(folder) if _IN_WORKSPACES.search(words) else ())]:
            scripts = _manifest(package, "scripts")
            for script, text in scripts.items() if isinstance(scripts, dict) else ():
                if any(fnmatchcase(script, f"{hook}{name}") for name in names for hook in ("pre", "", "post")):
                    yield str(text), package
    for words in _MAKE.findall(text):
        yield _recipes(folder, _WORD.findall(words)), folder
    if re.search(r"\btox\b", text):
        settings = "\n".join(_read(f"{folder}/{name}") for name in ("tox.ini", "tox.toml", "setup.cfg"))
        settings += _read(f"{folder}/pyproject.toml").partition("[tool.tox")[2]
        yield "\n".join(re.findall(r"^(?:commands|set_?env)\b.*(?:\n[ \t].*)*", settings, re.M)), folder
    for word in dict.fromkeys(_WORD.findall(text)):
        if not os.path.isabs(word) and (word.endswith(".sh") or ("/" in word and "." not in os.path.basename(word))):
            script = _read(f"{folder}/{word}")
            if word.endswith(".sh") or re.match(r"#!.*sh\b", script):
                yield script, folder


def _manifest(folder: str, key: str) -> object:
    try:
        return json.loads(_read(f"{folder}/package.json"))[key]
    except (ValueError, KeyError, TypeError):
        return None


def _workspaces(folder: str) -> list[str]:
    listed = _manifest(folder, "workspaces")
    listed = listed.get("packages") if isinstance(listed, dict) else listed
    patterns = re.findall(r"^\s*- *[\"']?([\w./*-]+)", _read(f"{folder}/pnpm-workspace.yaml"), re.M)
    patterns += map(str, listed) if isinstance(listed, list) else ()
    # `**` would lead through every node_modules.
    patterns = [pattern.replace("**", depth) for pattern in patterns for depth in ("*", "*/*")]
    found = {path for pattern in patterns for path in glob.glob(f"{pattern}/package.json", root_dir=folder)}
    return [os.path.normpath(f"{folder}/{path}/..") for path in sorted(found) if "node_modules" not in path]


def _recipes(folder: str, targets: list[str]) -> str:
    names = ("GNUmakefile", "makefile", "Makefile", "justfile")
    text = next(filter(None, (_read(f"{folder}/{name}") for name in names)), "").replace("\\\n", " ") + "\n"
    rules = [(heads.split(), needs, recipe) for heads, needs, recipe in _RULE.findall(text)]
    wanted = [target for target in targets if any(target in heads for heads, _, _ in rules)]
    wanted = wanted or [heads[0] for heads, _, _ in rules if not heads[0].startswith(".")][:1]
    recipes = re.findall(r"^export .*", text, re.M)
    for target in wanted:
        for _, needs, recipe in (rule for rule in rules if target in rule[0]):
            wanted += [each for each in needs.split() if each not in wanted]
            recipes.append(needs.partition(";")[2] + recipe)
    values = dict(re.findall(r"^(?:export )?(\w+) *[:?]?= *(.*)", text, re.M))
    joined = "\n".join(recipes)
    for _ in range(2):
        joined = re.sub(r"\$[({](\w+)[)}]", lambda use: values.get(use[1], use[0]), joined)[:_LARGEST_SCRIPT]
    return joined


def _read(path: str) -> str:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read(_LARGEST_SCRIPT)
