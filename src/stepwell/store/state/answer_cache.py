"""Answers that cost a process or a parser, kept per worktree for as long as what they rest on stays the same."""

from __future__ import annotations

import os
from zlib import crc32

from stepwell.model.finding import Finding
from stepwell.store.state import hook_state
from stepwell.system import fastjson, scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from stepwell.store.layout import Layout


def remembered(layout: Layout, name: str, key: object, compute: Callable[[], Any]) -> Any:
    """`compute()`, or its last result under the same key. Key and result must have a JSON form."""
    if known := _known(layout, name, key):
        return known["value"]
    value = compute()
    try:
        hook_state.write_json(_path(layout, name), {"key": fastjson.dumps(key), "value": value})
    except OSError:
        pass  # a full or read-only disk must not stop reading
    return value


def has(layout: Layout, name: str, key: object) -> bool:
    return _known(layout, name, key) is not None


def findings(layout: Layout, name: str, key: object, judge: Callable[[], list[Finding]]) -> list[Finding]:
    found = remembered(layout, name, key, lambda: [finding.as_dict() for finding in judge()])
    return [Finding(**fields) for fields in found]


def signature(path: str) -> str:
    """It changes when the file does, or when a folder gains or loses a name."""
    return str(scan.settled_signature(path) or os.urandom(8).hex()) if os.path.exists(path) else ""


def refs_signature(layout: Layout, prefix: str) -> int:
    """It changes when a ref under `prefix` does. Git replaces a ref by renaming a file, which shows in its folder."""
    places = [folder for folder, _, _ in os.walk(f"{layout.common_dir}/{prefix}")]
    places += [f"{layout.common_dir}/packed-refs", f"{layout.common_dir}/reftable"]
    return crc32(" ".join(map(signature, places)).encode())


def _known(layout: Layout, name: str, key: object) -> dict[str, Any] | None:
    known = hook_state.read_json(_path(layout, name))
    return known if known and known.get("key") == fastjson.dumps(key) and "value" in known else None


def _path(layout: Layout, name: str) -> str:
    return f"{layout.private}/memo/{name}.json"
