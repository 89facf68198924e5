"""What an install would write, and the ledger of what it did write."""

from __future__ import annotations

import base64
import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from stepwell.model.record import Record
from stepwell.store.layout import Layout, is_under
from stepwell.store.state import hook_state
from stepwell.store.state.paths import install_ledger
from stepwell.system import files
from stepwell.system.git import Git

_ENTRY_KEYS = {"before", "after", "to_commit"}


class Change(Record):
    path: str  # from the root, or absolute
    text: str
    purpose: str
    shared: bool = False  # meant to be committed
    executable: bool = False
    is_link: bool = False  # then `text` is its target
    make_way: Callable[[], None] | None = None  # moves the file that is there now


class Plan:
    """Every file is read and checked before any is written."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.git = Git(layout.root)
        self.removals: list[str] = []
        self.kept: list[str] = []  # Stepwell's once, but edited since
        self.warnings: list[str] = []
        self.git_config: dict[str, str | None] = {}  # None unsets a key
        self.lfs_lacks_hooks = False
        self._changes: dict[str, Change] = {}

    @property
    def changes(self) -> list[Change]:
        return list(self._changes.values())

    def read(self, path: str) -> str | None:
        """The file as this plan would leave it: two names can be links to one file."""
        name = self.name(path)
        return self._changes[name].text if name in self._changes else files.read_if_present(self.layout.at(path), name)

    def name(self, path: str) -> str:
        return self.layout.relative(path, self.layout.root) or os.path.realpath(self.layout.at(path))

    def is_tracked(self, path: str) -> bool:
        return bool(self.git.ask("ls-files", "--", f":(literal){self.name(path)}"))

    def want(self, change: Change) -> None:
        if change.make_way:
            self._changes[change.path] = change
            return
        lacks_mode = change.executable and not os.access(self.layout.at(change.path), os.X_OK)
        if lacks_mode or self.read(change.path) != change.text:
            name = self.name(change.path)
            self._changes[name] = change.replace(path=name, executable=lacks_mode)


def apply(plan: Plan, dirty: list[str]) -> None:
    """`dirty` are the files that hold uncommitted changes of the user's."""
    layout, changed = plan.layout, set(dirty)
    ledger = read_ledger(layout)
    for change in plan.changes:
        original = None if change.make_way else _content(layout, change.path)
        entry = ledger["files"].get(change.path)
        if entry is None or original is None or entry["after"] != digest(original):
            saved = None if original is None else base64.b64encode(original).decode()
            entry = {"before": saved, "to_commit": change.shared and (original is None or change.path not in changed)}
        ledger["files"][change.path] = {**entry, "after": digest(change.text.encode())}
    _save(layout, ledger)  # first, so that a crash cannot lose what stood before
    write(plan)


def write(plan: Plan) -> None:
    layout = plan.layout
    for change in plan.changes:
        if change.make_way:
            change.make_way()
        full = layout.at(change.path)
        if change.is_link:
            os.makedirs(os.path.dirname(full), exist_ok=True)
            os.symlink(change.text, full)
            continue
        # A crash can lose nothing with a new file, and waiting for the disk is most of an install's time.
        files.write(full, change.text, executable=change.executable, durable=os.path.exists(full))
    for key, value in plan.git_config.items():
        plan.git.run("config", "--local", *(("--unset", key) if value is None else (key, value)))
    for path in plan.removals:
        files.remove(layout.at(path))
        _remove_emptied_folders(layout, Path(layout.at(path)).parent)


def read_ledger(layout: Layout) -> dict[str, Any]:
    """What is damaged counts as absent: without it, Stepwell still knows its own parts by their marks."""
    ledger = hook_state.read_json(install_ledger(layout)) or {}
    entries = ledger["files"].items() if isinstance(ledger.get("files"), dict) else ()
    whole = {path: entry for path, entry in entries if isinstance(entry, dict) and entry.keys() >= _ENTRY_KEYS}
    return {**ledger, "files": whole}


def untouched_entry(layout: Layout, ledger: dict[str, Any], path: str) -> dict[str, Any] | None:
    """The ledger's entry for a file that is still as Stepwell left it."""
    entry: dict[str, Any] | None = ledger["files"].get(path)
    content = _content(layout, path) if entry else None
    return entry if entry and content is not None and entry["after"] == digest(content) else None


def files_to_commit(layout: Layout) -> list[str]:
    """Shared files that hold nothing uncommitted but what Stepwell wrote."""
    ledger = read_ledger(layout)
    return [
        path for path, entry in ledger["files"].items() if entry["to_commit"] and untouched_entry(layout, ledger, path)
    ]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _content(layout: Layout, path: str) -> bytes | None:
    full = Path(layout.at(path))
    return full.read_bytes() if full.is_file() else None


def _save(layout: Layout, ledger: dict[str, Any]) -> None:
    if ledger != read_ledger(layout):
        files.write(install_ledger(layout), json.dumps(ledger, indent=1))


def _remove_emptied_folders(layout: Layout, folder: Path) -> None:
    with suppress(OSError):  # the first folder that holds anything ends it
        while is_under(str(folder.parent), layout.root) and not is_under(str(folder), layout.common_dir):
            folder.rmdir()
            folder = folder.parent
