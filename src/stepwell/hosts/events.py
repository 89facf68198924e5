"""What hooks see and say, whatever the host."""

from __future__ import annotations

from stepwell.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Protocol

    class Adapter(Protocol):
        """What a host's module offers to hooks."""

        def read_event(self, kind: str, payload: dict[str, Any]) -> Event | None: ...

        def write_answer(self, event: Event, answer: Answer) -> dict[str, Any]: ...


_OWN_MARK = "[stepwell]"


class Tool(Record):
    name: str
    paths: list[str] = []  # the files that it edits
    command: str | None = None  # the shell command that it runs
    edits: list[tuple[str | None, str]] = []  # old and new text, if known; no old text for a whole file
    scheduled: str = ""  # text that it makes arrive as a prompt
    answers: dict[str, str] = {}  # by question, and only those that a person gave
    approved_plan: str | None = None  # the plan that a person accepted in the host's dialog
    arguments: dict[str, Any] = {}
    response: Any = None
    failed: bool = False


class Event(Record):
    kind: str  # as in the hook's command line, such as `before-tool`
    host: str
    name: str = ""  # the host's own name for it, where the reply must repeat it
    session: str | None = None
    cwd: str = ""
    source: str = ""  # why a session starts or ends or a compaction begins; which settings changed
    prompt: str = ""
    continues_turn: bool = False  # the host wrote this prompt: it belongs to the turn before it
    skill: str = ""  # the skill that a slash prompt names, without the slash
    skill_arguments: str = ""
    changed_file: str = ""  # of settings
    tool: Tool | None = None
    in_subagent: bool = False
    subagent: str = ""  # its name, where the host gives one
    background_work: bool = False


class Answer(Record):
    context: str = ""  # for the model
    reply: str = ""  # answers the prompt with no model request
    deny: str = ""  # refuses the tool call, or the change of settings
    send_back: str = ""  # refuses the stop
    notice: str = ""  # for the person


def text_in(payload: dict[str, Any], key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def object_in(payload: dict[str, Any], key: str) -> dict[str, Any]:
    value = payload.get(key)
    return value if isinstance(value, dict) else {}


def objects_in(payload: dict[str, Any], key: str) -> list[dict[str, Any]]:
    value = payload.get(key)
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def edits_in(arguments: dict[str, Any], whole: str, old: str, new: str) -> list[tuple[str | None, str]]:
    """An edit tool's change, given the host's names for the arguments."""
    if isinstance(arguments.get(whole), str):
        return [(None, arguments[whole])]
    return [(text_in(arguments, old), text_in(arguments, new))] if old in arguments else []


def as_own(send_back: str) -> str:
    """Some hosts turn a refused stop into a prompt. The mark tells that prompt from a person's."""
    return send_back if send_back.startswith(_OWN_MARK) else f"{_OWN_MARK} {send_back}"


def is_own(prompt: str) -> bool:
    return f"\n{_OWN_MARK}" in f"\n{prompt}"


def context_with_notice(answer: Answer) -> str:
    """For hosts that have no way to show the person a notice."""
    return "\n".join(filter(None, (answer.context, answer.notice and f"Tell the user: {answer.notice}")))


def patched_paths(patch: str) -> list[str]:
    """The files that a patch in OpenAI's `apply_patch` format touches."""
    from stepwell.model.patch import edits_by_path

    return list(edits_by_path(patch))
