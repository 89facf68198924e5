"""A document's headings, and whether there is real text under them."""

from __future__ import annotations

import functools
import re

from stepwell.store.records.markdown_lines import Heading, code_blocks, headings, without_comments

_BLUF = re.compile(r"\n[ \t]*(?:>[ \t]*)?[*_]{0,3}BLUF[*_]{0,3}(?:\([^)\n]*\))?[*_]{0,3}:[*_]{0,3}(.*(?:\n[ \t]*>.*)*)")
_LINE = re.compile(r"[^\n]+")
_TABLE_HEAD = re.compile(r".*\n[ \t|:]*-[ \t|:-]*$", re.M)
_LINE_OPENING = re.compile(r"(?:[\s>*_+|-]|\d+[.)]|\[[ xX]\])*")
_PLACEHOLDER = re.compile(
    r"(?:todo|tbd|tbc|fixme)\b.*|(?:pending|placeholder|wip|none yet|not yet\b.*|coming soon)\W*"
    r"|to be (?:written|done|added|filled|completed|determined)\b.*"
    r"|\[[^\]]*\]\W*|\{[^}]*\}\W*|<[^>]*>\W*|(?:```|~~~).*|#{1,6}\s.*|\W*",
    re.I,
)
_RESULT = re.compile(
    r"\b\d+(?:/\d+)? (?:\w+ ){0,2}(?:pass(?:ed|es|ing)?|fail(?:ed|ing|ures?)|errors?|warnings?)\b"
    r"|\bexit(?:ed with|s)?(?: code| status)?:? \d|(?-i:\bPASS(?:ED)?\b)",
    re.I,
)
_EXPECTED = re.compile(r"\b(?:should|will|must|expects?|to do|todo)\b", re.I)
# What a heading must begin with to be that section.
_REQUIRED: dict[str, dict[str, tuple[str, ...]]] = {
    "proposal": {
        "Objective": ("objective",),
        "Background": ("background",),
        "Proposed Solution": ("proposed solution", "solution"),
        "Important Design Decisions": ("important design decision", "design decision", "key design decision"),
        "Edge Cases": ("edge case",),
        "Test Plan": ("test plan",),
        "Implementation Phases": ("implementation phase", "implementation plan"),
    },
    "report": {"Key Findings": ("key finding", "findings"), "Analysis": ("analysis",)},
    "devlog": {"Verification": ("verification",)},
}


class Outline:
    def __init__(self, body: str) -> None:
        self.text = "\n" + body.replace("\r", "").replace("\xa0", " ") + "\n"

    @functools.cached_property
    def headings(self) -> list[Heading]:
        return list(headings(self.text))

    @property
    def title(self) -> str:
        return next((heading.text for heading in headings(self.text) if heading.level == 1), "")

    def section(self, beginnings: tuple[str, ...]) -> str | None:
        """The text under the highest heading that begins so, subsections included."""
        return next((self.under(index) for name, index in self._names if name.startswith(beginnings)), None)

    @functools.cached_property
    def _names(self) -> list[tuple[str, int]]:
        """Without their numbering, the highest first, and the title last."""
        ranked = sorted(enumerate(self.headings), key=lambda each: (each[1].level == 1, each[1].level))
        return [(heading.text.lower().lstrip("0123456789.)*_ "), index) for index, heading in ranked]

    def under(self, index: int) -> str:
        heading = self.headings[index]
        later = (self.headings[each] for each in range(index + 1, len(self.headings)))
        return self.text[heading.end : next((each.start for each in later if each.level <= heading.level), None)]


def judge_completeness(kind: str, outline: Outline) -> tuple[bool, str]:
    """Whether the text shows its type's signals, and which signal decided."""
    if kind not in _REQUIRED:
        return False, ""
    section = ""
    for name, beginnings in _REQUIRED[kind].items():
        if (found := outline.section(beginnings)) is None:
            return False, f"no {name} section"
        if not has_content(section := found):
            return False, f"{name} section empty"
    if kind == "devlog":
        shown = _has_evidence(section)
        return shown, "verification has evidence" if shown else "verification has no pasted output or results"
    for index, heading in enumerate(outline.headings if kind == "proposal" else ()):
        if heading.level == 2 and heading.text.upper() != "BLUF" and not has_content(outline.under(index)):
            return False, f"{heading.text} section empty"
    bluf = _BLUF.search(outline.text)
    if not has_content(bluf[1] if bluf else outline.section(("bluf",)) or ""):
        return False, "no BLUF"
    return True, f"{'all sections' if kind == 'proposal' else 'key findings and analysis'} filled, BLUF present"


def has_content(text: str) -> bool:
    """Comments, placeholders, headings and a table's header are a template's text, not the author's."""
    text = without_comments(text)
    for line in _LINE.finditer(text):
        opening = _LINE_OPENING.match(line[0])
        words = line[0][opening.end() if opening else 0 :]
        if not _PLACEHOLDER.fullmatch(words) and not ("|" in words and _TABLE_HEAD.match(text, line.start())):
            return True
    return False


def _has_evidence(verification: str) -> bool:
    text = without_comments(verification)
    if "- [ ]" in text:
        return False
    pasted = (line for block in code_blocks(text) for line in block.splitlines())
    if any(has_content(line) for line in pasted if not line.lstrip().startswith("$ ")):
        return True
    return any(_RESULT.search(line) and has_content(line) and not _EXPECTED.search(line) for line in text.splitlines())
