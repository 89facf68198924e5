"""The rules of `audit` for commits that mark a task or phase as done, if it is still done at the range's tip."""

from __future__ import annotations

from collections.abc import Iterator

from stepwell.audit import commit_kinds, commit_reader
from stepwell.audit.altered_closings import AlteredClosings
from stepwell.audit.closings import flaw_in, name_of, reopening, was_red, without_approval, without_evidence
from stepwell.audit.commit_reader import PastCommit
from stepwell.audit.range_history import Past, Version, is_closable
from stepwell.audit.rechecks import Rechecks
from stepwell.model.closing import entries, paths_of, result_of
from stepwell.model.commit_message import EVIDENCE_TRAILER, TASK_TRAILER
from stepwell.model.finding import ALARM, NOTICE, Finding
from stepwell.model.phase import PHASE_TRAILER, Phase
from stepwell.model.task import Task
from stepwell.model.text import some_of

_UNCONFIRMED = "evidence-unconfirmed"


def judge_closings(past: Past, *, alarms_only: bool = False) -> Iterator[Finding]:
    """`alarms_only` spares the comparisons that could give no more than a notice."""
    altered, rechecks = AlteredClosings(past), Rechecks(past)
    for version, commits in standing_closings(past):
        # A cherry-pick, or a reverted revert, brings a closing in again: one commit that proves it is enough.
        verdicts = [(_judge(past, altered, version, commit, alarms_only), commit) for commit in commits]
        finding, commit = min(verdicts, key=lambda each: (each[0] is not None, each[0] and each[0].level == ALARM))
        if finding and finding.type == _UNCONFIRMED:
            finding = rechecks.of_closing(finding, version, commit)
        if finding:
            yield finding.replace(commit=commit.hash, path=version.record.path)
    yield from _reverted(past)


def standing_closings(past: Past) -> list[tuple[Version, list[PastCommit]]]:
    """Each closed record as it is at the tip, with the commits that gave it that closing."""
    at_tip: dict[str, Version] = {}
    arrivals: dict[str, list[tuple[Version, PastCommit]]] = {}
    for commit in past.commits:
        changes = [change for change in commit.changes if is_closable(change.path)]
        earlier: dict[str, list[object]] = {}
        for change in changes:
            for old in (past.version(blob, change.path) for blob in change.before):
                if old and old.is_closed:
                    earlier.setdefault(old.key, []).append(old.closing)
        for change in changes:
            if change.after and (new := past.version(change.after, change.path)) and new.is_closed:
                if past.stands(change.path, change.after):
                    at_tip[new.key] = new
                if new.closing not in earlier.get(new.key, ()):
                    arrivals.setdefault(new.key, []).append((new, commit))
    found = (
        (version, [commit for new, commit in arrivals.get(key, ()) if new.closing == version.closing])
        for key, version in at_tip.items()
    )
    return [(version, commits) for version, commits in found if commits]


def _judge(
    past: Past, altered: AlteredClosings, version: Version, commit: PastCommit, alarms_only: bool
) -> Finding | None:
    record, closing = version.record, version.closing
    if flaw := flaw_in(record, closing, past.config_before(commit)):
        return flaw
    if past.config_before(commit) is None:
        return None  # it came with the records themselves, or a shallow clone ends here
    result = result_of(closing)
    if result == "imported":
        was_here = record.path in commit.modified
        return _unconfirmed(version, "it was open here, and is now closed as `imported`") if was_here else None
    if flaw := _unapproved_stages(past, version, commit):
        return flaw
    squashed = commit_kinds.is_squash(commit.message)
    if isinstance(record, Phase) and not squashed and (left := _open_steps(past, record, commit)):
        expected = f"every step of phase {record.number} done or dropped when it closed"
        actual = f"{some_of(left)} stood open"
        return Finding(type="phase-closed-early", level=ALARM, expected=expected, actual=actual, fix=reopening(record))
    vouched = _is_vouched_for(version, commit)
    if not vouched and (reason := _contradiction(past, version, commit, squashed)):
        return without_evidence(record, reason)
    if vouched and not squashed and (flaw := altered.judge(version, commit)):
        return flaw
    if alarms_only:
        return None
    if past.work_of(commit) == closing["work"]:
        return _checks_left_out(past, version, commit)
    if result == "partial":
        return _unconfirmed(version, "its checks also saw files that were never committed")
    cause = "a rebase, an amend or a squash" if vouched else "a squash that dropped its trailers"
    return _unconfirmed(version, f"the commit's files differ from those that were checked, as after {cause}")


def _unapproved_stages(past: Past, version: Version, commit: PastCommit) -> Finding | None:
    task = version.record
    if not (isinstance(task, Task) and (task.workflow or version.closing.get("workflow"))):
        return None
    from stepwell.model.workflow import missing_approvals

    return without_approval(task, missing_approvals(task.workflow, version.closing, past.workflows_before(commit)))


def _is_vouched_for(version: Version, commit: PastCommit) -> bool:
    """Whether the message has the trailers that Stepwell writes with this closing."""
    record, closing = version.record, version.closing
    if isinstance(record, Phase):
        return bool(commit.trailers(PHASE_TRAILER))
    evidence = f"{result_of(closing)} {closing['work']}"
    return record.id in commit.trailers(TASK_TRAILER) and evidence in commit.trailers(EVIDENCE_TRAILER)


def _contradiction(past: Past, version: Version, commit: PastCommit, squashed: bool) -> str | None:
    """Why no rewriting of history explains a closing that its commit does not vouch for."""
    project, record, closing = past.project, version.record, version.closing
    if reason := was_red(project, closing):
        return reason
    if squashed or commit_kinds.reverted_by(commit.message):
        return None
    stated = commit.trailers(EVIDENCE_TRAILER)
    if isinstance(record, Task) and stated and commit.trailers(TASK_TRAILER) == [record.id]:
        return f"its commit's trailer names another check result: {stated[0]}"
    if closing.get("no_changes") or past.work_in(commit):
        return None
    if past.work_of(commit) != closing["work"]:
        return "its commit has no work, no evidence trailer, and other content than `closed.work`"
    return None


def _checks_left_out(past: Past, version: Version, commit: PastCommit) -> Finding | None:
    config = past.config_at(commit.hash)
    ran = [(check.get("command"), {*paths_of(check)}) for check in entries(version.closing, "checks")]
    names = [
        check.name
        for check in (config.checks if config else ())
        if (check.command, {*check.paths}) not in ran and (check.command, set()) not in ran
    ]
    if not names:
        return None
    return _unconfirmed(version, f"the committed config has checks that it did not run: {some_of(names)}")


def _open_steps(past: Past, phase: Phase, commit: PastCommit) -> list[str]:
    """Those that were open then, and still are."""
    now = {task.id for task in past.open_tasks if task.phase == phase.number}
    return [task.ref for task in past.tasks_at(commit.hash) if task.id in now and task.is_open] if now else []


def _unconfirmed(version: Version, reason: str) -> Finding:
    expected = f"evidence of {name_of(version.record)} for this commit's content"
    return Finding(type=_UNCONFIRMED, level=NOTICE, expected=expected, actual=reason, fix="stepwell check")


def _reverted(past: Past) -> Iterator[Finding]:
    """Reverting a closing commit reopens its task, unless the task's file was kept out of the revert."""
    undone: set[str] = set()
    for revert in past.commits:
        targets = [] if revert.hash in undone else commit_kinds.reverted_by(revert.message)
        undone.update(targets)
        if not targets or commit_kinds.is_squash(revert.message):
            continue
        for commit in commit_reader.read_commits(past.project.git, "--no-walk", "--ignore-missing", *targets):
            for change in commit.changes if commit.trailers(TASK_TRAILER) else ():
                if (
                    change.after
                    and is_closable(change.path)
                    and (task := _still_closed(past, change.path, change.after))
                ):
                    yield Finding(
                        type="reverted-but-done",
                        level=ALARM,
                        expected=f"task {task.ref} open, since its commit {commit.hash[:7]} was reverted",
                        actual="it is still done",
                        fix=reopening(task),
                        path=task.path,
                        commit=revert.hash,
                    )


def _still_closed(past: Past, path: str, blob: str) -> Task | None:
    then, tip_blob = past.version(blob, path), past.files(path).get(path)
    now = past.version(tip_blob, path) if tip_blob else None
    if then and now and then.is_closed and now.is_closed and then.closing == now.closing:
        return now.record if isinstance(now.record, Task) else None
    return None
