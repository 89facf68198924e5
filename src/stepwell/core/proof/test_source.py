"""Where each test is written in its file, so that only the changed ones need to run.

It goes by indentation, in any language. Where that misleads it, more tests run than were needed.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection

from stepwell.model.record import Record

_TEST = re.compile(
    r"""\s*(?:(?:@\w+(?:\([^()]*\))?\ +)*(?:[a-z]+\ )*(?:def|func|fn|fun|void)\ (?P<name>\w+)
      | (?:await\ )?[xf]?(?:it|test|specify)(?:\.\w+)*[(\ ]\s*(?P<quote>['"`])(?P<title>.*?)(?<!\\)(?P=quote))""",
    re.X,
)
_DEFINITION = re.compile(r"\s*(?:[a-z]+ )*(?:def|func|fn|function|class|type|struct|const|let|var) (\w+)|(\w+) = ")
_GROUP = re.compile(r"\s*(?:describe|suite|context)\(")
_IMPORT = re.compile(r"\s*(?:import|from|use)\b|(?:const|let|var) .*\brequire\(")
# Runners act on these by their name alone.
_AUTOMATIC = re.compile(r"(?i)pytest|set_?up|tear_?down|load_tests$|init$|testmain$|__|assert|fail|run$")
_COMMENT = re.compile(r"\s*(?:#(?![\[!])|//(?!go:))")
_RUST_TEST = re.compile(r"#\[(?:cfg\((?:all\()?test\b.*|(?:\w+::)?test)\]")


class Edit(Record):
    """How the tests of one file changed."""

    changed: set[str]  # the tests, by their own names, whose text differs
    surroundings: bool  # something else changed that any of them may depend on


def own_name(name: str) -> str:
    """Without its classes, suites or modules."""
    return name.rpartition("::")[2]


def written_tests(text: str, names: Collection[str]) -> dict[str, list[str]]:
    """The text of each of these tests that can be found. Two classes may each have a test of one name."""
    return _split(text, names)[0]


def has_titled_tests(text: str) -> bool:
    """Whether JavaScript or Rust has tests written in it, whatever their names."""
    lines = text.split("\n")
    return any(((found := _TEST.match(line)) and found["title"]) or _RUST_TEST.match(line.strip()) for line in lines)


def idle_bodies(text: str, tests: Collection[str]) -> set[str]:
    """The bodies of the functions that are none of these tests, and that nothing else in the file names."""
    words = Counter(re.findall(r"\w+", text))
    idle = {word for word, number in words.items() if number == 1 and word not in tests}
    return {body_of(each) for written in written_tests(text, idle).values() for each in written}


def body_of(written: str) -> str:
    """What stays the same when a test is renamed or moved."""
    lines = written.split("\n")
    return " ".join(" ".join(line for line in lines if not _TEST.match(line)).split())


def compare(old: str, new: str, names: Collection[str]) -> Edit:
    (old_tests, old_rest), (new_tests, new_rest) = _split(old, names), _split(new, names)
    changed = {name for name in {*old_tests, *new_tests} if old_tests.get(name) != new_tests.get(name)}
    old_imports, old_rest = _imports(old_rest)
    new_imports, new_rest = _imports(new_rest)
    is_same = old_imports <= new_imports and old_rest in (new_rest, _without_additions(new_rest, old))
    return Edit(changed=changed, surroundings=not is_same)


def split_inline_tests(text: str) -> tuple[str, str]:
    """A Rust source file's code, and the items that are there only for tests."""
    lines = text.split("\n")
    code: list[str] = []
    tests: list[str] = []
    at = 0
    while at < len(lines):
        if not (attribute := _RUST_TEST.match(lines[at])):
            code.append(lines[at])
            at += 1
            continue
        item = at
        if not lines[at][attribute.end() :].strip():
            item = next((n for n in range(at, len(lines)) if not lines[n].startswith(("#[", "//"))), at)
        while code and code[-1].startswith(("#[", "///")):
            tests.append(code.pop())
        # A multi-line string may start at the margin, so a braced item ends only at its own brace.
        braces = (n + 1 for n in range(item, len(lines)) if lines[n].rstrip() in ("}", "};"))
        end = next(braces, len(lines)) if lines[item].rstrip().endswith("{") else _end(lines, item)
        tests += lines[at:end]
        at = end
    return "\n".join(code), "\n".join(tests)


def _split(text: str, names: Collection[str]) -> tuple[dict[str, list[str]], list[str]]:
    lines = [line.rstrip() for line in text.split("\n") if line.strip() and not _COMMENT.match(line)]
    tests: dict[str, list[str]] = {}
    rest: list[str] = []
    at = 0
    while at < len(lines):
        found = _TEST.match(lines[at])
        name = found and (found["name"] or re.sub(r"\\(.)", r"\1", found["title"]))
        if name and name in names:
            end = _end(lines, at)
            tests.setdefault(name, []).append("\n".join([*_take_decorators(rest, lines[at]), *lines[at:end]]))
            at = end
        else:
            rest.append(lines[at])
            at += 1
    return tests, rest


def _imports(lines: list[str]) -> tuple[set[str], list[str]]:
    """The words of the imports, and the other lines."""
    words: set[str] = set()
    others: list[str] = []
    at = 0
    while at < len(lines):
        if _IMPORT.match(lines[at]):
            end = _end(lines, at)
            words.update(re.findall(r"[\w./@-]+", " ".join(lines[at:end])))
            at = end
        else:
            others.append(lines[at])
            at += 1
    return words, others


def _without_additions(lines: list[str], old: str) -> list[str]:
    """Less the new helpers and groups, which no older test can use."""
    known_words, known_lines = set(re.findall(r"\w+", old)), {line.rstrip() for line in old.split("\n")}
    kept: list[str] = []
    at = 0
    while at < len(lines):
        line, found = lines[at], _DEFINITION.match(lines[at])
        name = found and (found[1] or found[2])
        is_new = name not in known_words and not _AUTOMATIC.match(name) if name else False
        if is_new or (_GROUP.match(line) and line not in known_lines):
            kept += [each for each in _take_decorators(kept, line) if "autouse" in each]
            at = _end(lines, at)
        else:
            kept.append(line)
            at += 1
    return kept


def _take_decorators(before: list[str], line: str) -> list[str]:
    """Remove the decorators and attributes of `line` from the end of `before`."""
    first = len(before)
    for at in reversed(range(len(before))):
        depth, start = _depth(before[at]) - _depth(line), before[at].lstrip()
        if depth == 0 and start.startswith(("@", "#[")) and not _TEST.match(start):
            first = at
        elif depth < 0 or (depth == 0 and not start.startswith((")", "]"))):
            break
    taken = before[first:]
    del before[first:]
    return taken


def _end(lines: list[str], start: int) -> int:
    """The line after the statement that begins at `start`."""
    for at in range(start + 1, len(lines)):
        depth = _depth(lines[at]) - _depth(lines[start])
        if depth < 0 or (depth == 0 and not lines[at].lstrip().startswith((")", "]", "}", "{"))):
            return at
    return len(lines)


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())
