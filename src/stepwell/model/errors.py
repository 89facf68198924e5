"""Every planned way to fail. Anything else that is raised is a bug."""

from __future__ import annotations

from stepwell.model.record import Record


class Refused(Exception):
    """Stepwell will not or cannot go on. `hint` names the command or edit that moves things on."""

    exit_code = 1

    def __init__(self, code: str, message: str, hint: str = "", **details: object) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint
        self.details = details

    def __str__(self) -> str:
        return f"{self.message}\nHint: {self.hint}" if self.hint else self.message


class WrongUsage(Refused):
    exit_code = 2

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__("usage", message, hint)


class Problem(Record):
    """Something wrong at one line of a file that people edit."""

    path: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"

    def refusal(self, *hint: str) -> BadFile:
        return BadFile(self.path, self.line, self.message, *hint)


class BadFile(Refused):
    def __init__(self, path: str, line: int, message: str, hint: str = "Fix that line and try again.") -> None:
        self.problem = Problem(path=path, line=line, message=message)
        super().__init__("bad-file", str(self.problem), hint, path=path, line=line)
