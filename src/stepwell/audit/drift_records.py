"""Finds records that cannot be read, were closed with no check results, or contradict git."""

from __future__ import annotations

from functools import cache

from stepwell.audit.drift_commits import in_new_commits
from stepwell.core import working_memory
from stepwell.model.finding import ALARM, DEEPEN, NOTICE, Finding
from stepwell.model.phase import tag_name
from stepwell.model.text import counted, some_of
from stepwell.store.layout import DECISIONS, PHASES, TASKS
from stepwell.store.state import answer_cache, drift_marks
from stepwell.system import files
from stepwell.system.shell import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from stepwell.model.errors import Problem
    from stepwell.model.phase import Phase
    from stepwell.model.queue import Queue
    from stepwell.model.task import Task
    from stepwell.store.project import Project
    from stepwell.store.state.state_md import State
    from stepwell.system.git import Status


def find(project: Project, queue: Queue, state: State | None, status: Status, limit: int | None) -> list[Finding]:
    problems = [
        *([project.config_error.problem] if project.config_error else []),
        *queue.problems,
        *working_memory.handoffs_after(project, state.handoff if state else "")[1],
    ]
    findings = [
        *map(unreadable, problems[:limit]),
        *_ticked_by_hand(queue, limit),
        *_uncommitted_closings(project, queue, status)[:limit],
        *phase_findings(project, queue, status.head),
        *decision_findings(project, status),
    ]
    known = {(finding.type, finding.path) for finding in findings}
    in_commits = in_new_commits(project, status.head, thorough=limit is None)
    committed = [each for each in in_commits if (each.type, each.path) not in known]
    # A record that has been edited since is judged above, as it is now.
    paths = [f":(literal){each.path}" for each in committed[:limit] if each.path]
    changed = set(status.changed if limit is None or not paths else project.git.status(*paths).changed)
    findings += [each for each in committed if each.path not in changed][:limit]
    return drift_marks.not_accepted(project, findings)


def unreadable(problem: Problem) -> Finding:
    twin = " is also in " in problem.message
    return Finding(
        type="record-unreadable",
        level=ALARM,
        expected="a record that can be read",
        actual=str(problem),
        fix="stepwell validate --fix" if twin else f"stepwell validate --restore {quote(problem.path)}",
        path=problem.path,
    )


def phase_findings(project: Project, queue: Queue, head: str | None) -> Iterator[Finding]:
    tags = working_memory.own_tags(project, queue) if queue.phases else {}
    is_shallow = cache(lambda: project.git.run("rev-parse", "--is-shallow-repository") == "true")
    for phase in queue.phases:
        tag = tag_name(project.config, phase)
        if phase.closed:
            found = _closed_phase(queue, phase, tag, tag in tags, is_shallow)
        else:
            found = _tagged_by_hand(project, phase, tag, tags[tag], head) if tag in tags else None
        if found:
            yield found.replace(path=phase.path)


def decision_findings(project: Project, status: Status) -> list[Finding]:
    """Git is asked only about uncommitted edits; committed ones are for the audit of new commits."""
    names = files.names_in(project.layout.at(DECISIONS))
    changed = [path for path in status.changed if path.startswith(f"{DECISIONS}/")]

    def judge() -> list[Finding]:
        from stepwell.audit.rewritten_decisions import rewritten
        from stepwell.planning.decision_files import decision_of, load_decisions
        from stepwell.planning.decisions import as_accepted, is_rewritten

        decisions, problems = load_decisions(project.layout)
        findings = list(map(unreadable, problems))
        for each in decisions:
            if is_rewritten(project, each) if each.path in changed else each.is_rewritten:
                findings.append(rewritten(each))
        deleted = (as_accepted(project, path) for path in changed if path.rpartition("/")[2] not in names)
        for old in map(decision_of, filter(None, deleted)):
            if not any(each.keeps(old) for each in decisions):  # it may only have a new name
                findings.append(rewritten(old, "HEAD"))
        return findings

    key = [changed, *((name, answer_cache.signature(project.layout.at(f"{DECISIONS}/{name}"))) for name in names)]
    return answer_cache.findings(project.layout, "decisions", key, judge) if names or changed else []


def _ticked_by_hand(queue: Queue, limit: int | None) -> list[Finding]:
    tasks = queue.unproven
    findings = [ticked(queue, task) for task in tasks[:limit]]
    if rest := len(tasks) - len(findings):
        more = {"expected": f"{counted(rest, 'more task')} closed by Stepwell", "fix": "stepwell drift", "path": None}
        findings.append(findings[0].replace(**more))
    return findings


def ticked(queue: Queue, task: Task) -> Finding:
    """`done` verifies such a task, unless it owes more than green checks."""
    owes_more = task.severity or task.workflow or queue.unmet(task)
    return Finding(
        type="closed-without-evidence",
        level=ALARM,
        expected=f"task {task.ref} closed by Stepwell, with evidence",
        actual="`status: done` with no `closed` record",
        fix=f"stepwell {'reopen' if owes_more else 'done'} {task.id}",
        path=task.path,
    )


def _uncommitted_closings(project: Project, queue: Queue, status: Status) -> list[Finding]:
    changed = {path for path in status.changed if path.startswith((TASKS, PHASES))}
    tasks = [task for task in queue.tasks if task.path in changed] if any(TASKS in path for path in changed) else []
    # Session start does not ask git about every task's file, but the one in progress is always looked at.
    tasks += [queue.active] if queue.active and queue.active.path not in changed else []
    closed: list[Task | Phase] = [task for task in tasks if task.status == "done"]
    closed += [phase for phase in queue.phases if phase.path in changed]
    records = [record for record in closed if record.result not in (None, "imported")]
    if not records or project.git.operation_under_way():
        return []

    def judge() -> list[Finding]:
        from stepwell.audit.closings import judge_uncommitted

        return [finding for record in records if (finding := judge_uncommitted(project, record))]

    key = [status.head, *(answer_cache.signature(project.layout.at(record.path)) for record in records)]
    return answer_cache.findings(project.layout, "uncommitted-closings", key, judge)


def _closed_phase(
    queue: Queue, phase: Phase, tag: str, is_tagged: bool, is_shallow: Callable[[], bool]
) -> Finding | None:
    left = queue.open_steps_of(phase.number)
    close = f"stepwell phase close {phase.number}"
    if not phase.result:
        expected = f"phase {phase.number} closed by Stepwell, with evidence"
        actual = "`closed` was typed" + (f", and {some_of([step.ref for step in left])} stands open" if left else "")
        fix = f"stepwell validate --reopen {phase.number}" if left else close
        return Finding(type="closed-without-evidence", level=ALARM, expected=expected, actual=actual, fix=fix)
    if left and queue.active not in left:
        expected = f"no open step in phase {phase.number}, which is closed"
        actual = f"{some_of([step.ref for step in left])} is open"
        fix = f"stepwell validate --reopen {phase.number}"
        return Finding(type="phase-has-open-steps", level=NOTICE, expected=expected, actual=actual, fix=fix)
    if not is_tagged and phase.result != "imported" and not left:
        # A shallow clone may lack the commit to tag.
        fix = DEEPEN if is_shallow() else close
        return Finding(type="tag-mismatch", level=NOTICE, expected=tag, actual="no such tag here", fix=fix)
    return None


def _tagged_by_hand(project: Project, phase: Phase, tag: str, target: str, head: str | None) -> Finding | None:
    """Not so when the tag is another branch's, or the phase was closed there and has been reopened."""

    def judge() -> list[Finding]:
        from stepwell.store.records.history import closing_at

        ref = f"refs/tags/{tag}"
        if closing_at(project.git, ref, phase.path) or not project.git.is_ancestor(ref):
            return []
        expected, actual = f"no tag while phase {phase.number} is open", f"{tag}, which `phase close` did not make"
        fix = f"git tag --delete {quote(tag)}"
        return [Finding(type="tag-mismatch", level=ALARM, expected=expected, actual=actual, fix=fix)]

    key = [head, tag, phase.path, target]
    return next(iter(answer_cache.findings(project.layout, f"tag-{phase.number}", key, judge)), None)
