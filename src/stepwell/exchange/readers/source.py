"""A file or folder to import. It is read once, within the limits, and never written."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from stepwell.model.errors import BadFile
from stepwell.store.records import frontmatter
from stepwell.store.records.frontmatter import TOP_KEY
from stepwell.system import files

MAX_BYTES = 64 * 2**20
_MAX_DEPTH = 50
# Ids are text: `1.10` is not `1.1`, nor `007` seven.
_ID_LINE = re.compile(
    r"^([ -]*(?:id|task_id|next_task|dependencies|blockedBy|blocks):)((?:[ \[\],0-9.]|\n *- [0-9.]+$)+)$", re.M
)
_NUMBER = re.compile(r"([0-9][0-9.]*)")


class Source:
    def __init__(self, path: str) -> None:
        self.path = os.path.normpath(path)
        self.name = os.path.basename(os.path.abspath(path))
        self.is_folder = os.path.isdir(path)

    @cached_property
    def text(self) -> str:
        """With plain line ends; empty for a folder."""
        if self.is_folder:
            return ""
        if not os.path.isfile(self.path):
            raise BadFile(self.path, 1, "is not a regular file", "Save it to a file, and import that.")
        text = files.normalised(files.read_text(self.path, limit=MAX_BYTES)).replace("\r", "\n")
        if "\0" in text:
            raise BadFile(self.path, 1, "is not UTF-8 text", "Save the file as UTF-8.")
        return text

    @cached_property
    def json(self) -> Any:
        return self.parse_json(self.text)

    @cached_property
    def json_object(self) -> dict[str, Any]:
        """Empty unless the text opens as a JSON object. If it then breaks off, that is an error."""
        return self.json if self.text.lstrip().startswith("{") else {}

    @cached_property
    def yaml(self) -> Any:
        text = _ID_LINE.sub(lambda line: line[1] + _NUMBER.sub(r'"\1"', line[2]), self.text)
        value = frontmatter.parse_yaml(text, self.path)
        # The parser would keep only the later of the two, and half a queue would be lost.
        seen = set()
        for key in TOP_KEY.finditer(self.text):
            if key[1] in seen:
                raise BadFile(self.path, self.text.count("\n", 0, key.start()) + 1, f"`{key[1]}` is given twice")
            seen.add(key[1])
        return self.plain(value)

    def parse_json(self, text: str, first_line: int = 1) -> Any:
        with self.json_errors(first_line):
            return self.plain(json.loads(text))

    @contextmanager
    def json_errors(self, first_line: int = 1) -> Iterator[None]:
        try:
            yield
        except json.JSONDecodeError as error:
            raise BadFile(self.path, first_line + error.lineno - 1, f"not valid JSON: {error.msg}") from None
        except (RecursionError, ValueError):
            raise BadFile(self.path, first_line, "is nested too deeply, or holds too long a number") from None

    def plain(self, value: Any, depth: int = 0) -> Any:
        """Only what both JSON and YAML can hold."""
        if depth > _MAX_DEPTH:
            raise BadFile(self.path, 1, f"is nested more than {_MAX_DEPTH} levels deep")
        if isinstance(value, dict):
            return {self.plain(str(key)): self.plain(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [self.plain(item, depth + 1) for item in value]
        if isinstance(value, str):
            return value.encode(errors="replace").decode()
        if value is None or (isinstance(value, int | float) and abs(value) < 2**63):
            return value
        return self.plain(value.value, depth + 1) if hasattr(value, "tag") else str(value)

    def entries(self, value: Any, key: str) -> list[dict[str, Any]]:
        """The list of records under a key."""
        if not isinstance(value, list | None) or not all(isinstance(each, dict) for each in value or ()):
            raise self.error(key, f"`{key}` must be a list of entries with keys and values")
        return value or []

    def error(self, near: str, message: str) -> BadFile:
        """At the first line that holds `near`."""
        return BadFile(self.path, self.text.count("\n", 0, max(self.text.find(near), 0)) + 1, message)

    def at(self, path: str) -> Source:
        return Source(os.path.join(self.path, path))

    def files_below(self) -> list[str]:
        """Paths from this folder, in natural order, without hidden ones."""
        found = []
        for folder, folders, names in os.walk(self.path):
            folders[:] = [name for name in folders if not name.startswith(".")]
            inside = os.path.relpath(folder, self.path)
            found += [os.path.normpath(f"{inside}/{name}") for name in names if not name.startswith(".")]
        return sorted(found, key=natural)


def natural(name: str) -> str:
    """Sorts `task-9` before `task-10`."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(12), name.lower())
