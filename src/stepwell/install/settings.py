"""Stepwell's entries in a host's JSON settings. Other keys and other hooks keep every byte."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NoReturn

from stepwell.hosts.table import HOSTS
from stepwell.install.json_text import Keys, appended, removed, without_comments
from stepwell.install.permissions import without_rules
from stepwell.model.errors import BadFile
from stepwell.model.wiring import MARKER
from stepwell.system.files import line_end

_HINT = "Fix that line and try again. Nothing was written."
_OURS = re.compile(rf"(?<![\w.-]){MARKER}(?![\w.-])")
_ALLOW_COMMENTS = tuple(host.settings for host in HOSTS.values() if host.settings_allow_comments)


def parse_settings(text: str, path: str, *, comments: bool = False) -> dict[str, Any]:
    def without_twins(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key, value in pairs:
            if key in values:
                raise BadFile(path, _line_at(text, text.rfind(f'"{key}"')), f"`{key}` is given twice", _HINT)
            values[key] = value
        return values

    def refuse(word: str) -> NoReturn:
        raise BadFile(path, _line_at(text, text.find(word)), f"not valid JSON: {word}", _HINT)

    bare = without_comments(text) if comments or path.endswith(_ALLOW_COMMENTS) else text.removeprefix("\ufeff")
    try:
        settings = json.loads(bare if bare.strip() else "{}", object_pairs_hook=without_twins, parse_constant=refuse)
    except json.JSONDecodeError as error:
        cause = "this host allows no comments" if bare.startswith(("//", "/*"), error.pos) else error.msg
        raise BadFile(path, error.lineno, f"not valid JSON: {cause}", _HINT) from None
    except (RecursionError, ValueError):
        raise BadFile(path, 1, "is nested too deeply, or holds too long a number", _HINT) from None
    if not isinstance(settings, dict):
        raise BadFile(path, 1, "must hold a JSON object", _HINT)
    return settings


def with_setting(text: str, path: str, key: str, value: object) -> str:
    """With a top-level key, unless it is there."""
    if key in parse_settings(text, path):
        return text
    if not without_comments(text).strip():
        kept = text.rstrip()
        text = kept + line_end(text) * bool(kept.strip("\ufeff")) + "{}" + line_end(text)
    return appended(text, (), key, value)


def with_hooks(text: str, path: str, entries: dict[str, dict[str, Any]]) -> str:
    """With exactly one of Stepwell's entries under each of these events, and none elsewhere."""
    text = with_setting(text, path, "hooks", {})
    hooks = parse_settings(text, path)["hooks"]
    if not isinstance(hooks, dict):
        raise BadFile(path, _line_at(text, text.find('"hooks"')), "`hooks` must be an object", _HINT)
    for event in {**hooks, **entries}:
        present, wanted = hooks.get(event, []), entries.get(event)
        if not isinstance(present, list):
            if wanted:
                raise BadFile(path, _line_at(text, text.find(f'"{event}"')), f"`hooks.{event}` must be a list", _HINT)
        elif _essentials(present) != _essentials([wanted]):
            text = _without_ours(text, event, present, keep_list=bool(wanted))
            if wanted and event in hooks:
                text = appended(text, ("hooks", event), None, wanted)
            elif wanted:
                text = appended(text, ("hooks",), event, [wanted])
    return text


def without_stepwell(text: str, path: str) -> str:
    """Without its hooks, permissions and status line. Blank when nothing of the user's is left."""
    if not _OURS.search(text):
        return text
    settings = parse_settings(text, path)
    text = without_rules(text, settings)
    if is_ours(settings.get("statusLine")):
        text = removed(text, ("statusLine",))
    if registered(settings):
        text = with_hooks(text, path, {})
        if not parse_settings(text, path)["hooks"]:
            text = removed(text, ("hooks",))
    return "" if "".join(text.split()) in ("{}", '{"version":1}') else text


def registered(settings: dict[str, Any]) -> list[tuple[str, str]]:
    """Each of Stepwell's hook commands, with its event."""
    hooks = settings.get("hooks")
    events = hooks.items() if isinstance(hooks, dict) else ()
    return [(event, command) for event, each in events if isinstance(each, list) for _, command, _ in _essentials(each)]


def is_ours(hook: object) -> bool:
    return bool(_OURS.search(_command(hook)))


def _command(hook: object) -> str:
    return str(hook.get("command") or hook.get("bash")) if isinstance(hook, dict) else ""


def _find_ours(entries: list[Any]) -> Iterator[tuple[Keys, dict[str, Any], dict[str, Any]]]:
    """Each of Stepwell's hooks: its place in an event's list, the entry that holds it, and the hook."""
    for index, entry in enumerate(entries):
        if is_ours(entry):
            yield (index,), entry, entry
        elif isinstance(entry, dict) and isinstance(entry.get("hooks"), list):
            yield from (((index, "hooks", n), entry, hook) for n, hook in enumerate(entry["hooks"]) if is_ours(hook))


def _essentials(entries: list[Any]) -> list[tuple[Any, str, Any]]:
    """What decides whether a hook runs. A time limit is the user's to tune."""
    return [
        (entry.get("matcher"), _command(hook), (entry is hook, *map(hook.get, ("type", "if", "async"))))
        for _, entry, hook in _find_ours(entries)
    ]


def _without_ours(text: str, event: str, entries: list[Any], *, keep_list: bool) -> str:
    found = list(_find_ours(entries))
    places = dict.fromkeys(
        keys[:1] if entry is hook or all(map(is_ours, entry["hooks"])) else keys for keys, entry, hook in found
    )
    if places and not keep_list and list(places) == [(index,) for index in range(len(entries))]:
        return removed(text, ("hooks", event))
    for keys in reversed(places):
        text = removed(text, ("hooks", event, *keys))
    return text


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, max(offset, 0)) + 1
