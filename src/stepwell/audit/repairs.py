"""The repairs of `validate`. None loses text: what is replaced is in git, or is copied first."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from string import ascii_lowercase

from stepwell.audit.validate import steps_by_age, twins, validate
from stepwell.core import tasks, working_memory
from stepwell.core.commits import changed_under
from stepwell.core.queue import load_queue
from stepwell.model.actor import Actor
from stepwell.model.errors import BadFile, Refused
from stepwell.model.phase import PhaseText, tag_name
from stepwell.model.queue import Queue
from stepwell.planning import decision_files, phases, spec_files
from stepwell.planning.decision_files import Decision
from stepwell.planning.phase_close import close_phase
from stepwell.store.layout import AMENDMENTS, CONFIG, DECISIONS, JOURNAL, PHASES, TASKS, is_under
from stepwell.store.project import Project
from stepwell.store.records import batch, history, phase_files, task_files
from stepwell.store.records.config_parser import parse_config
from stepwell.store.records.frontmatter import Page
from stepwell.store.state import events, snapshots
from stepwell.store.state.state_md import typed_sections
from stepwell.system import files

_READERS: dict[str, Callable[[Page], object]] = {
    TASKS: task_files.task_of,
    PHASES: phase_files.phase_of,
    DECISIONS: decision_files.decision_of,
    AMENDMENTS: spec_files.amendment_of,
}


def fix(project: Project, actor: Actor) -> list[str]:
    """Make every repair that needs no judgement, and say what was done."""
    with project.writing():
        done = list(_new_ids(project, load_queue(project)))
        done += _renumber_steps(project, load_queue(project))
        done += _renumber_decisions(project)
        done += _tidy(project, load_queue(project))
    done += _missing_tags(project, actor)
    for line in done:
        events.record(project.layout, actor, "repair", line)
    return done


def restore(project: Project, actor: Actor, path: str) -> str:
    """Replace a record that cannot be read with its last committed version that can."""
    if not any(fault.check == "record-unreadable" and fault.path == path for fault in validate(project)):
        raise Refused(
            "not-unreadable",
            f"{path} is not among the records that cannot be read, so there is nothing to restore.",
            "`stepwell validate` lists those.",
        )
    commits = history.commits_of(project.git, path)
    if commits and not changed_under(project, [path]):
        commits.pop()  # that version is the one that cannot be read
    texts = (project.git.show(commit, path) for commit in reversed(commits))
    text = next((text for text in texts if text is not None and _is_readable(text, path)), None)
    if text is None and path == CONFIG:
        raise Refused(
            "not-committed",
            f"No commit has a {CONFIG} that can be read.",
            "Correct the file in an editor. `stepwell validate` names the line.",
        )
    full = project.layout.at(path)
    copy = snapshots.keep_copy(project.layout, path) if os.path.exists(full) else None
    if text is None:
        files.remove(full)
    else:
        files.write(full, text)
    done = (
        f"Restored {path} from git."
        if text is not None
        else f"Removed {path}, because no commit has a readable version of it."
    )
    events.record(project.layout, actor, "repair", done)
    return f"{done} What it held is in {copy}." if copy else done


def reopen_phase(project: Project, actor: Actor, number: str) -> str:
    """Its code, steps and tag stay as they are; the next `phase close` moves the tag."""
    with project.writing():
        phase = phases.find_phase(load_queue(project), number)
        if not phase.closed:
            raise Refused("phase-open", f"Phase {phase.number} is not closed.", "`stepwell phase list` shows them.")
        page = task_files.read_page(project.layout, phase.path)
        files.write(project.layout.at(phase.path), page.edited({"closed": None}))
    events.record(project.layout, actor, "transition", f"reopened phase {phase.number}")
    return f"Reopened phase {phase.number}."


def _is_readable(text: str, path: str) -> bool:
    try:
        text.encode()
        if path == CONFIG:
            parse_config(text)
        elif read := _READERS.get(os.path.dirname(path)):
            read(Page(text, path))
        elif is_under(path, JOURNAL):
            typed_sections(files.normalised(Page(text, path).body), path)
    except (BadFile, UnicodeError):
        return False
    return True


def _new_ids(project: Project, queue: Queue) -> Iterator[str]:
    """A copied task file is a new task. Of two with one id, the one that git has known longer keeps it."""
    paths = (problem.path for problem in queue.problems if is_under(problem.path, TASKS))
    copies, _ = batch.parse_all(project.layout, paths, task_files.task_of)
    copies.sort(key=lambda task: (_first_committed(project, task.path), task.created, task.path))
    for task, _ in twins(copies, lambda task: task.id):
        new_id = tasks.new_id(queue)
        task_files.update(project.layout, task, {"id": new_id})
        path = f"{TASKS}/{new_id}-{os.path.basename(task.path).removeprefix(f'{task.id}-')}"
        os.rename(project.layout.at(task.path), project.layout.at(path))
        yield f"Gave {task.path} the id {new_id}: it is now {path}."


def _renumber_steps(project: Project, queue: Queue) -> Iterator[str]:
    """A letter keeps the newer step in its place, so the order that each branch planned still holds."""
    taken = {task.step for task in queue.tasks}
    for task, _ in twins(steps_by_age(queue), lambda task: task.step):
        lettered = (task.ref.rstrip(ascii_lowercase) + letter for letter in ascii_lowercase)
        step = next((each for each in lettered if each > task.ref and each not in taken), None)
        step = step or tasks.next_step(load_queue(project), task.phase or "")
        taken.add(step)
        task_files.update(project.layout, task, {"step": step})
        yield f"Step {task.ref} ({task.id}: {task.title}) is now {step}."


def _renumber_decisions(project: Project) -> Iterator[str]:
    layout = project.layout
    known, _ = decision_files.load_decisions(layout)
    numbers = [decision.number for decision in known]
    shared = [decision for decision in known if numbers.count(decision.number) > 1]
    shared.sort(key=lambda each: (each.date or "9", _first_committed(project, each.path), each.path))
    for decision, _ in twins(shared, lambda each: each.number):
        number = decision_files.next_number(layout)
        name = os.path.basename(decision.path).lstrip("0123456789")
        path = f"{DECISIONS}/{number:04d}{name}"
        _follow_links(project, known, decision, number)
        os.rename(layout.at(decision.path), layout.at(path))
        known = [each.replace(number=number, path=path) if each is decision else each for each in known]
        yield f"{decision.ref} ({decision.title}) is now ADR-{number:04d}."


def _follow_links(project: Project, known: list[Decision], moved: Decision, number: int) -> None:
    """A link to a shared number means the decision that links back."""

    def replaced_by(decision: Decision) -> list[int]:
        return decision_files.superseded_in(task_files.read_page(project.layout, decision.path))

    for other in known:
        changes: dict[str, object] = {}
        if other.superseded_by == moved.number and other.number in replaced_by(moved):
            changes["superseded_by"] = number
        if other.number == moved.superseded_by:
            changes["supersedes"] = [number if each == moved.number else each for each in replaced_by(other)]
        if changes:
            text = task_files.read_page(project.layout, other.path).edited(changes)
            files.write(project.layout.at(other.path), text)


def _tidy(project: Project, queue: Queue) -> Iterator[str]:
    for task in queue.tasks:
        if task.result and task.status != "done":
            task_files.update(project.layout, task, {"closed": None})
            yield f"Removed the stale `closed` of task {task.ref}."
    if any(is_under(problem.path, PHASES) for problem in queue.problems):
        return
    for number in sorted({task.phase for task in queue.tasks if task.phase} - {each.number for each in queue.phases}):
        yield _phase_file(project, number)


def _phase_file(project: Project, number: str) -> str:
    """The file that git last had for this phase, so that its criteria come back; else an empty one."""
    pathspec = f":(glob){PHASES}/{number}-*.md"
    deleted = project.git.ask("log", "-1", "--format=%H", "--", pathspec)
    for commit in ("HEAD", f"{deleted}^") if deleted else ():
        for path in (project.git.ask("ls-tree", "-z", "--name-only", commit, f"{PHASES}/") or "").split("\0"):
            text = project.git.show(commit, path) if path.startswith(f"{PHASES}/{number}-") else None
            if text and _is_readable(text, path):
                files.write(project.layout.at(path), text)
                return f"Restored {path} from git."
    path, text = phase_files.new_phase_text(number, f"Phase {number}", PhaseText())
    files.write(project.layout.at(path), text)
    return f"Made {path}."


def _missing_tags(project: Project, actor: Actor) -> Iterator[str]:
    queue = load_queue(project)
    tags, numbers = working_memory.own_tags(project, queue), [phase.number for phase in queue.phases]
    for phase in queue.phases:
        tag = tag_name(project.config, phase)
        is_due = phase.result not in (None, "imported") and tag not in tags and numbers.count(phase.number) == 1
        # With its closing committed, `phase close` only makes the tag.
        if is_due and history.closing_at(project.git, "HEAD", phase.path):
            try:
                close_phase(project, actor, phase.number)
            except Refused:
                continue  # the fault stays listed
            yield f"Made the tag {tag} again."


def _first_committed(project: Project, path: str) -> float:
    times = project.git.ask("log", "--format=%at", "--", f":(literal){path}") or ""
    return min(map(float, times.split()), default=float("inf"))
