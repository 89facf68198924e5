"""Answers that cost a process or a parser, kept per worktree for as long as what they rest on stays the same."""

from __future__ import annotations

import os
import time

from stepwell.model.finding import Finding
from stepwell.store.state import hook_state
from stepwell.system import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from stepwell.store.layout import Layout

# A file this new could change again without its timestamp moving.
_SETTLING_NANOSECONDS = 20_000_000


def remembered(layout: Layout, name: str, key: object, compute: Callable[[], Any]) -> Any:
    """`compute()`, or its last result under the same key. Key and result must have a JSON form."""
    path, text = f"{layout.private}/memo/{name}.json", fastjson.dumps(key)
    known = hook_state.read_json(path)
    if known and known.get("key") == text and "value" in known:
        return known["value"]
    value = compute()
    try:
        hook_state.write_json(path, {"key": text, "value": value})
    except OSError:
        pass  # a full or read-only disk must not stop reading
    return value


def findings(layout: Layout, name: str, key: object, judge: Callable[[], list[Finding]]) -> list[Finding]:
    found = remembered(layout, name, key, lambda: [finding.as_dict() for finding in judge()])
    return [Finding(**fields) for fields in found]


def signature(path: str) -> str:
    """It changes when the file does, or when a folder gains or loses a name."""
    try:
        stat = os.stat(path)
    except OSError:
        return ""
    if 0 <= time.time_ns() - stat.st_ctime_ns < _SETTLING_NANOSECONDS:
        return os.urandom(8).hex()
    return f"{stat.st_ctime_ns}.{stat.st_size}.{stat.st_ino}"
