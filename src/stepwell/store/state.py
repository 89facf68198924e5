"""STATE.md, the worktree's working memory, and next.md, which is generated from it."""

from __future__ import annotations

from stepwell.model.errors import BadFile
from stepwell.model.record import Record
from stepwell.store.layout import STATE
from stepwell.system import fastjson, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.layout import Layout

NEXT_HEADING = "## Next action"
NOTES_HEADING = "## Notes for next session"
_MARK = "<!-- stepwell "
_LABELS = {"branch": "Branch", "commit": "Last commit", "uncommitted": "Uncommitted changes", "tag": "Last phase tag"}
_ORIGIN = ("handoff", "digest", "next_task")


class State(Record):
    cursor: str = "none"
    branch: str = "none"
    commit: str = "none"
    uncommitted: str = "none"
    tag: str = "none"
    next_action: str = ""
    notes: str = ""
    handoff: str = ""  # the handoff that the two sections came from
    digest: int = 0  # of the two sections as they came, to tell whether someone has edited them
    next_task: str | None = None  # the typed next action lapses when this task closes

    @property
    def is_edited(self) -> bool:
        return self.digest != self.sealed().digest

    def sealed(self) -> State:
        """The same state, with its two sections counted as unedited."""
        from zlib import crc32

        typed = f"{self.next_action}\0{self.notes}".strip("\0")
        return self.replace(digest=crc32(typed.encode(errors="replace")))


def read_state(layout: Layout) -> State | None:
    saved = files.read_if_present(layout.at(STATE), STATE)
    if saved is None:
        return None
    head, next_action, notes = typed_sections(files.normalised(saved), STATE)
    state = State(next_action=next_action, notes=notes)
    for number, line in enumerate(head.split("\n"), 1):
        label, _, value = line.lstrip("-* ").replace("**", "").partition(":")
        if line.startswith(_MARK):
            try:
                origin = fastjson.loads(line[len(_MARK) :].rpartition("-->")[0])
                state = state.replace(**{key: origin[key] for key in _ORIGIN})
            except (ValueError, KeyError, TypeError):
                raise BadFile(STATE, number, "Stepwell's own comment line is damaged", "Delete that line.") from None
        for key, known in {"cursor": "Current task", **_LABELS}.items():
            if label.lower() == known.lower():
                state = state.replace(**{key: value.replace("`", "").strip() or "none"})
    return state


def write_state(layout: Layout, state: State) -> None:
    origin = fastjson.dumps({key: getattr(state, key) for key in _ORIGIN}).replace(">", "\\u003e")
    facts = "".join(f"- **{label}:** {getattr(state, key)}\n" for key, label in _LABELS.items())
    typed = f"{section(NEXT_HEADING, state.next_action)}\n{section(NOTES_HEADING, state.notes)}"
    files.write(
        layout.local("STATE.md"),
        f"# Project state\n{_MARK}{origin} -->\n\nEdit the last two sections; Stepwell rewrites the rest.\n\n"
        f"**Current task:** {state.cursor}\n\n## Git state\n\n{facts}\n{typed}",
    )
    kickoff = f"# Next session\n\nGenerated from STATE.md. Run `stepwell status`, then carry on.\n\n{typed}"
    files.write(layout.local("next.md"), kickoff, durable=False)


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
            current = parts.setdefault(line.rstrip().lower(), [])
        else:
            current.append(line[1:] if line[:1] == " " and _is_marker(line[1:]) else line)
    for heading in (NEXT_HEADING, NOTES_HEADING):
        if heading.lower() not in parts:
            raise BadFile(path, text.count("\n") + 1, f"the section `{heading}` is missing", "Put the heading back.")
    next_action, notes = ("\n".join(parts[heading.lower()]).strip() for heading in (NEXT_HEADING, NOTES_HEADING))
    return "\n".join(parts[""]), next_action, notes


def _is_marker(line: str) -> bool:
    headings = (NEXT_HEADING.lower(), NOTES_HEADING.lower())
    return line.rstrip().lower() in headings or line.startswith(("<<<<<<< ", ">>>>>>> "))
