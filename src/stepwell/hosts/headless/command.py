"""Any program as the agent."""

from __future__ import annotations

import math

from stepwell.hosts.headless.base import Agent, Ending, Kind, Message, Request

_COST_KEYS = ("cost_usd", "total_cost_usd")


class Command(Agent):
    def __init__(self, command: str, name: str = "the agent command") -> None:
        self.command, self.name = command, name

    def command_line(self, request: Request) -> list[str]:
        return ["/bin/sh", "-c", self.command]

    def read_ending(self, messages: list[Message], exit_code: int | None) -> Ending:
        values = [message.get(key) for message in messages for key in _COST_KEYS]
        costs = [value for value in values if isinstance(value, int | float) and 0 <= value < math.inf]
        kind: Kind = "finished" if exit_code == 0 else "failed"
        return Ending(kind=kind, detail=f"exit code {exit_code}", cost=costs[-1] if costs else 0.0)
