"""A task's acceptance commands in its file, and the record of who wrote or removed each."""

from __future__ import annotations

from stepwell.model.errors import BadFile
from stepwell.store.records.frontmatter import Page

COMMANDS = "acceptance_commands"
AUTHORS = "acceptance_authors"

Entry = dict[str, str]
"""`command` and `by`; `session` if an agent wrote it, `plan` if a plan did, and `removed_by` once it is gone."""


def commands_in(page: Page) -> list[str]:
    """One text is one command. Any other shape than that or a list of texts is a BadFile."""
    value = page.fields.get(COMMANDS)
    try:
        found = page.texts_of(COMMANDS) if isinstance(value, list) else [page.text_of(COMMANDS) or ""]
    except BadFile:
        message = f"`{COMMANDS}` must be a list of shell commands, so none of them can be run"
        hint = "Write each on a line of its own after `- `, with quotes around one that holds `: ` or starts with `[`."
        raise BadFile(page.path, page.line_of(COMMANDS), message, hint) from None
    return list(dict.fromkeys(command.strip() for command in found or () if command.strip()))


def readable_commands(page: Page) -> list[str]:
    try:
        return commands_in(page)
    except BadFile:
        return []


def entries_in(page: Page) -> dict[str, Entry]:
    """By command. A command that was written by hand has no entry."""
    stored = page.fields.get(AUTHORS)
    return {
        each["command"]: {str(key): str(value) for key, value in each.items()}
        for each in (stored if isinstance(stored, list) else ())
        if isinstance(each, dict) and isinstance(each.get("command"), str)
    }


def removed_in(page: Page) -> set[str]:
    """The commands that a person has let go."""
    return {command for command, entry in entries_in(page).items() if entry.get("removed_by")}
