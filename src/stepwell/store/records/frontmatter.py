"""Markdown with YAML frontmatter. The only module that uses the two YAML libraries."""

from __future__ import annotations

import re
from collections.abc import Mapping

import yaml12
import yaml_edit

from stepwell.model.errors import BadFile
from stepwell.model.lazy_pattern import lazy_pattern
from stepwell.store.layout import AMENDMENTS, DECISIONS, PHASES
from stepwell.store.records.markdown_lines import COMMENT
from stepwell.store.records.yaml_limits import past_limit
from stepwell.system.files import MAX_TEXT_BYTES, line_end, too_large

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_OPENING = lazy_pattern(r"\ufeff?(?:[ \t]*\r?\n)*---[ \t]*\r?\n")
# These records may be plain Markdown. The heading tells such a file from one whose frontmatter is damaged.
_MAY_BE_PLAIN = (PHASES, DECISIONS, AMENDMENTS)
_HEADING = lazy_pattern(rf"\ufeff?(?>\s|{COMMENT.pattern})*+#{{1,6}}[ \t]", re.S)
_CLOSING = lazy_pattern(r"^---[ \t]*(?:\r?\n|\r?\Z)", re.M)
_CONFLICT = lazy_pattern(r"^(?:<{7}|>{7})(?: |\r?$)", re.M)
TOP_KEY = re.compile(r"^([A-Za-z_][\w-]*)[ \t]*:(?:\s|$)", re.M)
_ERROR_PLACE = lazy_pattern(r"(?:YAML parse error: )?(.*?) at byte \d+ line (\d+)")
MAX_FRONTMATTER_CHARACTERS = 256 * 1024


class Page:
    """A parsed file. `text` is exactly what was read."""

    def __init__(self, text: str, path: str) -> None:
        self.text = text
        self.path = path
        opening = _OPENING.match(text)
        closing = opening and _CLOSING.search(text, opening.end())
        if conflict := _CONFLICT.search(text, 0, closing.start() if closing else len(text)):
            raise BadFile(path, self._line_at(conflict.start()), "has an unresolved merge conflict")
        self._is_plain = path.rpartition("/")[0] in _MAY_BE_PLAIN and bool(_HEADING.match(text))
        if self._is_plain:
            self._start = self._end = int(text.startswith("\ufeff"))
            self.yaml, self.body, self.body_line, self.fields = "", text[self._start :], 1, dict[str, "Any"]()
            return
        if not opening and text.lstrip("\ufeff").startswith("---\r"):
            raise BadFile(path, 1, "its lines end in CR alone", "Save it with LF or CRLF line ends.")
        if not opening:
            raise BadFile(path, 1, "has no frontmatter: it must start with a `---` line")
        if not closing:
            raise BadFile(path, self._line_at(opening.end()) - 1, "the frontmatter has no closing `---` line")
        self._start, self._end = opening.end(), closing.start()
        self.yaml = text[self._start : self._end]
        self.body = text[closing.end() :]
        self.body_line = self._line_at(closing.end())
        self.fields = self._parse()

    def _parse(self) -> dict[str, Any]:
        first_line = self._line_at(self._start)
        if len(self.yaml) > MAX_FRONTMATTER_CHARACTERS:
            raise BadFile(self.path, first_line, "the frontmatter is larger than the limit of 256 KiB")
        fields = parse_yaml(self.yaml, self.path, first_line)
        if not isinstance(fields, dict | None):
            raise BadFile(self.path, first_line, "the frontmatter must be `key: value` lines")
        seen = set()
        for key in TOP_KEY.finditer(self.yaml):
            if key[1] in seen:
                raise BadFile(self.path, self._line_at(self._start + key.start()), f"`{key[1]}` is given twice")
            seen.add(key[1])
        return fields or {}

    def _line_at(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    @property
    def closing(self) -> dict[str, Any]:
        """A task's or a phase's `closed`; empty when there is none, or it is one typed value."""
        closed = self.fields.get("closed")
        return closed if isinstance(closed, dict) else {}

    def line_of(self, key: str) -> int:
        found = next((match for match in TOP_KEY.finditer(self.yaml) if match[1] == key), None)
        return self._line_at(self._start + found.start()) if found else 1

    def error(self, key: str, message: str) -> BadFile:
        return BadFile(self.path, self.line_of(key), message)

    def text_of(self, key: str) -> str | None:
        """A single value as it was typed: `2.10` is not the number 2.1."""
        value = self.fields.get(key)
        if value is None or isinstance(value, str):
            return (value or "").strip() or None
        return self._typed(key, yaml_edit.Document.parse(self.yaml)[key])

    def texts_of(self, key: str) -> list[str] | None:
        """A list of values as they were typed. One value, or several with commas between, is a list too."""
        value = self.fields.get(key)
        if not isinstance(value, list):
            text = self.text_of(key)
            return None if text is None else text.replace(",", " ").split()
        if all(isinstance(item, str) for item in value):
            return value
        return [self._typed(key, node) for node in yaml_edit.Document.parse(self.yaml)[key].as_sequence() or ()]

    def _typed(self, key: str, node: yaml_edit.Node) -> str:
        scalar = node.as_scalar()
        if scalar is None:
            raise self.error(key, f"`{key}` must be plain text; put quotes around it")
        return scalar.as_string()

    def edited(self, changes: Mapping[str, object]) -> str:
        """The file's text with these keys set, or removed by None. `a.b` is a nested key. No other byte changes."""
        if not self.fields:
            edited = self.yaml + format_yaml(_changed({}, changes)).replace("\n", line_end(self.text))
        else:
            try:
                document = yaml_edit.Document.parse(self.yaml)
                for key, value in self._as_whole_values(changes).items():
                    _apply(document, key, value)
                edited = str(document)
            except yaml_edit.YamlError as error:
                raise BadFile(self.path, 1, f"the frontmatter cannot be edited safely: {error}") from None
        if self._is_plain:
            edited = "---{0}{1}---{0}{0}".format(line_end(self.text), edited)
        text = _within_limit(self.text[: self._start] + edited + self.text[self._end :], self.path)
        if repr(Page(text, self.path).fields) != repr(_changed(self.fields, changes)):
            raise self.error(next(iter(changes)), "this edit would change other values too; make it by hand")
        return text

    def _as_whole_values(self, changes: Mapping[str, object]) -> dict[str, object]:
        """Where `a` is empty or one value, `a.b` cannot be set inside it, so all of `a` is replaced."""
        whole: dict[str, object] = {}
        for key, value in changes.items():
            outer = key.partition(".")[0]
            if outer != key and not isinstance(self.fields.get(outer, {}), dict):
                whole[outer] = _changed(self.fields, changes)[outer]
            else:
                whole[key] = value
        return whole

    def with_body(self, body: str) -> str:
        head = self.text[: len(self.text) - len(self.body)]
        end = line_end(self.text)
        head = head if self._is_plain or head.endswith("\n") else head + end
        return _within_limit(head + body.replace("\r\n", "\n").replace("\n", end), self.path)


def _within_limit(text: str, path: str) -> str:
    """What could not be read again is never written."""
    if len(text.encode(errors="replace")) > MAX_TEXT_BYTES:
        raise too_large(path, verb="would become")
    return text


def compose(fields: Mapping[str, object], body: str = "") -> str:
    """A new file. Keys whose value is None are left out."""
    head = f"---\n{format_yaml({key: value for key, value in fields.items() if value is not None})}---\n"
    return head + as_body(body)


def as_body(text: str) -> str:
    return f"\n{text.strip()}\n" if text.strip() else ""


def parse_yaml(text: str, path: str, first_line: int = 1) -> Any:
    if excess := past_limit(text):
        raise BadFile(path, first_line + excess[0] - 1, excess[1])
    try:
        return yaml12.parse_yaml(text.removeprefix("\ufeff"))
    except ValueError as error:
        place = _ERROR_PLACE.match(str(error))
        cause, line = (place[1], int(place[2])) if place else (str(error), 1)
        if cause.startswith("mapping values are not allowed"):
            cause = "a value that holds `: ` needs quotes around it"
        line = min(line, len(text.splitlines()) or 1)
        raise BadFile(path, first_line + line - 1, f"not valid YAML: {cause}") from None


def format_yaml(value: Any) -> str:
    text = yaml12.format_yaml(value, width=None)
    return text if text.endswith("\n") else text + "\n"


def _apply(document: yaml_edit.Document, key: str, value: Any) -> None:
    present = document.get_path(key)
    if value is None:
        if present is not None:
            document.remove_path(key)
        return
    if isinstance(value, list) and present is not None and _edit_items(present, value):
        return
    if isinstance(value, list) and (present is None or str(present).lstrip().startswith("[")):
        words = [format_yaml(item).strip() for item in value]
        if all(re.fullmatch(r"\"?[\w./-]+\"?", word) for word in words):
            value = yaml_edit.Document.parse(f"list: [{', '.join(words)}]")["list"]
    document.set_path(key, value)


def _edit_items(node: yaml_edit.Node, wanted: list[Any]) -> bool:
    """Remove and append single items where that is enough, so that the others keep their quotes and comments."""
    items = node.as_sequence()
    old = [item.to_python() for item in items or ()]
    kept = [item for item in old if item in wanted]
    if items is None or not kept or kept != wanted[: len(kept)]:
        return False
    for index in reversed(range(len(old))):
        if old[index] not in wanted:
            items.pop(index)
    for item in wanted[len(kept) :]:
        items.append(item)
    return True


def _changed(fields: dict[str, Any], changes: Mapping[str, object]) -> dict[str, Any]:
    result = dict(fields)
    for key, value in changes.items():
        outer, _, inner = key.partition(".")
        if inner and (value is not None or outer in result):
            nested = result.get(outer)
            result[outer] = _changed(nested if isinstance(nested, dict) else {}, {inner: value})
        elif value is None:
            result.pop(key, None)
        else:
            result[key] = value
    return result
