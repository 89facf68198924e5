"""Fitting the parts of a brief into its limit."""

from __future__ import annotations

from stepwell.model.record import Record
from stepwell.model.text import clip

_LEAST = 220  # what each part gets before any gets more


class Part(Record):
    label: str = ""
    text: str
    cap: int | None = None  # of the whole part; None is never cut
    rest: str = ""  # where all of it is
    grows: bool = True  # past its cap, into room that no other part needs
    counts: bool = True  # towards the limit
    has_more: bool = False  # `text` is not all that there is

    def within(self, size: int | None) -> str:
        label, pointer = self.label and f"{self.label}\n", f"(the rest is in {self.rest})"
        whole = f"{label}{self.text}\n{pointer}" if self.has_more else label + self.text
        if size is None or len(whole) <= size:
            return whole
        room = size - len(label) - len(pointer) - 1
        if room < 20:
            return shortest if len(shortest := f"{self.label} see {self.rest}".strip()) <= size else ""
        # A whole line is better than most of one, unless that wastes much of the room.
        end = self.text.rfind("\n", room * 2 // 3, room + 1)
        return f"{label}{self.text[:end] if end > 0 else clip(self.text, room)}\n{pointer}"


def fit(parts: list[Part], limit: int) -> str:
    """Parts come in order of importance. Only those that are never cut can take the text past the limit."""
    parts = [part for part in parts if part.text]
    needs = [len(part.within(None)) + 1 for part in parts]
    sizes = [
        need if part.cap is None else 0 if part.counts else part.cap for part, need in zip(parts, needs, strict=True)
    ]
    room = limit - sum(size for part, size in zip(parts, sizes, strict=True) if part.counts)
    for turn in ("pointer", "least", "cap", "all"):
        for index, part in enumerate(parts):
            if part.cap is None or not part.counts or (turn == "all" and not part.grows):
                continue
            wanted = {"pointer": len(part.label + part.rest) + 6, "least": _LEAST, "cap": part.cap}.get(turn, limit)
            more = max(min(min(wanted, needs[index]) - sizes[index], room), 0)
            sizes[index] += more
            room -= more
    return "\n".join(filter(None, (part.within(size - 1) for part, size in zip(parts, sizes, strict=True))))
