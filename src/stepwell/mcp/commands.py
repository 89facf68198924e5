"""Running a `stepwell` command for a tool call.

Each call is a process of its own, so it obeys exactly the command line's rules, and cancelling it ends its checks.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from typing import Any

import anyio


class Commands:
    def __init__(self, folder: str, owner: str | None) -> None:
        self.folder = folder
        # Whoever calls a tool is an agent, whatever the host puts in the environment.
        self.environment = {**os.environ, "AI_AGENT": "mcp", **({"STEPWELL_OWNER": owner} if owner else {})}

    async def run(self, verb: str, *values: str | None, **options: object) -> dict[str, Any]:
        """The command's JSON. `values` are its arguments; no text among them can become a flag."""
        flags = [flag for name, value in options.items() for flag in _flags(name, value)]
        arguments = [*verb.split(), "--json", *flags, "--", *filter(None, values)]
        try:
            process = await anyio.open_process(
                [sys.executable, "-P", "-m", "stepwell", *arguments],
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stderr=None,
            )
        except (OSError, ValueError) as error:
            return _error(f"`stepwell {verb}` could not be started: {error}.", "Shorten the text, and leave out NUL.")
        async with process:
            try:
                output = b"".join([chunk async for chunk in process.stdout]) if process.stdout else b""
            except anyio.get_cancelled_exc_class():
                process.terminate()
                with anyio.move_on_after(10, shield=True):
                    await process.wait()
                raise
        try:
            return dict(json.loads(output))
        except ValueError:
            return _error(f"`stepwell {verb}` ended with code {process.returncode} and no answer.", "Try it again.")


def _flags(name: str, value: object) -> list[str]:
    flag = f"--{name.replace('_', '-')}"
    if value is None or isinstance(value, bool):
        return [flag] if value else []
    return [f"{flag}={each}" for each in (value if isinstance(value, list) else [value])]


def _error(message: str, hint: str) -> dict[str, Any]:
    return {"error": {"code": "system", "message": message, "hint": hint}}
