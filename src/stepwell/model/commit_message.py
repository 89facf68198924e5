"""What a commit message must look like, and how Stepwell writes its own."""

from __future__ import annotations

import re
from collections.abc import Callable

from stepwell.model.config import CommitConfig
from stepwell.model.task import is_number, is_step
from stepwell.model.text import clip, one_line

TASK_TRAILER = "Stepwell-Task"
EVIDENCE_TRAILER = "Stepwell-Evidence"
RECORDS_TRAILER = "Stepwell-Records"
REFUSED_EXIT_CODE = 65  # of the hook command; a crash exits with something else, and must not stop a commit

CONVENTIONAL = re.compile(r"(?P<type>[A-Za-z]+)(?:\((?P<scope>[^()]+)\))?(?P<breaking>!)?: +(?P<subject>\S.*)")
_WRITTEN_BY_GIT = re.compile(
    r"Merge (?:(?:remote-tracking )?branch(?:es)? '|tags? '|commits? '|pull request #\d|[0-9a-f]{7,} into )"
    r"|(?:Revert|Reapply) \".*\"$|(?:fixup|squash|amend)! \S|Squashed commit of the following:$"
)
_RECORD_SCOPES = re.compile(
    r"adr|issues|state|spec|install|tasks|phase-[a-z0-9.-]+|(?:[A-Z]|reconcile)(?:\.\d+[a-z]?)?"
)


def kept_lines(message: str, comment: str) -> list[str]:
    """The lines that git keeps: no comments, nothing below the scissors, no blank lines in front."""
    kept: list[str] = []
    for line in message.removeprefix("\ufeff").splitlines():
        if line.startswith(f"{comment} ------------------------ >8"):
            break
        if not line.startswith(comment) and (kept or line.strip()):
            kept.append(line.rstrip())
    return kept


def written_by_git(subject: str) -> bool:
    return bool(_WRITTEN_BY_GIT.match(subject))


def objection(subject: str, config: CommitConfig, *, in_task: bool, names_task: Callable[[str], bool]) -> str | None:
    """What is wrong with a subject line, or None."""
    if config.style == "off" or written_by_git(subject):
        return None
    match = CONVENTIONAL.fullmatch(subject)
    scope = (match and match["scope"]) or ""
    if is_step(scope) and not names_task(scope):
        return f"its scope looks like a step, but there is no step {scope}"
    if config.style == "task" and not in_task:
        return None
    if not match:
        shape = "type(step): subject" if config.style == "steps" else "type(scope): subject"
        return f"it is not of the form `{shape}`"
    if match["type"].lower() not in config.types:
        return f"`{match['type']}` is not one of the types {', '.join(config.types)}"
    if config.style == "steps":
        if not (is_number(scope) or _RECORD_SCOPES.fullmatch(scope) or (scope and names_task(scope))):
            return "its scope must be a step, a phase, a task's id, or one of adr, issues, state, spec, install"
        if len(match["subject"]) < 3:
            return "its subject is shorter than three characters"
    return None


def scoped_subject(text: str, *, kind: str | None, default_kind: str, scope: str) -> str:
    """`type(scope): text`. A text that already has a type keeps it, unless `kind` says otherwise."""
    first, newline, body = text.strip().partition("\n")
    match = CONVENTIONAL.fullmatch(first)
    if match and match["type"] in CommitConfig.types:
        return f"{kind or match['type']}({scope}){match['breaking'] or ''}: {match['subject']}{newline}{body}"
    return f"{kind or default_kind}({scope}): {first}{newline}{body}"


def shortened(title: str) -> str:
    """A title may be a paragraph. With a type and a scope, this much stays within commitlint's 100 characters."""
    return clip(title, 72)


def compose(text: str, trailers: list[tuple[str, str]]) -> str:
    """A whole message. Lines of the user's text that look like Stepwell's trailers are quoted."""
    subject, *body = text.strip().splitlines()
    quoted = "\n".join(f"> {line}" if line.lower().startswith("stepwell-") else line for line in body)
    closing = "\n".join(f"{key}: {one_line(value)}" for key, value in trailers)
    return "\n\n".join(part for part in (subject, quoted.strip("\n"), closing) if part) + "\n"
