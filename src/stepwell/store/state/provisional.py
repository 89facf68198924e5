"""Changes to records, such as a closing, that are true only once the commit that holds them is made."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from stepwell.store.layout import Layout
from stepwell.store.records import batch
from stepwell.store.state import hook_state
from stepwell.system import files
from stepwell.system.git import Git
from stepwell.system.worktree_git import WorktreeGit


@contextmanager
def until_committed(layout: Layout) -> Iterator[Callable[[batch.Texts], None]]:
    """Gives a function that writes records. If the block fails before its commit, they go back to what they were.

    Hold the commit lock, which does the same after a kill.
    """

    def write(texts: batch.Texts) -> None:
        head = WorktreeGit(layout.root, layout.git_dir, layout.common_dir).head()
        note = {"head": head, "before": batch.read_all(layout, list(texts)), "after": dict(texts)}
        hook_state.write_json(_note(layout), note)
        batch.write_all(layout, texts)

    try:
        yield write
    except BaseException:
        put_back(layout, at_once=True)
        raise
    files.remove(_note(layout))


def put_back(layout: Layout, *, at_once: bool) -> None:
    """`at_once`, any further change to a record is a git hook's. Later it may be a person's, and then it stays."""
    note = hook_state.read_json(_note(layout))
    if note is None:
        return
    git = Git(layout.root)
    has_moved = git.head() != note["head"]

    def is_to_undo(path: str, written: str) -> bool:
        if at_once and not has_moved:
            return True
        if files.read_if_present(layout.at(path), path) != written:
            return False
        committed = files.normalised(git.show("HEAD", path) or "") == files.normalised(written)
        return not (has_moved and (committed or git.is_ignored(path)))

    batch.put_back(
        layout, {path: note["before"][path] for path, text in note["after"].items() if is_to_undo(path, text)}
    )
    files.remove(_note(layout))


def _note(layout: Layout) -> str:
    return f"{layout.private}/provisional.json"
