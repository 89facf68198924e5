"""What the flags of `init` write into the config. Everything else in it keeps its bytes."""

from __future__ import annotations

import tomlkit

from stepwell.model.config import Check
from stepwell.model.proof import FLAG_KINDS
from stepwell.skills.catalogue import PACKS

# A flaky check is rarely the doing of the task that meets it.
STRICT = [kind for kind in FLAG_KINDS if kind != "flaky"]


def with_choices(text: str, checks: list[Check], packs: list[str] | None, *, strict: bool) -> str:
    """`packs` are those to install; None leaves that choice as it is."""
    if not (checks or strict or packs is not None):
        return text
    mark = "\ufeff" * text.startswith("\ufeff")
    document = tomlkit.parse(text.removeprefix(mark))
    for check in checks:
        _set_check(document, check)
    if packs is not None:
        excluded = document.get("skills", {}).get("exclude", [])
        single_skills = [str(word) for word in excluded if word.strip().lower() not in PACKS]
        _set_list(document, "skills", "exclude", [*(pack for pack in PACKS if pack not in packs), *single_skills])
    if strict:
        required = map(str, document.get("proof", {}).get("require", []))
        _set_list(document, "proof", "require", list(dict.fromkeys([*required, *STRICT])))
    return mark + tomlkit.dumps(document)


def _set_check(document: tomlkit.TOMLDocument, check: Check) -> None:
    table = document.setdefault("checks", {})
    if isinstance(table.get(check.name), dict):
        table[check.name]["command"] = check.command
    else:
        details = tomlkit.inline_table()
        given = {"command": check.command, "tests": check.tests, "junit": check.junit}
        details.update({key: value for key, value in given.items() if value})
        table[check.name] = details if len(details) > 1 else check.command


def _set_list(document: tomlkit.TOMLDocument, table: str, key: str, words: list[str]) -> None:
    if set(document.get(table, {}).get(key, [])) != set(words):
        document.setdefault(table, {})[key] = words
