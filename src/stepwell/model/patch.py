"""Changes to text as edit tools give them, and patches in the `apply_patch` format of Codex and Copilot."""

from __future__ import annotations

Edit = tuple[str | None, str]
"""Old and new text. With no old text the new is the whole file; with an empty one it is added at the end."""

_ADD, _UPDATE, _DELETE, _MOVE = "*** Add File", "*** Update File", "*** Delete File", "*** Move to"


def edits_by_path(patch: str) -> dict[str, list[Edit]]:
    """Each file that a patch touches. The target of a move has no edits, since its text cannot be told."""
    sections: list[tuple[str, str, list[list[str]]]] = []
    for line in patch.strip().replace("\r\n", "\n").split("\n"):
        header, _, path = line.strip().partition(": ")
        if header in (_ADD, _UPDATE, _DELETE, _MOVE):
            sections.append((header, path.strip(), [[]]))
        elif sections and line.startswith("@@"):
            sections[-1][2].append([])
        elif sections and not line.startswith("***"):
            sections[-1][2][-1].append(line or " ")
    edits: dict[str, list[Edit]] = {}
    for index, (header, path, hunks) in enumerate(sections):
        own = edits.setdefault(path, [])
        if header == _MOVE:
            edits[sections[index - 1][1]].append((None, ""))
        elif header == _UPDATE:
            own += [(_side(hunk, "-"), _side(hunk, "+")) for hunk in hunks]
        else:
            own.append((None, _side(hunks[0], "+")))
    return edits


def edited(text: str, edits: list[Edit]) -> str:
    """As a lenient tool would leave it: Gemini and Codex match old text whatever its spacing.

    Every match is replaced, since a tool that is not told to do so refuses old text that occurs twice.
    """
    import re

    for old, new in edits:
        if old is None:
            text = new
        elif not old.strip():
            text += new
        elif old in text:
            text = text.replace(old, new)
        else:
            text = new.strip().join(re.split(r"\s+".join(map(re.escape, old.split())), text))
    return text


def _side(hunk: list[str], mark: str) -> str:
    return "".join(f"{line[1:]}\n" for line in hunk if line[0] in (" ", mark))
