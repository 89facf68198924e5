"""One marked block in a file of the user's. Nothing outside it changes."""

from __future__ import annotations

from stepwell.model.errors import BadFile
from stepwell.system.files import line_end

Markers = tuple[str, str]
SHELL_MARKERS = ("# >>> stepwell >>>", "# <<< stepwell <<<")
MARKDOWN_MARKERS = ("<!-- stepwell:begin -->", "<!-- stepwell:end -->")


def with_block(text: str, path: str, markers: Markers, content: str, *, at_top: bool = False) -> str:
    """A new block goes at the end or, with `at_top`, before everything but a `#!` line."""
    end = line_end(text)
    block = f"{markers[0]}\n{content.strip()}\n{markers[1]}".replace("\n", end)
    if span := _span(text, path, markers):
        return text[: span[0]] + block + text[span[1] :]
    if at_top:
        first, _, rest = text.partition("\n")
        return f"{first}\n{block}{end}{rest}" if text.startswith("#!") else f"{block}{end}{text}"
    # A last line with no end stays so, which lets `without_block` give back the same bytes.
    return f"{text}{end * bool(text)}{block}{end}" if not text or text.endswith("\n") else f"{text}{end}{end}{block}"


def without_block(text: str, path: str, markers: Markers) -> str:
    span = _span(text, path, markers)
    if span is None:
        return text
    end, before, after = line_end(text), text[: span[0]], text[span[1] :]
    if not after:
        return before.removesuffix(end).removesuffix(end)
    after = after.removeprefix(end)
    has_gap = before.endswith(("\n\n", f"\n{end}")) or before == end
    return (before.removesuffix(end) if has_gap and (not after or after.startswith(end)) else before) + after


def block_in(text: str, path: str, markers: Markers) -> str | None:
    span = _span(text, path, markers)
    return text[span[0] + len(markers[0]) : span[1] - len(markers[1])].strip() if span else None


def _span(text: str, path: str, markers: Markers) -> tuple[int, int] | None:
    found, offset = [], 0
    for number, line in enumerate(text.split("\n"), 1):
        if (marker := line.strip("\ufeff \t\r")) in markers:
            found.append((number, marker, offset + line.index(marker)))
        offset += len(line) + 1
    if not found:
        return None
    if tuple(marker for _, marker, _ in found) != markers:
        hint = f"Leave exactly one `{markers[0]}` line and one `{markers[1]}` line after it, or neither."
        raise BadFile(path, found[-1][0], "Stepwell's block has a broken pair of markers", hint)
    return found[0][2], found[1][2] + len(markers[1])
