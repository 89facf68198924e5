"""Reads the plainest shell text as the grammar would, without the cost of loading it.

Plain text is simple commands, joined by `;`, `&&`, `||`, `|` or line ends. Their words have no expansion but `~/`, and
their redirections and here-documents come last. All other text is left to the grammar.
"""

from __future__ import annotations

from stepwell.guards.shell.command import UNKNOWN, Scope, Script, Write, inner_scripts, is_name, join

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_SEPARATORS = ("&&", "||", "|", ";", "\n")
_BETWEEN_STREAMS = ("2>&1", "1>&2", ">&2")
_REDIRECTS = {"&>": "replaces", "2>>": "appends", "2>": "replaces", ">>": "appends", ">": "replaces", "<": ""}
_ENDS_WORD = ("", " ", "\t", "\n", ";", "|", "&")
_IN_WORDS = "_-./:,+@%=*?^~"
_KEYWORDS = (
    "if", "then", "elif", "else", "fi", "for", "select", "while", "until", "do", "done", "case", "in", "esac",
    "function", "coproc", "export", "declare", "typeset", "local", "readonly", "unset", "unsetenv",
)  # fmt: skip
_MAX_LETTERS = 100_000


class _NotPlain(Exception):
    pass


def read_script(text: str, cwd: str, environment: Mapping[str, str]) -> Script:
    if script := read_plain(text, cwd, environment):
        return script
    from stepwell.guards.shell.parser import parse_script

    return parse_script(text, cwd, environment)


def read_plain(text: str, cwd: str, environment: Mapping[str, str]) -> Script | None:
    try:
        _require(len(text) <= _MAX_LETTERS and UNKNOWN not in text and "\r" not in text)
        return _Reader(text, cwd, environment).read()
    except _NotPlain:
        return None


def _require(condition: object) -> None:
    if not condition:
        raise _NotPlain


class _Reader:
    def __init__(self, text: str, cwd: str, environment: Mapping[str, str]) -> None:
        self.text, self.at = text.strip(" \t\n"), 0
        self.scope, self.environment = Scope(cwd, {}), environment
        self.script = Script(commands=[], redirects=[])

    def read(self) -> Script:
        while True:
            self._command()
            if not self._next():
                return self.script
            separator = self._take(_SEPARATORS)
            _require(separator)
            while separator == "\n" and self._take(("\n",)):
                pass

    def _command(self) -> None:
        variables: dict[str, str | None] = {}
        words: list[str] = []
        while self._next() not in _ENDS_WORD and not self._is_at_redirect():
            start, word = self.at, self._word()
            name, equals, _ = (written := self.text[start : self.at]).partition("=")
            if not words and equals:
                _require(is_name(name) and name.isascii() and name != "_" and "~" not in written and len(word) < 1000)
                variables[name] = word.partition("=")[2]
            else:
                _require(words or (written == word and word not in _KEYWORDS and (word[0].isalpha() or "/" in word)))
                words.append(word)
        _require(words)
        targets, fed = self._redirections()
        command = self.scope.run(words, variables, fed, self.environment)
        _require(not inner_scripts(command))
        self.script.commands.append(command)
        self.script.redirects.extend(Write(path=join(self.scope.cwd, path), how=how) for path, how in targets)

    def _is_at_redirect(self) -> bool:
        return self.text.startswith((*_BETWEEN_STREAMS, *_REDIRECTS), self.at)

    def _redirections(self) -> tuple[list[tuple[str, str]], str]:
        """The files that they write, and the here-document."""
        targets, delimiter = [], ""
        while self._next() and self._is_at_redirect():
            if self._take(_BETWEEN_STREAMS):
                _require(self.text[self.at : self.at + 1] in _ENDS_WORD)
            elif self._take(("<<",)):
                _require(not delimiter and self._next() == "'")
                start, delimiter = self.at, self._word()
                _require(is_name(delimiter) and delimiter.isascii() and self.text[start : self.at] == f"'{delimiter}'")
            else:
                how = _REDIRECTS[self._take(tuple(_REDIRECTS))]
                _require(self._next() not in (*_ENDS_WORD, "-"))
                targets.append((self._word(), how))
        return [target for target in targets if target[1]], self._here_document(delimiter) if delimiter else ""

    def _here_document(self, delimiter: str) -> str:
        end = self.text.find(delimiter, self.at)
        body, self.at = self.text[self.at : end], end + len(delimiter)
        _require(end > 0 and body[:1] == body[-1:] == "\n" and self.text[self.at : self.at + 1] in ("", "\n"))
        _require(body[1:2].strip() and body[1] != "\\")  # the grammar is unsure where such a body starts
        return body[1:]

    def _word(self) -> str:
        text, start, parts = self.text, self.at, []
        if text.startswith(("\\;", "{}"), start) and text[start + 2 : start + 3] in _ENDS_WORD:  # for `find -exec`
            self.at += 2
            return text[start : self.at].lstrip("\\")
        while (letter := text[self.at : self.at + 1]) not in _ENDS_WORD:
            if letter in "'\"":
                parts.append(self._quoted(letter))
            elif letter == "~" and not (parts and text[self.at - 1].isalnum()):
                _require(not parts and text.startswith("~/", start))
                parts.append(self.environment.get("HOME", UNKNOWN))
            else:
                _require(letter.isalnum() or (letter in _IN_WORDS and (parts or letter != "=")))
                parts.append(letter)
            self.at += 1
        return "".join(parts)

    def _quoted(self, quote: str) -> str:
        start, self.at = self.at + 1, self.text.find(quote, self.at + 1)
        inner = self.text[start : self.at]
        _require(self.at > 0 and inner == inner.encode(errors="replace").decode())
        _require(quote == "'" or not any(mark in f'{inner}"' for mark in ("$", "`", "\\\\", '\\"', "\\\n")))
        return inner

    def _next(self) -> str:
        """The first letter after any blanks; empty at the end."""
        while (letter := self.text[self.at : self.at + 1]) in (" ", "\t"):
            self.at += 1
        return letter

    def _take(self, choices: tuple[str, ...]) -> str:
        self._next()
        found = next((choice for choice in choices if self.text.startswith(choice, self.at)), "")
        self.at += len(found)
        return found
