"""Takes messages and search patterns out of a shell command, so that words quoted in them need no parser."""

from __future__ import annotations

_TAKE_TEXT = ("echo", "printf", "grep", "rg", "gh")
_GIT_TEXT_OPTIONS = ("-m", "-am", "-qm", "--message", "--grep")
_ENDS_COMMAND = ";|&\n"
_HARD_TO_FOLLOW = "\\`#<(){}"
_HEREDOC = "\"$(cat <<'"


def without_prose(command: str) -> str:
    """Only what is plainly text goes. From the first construct that is hard to follow, all is kept."""
    kept: list[str] = []
    words: list[str] = []  # of the present simple command
    start = at = 0
    while at < len(command) and (letter := command[at]) not in _HARD_TO_FOLLOW:
        if letter in "'\"":
            end = _end_of_quote(command, at)
            if not end or command[at - 1 : at] == "$":
                break
            if at == start and _is_text(words, command[at:end]):
                start = end
                words.append("''")
                kept.append("''")
            at = end
            continue
        if letter in f" \t{_ENDS_COMMAND}":
            kept.append(command[start : at + 1])
            if letter in _ENDS_COMMAND:
                # After `>&` or `>|` the next word is a file, not a program.
                words = [">"] if kept[-1].endswith((">&", ">|")) else []
            elif at > start:
                words.append(command[start:at])
            start = at + 1
        at += 1
    return "".join(kept) + command[start:]


def _is_text(before: list[str], quoted: str) -> bool:
    if not before or before[-1].endswith(">"):
        return False
    if before[0] in _TAKE_TEXT:
        return True
    is_message = before[0] == "git" and before[-1] in _GIT_TEXT_OPTIONS and before[1] in ("commit", "tag", "log")
    return " " in quoted and (is_message or before[0] == "stepwell")  # one word could be an option or a verb


def _end_of_quote(command: str, at: int) -> int:
    """Just past the closing quote; 0 if there is none, or if the text between could run a command."""
    if command.startswith(_HEREDOC, at):  # how agents commonly write a message of several lines
        line_end = command.find("\n", at)
        delimiter = command[at + len(_HEREDOC) : line_end].removesuffix("'")
        end = command.find(f"\n{delimiter}\n", line_end) if delimiter.isalnum() else -1
        closing = command.find(')"', end)
        return closing + 2 if 0 < end < closing and command[end:closing].split() == [delimiter] else 0
    end = command.find(command[at], at + 1) + 1
    inner = command[at + 1 : end - 1]
    runs = command[at] == '"' and ("$(" in inner or "${" in inner or "`" in inner or inner.endswith("\\"))
    return 0 if runs else end
