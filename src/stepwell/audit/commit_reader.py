"""Commits and the files in them, read with a fixed number of git processes however many there are."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from stepwell.model.errors import BadFile
from stepwell.model.record import Record
from stepwell.store.records.frontmatter import Page
from stepwell.system.git import Git, GitFailed

_OPTIONS = (
    "-z", "--raw", "-c", "--root", "--topo-order", "--no-abbrev", "--no-renames", "--no-color", "--no-notes",
    "--ignore-submodules=none", "--encoding=UTF-8", "--format=%H %P%x00%B",
)  # fmt: skip


class FileChange(Record):
    path: str
    before: list[str]  # its blob in each parent that has it
    after: str | None  # None: deleted


class PastCommit(Record):
    hash: str
    parents: list[str]  # none for a root, and at the edge of a shallow clone
    message: str
    changes: list[FileChange]  # for a merge, the files that differ from every parent

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @cached_property
    def modified(self) -> set[str]:
        """The changed files that were there before."""
        return {change.path for change in self.changes if change.before}

    def trailers(self, key: str) -> list[str]:
        """Wherever they stand: a squash leaves them in the middle of its message, or indented."""
        return re.findall(rf"^[ \t]*{re.escape(key)}: +(.*?)[ \t\r]*$", self.message, re.M)


def read_commits(git: Git, *revisions: str) -> list[PastCommit]:
    """Newest first. `revisions` are arguments of `git log`."""
    commits: list[PastCommit] = []
    fields = iter(git.fields("log", *_OPTIONS, *revisions, "--"))
    for field in fields:
        words = field.split()
        if words and words[0].startswith(":"):
            sides = words[0].count(":") + 1
            *before, after = (blob if blob.strip("0") else "" for blob in words[sides : 2 * sides])
            change = FileChange(path=next(fields), before=list(filter(None, before)), after=after or None)
            commits[-1].changes.append(change)
        elif words:
            commits.append(PastCommit(hash=words[0], parents=words[1:], message=next(fields), changes=[]))
    return commits


def files_at(git: Git, commit: str, *paths: str) -> dict[str, str]:
    """Path to blob, for these files and folders."""
    entries = (entry.partition("\t") for entry in git.fields("ls-tree", "-r", "-z", commit, "--", *paths))
    return {path: facts.split()[2] for facts, _, path in entries}


def blobs_of(git: Git, commits: list[str], path: str) -> dict[str, str | None]:
    """The blob that each commit has at one path."""
    feed = "".join(f"{commit}:{path}\n" for commit in commits)
    lines = git.run("cat-file", "--batch-check=%(objectname)", feed=feed).split("\n") if commits else []
    return {commit: None if " " in line else line for commit, line in zip(commits, lines, strict=True)}


def trees_without(git: Git, commits: list[str], folders: list[str]) -> dict[str, str]:
    """The id that each commit's tree would have without these top-level folders. Nothing is written."""
    import hashlib

    dropped, ids = {os.fsencode(folder) for folder in folders}, {}
    for commit, tree in zip(commits, _objects(git, [f"{each}^{{tree}}" for each in commits]), strict=True):
        # An entry is a mode, a name, and an id as raw bytes.
        entries = re.finditer(rb"(?s)\d+ ([^\0]+)\0.{%d}" % (len(commit) // 2), tree)
        kept = b"".join(entry[0] for entry in entries if entry[1] not in dropped)
        ids[commit] = hashlib.new(
            "sha1" if len(commit) == 40 else "sha256", b"tree %d\0" % len(kept) + kept
        ).hexdigest()
    return ids


class Blobs:
    """Texts by blob. `fetch` many at once before asking for them one by one."""

    def __init__(self, git: Git) -> None:
        self.git = git
        self._texts: dict[str, str] = {}

    def fetch(self, blobs: Iterable[str | None]) -> None:
        wanted = [blob for blob in dict.fromkeys(blobs) if blob and blob not in self._texts]
        for blob, content in zip(wanted, _objects(self.git, wanted), strict=True):
            self._texts[blob] = content.decode(errors="replace")

    def text(self, blob: str) -> str:
        self.fetch([blob])
        return self._texts[blob]

    def page(self, blob: str, path: str) -> Page | None:
        """None when it cannot be parsed."""
        try:
            return Page(self.text(blob), path)
        except BadFile:
            return None


def _objects(git: Git, names: list[str]) -> Iterator[bytes]:
    """The content of each; empty for one that is missing."""
    code, text, error = git.call("cat-file", "--batch", feed="\n".join(names) + "\n") if names else (0, "", "")
    # Where a partial clone cannot fetch an object, an old git only complains, and calls it missing.
    if code or ("fatal:" in error and " missing\n" in text):
        raise GitFailed("cat-file", error)
    output, start = os.fsencode(text), 0
    for _ in names:
        header_end = output.index(b"\n", start)
        size = output[start:header_end].rpartition(b" ")[2]
        start = header_end + 1
        yield output[start : start + int(size)] if size.isdigit() else b""
        start += int(size) + 1 if size.isdigit() else 0
