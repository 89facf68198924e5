"""Which git and gh commands move a ref or push. Any git command that is not known to leave refs alone may.

The first look at a command uses this too, so it imports nothing.
"""

from __future__ import annotations

_GIT_VALUES = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source")
# Some of these write files, the index or the config, which other rules judge.
KEEP_REFS = frozenset((
    "", "add", "annotate", "apply", "archive", "blame", "bugreport", "bundle", "cat-file", "check-attr", "check-ignore",
    "check-mailmap", "check-ref-format", "checkout-index", "cherry", "clean", "clone", "column", "commit-tree",
    "config", "count-objects", "describe", "diff", "diff-files", "diff-index", "diff-pairs", "diff-tree", "difftool",
    "fast-export", "fmt-merge-msg", "for-each-ref", "format-patch", "fsck", "get-tar-commit-id", "grep", "hash-object",
    "help", "init", "interpret-trailers", "last-modified", "log", "ls-files", "ls-remote", "ls-tree", "merge-base",
    "merge-file", "merge-tree", "mktree", "mv", "name-rev", "patch-id", "range-diff", "read-tree", "repo",
    "request-pull", "rerere", "restore", "rev-list", "rev-parse", "rm", "shortlog", "show", "show-branch", "show-index",
    "show-ref", "stage", "status", "stripspace", "update-index", "var", "verify-commit", "verify-pack", "verify-tag",
    "version", "whatchanged", "write-tree",
))  # fmt: skip
_READING_SUBCOMMANDS = {
    "bisect": ("", "log", "terms", "view", "visualize", "help"),
    "lfs": ("", "ls-files", "status", "env", "version", "locks", "logs", "fetch", "help"),
    "notes": ("", "list", "show", "get-ref"),
    "refs": ("list", "exists", "verify"),
    "remote": ("", "show", "get-url", "update"),
    "sparse-checkout": ("list", "check-rules"),
    "submodule": ("", "status", "summary"),
    "worktree": ("", "list"),
}
_FILTERS = ("--contains", "--no-contains", "--merged", "--no-merged", "--points-at")
# The options that make a command list whatever its operands, and those that make it write with none.
_LISTS_AND_WRITES = {
    "branch": (
        {"-l", "--list", "-a", "--all", "-r", "--remotes", "--show-current", *_FILTERS},
        {"-d", "-D", "--delete", "-m", "-M", "--move", "-c", "-C", "--copy", "-f", "--force"},
    ),
    "tag": ({"-l", "--list", "-n", "-v", "--verify", *_FILTERS}, {"-d", "--delete"}),
    "replace": ({"-l", "--list"}, {"--convert-graft-file"}),
}
_TAKE_A_VALUE = ("--sort", "--format", "--source", "--reason")
_PUSHES = ("push", "send-pack", "http-push")
_GH_MOVES = {
    "pr": ("merge", "checkout", "co", "update-branch", "revert"),
    "repo": ("sync",),
    "release": ("create", "new", "delete"),
}


def split_git(arguments: list[str]) -> tuple[list[tuple[str, str]], str, list[str]]:
    """Git's own options with their values, the subcommand, and its arguments."""
    options: list[tuple[str, str]] = []
    words = iter(arguments)
    for word in words:
        if not word.startswith("-"):
            return options, word, [*words]
        name, equals, value = word.partition("=")
        options.append((name, value if equals or name not in _GIT_VALUES else next(words, "")))
    return options, "", []


def git_moves_refs(verb: str, arguments: list[str]) -> bool:
    """A plain fetch does not count: it only renews this clone's picture of the remote."""
    if verb in KEEP_REFS or arguments[:1] in (["--help"], ["-h"]):
        return False
    options, operands, paths = _split(arguments)
    first = operands[0] if operands else ""
    if verb in _LISTS_AND_WRITES:
        lists, writes = _LISTS_AND_WRITES[verb]
        return bool(options & writes or ((operands or paths) and not options & lists))
    if verb == "submodule" and first == "foreach":
        return False  # what it runs is judged by itself
    if verb in _READING_SUBCOMMANDS:
        return first not in _READING_SUBCOMMANDS[verb]
    match verb:
        case "commit":
            return "--dry-run" not in options
        case "push":
            return not options & {"-n", "--dry-run"}
        case "fetch":
            targets = (each.partition(":")[2] for each in operands[1:])
            is_local = any(target and not target.startswith("refs/remotes/") for target in targets)
            return "--dry-run" not in options and bool(is_local or options & {"-P", "--prune-tags", "--refmap"})
        case "stash":
            return arguments[:1] not in (["list"], ["show"], ["create"], ["apply"])
        case "reflog":
            return first in ("expire", "delete", "drop", "write")
        case "symbolic-ref":
            return len(operands) > 1 or bool(options & {"-d", "--delete"})
        case "reset":
            return not (paths or len(operands) > 1 or first in ("", ".", "HEAD", "@"))
        case "checkout":
            switches = options & {"-b", "-B", "-d", "--detach", "--orphan", "-t", "--track"}
            return bool(switches) or not (paths or len(operands) > 1 or first in ("", ".", "HEAD"))
    return True


def is_push(verb: str, arguments: list[str]) -> bool:
    return verb in _PUSHES or (verb in ("subtree", "lfs") and "push" in arguments)


def gh_moves_refs(arguments: list[str]) -> bool:
    if "--help" in arguments[:3]:
        return False
    options, operands, _ = _split(arguments, ("-R", "--repo"))
    group, action, *_ = (*operands, "", "")
    if group == "api":
        methods = {word.upper().removeprefix("-X").removeprefix("--METHOD=") for word in arguments}
        has_body = options & {"-f", "-F", "--field", "--raw-field", "--input"} and "GET" not in methods
        is_about_refs = any(part in word for word in operands for part in ("/git/refs", "/merge", "/contents/"))
        return is_about_refs and bool(has_body or methods & {"POST", "PUT", "PATCH", "DELETE"})
    return (
        group == "co"
        or action in _GH_MOVES.get(group, ())
        or ((group, action) == ("issue", "develop") and not options & {"-l", "--list"})
        or ((group, action) == ("pr", "close") and bool(options & {"-d", "--delete-branch"}))
        or (group == "repo" and "--push" in options)
    )


def _split(arguments: list[str], with_value: tuple[str, ...] = _TAKE_A_VALUE) -> tuple[set[str], list[str], list[str]]:
    """The options' names, the operands, and what follows `--`."""
    options: set[str] = set()
    operands: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            break
        if word in with_value or word in ("-m", "-o"):  # a message may look like an option
            options.add(word)
            next(words, None)
        elif word.startswith("--"):
            options.add(word.partition("=")[0])
        elif word.startswith("-") and word != "-":
            for letter in word[1:]:
                options.add(f"-{letter}")
                if letter in "mo":  # the rest is its value
                    break
        else:
            operands.append(word)
    return options, operands, [*words]
