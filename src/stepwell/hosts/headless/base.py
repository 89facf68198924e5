"""What every unattended agent has: a command line that reads its brief from stdin, and a reader for its result."""

from __future__ import annotations

import json
import os
import re
import signal
from abc import ABC, abstractmethod
from importlib import import_module
from typing import Any, Literal

from stepwell.hosts.table import HOSTS
from stepwell.model.record import Record

Message = dict[str, Any]
Kind = Literal["finished", "failed", "rate-limited", "logged-out", "out-of-quota", "over-budget"]

_OWN_WORDS = ("edit", "checks", "stepwell")
_CLAUDE_MODEL = re.compile(r"(?:haiku|sonnet|opus)\b|claude-")
_PLAIN_COMMAND = re.compile(r"[\w ./=:@+-]+")
_STATUS = re.compile(r"""\b(?:status|code)["']?:? ?(\d{3})\b""")


class Request(Record):
    model: str
    budget: float  # US dollars
    allowed_tools: list[str]
    checks: list[str]  # their commands
    arguments: list[str]  # the user's own
    checkout: str  # the user's worktree
    git_dirs: list[str]  # what `stepwell` writes in, outside the attempt's worktree

    @property
    def may_edit(self) -> bool:
        return "edit" in self.allowed_tools

    @property
    def commands(self) -> list[str]:
        """What the agent's shell commands may begin with. A check that no rule can spell needs `stepwell check`."""
        checks = [command for command in self.checks if _PLAIN_COMMAND.fullmatch(command)]
        return [
            *(["stepwell"] if "stepwell" in self.allowed_tools else []),
            *(["stepwell check", *checks] if "checks" in self.allowed_tools else []),
        ]

    @property
    def host_rules(self) -> list[str]:
        return [rule for rule in self.allowed_tools if rule not in _OWN_WORDS]

    @property
    def model_unless_claude(self) -> list[str]:
        """Tasks name Claude's models by default. Other hosts then use their own default."""
        return [] if not self.model or _CLAUDE_MODEL.match(self.model) else [f"--model={self.model}"]


class Ending(Record):
    kind: Kind
    detail: str = ""
    cost: float | None = None  # US dollars, where the host says
    tokens: float = 0  # where it does not
    denied: list[str] = []  # tools that it was not allowed to use
    message: str = ""  # the last thing that it said


class Agent(ABC):
    name: str
    keeps_budget = False  # it stops by itself at `Request.budget`
    stop_signal: int = signal.SIGTERM
    variables: dict[str, str] = {}  # the user's own values win

    @property
    def hook_files(self) -> tuple[str, ...]:
        """Where `init` registers hooks; none for a program that is not a host."""
        return HOSTS[self.name].settings_files if self.name in HOSTS else ()

    @property
    def trust_hint(self) -> str:
        return HOSTS[self.name].headless_hint if self.name in HOSTS else ""

    @abstractmethod
    def command_line(self, request: Request) -> list[str]: ...

    @abstractmethod
    def read_ending(self, messages: list[Message], exit_code: int | None) -> Ending: ...

    def last_action(self, messages: list[Message]) -> str:
        """What it is doing, in a few words. Empty where the host does not say."""
        return ""


def headless_agents() -> list[Agent]:
    """One for each host that can work unattended, in the order that `auto` tries them."""
    hosts = (host for host in HOSTS.values() if host.headless)
    return [getattr(import_module(f"stepwell.hosts.headless.{host.name}"), host.headless)() for host in hosts]


def messages_in(output: str) -> list[Message]:
    """The lines that are JSON objects. Warnings and other text lie between them."""
    messages = []
    for line in output.split("\n"):
        if line.startswith("{"):
            try:
                messages.append(json.loads(line))
            except ValueError:
                continue
    return messages


def last_of(messages: list[Message], *kinds: str) -> Message:
    return next((message for message in reversed(messages) if message.get("type") in kinds), {})


def action_of(tool: object, arguments: object) -> str:
    """A tool's name, with the command or file that it was given."""
    given = arguments if isinstance(arguments, dict) else {}
    subject = given.get("command") or os.path.basename(str(given.get("file_path") or "")) or given.get("pattern")
    return f"{tool} {subject or ''}".strip()


def kind_of_status(status: int | None) -> Kind:
    if status in (401, 403):
        return "logged-out"
    return "rate-limited" if status in (429, 503, 529) else "failed"


def status_in(error: str) -> int | None:
    """For hosts that give the HTTP status only inside their error's text."""
    found = _STATUS.search(error)
    return int(found[1]) if found else None


def no_result(exit_code: int | None, tokens: float = 0) -> Ending:
    return Ending(kind="failed", detail=f"exit code {exit_code}, with no result", tokens=tokens)


def weighed_tokens(*, read: int, cached: int, written: int) -> float:
    """`read` includes the cached tokens, which cost about a tenth of the others."""
    return read - cached * 0.9 + written
