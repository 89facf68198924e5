"""Keeping STATE.md current: rebuilt from handoffs, with the git facts last recorded."""

from __future__ import annotations

from stepwell.model.errors import BadFile
from stepwell.model.text import counted
from stepwell.store import journal
from stepwell.store.layout import RECORDS, is_under
from stepwell.store.state import State, read_state, write_state
from stepwell.work.queue import load_queue

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.queue import Queue
    from stepwell.store.journal import Handoff
    from stepwell.store.project import Project
    from stepwell.system.git import Status

_HANDOFFS_CONSIDERED = 20


def current_state(project: Project, queue: Queue) -> tuple[State, list[Handoff]]:
    """STATE.md, brought up to date, and the newer handoffs that it was not rebuilt from. Raises BadFile."""
    saved = read_state(project.layout)
    names = journal.handoff_names(project.layout, after=saved.handoff if saved else "")
    newest = zip(range(_HANDOFFS_CONSIDERED if saved else 1), names, strict=False)
    handoffs = [journal.read_handoff(project.layout, name) for _, name in newest]
    state = saved
    if state is None:
        state = state_from(handoffs.pop()) if handoffs else with_git_facts(project, State(), project.git.status())
    elif handoffs and not state.is_edited:
        me = _address(project.git.author())
        own = next((handoff for handoff in handoffs if _address(handoff.author) == me), None)
        if own:
            state, handoffs = state_from(own), handoffs[: handoffs.index(own)]
    state = _with_cursor(state, queue)
    if state != saved and not project.config_error:
        write_state(project.layout, state)
    return state, handoffs


def record_position(project: Project) -> None:
    """Take git's present facts as the recorded ones. A STATE.md that cannot be read is left alone."""
    try:
        state, _ = current_state(project, load_queue(project))
    except BadFile:
        return
    write_state(project.layout, with_git_facts(project, state, project.git.status()))


def state_from(handoff: Handoff) -> State:
    return State(
        branch=handoff.branch or "none",
        commit=handoff.commit or "none",
        next_action=handoff.next_action,
        notes=handoff.notes,
        handoff=handoff.name,
        next_task=handoff.next_task,
    ).sealed()


def with_git_facts(project: Project, state: State, status: Status) -> State:
    return state.replace(
        branch=status.branch or "none",
        commit=(status.head or "none")[:12],
        uncommitted=describe_dirty(status),
        tag=last_phase_tag(project) or "none",
    )


def last_phase_tag(project: Project) -> str | None:
    pattern = project.config.phases.tag_format.replace("{n}", "*").replace("{name}", "*")
    return project.git.ask("describe", "--tags", "--abbrev=0", f"--match={pattern}", "--match=protocol-initialised")


def describe_dirty(status: Status) -> str:
    number = sum(not is_under(path, RECORDS) for path in status.changed)
    return counted(number, "file") if number else "none"


def cursor_id(queue: Queue) -> str | None:
    """The task in progress, else the first that is ready."""
    task = queue.active or next(queue.ready(), None)
    return task.id if task else None


def _with_cursor(state: State, queue: Queue) -> State:
    about = queue.by_id.get(state.next_task or "")
    if state.next_action and about and not about.is_open:
        lapsed = state.replace(next_action="")
        state = lapsed if state.is_edited else lapsed.sealed()
    task = queue.by_id.get(cursor_id(queue) or "")
    if not state.next_action:
        state = state.replace(next_task=task.id if task else None)
    return state.replace(cursor=f"{task.ref} {task.title}".replace("`", "").replace("**", "") if task else "none")


def _address(author: str) -> str:
    return author.rpartition("<")[2].lower()
