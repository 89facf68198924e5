"""`git commit`, made so that it gives the intended commit or none, whatever happens to this process.

It runs on a copy of the index, so the user's hooks apply and what they have staged is not disturbed. Git opens its
editor once the pre-commit hook has run and the commit's tree is fixed. Our "editor" asks this process whether that tree
may be committed. If the answer is no, or this process is gone, git gives up.
"""

from __future__ import annotations

import fcntl
import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress

from stepwell.model.errors import Refused
from stepwell.model.record import Record
from stepwell.system import files, process, trees
from stepwell.system.git import FOR_A_COPIED_INDEX, Git, GitFailed, child_environment
from stepwell.system.spawn import meanwhile

# It does nothing for a hook's own use of git. Git appends the message's path, which the `#` drops.
_EDITOR = (
    ': ; [ "$GIT_INDEX_FILE" != "$STEPWELL_INDEX" ] || [ -e "$STEPWELL_INDEX.allowed" ] ||'
    ' { echo && read -r answer && : >"$STEPWELL_INDEX.allowed"; } #'
)
# Housekeeping would go on in the background, and take the copy for the index whose objects it must keep.
_COMMIT = (
    "git", "-c", "maintenance.auto=false", "-c", "gc.auto=0", *FOR_A_COPIED_INDEX,
    "commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--edit", "--no-status", "--no-verbose",
)  # fmt: skip
_LAST_WORDS = ".interrupted"
# SIGINT comes first: on it, pre-commit and lint-staged put back the unstaged changes that they set aside.
_SIGNALS_AND_SECONDS = ((signal.SIGINT, 5), (signal.SIGTERM, 2), (signal.SIGKILL, 1))


class TreeRefused(Refused):
    def __init__(self) -> None:
        hint = "Run the git hooks' formatters until they change nothing, then try again."
        super().__init__("unsettled", "A git hook changed the files after the checks ran.", hint)


class MessageRefused(GitFailed):
    """Git failed once the pre-commit hook had passed: in the commit-msg hook, or while signing."""


class Made(Record):
    hash: str
    parent: str | None
    changed: list[str]  # with whatever the hooks added, or committed after it


def commit(
    git: Git, git_dir: str, paths: list[str] | None, message: str, allows: Callable[[str], bool], *, is_judged: bool
) -> Made:
    """Commit these files as they are in the worktree or, given None, what is staged. Hold the commit lock.

    `allows` sees the tree as the hooks left it. If it says no, TreeRefused is raised and HEAD stays where it was.
    Stepwell's own commit-msg hook does not look again at a message that `is_judged`, unless a hook has changed it.
    """
    head = git.head()
    passed: dict[str, bytes | None] = {}  # the tree that `allows` saw, and the copy of the index that held it

    def may_commit() -> bool:
        if git.head() != head:
            raise Refused("git-busy", "Another commit was made meanwhile.", "Run the same command again.")
        tree = index.run("write-tree")
        passed[tree] = files.bytes_if_present(f"{folder}/index")
        return allows(tree)

    os.makedirs(_attempts(git_dir), exist_ok=True)
    folder = tempfile.mkdtemp(dir=_attempts(git_dir))
    try:
        index = trees.copy_index(git, git_dir, folder)
        copied = files.bytes_if_present(f"{folder}/index")
        staged, keeps_staged = ([], True) if paths is None else _stage_only(index, head, paths)
        if is_judged:
            files.write(f"{folder}/index.judged", os.fsencode(message), durable=False)
        _run_git(index, folder, message, may_commit)
        # A post-commit hook may have amended the commit, or made more.
        differences = meanwhile(lambda: trees.differences(git, head, "HEAD"))
        new = f"{head}..HEAD" if head else "HEAD"
        made, tree, *later = git.run("log", "--first-parent", "--reverse", "--format=%H %T", new, "--").split()
        changed = list(differences())
        is_whole = keeps_staged and not later and tree in passed
        is_settled = is_whole and _replace_index(git_dir, folder, old=copied, new=passed[tree])
    finally:
        end_attempts(git_dir)
    refused = tree not in passed and not allows(tree)
    if refused:
        git.run("update-ref", "-m", "stepwell: take back", *(("HEAD", head) if head else ("-d", "HEAD")))
    if not is_settled:
        trees.settle_index(git, git_dir, list(dict.fromkeys([*changed, *(set(paths or ()) & set(staged))])))
    if refused:
        raise TreeRefused
    return Made(hash=made, parent=head, changed=changed)


def _stage_only(index: Git, head: str | None, paths: list[str]) -> tuple[list[str], bool]:
    """Make a copy of the index hold HEAD and these files. Returns what the user had staged, and whether it still is."""
    compared = ("diff-index", "--cached", "-z", "--name-only", "--ignore-submodules=none")
    differing = index.fields(*compared, head, "--") if head else None
    if differing == []:
        trees.stage(index, paths)
        return [], True
    status = index.status()
    if differing and set(differing) <= set(status.as_staged).intersection(paths):
        trees.stage(index, [path for path in paths if path not in status.as_staged])
        return status.staged, True
    index.run("read-tree", *(("--reset", head) if head else ("--empty",)))
    trees.stage(index, paths, status.as_staged)
    return status.staged, False


def _replace_index(git_dir: str, folder: str, *, old: bytes | None, new: bytes | None) -> bool:
    """Make the committed copy the real index, under git's own lock, unless either has changed meanwhile.

    `git reset` would look at every file again, and drop the trees that the index remembers. The lock is a link to the
    copy, so `end_attempts` knows one that a kill left behind.
    """
    index, lock = f"{git_dir}/index", f"{git_dir}/index.lock"
    try:
        os.link(f"{folder}/index", lock)
    except OSError:  # another git has the lock, or this disk has no links
        return False
    if os.path.islink(index) or (files.bytes_if_present(index), files.bytes_if_present(lock)) != (old, new):
        os.unlink(lock)
        return False
    os.replace(lock, index)
    return True


def end_attempts(git_dir: str) -> None:
    """End each `git commit` that was given up, and remove every copy of the index that no process can still use."""
    for name in files.names_in(_attempts(git_dir)):
        folder = f"{_attempts(git_dir)}/{name}"
        with suppress(FileNotFoundError):
            if os.path.samefile(f"{folder}/index", f"{git_dir}/index.lock"):
                os.unlink(f"{git_dir}/index.lock")
        _end(folder)
        if not _is_in_use(folder):
            shutil.rmtree(folder, ignore_errors=True)


def _attempts(git_dir: str) -> str:
    return f"{git_dir}/stepwell/commits"


def _run_git(index: Git, folder: str, message: str, may_commit: Callable[[], bool]) -> None:
    files.write(f"{folder}/message", os.fsencode(message), durable=False)
    environment = child_environment(**index.variables, STEPWELL_INDEX=f"{folder}/index", GIT_EDITOR=_EDITOR)
    # At a terminal, hooks and signing may prompt. Elsewhere git gets its own group, so that it can be ended gently.
    own_group = not _has_terminal()
    with open(f"{folder}/output", "wb") as output:
        fcntl.flock(output, fcntl.LOCK_EX)  # git and its hooks inherit it
        child = subprocess.Popen(
            [*_COMMIT, f"--file={folder}/message"],
            cwd=index.root,
            env=environment,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=output,
            start_new_session=own_group,
        )
    assert child.stdin and child.stdout
    questions, asked, refused = child.stdout, False, False
    with child, open(f"{folder}/output", "rb", buffering=0) as said:

        def wait_for_git() -> bytes:
            """Its question, or nothing when it has ended. A person sees what the hooks say, as they say it."""
            while not own_group and os.isatty(2):
                is_ready = select.select([questions], [], [], 0.05)[0]
                os.write(2, said.read() or b"")
                if is_ready:
                    break
            return questions.readline()

        try:
            files.write(f"{folder}/running", str(-child.pid if own_group else child.pid), durable=False)
            if asked := bool(wait_for_git()):
                refused = not may_commit()
                with suppress(BrokenPipeError):
                    child.stdin.write(b"" if refused else b"yes\n")
            child.stdin.close()
            wait_for_git()
            child.wait()
        except BaseException:
            child.stdin.close()
            _end(folder)
            raise
    if child.returncode < 0:
        _end(folder)
    files.remove(f"{folder}/running")
    if refused:
        raise TreeRefused
    if child.returncode:
        failure = MessageRefused if asked else GitFailed
        raise failure("commit", process.read_tail(f"{folder}/output", files.MAX_TEXT_BYTES))


def take_last_words(git_dir: str) -> str:
    """What the hooks of an interrupted commit said. One that could not tidy up may have said where it put work."""
    path = f"{_attempts(git_dir)}/{_LAST_WORDS}"
    words = process.read_tail(path, 2000).strip() if os.path.exists(path) else ""
    files.remove(path)
    return words


def _end(folder: str) -> None:
    target = files.read_if_present(f"{folder}/running")
    if not target:
        return
    targets = _with_descendants(int(target)) if _is_in_use(folder) else []
    for number, seconds in _SIGNALS_AND_SECONDS:
        for pid in targets if _is_in_use(folder) else ():
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, number)
        deadline = time.monotonic() + seconds
        while _is_in_use(folder) and time.monotonic() < deadline:
            time.sleep(0.02)
    shutil.copyfile(f"{folder}/output", f"{folder}/../{_LAST_WORDS}")
    files.remove(f"{folder}/running")


def _with_descendants(target: int) -> list[int]:
    """A group, which is negative, has them all."""
    import psutil

    try:
        descendants = psutil.Process(target).children(recursive=True) if target > 0 else []
    except psutil.Error:
        return []
    return [target, *(child.pid for child in descendants)]


def _is_in_use(folder: str) -> bool:
    """Whether git, a hook or anything that a hook started is still running."""
    try:
        with open(f"{folder}/output", "rb") as output:
            fcntl.flock(output, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def _has_terminal() -> bool:
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
