"""One phase, one file: `phases/<n>-<slug>.md`."""

from __future__ import annotations

import re
from collections.abc import Mapping

from stepwell.model.closing import result_of
from stepwell.model.errors import BadFile
from stepwell.model.lazy_pattern import lazy_pattern
from stepwell.model.phase import Criterion, Phase, PhaseText
from stepwell.model.task import is_number
from stepwell.model.text import one_line, slug
from stepwell.store.layout import PHASES
from stepwell.store.records import frontmatter
from stepwell.store.records.frontmatter import Page
from stepwell.system import files

GOAL, CRITERIA, DEFERRED = "Goal", "Done criteria", "Deferred"
CRITERIA_HEADING = lazy_pattern(r"(?:\w+ )?criteria\b|done when\b|definition of done\b")
DEFERRED_HEADING = lazy_pattern(r"deferred\b")

_LABEL = lazy_pattern(r"^(?:\*\*)?(steps|tasks|deferred|(?:\w+ )?criteria|done when)(?::|:\*\*|\*\*:?) *$", re.I | re.M)
_NUMBERING = lazy_pattern(r"^phase \d+[a-z]?\b[ :.\u2014\u2013-]*", re.I)
_SPAN = r"(?P<ticks>`++)(?P<code>(?>(?!(?P=ticks)).)++)(?P=ticks)"
# Any other code span is a name, such as a file's, and must never be run.
_COMMAND_LAST = lazy_pattern(rf"(?:^|: ?){_SPAN}\.?$")
_COMMAND_FIRST = lazy_pattern(rf"{_SPAN} (?:passes|succeeds|is green|exits (?:with )?0)\.?$")
_NOTHING = lazy_pattern(r"[*_(]*(?:none|nothing|n/a)(?: yet)?[.*_)]*|<.*>.*", re.I)


def phase_of(page: Page) -> Phase:
    number, _, name = page.path.rpartition("/")[2][: -len(".md")].lower().partition("-")
    if not is_number(number):
        raise BadFile(page.path, 1, "a phase's file name must start with its number, as in 2-storage.md")
    tag = page.closing.get("tag")
    return Phase(
        number=number,
        title=one_line(page.text_of("title") or _heading_of(page) or name),
        path=page.path,
        closed=bool(page.fields.get("closed")),
        result=result_of(page.closing),
        tag=tag if isinstance(tag, str) else None,
    )


def text_of(page: Page) -> PhaseText:
    from stepwell.store.records import markdown

    body = files.normalised(page.body)
    sections = markdown.sections(labels_as_headings(body))

    def outermost(heading: re.Pattern[str]) -> list[str]:
        found = [section for section in sections if heading.match(section.name)]
        level = min((section.level for section in found), default=0)
        return [section.text for section in found if section.level == level]

    def listed(heading: re.Pattern[str]) -> list[str]:
        """What the frontmatter holds under a key of the same name."""
        values = (value for key, value in page.fields.items() if heading.match(re.sub("[_-]", " ", str(key).lower())))
        return [_as_line(item) for value in values for item in (value if isinstance(value, list) else [value]) if item]

    criteria = [each for text in outermost(CRITERIA_HEADING) for each in criteria_in(text)]
    deferred = [each for text in outermost(DEFERRED_HEADING) for each in deferred_in(text)]
    return PhaseText(
        goal=markdown.text_under(body, GOAL) or str(page.fields.get("goal") or ""),
        criteria=[*map(criterion_of, listed(CRITERIA_HEADING)), *criteria],
        deferred=[*listed(DEFERRED_HEADING), *deferred],
    )


def labels_as_headings(text: str) -> str:
    """People also head a list with a line like `**Steps:**`."""
    return _LABEL.sub(r"###### \1", text)


def criteria_in(text: str) -> list[Criterion]:
    """Prose counts too, so that no criterion is lost for want of a bullet. A line that ends in a colon leads in."""
    from stepwell.store.records import markdown

    lines = markdown.statements(text)
    return [criterion_of(line) for line in lines if not (line.endswith(":") or _is_nothing(line))]


def deferred_in(text: str) -> list[str]:
    from stepwell.store.records import markdown

    found = (one_line(f"{item.text} {item.rest}") for item in markdown.items(text))
    return [item for item in found if item and not _NOTHING.fullmatch(item)]


def criterion_of(text: str) -> Criterion:
    text = one_line(text)
    span = _COMMAND_LAST.search(text) or _COMMAND_FIRST.match(text)
    return Criterion(text=text, command=(span and span["code"].strip()) or None)


def new_phase_text(number: str, title: str, text: PhaseText, fields: Mapping[str, object] = {}) -> tuple[str, str]:
    """The path and text of a phase's file. `fields` are further frontmatter keys, such as `closed`."""
    from stepwell.store.records import markdown

    criteria = bullets([criterion.text for criterion in text.criteria])
    body = markdown.compose({GOAL: text.goal, CRITERIA: criteria, DEFERRED: bullets(text.deferred)})
    name = "-".join(filter(None, (number, slug(title))))
    return f"{PHASES}/{name}.md", frontmatter.compose({"title": title, **fields}, body)


def bullets(lines: list[str]) -> str:
    return "\n".join(f"- {one_line(line)}" for line in lines)


def _as_line(item: object) -> str:
    """A frontmatter item as the body would have it. YAML reads an unquoted `Works: yes` as a mapping."""
    if not isinstance(item, dict):
        return one_line(str(item))
    words = ", ".join(
        str(each) if key == "text" else f"{key}: {each}" for key, each in item.items() if key != "command"
    )
    return one_line(f"{words}: `` {item['command']} ``" if "command" in item else words).removeprefix(": ")


def _heading_of(page: Page) -> str:
    from stepwell.store.records import markdown

    return _NUMBERING.sub("", markdown.title_of(files.normalised(page.body)))


def _is_nothing(line: str) -> bool:
    return not line.startswith("<") and bool(_NOTHING.fullmatch(line))
