"""What a folder's files parse to, cached in one file and checked against each file's times, size and inode."""

from __future__ import annotations

import marshal
import os
import sys
from zlib import crc32

from stepwell.model.errors import BadFile, Problem
from stepwell.model.record import Record
from stepwell.system import files, scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    # Given the rows, the earlier summary or None, and where each earlier row now is, or None if it has changed or gone.
    Summarise = Callable[[list[bytes], Any, list[int | None]], Any]

_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_READERS = ("store/state/file_cache", "store/records/frontmatter", "system/files")
_checksums: dict[str, bytes] = {}  # of the modules that have been read


class Parsed(Record):
    rows: list[bytes]  # the fields of each file that parsed, as `marshal` packs them
    problems: list[Problem]
    summary: Any = None

    def records(self) -> list[dict[str, Any]]:
        return list(map(marshal.loads, self.rows))


class _Cache(Record):
    names: str = ""
    signatures: list[int | None] = []
    rows: list[bytes] = []
    problems: dict[str, dict[str, Any]] = {}  # for the names that have no row
    summary: Any = None


def load(
    cache_path: str,
    folder: str,
    look: Callable[[], scan.Listing],
    parse: Callable[[str], dict[str, Any]],
    *,
    readers: tuple[str, ...],
    summarise: Summarise | None = None,
) -> Parsed:
    """`parse(name)` gives a file's fields or raises BadFile.

    `readers` names the modules, such as `store/records/task_files`, whose change makes the cache worthless.
    """
    version = _version((*_READERS, *readers))
    cache, found = _read(cache_path, version), look()
    is_same = (cache.names, cache.signatures) == (found.names, found.signatures)
    if not is_same or None in found.signatures or not found.names:
        kept, cache = cache, _renewed(cache, folder, found, parse)
        if summarise:
            cache = cache.replace(summary=_summary(kept, cache.rows, summarise))
        if (found.names or kept.names) and vars(cache) != vars(kept):
            _write(cache_path, version, cache)
    return _parsed(cache)


def _summary(earlier: _Cache, rows: list[bytes], summarise: Summarise) -> Any:
    if earlier.names and rows == earlier.rows:
        return earlier.summary
    # A row that was kept is the same object, which is quicker to find than an equal one.
    positions = dict(zip(map(id, rows), range(len(rows)), strict=True))
    return summarise(rows, earlier.summary, list(map(positions.get, map(id, earlier.rows))))


def _parsed(cache: _Cache) -> Parsed:
    problems = sorted((Problem(**fields) for fields in cache.problems.values()), key=str)
    return Parsed(rows=cache.rows, problems=problems, summary=cache.summary)


def _renewed(cache: _Cache, folder: str, found: scan.Listing, parse: Callable[[str], dict[str, Any]]) -> _Cache:
    names, signatures, problems = _split(found.names), list(found.signatures), {}
    old_rows, old_signatures = iter(cache.rows), cache.signatures
    rows = [b"" if name in cache.problems else next(old_rows) for name in _split(cache.names)]
    if cache.names != found.names:
        by_name = dict(zip(_split(cache.names), zip(rows, old_signatures, strict=True), strict=True))
        pairs = [by_name.get(name, (b"", None)) for name in names]
        rows, old_signatures = [row for row, _ in pairs], [signature for _, signature in pairs]
    changed = [at for at, now in enumerate(signatures) if now is None or now != old_signatures[at] or not rows[at]]
    for at in changed:
        name = names[at]
        if signatures[at] is not None and signatures[at] == old_signatures[at]:
            problems[name] = cache.problems[name]
            continue
        if not scan.has_settled(f"{folder}/{name}", found.began):
            signatures[at] = None
        try:
            rows[at] = marshal.dumps(parse(name), 2)  # version 2 packs equal values to equal bytes
        except BadFile as error:
            rows[at], problems[name] = b"", vars(error.problem)
            if isinstance(error.__cause__, OSError):
                signatures[at] = None  # the fault may pass without the file changing
    return _Cache(names=found.names, signatures=signatures, rows=[*filter(None, rows)], problems=problems, summary=None)


def _split(names: str) -> list[str]:
    return names.split("\0") if names else []


def _version(modules: tuple[str, ...]) -> int:
    version = crc32(sys.version.encode())
    for module in modules:
        if module not in _checksums:
            with open(f"{_PACKAGE}/{module}.py", "rb", buffering=0) as source:
                _checksums[module] = crc32(source.read()).to_bytes(4)
        version = crc32(_checksums[module], version)
    return version


def _read(path: str, version: int) -> _Cache:
    """The checksum starts from the version, so one test finds both a damaged cache and another Stepwell's."""
    try:
        with open(path, "rb", buffering=0) as file:
            checksum, packed = file.read(4), file.read()
    except OSError:
        return _Cache()
    return _Cache(**marshal.loads(packed)) if packed and checksum == crc32(packed, version).to_bytes(4) else _Cache()


def _write(path: str, version: int, cache: _Cache) -> None:
    packed = marshal.dumps(vars(cache))
    try:
        files.write(path, crc32(packed, version).to_bytes(4) + packed, durable=False)
    except OSError:
        pass  # a full or read-only disk must not stop reading
