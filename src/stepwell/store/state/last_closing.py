"""The `closed` that `done` last wrote in this worktree. A retry tells it from one that was typed."""

from __future__ import annotations

from typing import Any

from stepwell.store.layout import Layout
from stepwell.store.state.hook_state import read_json, write_json


def read(layout: Layout) -> dict[str, Any] | None:
    return read_json(_path(layout))


def save(layout: Layout, record: dict[str, Any]) -> None:
    write_json(_path(layout), record)


def _path(layout: Layout) -> str:
    return f"{layout.private}/closing.json"
