"""STATE.md, the worktree's working memory, and next.md, which is generated from it."""

from __future__ import annotations

from stepwell.model.errors import BadFile
from stepwell.model.record import Record
from stepwell.model.text import one_line
from stepwell.store.layout import NEXT, STATE
from stepwell.store.state import snapshots
from stepwell.system import fastjson, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from stepwell.store.layout import Layout

NEXT_HEADING = "## Next action"
NOTES_HEADING = "## Notes for next session"
_MARK = "<!-- stepwell "
_LABELS = {"branch": "Branch", "commit": "Last commit", "uncommitted": "Uncommitted changes", "tag": "Last phase tag"}
_KEYS = {"current task": "cursor", **{label.lower(): key for key, label in _LABELS.items()}}
_TITLE, _GIT_HEADING = "# Project state", "## Git state"
_ADVICE = "Edit the last two sections; Stepwell rewrites the rest."
_ORIGIN = ("handoff", "digest", "next_task")


class State(Record):
    cursor: str = "none"
    branch: str = "none"  # this and the next three are empty when the file has no such line
    commit: str = "none"
    uncommitted: str = "none"
    tag: str = "none"
    next_action: str = ""
    notes: str = ""
    handoff: str = ""  # the handoff that the two sections came from
    digest: int = 0  # of the two sections as they came, to tell whether someone has edited them
    next_task: str | None = None  # the typed next action lapses when this task closes
    lost: str = ""  # the file was deleted and rebuilt, and this snapshot has sections that it now lacks

    @property
    def git_facts(self) -> list[str]:
        return [getattr(self, key) for key in _LABELS]

    @property
    def is_edited(self) -> bool:
        return self.digest != self.sealed().digest

    def sealed(self) -> State:
        """The same state, with its two sections counted as unedited."""
        from zlib import crc32

        typed = f"{self.next_action}\0{self.notes}".strip("\0")
        return self.replace(digest=crc32(typed.encode(errors="replace")))


def read_state(layout: Layout, path: str = STATE) -> State | None:
    """STATE.md, or a snapshot of it."""
    return _read(layout, path)[0]


def write_state(layout: Layout, state: State) -> snapshots.Snapshot | None:
    """If the present file holds anything that reading it would miss, a copy is kept, and returned."""
    copy = snapshots.take(layout, snapshots.KEPT) if _would_lose_text(layout) else None
    origin = {key: getattr(state, key) for key in _ORIGIN} | ({"lost": state.lost} if state.lost else {})
    comment = fastjson.dumps(origin).replace(">", "\\u003e")
    facts = "".join(f"- **{label}:** {getattr(state, key)}\n" for key, label in _LABELS.items())
    typed = f"{section(NEXT_HEADING, state.next_action)}\n{section(NOTES_HEADING, state.notes)}"
    files.write(
        layout.local("STATE.md"),
        f"{_TITLE}\n{_MARK}{comment} -->\n\n{_ADVICE}\n\n"
        f"**Current task:** {state.cursor}\n\n{_GIT_HEADING}\n\n{facts}\n{typed}",
    )
    kickoff = f"# Next session\n\nGenerated from STATE.md. Run `stepwell status`, then carry on.\n\n{typed}"
    files.write(layout.local("next.md"), kickoff, durable=False)
    return copy


def _read(layout: Layout, path: str) -> tuple[State | None, bool]:
    saved = files.read_if_present(layout.at(path), path)
    if saved is None:
        return None, True
    state, whole = _parse(saved, path)
    if saved[-1].isalnum() and _goes_on_in_next_md(layout, state.notes):
        raise BadFile(path, saved.count("\n") + 1, "is cut short in the middle of a word", "Run `stepwell drift`.")
    return state, whole


def _goes_on_in_next_md(layout: Layout, notes: str) -> bool:
    """Whether these are the notes that Stepwell last wrote, up to the middle of a word: nobody edits like that."""
    kickoff = files.read_if_present(layout.at(NEXT), NEXT) or ""
    return kickoff.partition(section(NOTES_HEADING, notes).rstrip("\n"))[2][:1].isalnum()


def _parse(text: str, path: str) -> tuple[State, bool]:
    """The state, and whether it holds all that the text says."""
    head, next_action, notes = typed_sections(files.normalised(text), path)
    values: dict[str, Any] = {**dict.fromkeys(_LABELS, ""), "next_action": next_action, "notes": notes}
    whole = True
    for number, line in enumerate(head.split("\n"), 1):
        line = line if line.startswith(_MARK) else one_line(line)
        label, _, value = line.lstrip("-* ").replace("**", "").partition(":")
        if line.startswith(_MARK):
            values |= _origin(line, path, number)
        elif key := _KEYS.get(label.lower()):
            values[key] = value.replace("`", "").strip()
        elif line not in ("", _TITLE, _ADVICE, _GIT_HEADING):
            whole = False
    return State(**values), whole


def _origin(line: str, path: str, number: int) -> dict[str, Any]:
    try:
        origin = {"lost": "", **fastjson.loads(line[len(_MARK) :].rpartition("-->")[0])}
        if all(isinstance(origin[key], str) for key in ("handoff", "lost")) and isinstance(
            origin["next_task"], str | None
        ):
            return {key: origin[key] for key in (*_ORIGIN, "lost")}
    except (ValueError, KeyError, TypeError):
        pass
    raise BadFile(path, number, "Stepwell's own comment line is damaged", "Delete that line.")


def _would_lose_text(layout: Layout) -> bool:
    try:
        return not _read(layout, STATE)[1]
    except BadFile:
        return True


def section(heading: str, text: str) -> str:
    """A line of the text that would read as one of the file's own markers is indented."""
    lines = [f" {line}" if _is_marker(line) else line for line in text.split("\n")]
    return f"{heading}\n\n" + ("\n".join(lines) + "\n" if text else "")


def typed_sections(text: str, path: str) -> tuple[str, str, str]:
    """What comes before the two sections that people edit, the next action, and the notes."""
    parts: dict[str, list[str]] = {"": []}
    current = parts[""]
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith(("<<<<<<< ", ">>>>>>> ")):
            raise BadFile(path, number, "has an unresolved merge conflict")
        if _is_marker(line):
            current = parts.setdefault(one_line(line).lower(), [])
        else:
            current.append(line[1:] if line[:1] == " " and _is_marker(line[1:]) else line)
    for heading in (NEXT_HEADING, NOTES_HEADING):
        if heading.lower() not in parts:
            raise BadFile(path, text.count("\n") + 1, f"the section `{heading}` is missing", "Put the heading back.")
    next_action, notes = ("\n".join(parts[heading.lower()]).strip() for heading in (NEXT_HEADING, NOTES_HEADING))
    return "\n".join(parts[""]), next_action, notes


def _is_marker(line: str) -> bool:
    headings = (NEXT_HEADING.lower(), NOTES_HEADING.lower())
    return (line[:1] == "#" and one_line(line).lower() in headings) or line.startswith(("<<<<<<< ", ">>>>>>> "))
