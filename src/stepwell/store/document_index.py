"""Every document's frontmatter, parsed again only when its file has changed."""

from __future__ import annotations

import os
import time

from stepwell.model.document import Document, may_be_document
from stepwell.model.errors import BadFile, Problem
from stepwell.store import live

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from stepwell.store.project import Project

# A file this new could change again without its timestamp moving, so its signature is not kept.
_SETTLING_NANOSECONDS = 50_000_000


def load_documents(project: Project) -> tuple[list[Document], list[Problem]]:
    settled = time.time_ns() - _SETTLING_NANOSECONDS
    cache = f"{project.layout.private}/documents.json"
    cached = live.read_json(cache) or {}
    entries = {}
    for path, file in sorted(find_documents(project, project.config.documents.folder)):
        try:
            stat = file.stat()
        except OSError:
            stat = None
        signature = stat and hash((stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino))
        entry = cached.get(path)
        if entry is None or signature is None or entry[0] != signature:
            entry = [signature if stat and stat.st_ctime_ns < settled else None, *_parse(project, path)]
        entries[path] = entry
    if entries != cached:
        try:
            live.write_json(cache, entries)
        except OSError:
            pass  # a full or read-only disk must not stop reading
    documents = [Document(**fields) for _, parsed, fields in entries.values() if parsed and fields]
    return documents, [Problem(**fields) for _, parsed, fields in entries.values() if not parsed]


def _parse(project: Project, path: str) -> tuple[bool, dict[str, Any]]:
    from stepwell.store.document_files import read_document

    try:
        file = read_document(project.layout, path)
    except BadFile as error:
        return False, vars(error.problem)
    return True, vars(file.document) if file else {}


def find_documents(project: Project, under: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Links to folders are not followed."""
    try:
        entries = list(os.scandir(project.layout.at(under)))
    except (FileNotFoundError, NotADirectoryError):
        return
    for entry in entries:
        path = f"{under}/{entry.name}"
        if not entry.is_dir(follow_symlinks=False):
            if may_be_document(path, project.config.documents.folder):
                yield path, entry
        elif entry.name[0] not in "._":
            yield from find_documents(project, path)
