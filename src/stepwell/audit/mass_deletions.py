"""Finds Stepwell's commits that deleted the whole project, as `git commit` does if its index file vanishes.

Such a commit takes the records with it, so this needs git and no project.
"""

from __future__ import annotations

from collections.abc import Iterator

from stepwell.audit import commit_kinds, commit_reader
from stepwell.audit.commit_reader import PastCommit
from stepwell.model.commit_message import EVIDENCE_TRAILER, RECORDS_TRAILER, TASK_TRAILER
from stepwell.model.finding import ALARM, DEEPEN, WIPE, Finding
from stepwell.model.phase import PHASE_TRAILER, ROLLBACK_TRAILER
from stepwell.model.text import clip, counted, some_of
from stepwell.store.layout import CONFIG, RECORDS, is_under
from stepwell.system.git import Git

_OWN_TRAILERS = (TASK_TRAILER, RECORDS_TRAILER, PHASE_TRAILER, ROLLBACK_TRAILER)


def find_wipes(git: Git, tip: str, commits: list[PastCommit]) -> Iterator[tuple[str, Finding | None]]:
    """Each such commit, with its alarm unless later commits have brought the files back. `commits` are newest first."""
    for number, commit in enumerate(commits):
        deleted = _wiped_by(git, commit)
        if not deleted:
            continue
        at_tip = commit_reader.files_at(git, tip, ".").keys()
        back = at_tip | {change.path for later in commits[:number] for change in later.changes if change.after}
        # Not every file need be back: the task may really have deleted some.
        is_repaired = CONFIG in back and 2 * len(back & {*deleted}) >= len(deleted)
        actual = f"it deletes the project's {counted(len(deleted), 'file')}: {some_of(deleted)}"
        yield commit.hash, None if is_repaired else _alarm(commit, actual, _repair(git, commit, deleted))


def without_records(git: Git) -> list[Finding]:
    """For a checkout that has no records: the alarm of the commit that took them, if that is why."""
    head = git.head()
    if head is None:
        return []
    if culprit := git.run("log", "-1", "--format=%H", "--diff-filter=D", head, "--", CONFIG):
        commits = commit_reader.read_commits(git, f"{culprit}^..{head}")
        return [finding for _, finding in find_wipes(git, head, commits) if finding]
    (last,) = commit_reader.read_commits(git, "-1", head)
    if last.trailers(EVIDENCE_TRAILER) and not (last.parents or last.changes):
        return [_alarm(last, "it holds no file at all, and this clone ends there", DEEPEN)]
    return []


def _wiped_by(git: Git, commit: PastCommit) -> list[str]:
    """The project's files that it deletes, if it is such a commit."""
    if len(commit.parents) != 1 or not any(map(commit.trailers, _OWN_TRAILERS)):
        return []
    work = [change for change in commit.changes if not is_under(change.path, RECORDS)]
    deleted = [each.path for each in work if not (each.after or commit_kinds.is_wiring(commit.subject, each.path))]
    takes_records = any(change.path == CONFIG and not change.after for change in commit.changes)
    if not deleted or commit_kinds.is_squash(commit.message) or not (takes_records or len(deleted) == len(work)):
        return []
    kept = [path for path in commit_reader.files_at(git, commit.hash, ".") if not is_under(path, RECORDS)]
    if takes_records:
        return deleted if len(kept) < len(deleted) else []  # a git hook may have added a few
    stated = commit.trailers(EVIDENCE_TRAILER)
    if kept or not stated or not stated[0].startswith("verified "):
        return []
    return [] if stated[0].endswith(git.run("hash-object", "-t", "tree", "--stdin")) else deleted


def _repair(git: Git, commit: PastCommit, deleted: list[str]) -> str:
    """Where the commit was made, the index still has every file, and that makes `git revert` refuse."""
    short = commit.hash[:12]
    if 2 * len({*git.fields("ls-files", "-z")} & {*deleted}) < len(deleted):
        return f"git revert --no-edit {short}"
    holders = git.run("for-each-ref", "--format=%(refname)", "--contains", commit.hash).split()
    if git.head() == commit.hash and len(holders) <= 1:
        return f"git reset --soft {commit.parents[0][:12]}"
    return f"""git commit -m 'Revert "{short}"'"""


def _alarm(commit: PastCommit, actual: str, fix: str) -> Finding:
    content = "the content that its evidence names" if commit.trailers(EVIDENCE_TRAILER) else "the project's files"
    expected = f"{content} in commit {commit.hash[:7]} ({clip(commit.subject, 60)})"
    return Finding(type=WIPE, level=ALARM, expected=expected, actual=actual, fix=fix, commit=commit.hash)
