"""What a folder's files parse to, cached in one file and checked against each file's times, size and inode."""

from __future__ import annotations

import marshal
import os
import sys
import time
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
    names: list[str],
    parse: Callable[[str], dict[str, Any]],
    *,
    readers: tuple[str, ...],
    summarise: Summarise | None = None,
) -> Parsed:
    """`parse(name)` gives a file's fields or raises BadFile.

    `readers` names the modules, such as `store/records/task_files`, whose change makes the cache worthless.
    """
    began = time.time_ns()
    signatures = scan.signatures(folder, names)
    version = _version((*_READERS, *readers))
    cache = _read(cache_path, version)
    if (cache.names, cache.signatures) != ("\0".join(names), signatures) or None in signatures or not names:
        kept, cache = cache, _renewed(cache, folder, names, signatures, parse, began)
        if summarise:
            cache = cache.replace(summary=_summary(kept, cache.rows, summarise))
        if (names or kept.names) and vars(cache) != vars(kept):
            _write(cache_path, version, cache)
    return _parsed(cache)


def load_if_current(cache_path: str, scanned: Callable[[], bytes], *, readers: tuple[str, ...]) -> Parsed | None:
    """The cache, if a scan that `scan.digest_meanwhile` began finds that no file has changed."""
    cache = _read(cache_path, _version((*_READERS, *readers)))
    expected = scan.digest(cache.names, cache.signatures)
    return _parsed(cache) if scanned() == expected and cache.names and None not in cache.signatures else None


def _summary(earlier: _Cache, rows: list[bytes], summarise: Summarise) -> Any:
    if earlier.names and rows == earlier.rows:
        return earlier.summary
    # A row that was kept is the same object, which is quicker to find than an equal one.
    positions = dict(zip(map(id, rows), range(len(rows)), strict=True))
    return summarise(rows, earlier.summary, list(map(positions.get, map(id, earlier.rows))))


def _parsed(cache: _Cache) -> Parsed:
    problems = sorted((Problem(**fields) for fields in cache.problems.values()), key=str)
    return Parsed(rows=cache.rows, problems=problems, summary=cache.summary)


def _renewed(
    cache: _Cache,
    folder: str,
    names: list[str],
    signatures: list[int | None],
    parse: Callable[[str], dict[str, Any]],
    began: int,
) -> _Cache:
    old_names = cache.names.split("\0") if cache.names else []
    old_signatures = dict(zip(old_names, cache.signatures, strict=True))
    old_rows = dict(zip((name for name in old_names if name not in cache.problems), cache.rows, strict=True))
    kept, rows, problems = [], [], {}
    for name, signature in zip(names, signatures, strict=True):
        is_known = signature is not None and signature == old_signatures.get(name)
        kept.append(signature if is_known or scan.has_settled(f"{folder}/{name}", began) else None)
        if is_known and name in old_rows:
            rows.append(old_rows[name])
        elif is_known:
            problems[name] = cache.problems[name]
        else:
            try:
                # Version 2 packs equal values to equal bytes.
                rows.append(marshal.dumps(parse(name), 2))
            except BadFile as error:
                problems[name] = vars(error.problem)
                if isinstance(error.__cause__, OSError):
                    kept[-1] = None  # the fault may pass without the file changing
    return _Cache(names="\0".join(names), signatures=kept, rows=rows, problems=problems, summary=None)


def _version(modules: tuple[str, ...]) -> int:
    version = crc32(sys.version.encode())
    for module in modules:
        with open(f"{_PACKAGE}/{module}.py", "rb", buffering=0) as source:
            version = crc32(source.read(), version)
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
