"""A first look at a shell command, cheap enough for every call. It errs towards suspicion; the parser then decides."""

from __future__ import annotations

from stepwell.model.wiring import MARKER, HostTraces

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

WRITERS = frozenset((
    "tee", "sponge", "rm", "unlink", "shred", "mv", "cp", "install", "ln", "rsync", "touch", "truncate", "dd", "chmod",
    "patch", "sqlite3",
))  # fmt: skip
IN_PLACE_EDITORS = ("sed", "gsed", "perl", "ruby")
OUTPUT_OPTIONS = {"sort": "o", "curl": "o", "wget": "O"}
GIT_EDITS = ("rm", "mv", "apply", "am", "merge", "rebase", "pull", "cherry-pick", "revert")
GIT_REWINDS = ("restore", "checkout", "switch", "stash", "reset", "clean")
HOOK_SWITCHES = ("HUSKY", "HUSKY_SKIP_HOOKS", "LEFTHOOK", "LEFTHOOK_EXCLUDE", "SKIP")

_RULE_FOLDERS = (".stepwell", ".git/", ".husky")
_ALWAYS_GUARDED = (".git/", ".stepwell/notes/", ".stepwell/learnings/")
_ENDS_WORD = str.maketrans("|)", ";;")
_ENDS_COMMAND = str.maketrans("|&\n)", ";;;;")
_WORDS_SEEN = 100  # of one command, so that a long text costs no more than its length
_UNQUOTED = str.maketrans("", "", "'\"\\")
_SPLIT = str.maketrans(";|&()`{}<>$", " " * 11)


class Screen:
    def __init__(self, command: str, cwd: str) -> None:
        self.raw = command
        self.text = command.replace("\\\n", "").translate(_UNQUOTED)
        self.words = self.text.translate(_SPLIT).split()
        self.places = " ".join(f"{word}/" for word in (cwd, *self.words) if "." in word).lower()
        if ".." not in self.text:
            self.places = self.places.replace(".stepwell/work/", "").replace(".stepwell/local/", "")  # notes
        self.names = {word.rpartition("/")[2] for word in self.words}

    def may_pose_as_person(self, hosts: HostTraces) -> bool:
        if "approve" in self.text and ("stepwell" in self.text or "claude" in self.names):
            return True
        return "stepwell" in self.text.lower() and (
            bool(self.names & {"pause", MARKER, "env"})
            or any(name in self.text for name in hosts.agent_variables)
            or (any(folder in self.places for folder in _ALWAYS_GUARDED) and self.may_write())
        )

    def may_weaken_rules(self, hosts: HostTraces) -> bool:
        if "--no-veri" in self.text or "hookspath" in self.text.lower() or self.names & {"uninstall", "commit-tree"}:
            return True
        if "git" in self.names:
            if any(f"{name}=" in self.text for name in HOOK_SWITCHES):
                return True
            if self.names & {"commit", "am"} and self._may_commit_with("n"):
                return True
        folders = (*_RULE_FOLDERS, *hosts.rule_folders)
        names_rules = "commit-msg" in self.names or any(folder in self.places for folder in folders)
        return names_rules and self.may_write()

    def may_commit(self) -> bool:
        return "commit" in self.names

    def may_move_refs(self) -> bool:
        if not self.names & {"git", "gh"}:
            return False
        from stepwell.guards.shell.ref_commands import KEEP_REFS, gh_moves_refs, git_moves_refs, split_git

        # An expansion may hide an operand, and a message or a comment may hold what looks like `--dry-run`.
        plain = self.raw.replace("''", "")
        is_murky = any(mark in plain for mark in "$`'\"#") or bool(self.names & {"xargs", "foreach"})
        text = self.text.replace("2>&1", "").replace("2>/dev/null", "").replace("$", " unknown ")
        for part in text.replace("`", " unknown ").translate(_ENDS_COMMAND).split(";"):
            words = part.translate(_SPLIT).split()
            for at, word in enumerate(words, 1):
                program = word.rpartition("/")[2]
                if program == "gh" and gh_moves_refs(words[at : at + _WORDS_SEEN]):
                    return True
                if program == "git":
                    _, verb, arguments = split_git(words[at : at + _WORDS_SEEN])
                    is_sure = verb in KEEP_REFS or arguments[:1] in (["-l"], ["--list"], ["list"])
                    if git_moves_refs(verb, arguments) or (not is_sure and (is_murky or len(words) > _WORDS_SEEN)):
                        return True
        return False

    def may_run_stepwell(self) -> bool:
        return "stepwell" in self.names

    def may_write(self, is_harmless: Callable[[str], bool] = lambda path: path == "/dev/null") -> bool:
        """`is_harmless` is asked about plain paths that output is redirected to."""
        parts = (part.split(maxsplit=1)[0] for part in self.raw.split(">")[1:] if part.strip())
        targets = (part.translate(_ENDS_WORD).partition(";")[0] for part in parts)
        return bool(
            not all(
                target in ("&1", "&2") or (self._is_plain_path(target) and is_harmless(target)) for target in targets
            )
            or self.names & WRITERS
            or self.names & {"-delete", "inplace"}
            or ("git" in self.names and self._may_change_files_with_git())
            or (self.names & {*IN_PLACE_EDITORS} and (_has_short_option(self.words, "i") or "--in-place" in self.text))
            or any(
                name in self.names and (_has_short_option(self.words, letter) or "--output" in self.text)
                for name, letter in OUTPUT_OPTIONS.items()
            )
        )

    def _may_change_files_with_git(self) -> bool:
        text = self.text.replace("git stash list", "").replace("git stash show", "")
        return not {*GIT_EDITS, *GIT_REWINDS}.isdisjoint(text.translate(_SPLIT).split())

    def _is_plain_path(self, word: str) -> bool:
        settled = word.startswith("/") or not self.names & {"cd", "pushd", "env"}
        return bool(word) and settled and all(letter.isalnum() or letter in "/._-" for letter in word)

    def _may_commit_with(self, letter: str) -> bool:
        """Where separators can be trusted, the `-n` of a later `git log` or `tail` is not the commit's."""
        plain = self.raw.replace("''", "")
        if any(mark in plain for mark in "'\"\\$`("):
            return _has_short_option(self.words, letter)
        parts = plain.replace("&&", ";").replace(">|", ">").replace("|", ";").replace("\n", ";").split(";")
        commands = (part.translate(_SPLIT).split() for part in parts)
        return any({"commit", "am"} & {*words} and _has_short_option(words, letter) for words in commands)


def _has_short_option(words: list[str], letter: str) -> bool:
    return any(word[0] == "-" and word[1:2] != "-" and letter in word for word in words)
