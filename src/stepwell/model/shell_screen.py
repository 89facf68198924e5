"""A first look at a shell command, cheap enough for every call. It errs towards suspicion; the parser then decides."""

from __future__ import annotations

WRITERS = frozenset((
    "tee", "sponge", "rm", "unlink", "shred", "mv", "cp", "install", "ln", "rsync", "touch", "truncate", "dd", "chmod",
    "patch", "sqlite3",
))  # fmt: skip
IN_PLACE_EDITORS = ("sed", "gsed", "perl", "ruby")
OUTPUT_OPTIONS = {"sort": "o", "curl": "o", "wget": "O"}
GIT_EDITS = ("rm", "mv", "apply", "am", "merge", "rebase", "pull", "cherry-pick", "revert")
GIT_REWINDS = ("restore", "checkout", "switch", "stash", "reset", "clean")
# How the variables begin that tell a command that an agent runs it.
AGENT_MARKS = (
    "CLAUDECODE", "CLAUDE_CODE_SESSION", "CODEX_", "GEMINI_CLI", "COPILOT_", "CURSOR_", "CLINE_", "OPENCODE",
    "AI_AGENT", "STEPWELL_TASK",
)  # fmt: skip
HOOK_SWITCHES = ("HUSKY", "HUSKY_SKIP_HOOKS", "LEFTHOOK", "LEFTHOOK_EXCLUDE", "SKIP")

_RULE_FOLDERS = (".stepwell", ".git", ".husky", ".claude", ".codex", ".gemini", ".cursor", ".clinerules", ".opencode")
_HARMLESS_REDIRECTS = (">&1", ">&2", ">/dev/null", "> /dev/null")
_UNQUOTED = str.maketrans("", "", "'\"\\")
_SPLIT = str.maketrans(";|&()`{}<>$", " " * 11)


class Screen:
    def __init__(self, command: str, cwd: str) -> None:
        self.text = command.replace("\\\n", "").translate(_UNQUOTED)
        self.cwd = cwd
        self.words = self.text.translate(_SPLIT).split()
        self.names = {word.rpartition("/")[2] for word in self.words}

    def may_pose_as_person(self) -> bool:
        if "approve" in self.text and ("stepwell" in self.text or "claude" in self.names):
            return True
        return "stepwell" in self.text and (
            bool(self.names & {"pause", "stepwell-hook", "env"})
            or any(name in self.text for name in AGENT_MARKS)
            or ((".git" in self.text or ".git" in self.cwd) and self.may_write())
        )

    def may_weaken_rules(self) -> bool:
        if "--no-veri" in self.text or "hookspath" in self.text.lower() or self.names & {"uninstall", "commit-tree"}:
            return True
        if "git" in self.names:
            if any(f"{name}=" in self.text for name in HOOK_SWITCHES):
                return True
            if self.names & {"commit", "am"} and self._has_short_option("n"):
                return True
        return any(folder in self.text or folder in self.cwd for folder in _RULE_FOLDERS) and self.may_write()

    def may_commit(self) -> bool:
        return "commit" in self.names

    def may_run_stepwell(self) -> bool:
        return "stepwell" in self.names

    def may_write(self) -> bool:
        text = self.text
        for redirect in _HARMLESS_REDIRECTS:
            text = text.replace(redirect, "")
        return bool(
            ">" in text
            or self.names & WRITERS
            or self.names & {"-delete", "inplace"}
            or ("git" in self.names and self.names & {*GIT_EDITS, *GIT_REWINDS})
            or (self.names & {*IN_PLACE_EDITORS} and (self._has_short_option("i") or "--in-place" in text))
            or any(
                name in self.names and (self._has_short_option(letter) or "--output" in text)
                for name, letter in OUTPUT_OPTIONS.items()
            )
        )

    def _has_short_option(self, letter: str) -> bool:
        return any(word[0] == "-" and word[1:2] != "-" and letter in word for word in self.words)
