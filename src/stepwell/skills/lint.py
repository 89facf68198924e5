"""What is doubtful in a source. The compiler warns of it, and `skills lint` fails on it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stepwell.model.errors import Problem
from stepwell.model.text import counted, did_you_mean
from stepwell.skills.mapping import Mapping
from stepwell.skills.markers import Body, Element
from stepwell.skills.prose import options_of, role_of
from stepwell.skills.sources import Source

MAX_NAME = 64
MAX_DESCRIPTION = 1024
MAX_HEADER = 12
_NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_INLINE_SHELL = re.compile(r"(?<!\S)!`[^`]*`|```![^`]*```")
_ARGUMENT = re.compile(r"\$(?:ARGUMENTS|\d)")

_Doubts = Iterator[tuple[int, str]]


def is_valid_name(name: str) -> bool:
    return len(name) <= MAX_NAME and bool(_NAME.fullmatch(name))


def find_doubts(source: Source, body: Body, mapping: Mapping) -> list[Problem]:
    markers = body.markers()
    doubts = [*_header(source, mapping), *_gates(markers), *_delegates(markers, mapping), *_inline_shell(source)]
    doubts += [
        (marker.line, f"unknown marker <{marker.name}>, written out as prose")
        for marker in markers
        if marker.name not in mapping.markers
    ]
    found = [Problem(path=source.page.path, line=line, message=message) for line, message in doubts]
    return sorted([*body.warnings, *found], key=lambda problem: problem.line)


def _header(source: Source, mapping: Mapping) -> _Doubts:
    page = source.page
    if not is_valid_name(source.name):
        yield page.line_of("name"), f"`{source.name}` must be at most {MAX_NAME} lower-case letters, digits and hyphens"
    elif source.folder and page.fields.get("name", source.name) != source.name:
        yield page.line_of("name"), f"`name` differs from the folder's name, so `{source.name}` is used"
    if source.kind == "skill" and source.name in mapping.reserved:
        yield page.line_of("name"), f"`{source.name}` would replace the host's own command of that name"
    if not source.description:
        yield page.line_of("description"), "has no `description`"
    elif len(source.description) > MAX_DESCRIPTION:
        yield page.line_of("description"), f"the description is longer than {MAX_DESCRIPTION} characters"


def _gates(markers: list[Element]) -> _Doubts:
    flow = [marker for marker in markers if marker.name in ("workflow-gate", "workflow-chain")]
    keys: set[str] = set()
    for index, marker in enumerate(flow):
        if marker.name == "workflow-chain":
            yield from _chain(marker, keys)
            continue
        options = options_of(marker)
        keys |= {option.key for option in options}
        gate = f"gate `{marker.attributes['id']}`" if marker.attributes.get("id") else "this gate"
        if not 2 <= len(options) <= 4:
            yield marker.line, f"{gate} has {counted(len(options), 'option')}; it needs 2 to 4"
        if index + 1 == len(flow) or flow[index + 1].name != "workflow-chain":
            yield marker.line, f"{gate} has no chain: no <workflow-chain> follows it"
        for header in marker.children:
            if header.name == "header" and len(header.text) > MAX_HEADER:
                yield header.line, f"the header is longer than {MAX_HEADER} characters"


def _chain(chain: Element, keys: set[str]) -> _Doubts:
    given = chain.attributes
    if "on" in given and given["on"] not in keys:
        yield chain.line, f"no gate before this chain has the option `{given['on']}`"
    if not (given.get("skill") or given.get("next") or given.get("action", "").lower() == "end"):
        yield chain.line, 'this chain needs `skill` or `action="end"`'


def _delegates(markers: list[Element], mapping: Mapping) -> _Doubts:
    for marker in markers:
        if marker.name == "agent-delegate":
            name, role = role_of(marker, mapping)
            if name and not mapping.role(name):
                yield marker.line, f"unknown role `{name}`.{did_you_mean(name, list(mapping.roles))}"
            elif role is None:
                yield marker.line, "this delegation names no role"


def _inline_shell(source: Source) -> _Doubts:
    line, position = source.page.body_line, 0
    for found in _INLINE_SHELL.finditer(source.page.body):
        line, position = line + source.page.body.count("\n", position, found.start()), found.start()
        if _ARGUMENT.search(found[0]):
            yield line, "an inline shell command takes the skill's arguments, which would reach the shell unquoted"
