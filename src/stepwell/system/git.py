"""The git binary, aimed at one worktree."""

from __future__ import annotations

import os

from stepwell.model.errors import Refused
from stepwell.model.record import Record
from stepwell.system.files import DRAFT_SUFFIX
from stepwell.system.spawn import begin, capture_to_the_end

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Git sets these for its hooks; inherited, they would aim a command at the wrong repository or index.
_REPOSITORY_VARIABLES = (
    "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
)  # fmt: skip
# Editors set these for the git commands that they start, and hooks inherit them. They change what a pathspec means.
_AS_WRITTEN = {f"GIT_{mode}_PATHSPECS": "0" for mode in ("LITERAL", "GLOB", "NOGLOB", "ICASE")}
_PLAIN_OUTPUT = ("-c", "log.showSignature=false")  # or gpg's words would be read as part of the log
# Killed midway, these would leave a lock file that stops every later git command.
_LOCKING = ("reset", "update-ref")
# Or a write to a copy of a split index could remove the shared file that the real one still needs.
FOR_A_COPIED_INDEX = ("-c", "splitIndex.sharedIndexExpire=never")
_INTERRUPTS = (1, 2, 15)  # SIGHUP, SIGINT and SIGTERM
OPERATION_FOLDERS = {"rebase-apply/applying": "am", "rebase-apply": "rebase", "rebase-merge": "rebase"}
OPERATION_REFS = {"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}


class GitFailed(Refused):
    def __init__(self, command: str, output: str) -> None:
        super().__init__("git-failed", f"git {command} failed:\n{output.strip()}", "Fix the cause and try again.")


class Status(Record):
    head: str | None  # None before the first commit
    branch: str | None  # None on a detached HEAD
    changed: list[str]  # staged, unstaged and untracked files
    staged: list[str]
    as_staged: dict[str, str] = {}  # mode and blob of each staged file that has no further change; zeros if removed
    conflicts: list[str] = []
    repositories: list[str] = []  # untracked ones inside this one, each with a final slash


def child_environment(**extra: str) -> dict[str, str]:
    """This process's environment, fit for a child that may use git."""
    return {**{key: value for key, value in os.environ.items() if key not in _REPOSITORY_VARIABLES}, **extra}


def nul_list(paths: list[str]) -> str:
    return "".join(f"{path}\0" for path in paths)


class Git:
    def __init__(self, root: str, **variables: str) -> None:
        self.root = root
        self.variables = variables

    def call(self, *args: str, feed: str = "") -> tuple[int, str, str]:
        """Exit code, stdout and stderr, untrimmed."""
        return self.begin(*args, feed=feed)()

    def begin(self, *args: str, feed: str = "") -> Callable[[], tuple[int, str, str]]:
        """As `call`, but git works while the caller goes on, and no thread is needed. Ask for the result, always."""
        environment = child_environment(GIT_OPTIONAL_LOCKS="0", **(_AS_WRITTEN | self.variables))
        settings = (*_PLAIN_OUTPUT, *(FOR_A_COPIED_INDEX if self.variables.get("GIT_INDEX_FILE") else ()))
        command = (["git", "-C", self.root, *settings, *args], environment, os.fsencode(feed))
        ended: list[tuple[int, bytes, bytes]] = []
        try:
            if args[0] in _LOCKING:
                ended.append(capture_to_the_end(*command))
            else:
                finish = begin(*command)
        except FileNotFoundError as error:
            raise Refused("no-git", "git is not on PATH.", "Install git, or add its folder to PATH.") from error

        def result() -> tuple[int, str, str]:
            if not ended:
                ended.append(finish())
            code, out, err = ended[0]
            if -code in _INTERRUPTS:  # that is no answer, and must not pass for a no
                raise Refused("interrupted", "Git was interrupted.", "Run the same command again to carry on.")
            return code, os.fsdecode(out), os.fsdecode(err)

        return result

    def run(self, *args: str, feed: str = "") -> str:
        code, out, err = self.call(*args, feed=feed)
        if code:
            raise GitFailed(args[0], f"{out}{err}")
        return out.removesuffix("\n")

    def ask(self, *args: str) -> str | None:
        """The output, or None where git answers no by failing."""
        code, out, _ = self.call(*args)
        return None if code else out.removesuffix("\n")

    def fields(self, *args: str, feed: str = "") -> list[str]:
        """The output of a command that was given `-z`."""
        return self.run(*args, feed=feed).split("\0")[:-1]

    def resolve(self, revision: str) -> str | None:
        return self.ask("rev-parse", "--quiet", "--verify", "--end-of-options", revision)

    def head(self) -> str | None:
        return self.resolve("HEAD")

    def branch(self) -> str | None:
        """None on a detached HEAD."""
        return (self.ask("symbolic-ref", "--quiet", "HEAD") or "").removeprefix("refs/heads/") or None

    def show(self, revision: str, path: str) -> str | None:
        code, out, _ = self.call("cat-file", "blob", f"{revision}:{path}")
        return None if code else out

    def is_ancestor(self, older: str, newer: str = "HEAD") -> bool:
        return self.ask("merge-base", "--is-ancestor", older, newer) is not None

    def is_ignored(self, path: str) -> bool:
        return self.ask("check-ignore", "--quiet", "--", path) is not None

    def operation_under_way(self) -> str | None:
        """The git command that waits for `--continue`. Under reftable, most of these refs are not files."""
        asked = (word for name in OPERATION_FOLDERS for word in ("--git-path", name))
        for path, operation in zip(self.run("rev-parse", *asked).split("\n"), OPERATION_FOLDERS.values(), strict=False):
            if os.path.exists(os.path.join(self.root, path)):
                return operation
        kinds = self.run("cat-file", "--batch-check=%(objecttype)", feed="\n".join(OPERATION_REFS) + "\n").split("\n")
        return next((name for name, kind in zip(OPERATION_REFS.values(), kinds, strict=True) if kind == "commit"), None)

    def stands_at(self, commit: str, *, files: bool) -> bool:
        """Whether HEAD, the index and perhaps the tracked files surely are as this commit has them."""
        compared = ("diff-index", *([] if files else ["--cached"]), "--quiet", "--ignore-submodules=none", commit, "--")
        return self.head() == commit and not self.operation_under_way() and self.ask(*compared) is not None

    def author(self) -> str:
        """`Name <address>`, as a commit would have it."""
        identity = self.ask("var", "GIT_AUTHOR_IDENT")
        return identity.rpartition(">")[0] + ">" if identity else "unknown"

    def status(self, *pathspecs: str, submodules: bool = False) -> Status:
        """With `submodules`, one is changed exactly when its commit is, whatever the configuration says to ignore."""
        return self.begin_status(*pathspecs, submodules=submodules)()

    def begin_status(self, *pathspecs: str, submodules: bool = False) -> Callable[[], Status]:
        options = ["--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all"]
        options += ["--ignore-submodules=dirty"] * submodules
        result = self.begin("status", *options, "--", *pathspecs)
        return lambda: _status_of(*result())


def _status_of(code: int, out: str, err: str) -> Status:
    if code:
        raise GitFailed("status", f"{out}{err}")
    headers, changed, staged, repositories = {}, {}, [], []
    as_staged: dict[str, str] = {}
    conflicts = []
    for entry in out.split("\0")[:-1]:
        if entry[0] == "#":
            _, key, value = entry.split(" ", 2)
            headers[key] = value
        elif entry.endswith("/"):
            repositories.append(entry[2:])
        elif not entry.endswith(DRAFT_SUFFIX):
            *facts, path = entry.split(" ", {"?": 1, "1": 8, "u": 10}[entry[0]])
            changed[path] = True
            if entry[0] == "?":
                as_staged.pop(path, None)
            elif entry[0] == "u":
                conflicts.append(path)
            elif entry[3] == ".":
                as_staged[path] = f"{facts[4]} {facts[7]}"
            if entry[0] != "?" and entry[2] != ".":
                staged.append(path)
    head, branch = headers["branch.oid"], headers["branch.head"]
    return Status(
        head=None if head == "(initial)" else head,
        branch=None if branch == "(detached)" else branch,
        changed=list(changed),
        staged=staged,
        as_staged=as_staged,
        conflicts=conflicts,
        repositories=repositories,
    )
