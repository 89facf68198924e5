"""What an install would write, and the ledger of what it did write."""

from __future__ import annotations

import base64
import hashlib
import json
import os
from pathlib import Path
from typing import Any

from stepwell.install.locations import ledger_path
from stepwell.model.errors import BadFile
from stepwell.model.record import Record
from stepwell.store import live
from stepwell.store.layout import Layout
from stepwell.system import files
from stepwell.system.git import Git


class Change(Record):
    path: str  # from the root, or absolute
    text: str
    purpose: str
    shared: bool = False  # meant to be committed
    executable: bool = False
    move_old_to: str | None = None  # the file that is there now is kept under this name


class Plan:
    """Every file is read and checked before any is written."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.changes: list[Change] = []
        self.warnings: list[str] = []
        self.hooks_path: str | None = None  # a new value for git's core.hooksPath
        self.git_hook: str | None = None

    def read(self, path: str) -> str | None:
        return files.read_if_present(self.layout.at(path), self.name(path))

    def name(self, path: str) -> str:
        return self.layout.relative(path, self.layout.root) or path

    def want(self, change: Change) -> None:
        full = self.layout.at(change.path)
        runs = not change.executable or os.access(full, os.X_OK)
        if change.move_old_to or not runs or self.read(change.path) != change.text:
            self.changes.append(change if change.move_old_to else change.replace(path=self.name(change.path)))


def apply(plan: Plan, dirty: list[str]) -> None:
    """`dirty` are the files that hold uncommitted changes of the user's."""
    layout, git = plan.layout, Git(plan.layout.root)
    ledger = read_ledger(layout)
    before = json.dumps(ledger)
    for change in plan.changes:
        full = Path(layout.at(change.path))
        original = full.read_bytes() if full.exists() and not change.move_old_to else None
        entry = ledger["files"].get(change.path)
        if entry is None or original is None or entry["after"] != digest(original):
            saved = None if original is None else base64.b64encode(original).decode()
            entry = {"before": saved, "to_commit": change.shared and change.path not in dirty}
        ledger["files"][change.path] = {**entry, "after": digest(change.text.encode()), "moved_to": change.move_old_to}
    if plan.hooks_path:
        ledger["hooks_path_before"] = git.ask("config", "--local", "core.hooksPath")
    ledger["git_hook"] = plan.git_hook
    if json.dumps(ledger) != before:
        files.write(ledger_path(layout), json.dumps(ledger, indent=1))
    for change in plan.changes:
        if change.move_old_to:
            os.rename(layout.at(change.path), change.move_old_to)
        files.write(layout.at(change.path), change.text, executable=change.executable)
    if plan.hooks_path:
        git.run("config", "--local", "core.hooksPath", plan.hooks_path)


def read_ledger(layout: Layout) -> dict[str, Any]:
    return {"files": {}, **(live.read_json(ledger_path(layout)) or {})}


def files_to_commit(layout: Layout) -> list[str]:
    """Shared files that hold nothing uncommitted but what Stepwell wrote."""
    return [
        path
        for path, entry in read_ledger(layout)["files"].items()
        if entry["to_commit"]
        and os.path.isfile(layout.at(path))
        and entry["after"] == digest(Path(layout.at(path)).read_bytes())
    ]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def with_block(text: str, path: str, markers: tuple[str, str], content: str, *, after_first_line: bool = False) -> str:
    """The text with one marked block that holds `content`. Nothing outside the block changes."""
    end = files.line_end(text)
    block = f"{markers[0]}\n{content.strip()}\n{markers[1]}".replace("\n", end)
    lines = text.split("\n")
    found = [
        (number, line.strip("\ufeff \t\r")) for number, line in enumerate(lines) if line.strip("\ufeff \t\r") in markers
    ]
    if not found:
        if after_first_line:
            first, _, rest = text.partition("\n")
            return f"{first}\n{block}{end}{rest}"
        gap = "" if not text else end if text.endswith("\n") else end * 2
        return f"{text}{gap}{block}{end}"
    if tuple(marker for _, marker in found) != markers:
        hint = f"Leave exactly one `{markers[0]}` line and one `{markers[1]}` line after it, or neither."
        raise BadFile(path, found[-1][0] + 1, "Stepwell's block has a broken pair of markers", hint)
    start = sum(len(line) + 1 for line in lines[: found[0][0]]) + lines[found[0][0]].index(markers[0])
    stop = sum(len(line) + 1 for line in lines[: found[1][0]]) + lines[found[1][0]].index(markers[1])
    return text[:start] + block + text[stop + len(markers[1]) :]
