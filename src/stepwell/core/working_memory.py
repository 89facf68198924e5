"""Keeping STATE.md current: rebuilt from handoffs, with the git facts last recorded."""

from __future__ import annotations

from stepwell.core.queue import load_queue
from stepwell.model.errors import BadFile, Problem
from stepwell.model.text import counted, one_line
from stepwell.store.layout import JOURNAL, RECORDS, is_under
from stepwell.store.records import journal
from stepwell.store.records.journal import Handoff
from stepwell.store.state import answer_cache, snapshots
from stepwell.store.state.state_md import State, read_state, write_state
from stepwell.system.spawn import meanwhile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from stepwell.model.queue import Queue
    from stepwell.store.project import Project
    from stepwell.store.state.snapshots import Snapshot
    from stepwell.system.git import Status

_HANDOFFS_CONSIDERED = 20


def current_state(project: Project, queue: Queue) -> tuple[State, list[Handoff]]:
    """STATE.md, brought up to date, and the newer handoffs that it was not rebuilt from. Raises BadFile."""
    saved = read_state(project.layout)
    state = saved or _after_loss(project, rebuilt_state(project))
    handoffs, _ = handoffs_after(project, state.handoff)
    if handoffs and not state.is_edited:
        me = _address(project.git.author())
        own = next((handoff for handoff in handoffs if _address(handoff.author) == me), None)
        if own:
            state, handoffs = state_from(own), handoffs[: handoffs.index(own)]
    state = with_cursor(state, queue)
    if state != saved and not project.config_error:
        write_state(project.layout, state)
    return state, handoffs


def rebuilt_state(project: Project) -> State:
    """From the newest handoff that can be read, else from git alone."""
    handoffs, _ = handoffs_after(project, "")
    return state_from(handoffs[0]) if handoffs else with_git_facts(project, State(), project.git.status())


def handoffs_after(project: Project, name: str) -> tuple[list[Handoff], list[Problem]]:
    """The newest handoffs since this one, newest first, and those of them that cannot be read."""
    layout = project.layout
    newest = zip(range(_HANDOFFS_CONSIDERED), journal.handoff_names(layout, after=name), strict=False)
    names = [each for _, each in newest]
    if not names:
        return [], []

    def read() -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        handoffs, problems = [], []
        for each in names:
            try:
                handoffs.append(journal.read_handoff(layout, each).as_dict())
            except BadFile as error:
                problems.append(error.problem.as_dict())
        return handoffs, problems

    key = [(each, answer_cache.signature(layout.at(f"{JOURNAL}/{each}/HANDOFF.md"))) for each in names]
    handoffs, problems = answer_cache.remembered(layout, "handoffs", key, read)
    return [Handoff(**each) for each in handoffs], [Problem(**each) for each in problems]


def record_position(project: Project) -> Status:
    """Take git's present facts as the recorded ones, and return them. A STATE.md that cannot be read is left alone."""
    return read_position(project)()


def read_position(project: Project) -> Callable[[], Status]:
    """Git begins to answer. The function that is returned does the rest of `record_position`."""
    status, tag = meanwhile(project.git.status), meanwhile(lambda: last_phase_tag(project))

    def record() -> Status:
        try:
            state, _ = current_state(project, load_queue(project))
        except BadFile:
            return status()
        write_state(project.layout, _with_facts(state, status(), tag()))
        return status()

    return record


def readable_snapshots(project: Project) -> Iterator[tuple[Snapshot, State]]:
    """Newest first."""
    for snapshot in snapshots.all_snapshots(project.layout):
        try:
            if state := read_state(project.layout, snapshot.path):
                yield snapshot, state
        except BadFile:
            continue


def snapshot_ahead_of(project: Project, state: State) -> Snapshot | None:
    """The newest readable snapshot, if it has typed text that the handoff behind `state` never got."""
    for snapshot, saved in readable_snapshots(project):
        differs = (saved.next_action, saved.notes) != (state.next_action, state.notes)
        return snapshot if saved.is_edited and differs and snapshot.stamp > state.handoff else None
    return None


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
    return _with_facts(state, status, last_phase_tag(project))


def _with_facts(state: State, status: Status, tag: str | None) -> State:
    return state.replace(
        branch=status.branch or "none",
        commit=(status.head or "none")[:12],
        uncommitted=describe_dirty(status),
        tag=tag or "none",
    )


def last_phase_tag(project: Project) -> str | None:
    """Release tags do not count."""
    return project.git.ask("describe", "--tags", "--abbrev=0", *(f"--match={each}" for each in _tag_patterns(project)))


def describe_head(project: Project, head: str | None) -> tuple[str, str]:
    """The last commit's subject, and the last phase tag."""

    def ask() -> tuple[str, str]:
        subject = project.git.ask("log", "-1", "--format=%s")
        return subject or "none", last_phase_tag(project) or "none"

    subject, tag = answer_cache.remembered(project.layout, "head", [head, _phase_tags(project)], ask)
    return subject, tag


def own_tags(project: Project, queue: Queue) -> dict[str, str]:
    """The tags here that Stepwell makes or has made, each with its object."""
    tags = _phase_tags(project)
    of_other_formats = [phase.tag for phase in queue.phases if phase.tag and phase.tag not in tags]
    return tags | _list_tags(project, of_other_formats) if of_other_formats else tags


def _phase_tags(project: Project) -> dict[str, str]:
    layout, patterns = project.layout, _tag_patterns(project)
    key = [answer_cache.refs_signature(layout, "refs/tags"), patterns]
    tags: dict[str, str] = answer_cache.remembered(layout, "tags", key, lambda: _list_tags(project, patterns))
    return tags


def _list_tags(project: Project, patterns: list[str]) -> dict[str, str]:
    form = "--format=%(refname:lstrip=2) %(objectname)"
    words = project.git.run("tag", "--list", "--no-column", form, "--", *patterns).split()
    return dict(zip(words[::2], words[1::2], strict=True))


def _tag_patterns(project: Project) -> list[str]:
    return [project.config.phases.tag_format.replace("{n}", "*").replace("{name}", "*"), "protocol-initialised"]


def dirty_files(status: Status) -> list[str]:
    """Uncommitted records are never drift."""
    return [path for path in status.changed if not is_under(path, RECORDS)]


def describe_dirty(status: Status) -> str:
    number = len(dirty_files(status))
    return counted(number, "file") if number else "none"


def cursor_id(queue: Queue) -> str | None:
    """The task in progress, else the first that is ready."""
    task = queue.active or next(queue.ready(), None)
    return task.id if task else None


def with_cursor(state: State, queue: Queue) -> State:
    about = queue.by_id.get(state.next_task or "")
    if state.next_action and about and not about.is_open:
        lapsed = state.replace(next_action="")
        state = lapsed if state.is_edited else lapsed.sealed()
    task = queue.by_id.get(cursor_id(queue) or "")
    if not state.next_action:
        state = state.replace(next_task=task.id if task else None)
    return state.replace(
        cursor=one_line(f"{task.ref} {task.title}".replace("`", "").replace("**", "")) if task else "none"
    )


def _after_loss(project: Project, rebuilt: State) -> State:
    snapshot = snapshot_ahead_of(project, rebuilt)
    return rebuilt.replace(lost=snapshot.name) if snapshot else rebuilt


def _address(author: str) -> str:
    return author.rpartition("<")[2].lower()
