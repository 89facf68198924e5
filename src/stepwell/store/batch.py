"""Changing several records as one."""

from __future__ import annotations

from collections.abc import Mapping

from stepwell.store.layout import Layout
from stepwell.system import files

Texts = Mapping[str, str | None]
"""Paths from the root, each with a file's text, or None for no file."""


def read_all(layout: Layout, paths: list[str]) -> dict[str, str | None]:
    return {path: files.read_if_present(layout.at(path), path) for path in paths}


def write_all(layout: Layout, texts: Texts) -> Texts:
    """Write every file, in order, or none. Returns what `put_back` needs to undo it."""
    before = read_all(layout, list(texts))
    try:
        _write(layout, texts)
    except BaseException:
        put_back(layout, before)
        raise
    return before


def put_back(layout: Layout, before: Texts) -> None:
    now = read_all(layout, list(before))
    _write(layout, {path: text for path, text in reversed(list(before.items())) if text != now[path]})


def _write(layout: Layout, texts: Texts) -> None:
    for path, text in texts.items():
        if text is None:
            files.remove(layout.at(path))
        else:
            files.write(layout.at(path), text)
