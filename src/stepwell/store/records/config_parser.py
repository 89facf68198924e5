"""From the config's text to checked values, or a message with its line."""

from __future__ import annotations

import math
import re
import tomllib
from typing import Any, Literal, get_args, get_origin, get_type_hints

import msgspec

from stepwell.model.commit_message import template_fault
from stepwell.model.config import FORMAT, Check, Config, RunConfig
from stepwell.model.errors import BadFile
from stepwell.model.record import Record
from stepwell.model.text import did_you_mean
from stepwell.model.wiring import RUN_HOSTS
from stepwell.store.layout import CONFIG
from stepwell.system.files import normalised


def parse_config(text: str) -> dict[str, Any]:
    text = normalised(text)
    document = parse_toml(text, CONFIG)
    try:
        _check_format(document.pop("format", FORMAT))
        return {name: _section(name, table) for name, table in document.items()}
    except _BadKey as error:
        raise BadFile(CONFIG, line_of_key(text, error.keys), error.message, error.hint) from None


def parse_toml(text: str, path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(normalised(text))
    except tomllib.TOMLDecodeError as error:
        place = re.search(r" \(at line (\d+).*", str(error))
        line = int(place[1]) if place else len(text.splitlines())
        raise BadFile(path, line, f"not valid TOML: {str(error).rpartition(' (at ')[0]}") from None
    except RecursionError:
        raise BadFile(path, 1, "is nested too deeply") from None


def line_of_key(text: str, keys: tuple[str, ...]) -> int:
    """The line of a nested key: each part is sought from where the one before it was found."""
    offset = 0
    for key in keys:
        pattern = re.compile(rf"^(?:[^#\n]*?[\[.{{,])??[ \t]*[\"']?{re.escape(key)}[\"']?[ \t]*[\].=]", re.M)
        if found := pattern.search(text, offset):
            offset = found.start()
    return text.count("\n", 0, offset) + 1


class _BadKey(Exception):
    def __init__(self, keys: tuple[str, ...], message: str, hint: str = "Fix that line and try again.") -> None:
        self.keys, self.message, self.hint = keys, message, hint


def _check_format(number: object) -> None:
    if type(number) is not int or number < 1:
        raise _BadKey(("format",), f"`format` must be the number {FORMAT}")
    if number > FORMAT:
        message = f"format {number} is newer than this Stepwell, which knows format {FORMAT}"
        raise _BadKey(("format",), message, "Install a newer Stepwell. Until then it writes nothing here.")


def _section(name: str, table: object) -> dict[str, Any]:
    if name not in Config.field_names:
        raise _BadKey((name,), f"unknown setting `{name}`.{did_you_mean(name, list(Config.field_names))}")
    entries = _value((name,), table, dict[str, Any])
    if name == "checks":
        return {key: _check(key, value) for key, value in entries.items()}
    if name == "shortcuts":
        return {key: _shortcut(key, value) for key, value in entries.items()}
    section = _table((name,), entries, type(getattr(Config, name)))
    for key in ("subject", "records_subject"):
        if key in section and (fault := template_fault(section[key])):
            raise _BadKey((name, key), f"`{name}.{key}` {fault}", 'Write it like "SHOP-0 {message}".')
    if "folder" in section:
        section["folder"] = _folder((name, "folder"), section["folder"])
    return section


def _table(keys: tuple[str, ...], entries: dict[str, Any], shape: type[Record]) -> dict[str, Any]:
    types = get_type_hints(shape, localns={"Literal": Literal, "ClassVar": tuple})
    if shape is RunConfig:
        types["host"] = Literal[RUN_HOSTS]
    known = [key for key in shape.field_names if key != "name"]
    for key in entries:
        if key not in known:
            raise _BadKey((*keys, key), f"unknown setting `{'.'.join(keys)}.{key}`.{did_you_mean(key, known)}")
    return {key: _value((*keys, key), value, types[key]) for key, value in entries.items()}


def _value(keys: tuple[str, ...], value: object, kind: Any) -> Any:
    name = ".".join(keys)
    if get_origin(kind) is Literal:
        if (choice := str(value).lower()) not in get_args(kind):
            raise _BadKey(keys, f"`{name}` must be one of {', '.join(get_args(kind))}")
        return choice
    try:
        checked = msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise _BadKey(keys, f"`{name}`: {error}") from None
    if kind in (int, float, int | None) and not 0 < checked < math.inf:
        raise _BadKey(keys, f"`{name}` must be a number above zero")
    return checked


def _check(name: str, value: object) -> dict[str, Any]:
    keys = ("checks", name)
    check = _table(keys, value if isinstance(value, dict) else {"command": value}, Check)
    if not check.get("command", "").strip():
        raise _BadKey(keys, f"check `{name}` has no command")
    for pattern in check.get("paths", ()):
        if not pattern.strip() or "\0" in pattern or pattern.startswith(("/", "~/")) or ".." in pattern.split("/"):
            message = f"`{pattern}` in the `paths` of check `{name}` is no path inside the repository"
            raise _BadKey((*keys, "paths"), message, 'Write it from the repository\'s root, like "packages/api".')
    return check


def _shortcut(name: str, value: object) -> Any:
    if len(name.split()) != 1:
        raise _BadKey(("shortcuts", name), "a shortcut is one word, or one word and a colon")
    return _value(("shortcuts", name), value, str)


def _folder(keys: tuple[str, ...], path: str) -> str:
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    if not parts or path.startswith("/") or ".." in parts:
        raise _BadKey(keys, f"`{'.'.join(keys)}` must be a folder inside the repository")
    return "/".join(parts)
