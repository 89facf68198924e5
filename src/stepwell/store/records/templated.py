"""Files made from templates, for people and agents to write in.

Such a file's first line holds a checksum of the rest. So any clone can tell whether somebody has written in it, even
after the template or the task's title has changed.
"""

from __future__ import annotations

import os
from zlib import crc32

from stepwell.model.errors import BadFile
from stepwell.store.layout import RECORDS
from stepwell.system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.layout import Layout

OVERRIDES = f"{RECORDS}/templates"
_BUILT_IN = f"{os.path.dirname(os.path.dirname(os.path.dirname(__file__)))}/templates"
_SEAL = "stepwell:sheet"


def templates(layout: Layout, kind: str) -> dict[str, str]:
    """The text of each `task` or `run` template. The project's own add to them; an empty one turns its file off."""
    found = {name: files.read_text(f"{_BUILT_IN}/{kind}/{name}") for name in files.names_in(f"{_BUILT_IN}/{kind}")}
    for name in files.names_in(layout.at(f"{OVERRIDES}/{kind}")):
        if name in found or name.endswith(".md"):
            path = f"{OVERRIDES}/{kind}/{name}"
            found[name] = files.normalised(files.read_text(layout.at(path), path))
    return {name: text for name, text in found.items() if text.strip()}


def fill(name: str, template: str, values: dict[str, str]) -> str:
    """A new templated file. Values are never searched for placeholders themselves."""
    text, *pieces = template.split("{{")
    for piece in pieces:
        key, closed, rest = piece.partition("}}")
        text += values[key.strip()] + rest if closed and key.strip() in values else "{{" + piece
    text = text.rstrip() + "\n"
    seal = f"{_SEAL} {_checksum(text)}"
    return f"<!-- {seal} -->\n{text}" if name.endswith(".md") else f"# {seal}\n{text}"


def is_untouched(path: str) -> bool:
    """False for a file that is missing, cannot be read, or is no templated file."""
    try:
        first, _, rest = files.normalised(files.read_text(path)).partition("\n")
    except (BadFile, FileNotFoundError):
        return False
    seal = f"{_SEAL} {_checksum(rest)}"
    return first.strip() in (f"<!-- {seal} -->", f"# {seal}")


def is_written(path: str) -> bool:
    return os.path.isfile(path) and not is_untouched(path)


def put(path: str, text: str) -> None:
    """Make or renew a templated file, unless somebody has written in it."""
    if not os.path.lexists(path) or (is_untouched(path) and files.normalised(files.read_text(path)) != text):
        files.write(path, text, durable=False)


def untouched_in(folder: str) -> list[str]:
    return [name for name in files.names_in(folder) if is_untouched(f"{folder}/{name}")]


def remove(folder: str, names: list[str]) -> None:
    """Remove these files, and the folder if that empties it."""
    for name in names:
        files.remove(f"{folder}/{name}")
    try:
        os.rmdir(folder)
    except OSError:
        pass


def substance(text: str) -> str:
    """The text without what its template brought: its seal, lines that are comments, and headings over nothing."""
    lines = [line.rstrip() for line in files.normalised(text).split("\n")]
    kept: list[str] = []
    heading, fenced = "", False
    for line in lines:
        fenced ^= line.startswith("```")
        if not fenced and line.startswith(("# ", "## ")):
            heading = "" if line.startswith("# ") and not kept else line
        elif fenced or (line and not (line.startswith("<!--") and line.find("-->") == len(line) - 3)):
            kept += [heading, line] if heading else [line]
            heading = ""
    return "\n".join(kept)


def _checksum(text: str) -> str:
    """White space does not count: editors, formatters and git all change it."""
    return f"{crc32(''.join(text.split()).encode(errors='replace')):08x}"
