"""What a commit message must look like, and how Stepwell writes its own."""

from __future__ import annotations

import re
from collections.abc import Callable

from stepwell.model.config import CommitConfig
from stepwell.model.lazy_pattern import lazy_pattern
from stepwell.model.task import is_number, is_step
from stepwell.model.text import clip, one_line

TASK_TRAILER = "Stepwell-Task"
EVIDENCE_TRAILER = "Stepwell-Evidence"
RECORDS_TRAILER = "Stepwell-Records"
REFUSED_EXIT_CODE = 65  # of the hook command; a crash exits with something else, and must not stop a commit

CONVENTIONAL = lazy_pattern(r"(?P<type>[A-Za-z]+)(?:\((?P<scope>[^()]+)\))?(?P<breaking>!)?: +(?P<subject>\S.*)")
_PLACEHOLDER = lazy_pattern(r"\{(type|ref|message)\}")
_TRAILER = lazy_pattern(r"([A-Za-z][A-Za-z0-9-]*): +\S")
_WRITTEN_BY_GIT = lazy_pattern(
    r"Merge (?:(?:remote-tracking )?branch(?:es)? '|tags? '|commits? '|pull request #\d|[0-9a-f]{7,} into )"
    r"|(?:Revert|Reapply) \".*\"$|(?:fixup|squash|amend)! \S|Squashed commit of the following:$"
)
_RECORD_SCOPES = lazy_pattern(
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
    if config.style == "task" and config.subject != CommitConfig.subject:
        return None if _fits(subject, config.subject) else f"it is not of the form `{config.subject}`"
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


def type_of(text: str) -> str | None:
    """The type that a message begins with."""
    match = CONVENTIONAL.fullmatch(text.strip().partition("\n")[0])
    return match["type"] if match and match["type"] in CommitConfig.types else None


def scoped_subject(
    text: str, *, kind: str | None, default_kind: str, scope: str, template: str = CommitConfig.subject
) -> str:
    """The text, with its first line put into the template. A type that it has is kept, unless `kind` says otherwise."""
    first, newline, body = text.strip().partition("\n")
    match = CONVENTIONAL.fullmatch(first) if "{type}" in template else None
    if match and type_of(first):
        return _filled(template, kind or match["type"], scope, match["subject"], match["breaking"]) + newline + body
    return _filled(template, kind or default_kind, scope, first) + newline + body


def own_subject(config: CommitConfig, text: str) -> str:
    """Stepwell's own `type(scope): message`, and any body, in the form that `records_subject` asks for."""
    first, newline, body = text.partition("\n")
    match = CONVENTIONAL.fullmatch(first)
    kind, scope, message = (match["type"], match["scope"], match["subject"]) if match else ("chore", "state", first)
    return _filled(config.records_subject, kind, scope or "", message, match and match["breaking"]) + newline + body


def template_fault(template: str) -> str | None:
    """Why this cannot be a subject's template, or None."""
    if unknown := re.search(r"\{\w*\}", _PLACEHOLDER.sub("", template)):
        return f"has `{unknown[0]}`, which is none of {{type}}, {{ref}} and {{message}}"
    if "{message}" not in template:
        return "must hold {message}"
    return None if len(template.splitlines()) == 1 else "must be one line"


def _filled(template: str, kind: str, scope: str, message: str, breaking: str | None = None) -> str:
    template = template if scope else template.replace("({ref})", "")
    if breaking:
        template = re.sub(r"\{type\}(?:\([^()]*\))?", r"\g<0>!", template, count=1)
    values = {"type": kind, "ref": scope, "message": message}
    return _PLACEHOLDER.sub(lambda found: values[found[1]], template).strip()


def _fits(subject: str, template: str) -> bool:
    """Whether the subject has the template's fixed words, in their order."""
    first, *others, last = _PLACEHOLDER.split(template.strip())[::2]
    rest = subject.removeprefix(first)
    for words in filter(None, others):
        rest = rest.partition(words)[2]
    return subject.startswith(first) and rest.endswith(last) and bool(rest)


def shortened(title: str) -> str:
    """A title may be a paragraph. With a type and a scope, this much stays within commitlint's 100 characters."""
    return clip(title, 72)


def compose(text: str, trailers: list[tuple[str, str]]) -> str:
    """A whole message. Lines of the user's text that look like Stepwell's trailers are quoted.

    Git reads trailers only in the last paragraph, so the user's own join ours there. Theirs come last, where rules
    about a sign-off look for it.
    """
    subject, *body = text.strip().splitlines()
    body, theirs = _split_trailers([f"> {line}" if line.lower().startswith("stepwell-") else line for line in body])
    closing = "\n".join([*(f"{key}: {one_line(value)}" for key, value in trailers), *theirs])
    return "\n\n".join(part for part in (subject, "\n".join(body).strip("\n"), closing) if part) + "\n"


def signed_off(message: str, committer: str) -> str:
    line = f"Signed-off-by: {committer}"
    subject, *body = message.strip().splitlines()
    theirs = _split_trailers(body)[1]
    return message if line in theirs else "\n".join([subject, *body, *([] if theirs else [""]), line, ""])


def _split_trailers(body: list[str]) -> tuple[list[str], list[str]]:
    """The body without the trailers at its end, and those. `Note: ...` is one only in a paragraph of trailers."""
    end = len(body)
    for index in reversed(range(len(body))):
        line = body[index]
        if found := _TRAILER.match(line):
            if "-" in found[1] or index == 0 or not body[index - 1].strip():
                end = index
        elif line.strip() and not (line[0].isspace() and index and body[index - 1].strip()):
            break
    return body[:end], [line for line in body[end:] if line.strip()]
