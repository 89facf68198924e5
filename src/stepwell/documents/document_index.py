"""Every document's frontmatter, parsed again only when its file has changed."""

from __future__ import annotations

import os

from stepwell.documents.document import Document, may_be_document
from stepwell.store.state import file_cache
from stepwell.store.state.paths import documents_cache
from stepwell.system import scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from stepwell.model.errors import Problem
    from stepwell.store.project import Project

_READERS = ("documents/document_files", "documents/document", "documents/sections")


def load_documents(project: Project) -> tuple[list[Document], list[Problem]]:
    def parse(path: str) -> dict[str, Any]:
        from stepwell.documents.document_files import read_document

        file = read_document(project.layout, path)
        return vars(file.document) if file else {}

    paths = sorted(find_documents(project, project.config.documents.folder))
    cache, root = documents_cache(project.layout), project.root
    parsed = file_cache.load(cache, root, lambda: scan.look_at(root, paths), parse, readers=_READERS)
    return [Document(**fields) for fields in parsed.records() if fields], parsed.problems


def find_documents(project: Project, under: str) -> Iterator[str]:
    """Links to folders are not followed."""
    try:
        entries = list(os.scandir(project.layout.at(under)))
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError:
        yield under  # reading it fails too, and that names the cause
        return
    for entry in entries:
        path = f"{under}/{entry.name}"
        if not entry.is_dir(follow_symlinks=False):
            if may_be_document(path, project.config.documents.folder):
                yield path
        elif entry.name[0] not in "._":
            yield from find_documents(project, path)
