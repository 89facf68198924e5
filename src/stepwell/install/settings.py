"""Merging hooks into a host's JSON settings. Other keys and other hooks are kept as they are."""

from __future__ import annotations

import json
import re
from typing import Any

from stepwell.install.locations import MARKER
from stepwell.model.errors import BadFile
from stepwell.system.files import line_end, normalised

_HINT = "Mend that line and run `stepwell init` again. Nothing was written."


def parse_settings(text: str, path: str) -> dict[str, Any]:
    def without_twins(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key, value in pairs:
            if key in values:
                raise BadFile(path, _line_of(text, key, last=True), f"`{key}` is given twice", _HINT)
            values[key] = value
        return values

    try:
        settings = json.loads((normalised(text).strip() and normalised(text)) or "{}", object_pairs_hook=without_twins)
    except json.JSONDecodeError as error:
        raise BadFile(path, error.lineno, f"not valid JSON: {error.msg}", _HINT) from None
    except RecursionError:
        raise BadFile(path, 1, "is nested too deeply", _HINT) from None
    if not isinstance(settings, dict):
        raise BadFile(path, 1, "must hold a JSON object", _HINT)
    return settings


def with_hooks(text: str, path: str, groups: dict[str, dict[str, Any]]) -> str:
    """The settings with exactly one of Stepwell's entries under each of these events, and none elsewhere."""
    settings = parse_settings(text, path)
    hooks = settings.setdefault("hooks", {})
    if not isinstance(hooks, dict):
        raise BadFile(path, _line_of(text, "hooks"), "`hooks` must be an object", _HINT)
    for event in {**hooks, **groups}:
        entries = hooks.get(event, [])
        if not isinstance(entries, list):
            if event in groups:
                raise BadFile(path, _line_of(text, event), f"`hooks.{event}` must be a list", _HINT)
        elif [entry for entry in entries if _without_ours(entry) != entry] != (
            [groups[event]] if event in groups else []
        ):
            kept = [rest for entry in entries if (rest := _without_ours(entry)) is not None]
            hooks[event] = [*kept, groups[event]] if event in groups else kept
    return text if settings == parse_settings(text, path) else format_like(text, settings)


def format_like(text: str, settings: dict[str, Any]) -> str:
    """JSON with the indent, line ends and byte-order mark of `text`."""
    indent = re.search(r"^[ \t]+(?=\")", text, re.M)
    formatted = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=text.isascii() and "\\u" in text)
    ending = "\n" if not text.strip() or text.endswith("\n") else ""
    return "\ufeff" * text.startswith("\ufeff") + (formatted + ending).replace("\n", line_end(text))


def _without_ours(entry: Any) -> Any:
    """The entry less Stepwell's commands; None when nothing else is in it."""
    if not isinstance(entry, dict):
        return entry
    if not isinstance(entry.get("hooks"), list):
        return None if MARKER in str(entry.get("command")) else entry
    others = [hook for hook in entry["hooks"] if _without_ours(hook) is not None]
    return {**entry, "hooks": others} if others or not entry["hooks"] else None


def _line_of(text: str, key: str, *, last: bool = False) -> int:
    offset = text.rfind(f'"{key}"') if last else text.find(f'"{key}"')
    return text.count("\n", 0, max(offset, 0)) + 1
