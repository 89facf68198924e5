"""Copies of STATE.md in `local/snapshots/`, named `<kind>-<time>.md`, and the flags that mark a dirty tree.

Every stop comes here, and most write nothing. So what writing needs is imported where it is used.
"""

from __future__ import annotations

import os
import time

from stepwell.model.record import Record
from stepwell.store.layout import LOCAL, STATE
from stepwell.system import clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.config import SnapshotsConfig
    from stepwell.store.layout import Layout

FOLDER = f"{LOCAL}/snapshots"
STOP, PRECOMPACT, SESSION_END, RESTORE = "stop", "precompact", "sessionend", "restore"
KEPT = "kept"  # it holds text that Stepwell could not carry over, so it is never pruned
_GENERAL_POOL = (PRECOMPACT, SESSION_END, RESTORE)


class Snapshot(Record):
    kind: str
    stamp: str

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.stamp}"

    @property
    def path(self) -> str:
        return f"{FOLDER}/{self.name}.md"

    @property
    def flag(self) -> str:
        return f"{FOLDER}/{self.kind}-dirty-{self.stamp}.flag"

    @property
    def at(self) -> str:
        stamp = self.stamp
        return f"{stamp[:4]}-{stamp[4:6]}-{stamp[6:11]}:{stamp[11:13]}:{stamp[13:15]}Z"


def all_snapshots(layout: Layout) -> list[Snapshot]:
    """Newest first."""
    found = []
    for name in os.listdir(layout.at(FOLDER)) if os.path.isdir(layout.at(FOLDER)) else ():
        kind, _, stamp = name.removesuffix(".md").partition("-")
        if name.endswith("Z.md") and kind in (STOP, KEPT, *_GENERAL_POOL) and stamp[:8].isdigit():
            found.append(Snapshot(kind=kind, stamp=stamp))
    return sorted(found, key=lambda snapshot: snapshot.stamp, reverse=True)


def take(layout: Layout, kind: str, dirty: list[str] | None = None) -> Snapshot | None:
    """Copy STATE.md byte for byte, readable or not. None when there is no such file."""
    from stepwell.system import files

    try:
        content = _bytes(layout, STATE)
    except FileNotFoundError:
        return None
    snapshot = Snapshot(kind=kind, stamp=clock.name_stamp())
    files.write(layout.at(snapshot.path), content, durable=kind in (KEPT, RESTORE))
    if dirty:
        files.write(layout.at(snapshot.flag), "".join(f"{path}\n" for path in dirty), durable=False)
    return snapshot


def checkpoint(layout: Layout) -> None:
    """The snapshot of a stop. It starts no process and opens no database, and no fault here stops the hook."""
    if _renew_last_stop(layout):
        return
    from stepwell.model.errors import BadFile
    from stepwell.store.records.config import load_config

    try:
        if take(layout, STOP):
            prune(layout, load_config(layout).snapshots)
    except (OSError, BadFile):
        pass  # with the config unreadable, its limits are unknown and nothing is removed


def _renew_last_stop(layout: Layout) -> bool:
    """Most turns leave STATE.md as it was. The last stop's copy then only gets the present time."""
    try:
        last = next((each for each in all_snapshots(layout) if each.kind == STOP), None)
        if last is None or _bytes(layout, last.path) != _bytes(layout, STATE):
            return False
        os.rename(layout.at(last.path), layout.at(last.replace(stamp=clock.name_stamp()).path))
    except OSError:
        return False
    return True


def dirty_files(layout: Layout, snapshot: Snapshot) -> list[str]:
    """The files that were uncommitted when the snapshot was taken."""
    try:
        return _bytes(layout, snapshot.flag).decode(errors="replace").splitlines()
    except FileNotFoundError:
        return []


def prune(layout: Layout, config: SnapshotsConfig) -> None:
    from stepwell.system import files

    snapshots = all_snapshots(layout)
    oldest = clock.as_name(clock.stamp(max(time.time() - config.days * 86400, 0), precise=True))
    general = [each for each in snapshots if each.kind in _GENERAL_POOL]
    surplus = [each for place, each in enumerate(general) if place >= config.keep or each.stamp < oldest]
    for snapshot in surplus + _surplus_stops(layout, [each for each in snapshots if each.kind == STOP], config):
        files.remove(layout.at(snapshot.path))
        files.remove(layout.at(snapshot.flag))


def _surplus_stops(layout: Layout, stops: list[Snapshot], config: SnapshotsConfig) -> list[Snapshot]:
    """Repeats go first, so that ten idle turns do not push out the version from before a bad edit."""
    if len(stops) <= config.keep_stops:
        return []
    seen: set[bytes] = set()
    distinct: list[Snapshot] = []
    repeats: list[Snapshot] = []
    for snapshot in stops:
        try:
            content = _bytes(layout, snapshot.path)
        except FileNotFoundError:
            continue  # another session is pruning too
        (repeats if content in seen else distinct).append(snapshot)
        seen.add(content)
    return (distinct + repeats)[config.keep_stops :]


def keep_copy(layout: Layout, path: str) -> str:
    """Copy any record to a place that is never pruned, and say where."""
    from stepwell.system import files

    copy = f"kept/{clock.name_stamp()}-{os.path.basename(path)}"
    files.write(layout.local(copy), _bytes(layout, path))
    return f"{LOCAL}/{copy}"


def _bytes(layout: Layout, path: str) -> bytes:
    with open(layout.at(path), "rb") as file:
        return file.read()
