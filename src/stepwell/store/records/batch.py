"""Reading and changing several records as one."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from stepwell.model.errors import BadFile, Problem
from stepwell.store.layout import Layout
from stepwell.store.records.frontmatter import Page
from stepwell.store.records.task_files import read_page
from stepwell.system import files

_MANY = 200  # past it, new files are flushed together: one at a time takes several times as long
_Record = TypeVar("_Record")
Texts = Mapping[str, str | None]
"""Paths from the root, each with a file's text, or None for no file."""


def parse_all(
    layout: Layout, paths: Iterable[str], parse: Callable[[Page], _Record]
) -> tuple[list[_Record], list[Problem]]:
    records, problems = [], []
    for path in paths:
        try:
            records.append(parse(read_page(layout, path)))
        except BadFile as error:
            problems.append(error.problem)
        except FileNotFoundError:
            problems.append(Problem(path=path, line=1, message="is a link to nothing"))
    return records, problems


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
    together = len(texts) > _MANY
    for path, text in texts.items():
        full = layout.at(path)
        if text is None:
            files.remove(full)
        else:
            files.write(full, text, durable=not together or os.path.exists(full))
    if together:
        os.sync()
