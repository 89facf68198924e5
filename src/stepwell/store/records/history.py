"""Records as they stand in commits. A version that cannot be read counts as absent."""

from __future__ import annotations

from stepwell.model.config import Config
from stepwell.model.errors import BadFile
from stepwell.store.layout import CONFIG
from stepwell.store.records.config import config_of
from stepwell.store.records.frontmatter import Page
from stepwell.system.git import Git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def page_at(git: Git, revision: str, path: str) -> Page | None:
    try:
        return Page(git.show(revision, path) or "", path)
    except BadFile:
        return None


def closing_at(git: Git, revision: str, path: str) -> dict[str, Any]:
    """The `closed` of a task or phase; empty when it has none."""
    page = page_at(git, revision, path)
    return page.closing if page else {}


def config_at(git: Git, revision: str) -> Config | None:
    from stepwell.store.records.config_parser import parse_config

    text = git.show(revision, CONFIG)
    try:
        return None if text is None else config_of(parse_config(text))
    except BadFile:
        return None


def commits_of(git: Git, path: str, *options: str) -> list[str]:
    """The commits of this branch that changed a file, oldest first."""
    return (git.ask("rev-list", "--reverse", *options, "HEAD", "--", f":(literal){path}") or "").split()


def versions(git: Git, path: str) -> Iterator[tuple[str, Page]]:
    """Each committed version of a record with its commit, oldest first."""
    return ((commit, page) for commit in commits_of(git, path) if (page := page_at(git, commit, path)))
