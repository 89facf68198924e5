"""Telling from a commit's message and paths what kind of commit it is."""

from __future__ import annotations

import re

from stepwell.model.commit_message import CONVENTIONAL
from stepwell.model.config import CommitConfig
from stepwell.model.lazy_pattern import lazy_pattern
from stepwell.model.wiring import HOST_FOLDERS

_SQUASH_SUBJECT = lazy_pattern(r"Squashed commit of the following:|.*\([#!]\d+\)$|Merged PR \d+: ")
_REVERTS = lazy_pattern(r"^This reverts commit ([0-9a-f]{40,64})", re.M)
_SESSION_END = lazy_pattern(r"docs\(state\): (?:hand off|session end)")
_INSTALL = lazy_pattern(r"^chore\(install\): |(?:set up|update) Stepwell")  # `records_subject` keeps only the message
_WIRING = lazy_pattern(
    rf"(?:{'|'.join(map(re.escape, HOST_FOLDERS))}|\.github/(?:skills|agents|prompts))/.*"
    r"|\.mcp\.json|\.gitignore|\.gitattributes|opencode\.json|.*\.md|(?:.*/)?commit-msg"
)


def is_squash(message: str) -> bool:
    """Whether the message was put together from those of other commits, by git or by a forge."""
    subject, *body = message.strip().splitlines() or [""]
    quoted = (CONVENTIONAL.match(line.strip().removeprefix("* ")) for line in body)
    return bool(_SQUASH_SUBJECT.match(subject)) or any(each and each["type"] in CommitConfig.types for each in quoted)


def reverted_by(message: str) -> list[str]:
    return _REVERTS.findall(message)


def ends_a_session(subject: str) -> bool:
    return bool(_SESSION_END.match(subject))


def is_wiring(subject: str, path: str) -> bool:
    """Whether an install's commit may hold this file: a host's settings, instructions or skills, or a git hook."""
    return bool(_INSTALL.search(subject)) and bool(_WIRING.fullmatch(path))
