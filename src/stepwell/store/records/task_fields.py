"""The one table of a task's fields: how each is read, set, planned, exported and documented.

To add a field, give it a row here and an attribute in `model.task.Task`, then run `scripts/generate_docs.py`.
Whatever a row reads is in the task's JSON.
"""

from __future__ import annotations

from collections.abc import Callable

from stepwell.model.closing import result_of
from stepwell.model.proof import proof_of
from stepwell.model.record import Record
from stepwell.model.task import PRIORITIES, STATUSES, is_id, is_step
from stepwell.model.text import one_line
from stepwell.store.records import acceptance_fields
from stepwell.store.records.frontmatter import Page
from stepwell.system import clock


class Option(Record):
    """A flag of `add` and `edit`."""

    flag: str  # `--x/--no-x` is a switch
    help: str
    metavar: str | None = None
    name: str | None = None  # of its value, where that is not the field's own: `core.tasks` then works the field out
    repeatable: bool = False  # its values make a list
    empty_help: str | None = None  # adds `--no-x`, which sets the empty list


class Field(Record):
    key: str  # `a.b` is inside `a`
    meaning: str  # for docs/reference/formats.md
    # None from `read` leaves the default and the file as they are. A BadFile makes the task unreadable.
    read: Callable[[Page, Field], object] | None = None
    attribute: str | None = None  # of `Task`, where that is not the key
    choices: tuple[str, ...] = ()
    required: bool = False
    option: Option | None = None
    in_plans: bool = False  # a plan's step may set it
    binds_agents: bool = False  # once it is set, an agent may not change it
    export_as_read: bool = False  # and not as YAML has it, to which `step: 2.10` is a number


def _text(page: Page, field: Field) -> str | None:
    return page.text_of(field.key)


def _line(page: Page, field: Field) -> str | None:
    text = page.text_of(field.key)
    return text and one_line(text)


def _text_unless_false(page: Page, field: Field) -> str | None:
    return None if page.fields.get(field.key) is False else page.text_of(field.key)


def _texts(page: Page, field: Field) -> list[str] | None:
    return page.texts_of(field.key)


def _word(page: Page, field: Field) -> str | None:
    """In lower case, and one of the field's choices if it has any."""
    text = page.text_of(field.key)
    if text and field.choices and text.lower() not in field.choices:
        raise page.error(field.key, f"`{field.key}` must be one of {', '.join(field.choices)}, not `{text}`")
    return text and text.lower()


def _yes_or_no(page: Page, field: Field) -> bool | None:
    word = _word(page, field)
    return None if word is None else word in ("true", "yes")


def _id(page: Page, field: Field) -> str | None:
    text = page.text_of(field.key)
    if text and not is_id(text):
        raise page.error(field.key, f"`{field.key}` may hold only letters, digits, dots, hyphens and underscores")
    return text


def _step(page: Page, field: Field) -> str | None:
    step = _word(page, field)
    if step and not is_step(step):
        raise page.error(field.key, f"`{field.key}` must look like 2.3 or 7b.2, not `{step}`")
    return step


def _date(page: Page, field: Field) -> str | None:
    text = page.text_of(field.key)
    try:
        return text and clock.stamp(clock.seconds_of(text) + 5e-7, precise=True)
    except (ValueError, OverflowError):
        raise page.error(field.key, f"`{field.key}` must be a date such as 2026-01-31, not `{text}`") from None


def _result(page: Page, field: Field) -> str | None:
    return result_of(page.fields.get(field.key))


def _closing_time(page: Page, _field: Field) -> str | None:
    try:
        return clock.stamp(clock.seconds_of(str(page.closing.get("at"))) + 5e-7, precise=True)
    except (ValueError, OverflowError):
        return None


def _flag_kinds(page: Page, _field: Field) -> list[str] | None:
    proof = proof_of(page.closing)
    return list(dict.fromkeys(one_line(flag.kind) for flag in proof.flags)) if proof and proof.flags else None


def _text_if_so(page: Page, field: Field) -> str | None:
    """Any other shape is kept and ignored."""
    value = page.fields.get(field.key)
    return value.strip() or None if isinstance(value, str) else None


def _texts_if_so(page: Page, field: Field) -> list[str] | None:
    value = page.fields.get(field.key)
    return value if isinstance(value, list) and all(isinstance(item, str) for item in value) else None


def _commands(page: Page, _field: Field) -> list[str]:
    """Another shape leaves the task readable. `check`, `done` and `validate` report it."""
    return acceptance_fields.readable_commands(page)


# In the order of `--help` and of the reference.
_TABLE = (
    Field(
        key="id",
        meaning="Letters, digits, `.`, `-` and `_`. New ids are random, so branches need no coordination",
        read=_id,
        required=True,
        export_as_read=True,
    ),
    Field(
        key="title",
        meaning="One line. Quote it if it holds `: ` or ` #`",
        read=_line,
        required=True,
        export_as_read=True,
    ),
    Field(
        key="status",
        meaning="`claimed`, `in_progress` and `parked` are worked out by Stepwell, and never stored here",
        read=_word,
        choices=STATUSES,
        required=True,
        export_as_read=True,
    ),
    Field(
        key="step",
        meaning="Its place in a phase, such as `2.3` or `7b.2`. It is text: `2.10` is not `2.1`",
        read=_step,
        option=Option(flag="--phase", name="phase", metavar="N", help="Make it the next step of this phase."),
        export_as_read=True,
    ),
    Field(
        key="priority",
        meaning="The default is `medium`",
        read=_word,
        choices=PRIORITIES,
        option=Option(flag="--priority", help="The default is medium."),
        in_plans=True,
    ),
    Field(
        key="after",
        meaning="Ids or steps that it waits for. `[]` frees a step from the one before it",
        read=_texts,
        option=Option(
            flag="--after",
            metavar="ID",
            help="A task that must be done first. Repeatable.",
            repeatable=True,
            empty_help="Wait for nothing, not even the step before.",
        ),
        in_plans=True,
        export_as_read=True,
    ),
    Field(
        key="command",
        meaning="A command or skill for the agent to begin with",
        read=_text,
        option=Option(flag="--command", metavar="C", help="A command or skill for the agent to begin with."),
        in_plans=True,
        export_as_read=True,
    ),
    Field(
        key="model",
        meaning="The model that `stepwell run` uses for it",
        read=_text,
        option=Option(flag="--model", metavar="M", help="The model that `stepwell run` uses for it."),
        in_plans=True,
        export_as_read=True,
    ),
    Field(
        key="restart",
        meaning="Whether it should begin in a fresh session",
        read=_yes_or_no,
        choices=("true", "yes", "false", "no"),
        option=Option(flag="--restart/--no-restart", help="Whether it should begin in a fresh session."),
        in_plans=True,
        export_as_read=True,
    ),
    Field(
        key="halt",
        meaning="Why an agent needs approval to start it",
        read=_text_unless_false,
        option=Option(flag="--halt", metavar="REASON", help="An agent needs a person's approval to start it."),
        in_plans=True,
        binds_agents=True,
        export_as_read=True,
    ),
    Field(
        key="workflow",
        meaning="The workflow that it enters on `start`",
        read=_word,
        option=Option(flag="--workflow", metavar="W", help="The workflow that it follows."),
        in_plans=True,
        binds_agents=True,
    ),
    Field(
        key="type",
        meaning="The type of the commit that closes it",
        read=_text_if_so,
        option=Option(flag="--type", metavar="T", help="The type of the commit that closes it, such as fix or docs."),
    ),
    Field(
        key="acceptance_commands",
        meaning="Shell commands that must pass for it to close; see [acceptance commands](acceptance.md)",
        read=_commands,
        option=Option(
            flag="--check",
            metavar="CMD",
            help="Add a command that must pass for it to close. Repeatable.",
            repeatable=True,
        ),
    ),
    Field(key="acceptance_authors", meaning="Who wrote or removed each acceptance command; kept by Stepwell"),
    Field(
        key="tags",
        meaning="Words to find it by",
        read=_texts_if_so,
        option=Option(flag="--tag", metavar="T", help="A word to find it by. Repeatable.", repeatable=True),
    ),
    Field(
        key="link",
        meaning="Where it is discussed",
        read=_text_if_so,
        option=Option(flag="--link", metavar="URL", help="Where it is discussed."),
    ),
    Field(
        key="severity",
        meaning="A task that has a severity is an [issue](planning.md#issues)",
        read=_word,
        binds_agents=True,
    ),
    Field(key="reason", meaning="Why it is blocked or dropped", read=_text, export_as_read=True),
    Field(
        key="created", meaning="An ISO 8601 time, which orders tasks of equal priority", read=_date, export_as_read=True
    ),
    Field(key="plan", meaning="The plan that it came from; kept by `plan apply`"),
    Field(key="imported", meaning="The source that it came from; kept by [`import`](import-export.md)"),
    Field(
        key="closed",
        meaning="Written by `done`: `at`, `by`, `work` (the work hash), `checks`, `result` and `approvals`, and where "
        "they apply `started`, the workflow's stages and the regression test",
        read=_result,
        attribute="result",
    ),
    Field(key="closed.at", meaning="When it was closed", read=_closing_time, attribute="closed_at"),
    Field(
        key="closed.proof",
        meaning="`proven`, `by` (what proved it) and `flags`, each with its `kind` and `detail`",
        read=_flag_kinds,
        attribute="flags",
    ),
    Field(
        key="closed.acceptance",
        meaning="Each acceptance command's `name`, `command`, author (`by`), `same_session` and `before_start`",
    ),
)
FIELDS = {field.key: field for field in _TABLE}
BINDING_KEYS = tuple(field.key for field in _TABLE if field.binds_agents)
