"""Finds drift: where Stepwell's records and git disagree. It runs at every session start, so it caches slow answers."""

from __future__ import annotations

from stepwell.audit import drift_records
from stepwell.core import working_memory
from stepwell.model.errors import BadFile
from stepwell.model.finding import ACCEPT, ALARM, NOTICE, Finding
from stepwell.model.text import clip, counted
from stepwell.store.layout import STATE
from stepwell.store.state import answer_cache, claims
from stepwell.store.state.state_md import read_state
from stepwell.system.shell import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.queue import Queue
    from stepwell.store.project import Project
    from stepwell.store.state.state_md import State
    from stepwell.system.git import Status

_ASIDE = "That moves the task here. For other work on this branch, run `stepwell suspend` instead."
_COMMITS_CONSIDERED = 200
_OWN_TRAILERS = "%(trailers:key=Stepwell-Task,key=Stepwell-Records,key=Stepwell-Rollback,separator=%x20)"


def find_drift(
    project: Project, queue: Queue, state: State | None, status: Status, *, limit: int | None = 20
) -> list[Finding]:
    """Alarms first. `state` is None when STATE.md cannot be read. With no `limit`, the search is a thorough one."""
    under_task = _under_task(project, queue, status)
    moves = _moves(project, queue, state, status) if state else []
    findings = [
        *under_task,
        *(state_findings(state) if state else unreadable_state(project)),
        *drift_records.find(project, queue, state, status, limit),
        *(move for move in moves if not any(move.type == each.type for each in under_task)),
    ]
    return sorted(findings, key=lambda finding: finding.level != ALARM)


def describe_ahead(project: Project, head: str) -> None:
    """Have the commits since STATE.md's described and remembered. It is meant for another thread."""
    try:
        state = read_state(project.layout)
    except BadFile:
        return
    if state:
        _new_commits(project, _recorded(state)[1].lower(), head)


def _under_task(project: Project, queue: Queue, status: Status) -> list[Finding]:
    held = queue.active_claim
    # A rebase or a bisection detaches HEAD, and takes files away, only while it lasts.
    if held is None or (status.branch is None and _is_passing_through(project)):
        return []
    from stepwell.core import task_branch

    baseline = claims.read_baseline(project, held.task)
    baseline = baseline and task_branch.followed(project, held.task, baseline, status.branch)
    began_on = baseline.branch if baseline else status.branch
    if queue.active is None and not queue.unreadable(held.task):
        exists = began_on != status.branch and task_branch.exists(project, began_on)
        fix = f"git switch {quote(began_on)}" if began_on and exists else f"stepwell release {held.task}"
        expected = f"a file for task {held.task}, which is in progress"
        return [Finding(type="cursor-missing", level=ALARM, expected=expected, actual="this branch has none", fix=fix)]
    if baseline is None or not task_branch.is_elsewhere(project, baseline, status.branch):
        return []
    expected, actual = began_on or "detached HEAD", status.branch or "detached HEAD"
    return [Finding(type="branch-mismatch", level=ALARM, expected=expected, actual=actual, fix=ACCEPT, hint=_ASIDE)]


def _is_passing_through(project: Project) -> bool:
    return bool(project.git.operation_under_way() or project.git.ask("bisect", "log"))


def unreadable_state(project: Project) -> list[Finding]:
    try:
        read_state(project.layout)
    except BadFile as error:
        snapshot = working_memory.snapshot_ahead_of(project, working_memory.rebuilt_state(project))
        fix = f"stepwell snapshot restore {snapshot.name}" if snapshot else ACCEPT
        return [_about_state("unparseable", ALARM, "a STATE.md that can be read", error.message, fix)]
    return []


def state_findings(state: State) -> list[Finding]:
    findings = []
    if not any(state.git_facts):
        actual = "it has no Branch, Last commit, Uncommitted changes or Last phase tag"
        findings.append(_about_state("unparseable", ALARM, "git's facts in STATE.md", actual, ACCEPT))
    if placeholder := next(filter(_is_placeholder, state.git_facts), None):
        findings.append(_about_state("template", ALARM, "git's facts in STATE.md", placeholder, ACCEPT))
    if state.lost:
        actual = "it was deleted, and rebuilt without the notes that a snapshot has"
        findings.append(_about_state("missing", NOTICE, "STATE.md", actual, f"stepwell snapshot restore {state.lost}"))
    return findings


def _about_state(kind: str, level: str, expected: str, actual: str, fix: str) -> Finding:
    return Finding(type=f"state-md-{kind}", level=level, expected=expected, actual=actual, fix=fix, path=STATE)


def _is_placeholder(value: str) -> bool:
    return value.startswith("<") and ">" in value


def _recorded(state: State) -> list[str]:
    """Of each recorded fact only the first word counts: people add remarks."""
    return ["" if _is_placeholder(fact) else fact.partition(" ")[0] for fact in state.git_facts]


def _moves(project: Project, queue: Queue, state: State, status: Status) -> list[Finding]:
    branch, commit, uncommitted, tag = _recorded(state)
    dirty = working_memory.describe_dirty(status)
    is_dirtied = uncommitted.lower() in ("none", "no") and dirty != "none" and not queue.active_claim
    moves = {
        "branch-mismatch": (branch, branch != (status.branch or "none") and (status.branch or "detached HEAD")),
        "commit-mismatch": (commit, _new_commits(project, commit.lower(), status.head)),
        "uncommitted-mismatch": (uncommitted, is_dirtied and dirty),
        "tag-mismatch": (tag, tag not in ("", "none") and _is_lost_tag(project, queue, tag) and "no such tag here"),
    }
    return [
        Finding(type=kind, level=NOTICE, expected=expected, actual=actual, fix=ACCEPT)
        for kind, (expected, actual) in moves.items()
        if expected and actual
    ]


def _is_lost_tag(project: Project, queue: Queue, tag: str) -> bool:
    """A closed phase's own tag has its own finding, with a better repair."""
    return not any(phase.tag == tag for phase in queue.phases) and tag not in working_memory.own_tags(project, queue)


def _new_commits(project: Project, recorded: str, head: str | None) -> str | None:
    if head is None or head.startswith(recorded) or recorded.strip("0123456789abcdef"):
        return None
    found: str | None = answer_cache.remembered(
        project.layout, "new-commits", [recorded, head], lambda: _describe_commits(project, recorded, head)
    )
    return found


def _describe_commits(project: Project, recorded: str, head: str) -> str | None:
    """Stepwell's own commits are no news."""
    git = project.git
    log = ("log", f"-{_COMMITS_CONSIDERED}", f"--format={_OWN_TRAILERS}%x00%h %s")
    since = git.ask(*log, f"{recorded}..{head}", "--")
    if since is None and git.ask("rev-parse", "--is-shallow-repository") == "true":
        since = git.ask(*log, head, "--")
    elif not git.is_ancestor(recorded, head):
        return f"{head[:12]}, which does not follow from it: another branch, a reset, a rebase or a squash"
    others = [line[1:] for line in (since or "").split("\n") if line.startswith("\0")]
    more = " or more" if len(others) == _COMMITS_CONSIDERED else ""
    return f"{counted(len(others), 'new commit')}{more}, last {clip(others[0], 80)}" if others else None
