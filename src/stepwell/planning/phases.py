"""Adding and finding phases, and deferring work from them."""

from __future__ import annotations

from collections.abc import Sequence

from stepwell.core.queue import load_queue
from stepwell.core.tasks import checked_title
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused, WrongUsage
from stepwell.model.phase import Phase, PhaseText
from stepwell.model.queue import Queue
from stepwell.model.task import is_number, number_key
from stepwell.model.text import one_line
from stepwell.store.layout import PHASES, is_under
from stepwell.store.project import Project
from stepwell.store.records import markdown, phase_files
from stepwell.store.records.frontmatter import Page
from stepwell.store.records.task_files import read_page
from stepwell.store.state import events
from stepwell.system import files


def add_phase(
    project: Project,
    actor: Actor,
    title: str,
    *,
    goal: str = "",
    criteria: Sequence[str] = (),
    number: str | None = None,
) -> Phase:
    title = checked_title(title)
    if not all(text.strip() for text in criteria):
        raise WrongUsage("A criterion is empty.", "Write it like: --criterion 'The tests pass: `pytest`'")
    text = PhaseText(goal=goal, criteria=[phase_files.criterion_of(each) for each in criteria])
    with project.writing():
        queue = load_queue(project)
        require_readable_phases(queue)
        taken = [phase.number for phase in queue.phases]
        number = _number(number) if number else str(number_key(taken[-1])[0] + 1 if taken else 1)
        if number in taken:
            raise Refused("phase-exists", f"There is a phase {number} already.", "`stepwell phase list` shows them.")
        path, content = phase_files.new_phase_text(number, title, text)
        files.write(project.layout.at(path), content)
    events.record(project.layout, actor, "transition", f"added phase {number}: {title}")
    return phase_files.phase_of(Page(content, path))


def defer(project: Project, actor: Actor, item: str, number: str | None = None) -> Phase:
    """Note something that a phase leaves for later. Closing the phase makes a task of it."""
    if not item.strip():
        raise WrongUsage("The item is empty.", "Say what is put off, and why.")
    with project.writing():
        phase = find_phase(load_queue(project), number)
        if phase.closed:
            raise Refused("phase-closed", f"Phase {phase.number} is closed.", "`stepwell add TITLE` adds a task.")
        page = read_page(project.layout, phase.path)
        files.write(project.layout.at(phase.path), with_deferred(page, [one_line(item)]))
    events.record(project.layout, actor, "transition", f"deferred from phase {phase.number}: {one_line(item)}")
    return phase


def with_deferred(page: Page, wanted: list[str]) -> str:
    """A phase file's text with those of these items that it lacks."""
    present = phase_files.text_of(page).deferred
    new = phase_files.bullets([item for item in wanted if item not in present])
    if not new:
        return page.text
    return page.with_body(markdown.appended(files.normalised(page.body), phase_files.DEFERRED, new))


def find_phase(queue: Queue, number: str | None) -> Phase:
    """The phase with this number, or else the current one."""
    require_readable_phases(queue)
    if number is None and queue.current_phase is None:
        message = "Every phase is closed." if queue.phases else "There are no phases."
        raise Refused("no-such-phase", message, "`stepwell phase add TITLE` makes one.")
    number = queue.current_phase.number if number is None and queue.current_phase else _number(number or "")
    found = [phase for phase in queue.phases if phase.number == number]
    if not found:
        raise Refused("no-such-phase", f"There is no phase {number}.", "`stepwell phase list` shows them.")
    if len(found) > 1:
        message = f"Phase {number} has more than one file: {' and '.join(phase.path for phase in found)}."
        raise Refused("ambiguous-phase", message, "Give one of them another number with `git mv`.")
    return found[0]


def read_text(project: Project, phase: Phase) -> PhaseText:
    return phase_files.text_of(read_page(project.layout, phase.path))


def require_readable_phases(queue: Queue) -> None:
    for problem in queue.problems:
        if is_under(problem.path, PHASES):
            raise problem.refusal()


def commit_type(project: Project, wanted: str) -> str:
    """A type that the commit-msg hook will let through."""
    types = project.config.commit.types
    return next((each for each in (wanted, "chore", *types) if each in types), wanted)


def _number(text: str) -> str:
    number = text.lower().removeprefix("phase-")
    if not is_number(number):
        raise WrongUsage(f"`{text}` is not a phase number.", "Phases are numbered like 2 or 4a.")
    return number
