"""JSON through the C half of the standard `json` module, whose Python half imports `re`: too slow for a hook."""

from __future__ import annotations

from _json import encode_basestring_ascii, make_encoder, make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn


class _Options:
    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def loads(text: str) -> Any:
    """Raises ValueError for anything but one JSON value."""
    text = text.strip()
    try:
        value, end = make_scanner(_Options)(text, 0)  # type: ignore[arg-type]
    except (StopIteration, RecursionError, SystemError) as error:  # SystemError: `json` is not imported
        raise ValueError("not valid JSON") from error
    if end != len(text):
        raise ValueError("not valid JSON")
    return value


def dumps(value: object) -> str:
    encode = make_encoder(None, _refuse, encode_basestring_ascii, None, ":", ",", False, False, False)
    return "".join(encode(value, 0))


def _refuse(value: object) -> NoReturn:
    raise TypeError(f"{type(value).__name__} has no JSON form")
