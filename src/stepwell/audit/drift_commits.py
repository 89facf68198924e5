"""Checks the commits that are new to this worktree against Stepwell's records."""

from __future__ import annotations

from stepwell.model.finding import ACCEPT, ALTERED, NOTICE, WIPE, Finding
from stepwell.model.text import clip, one_line
from stepwell.store.layout import RECORDS
from stepwell.store.state import answer_cache, drift_marks
from stepwell.system.git import GitFailed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.project import Project

# The number rises with each new alarm, so that commits which passed the older rules are looked at again.
_AUDITED, _SAMPLED = "audited-2", "glanced-2"
_COMMITS_AUDITED = 200
_COMMITS_SAMPLED, _RECORDS_SAMPLED = 20, 100
_WORTH_AN_AUDIT = (f"{RECORDS}/", "Stepwell-", "This reverts commit", "docs(state)")


def in_new_commits(project: Project, head: str | None, *, thorough: bool) -> list[Finding]:
    """The alarms of `audit` for the commits since the last one that raised none here. Each depth has its own mark."""
    depth = _AUDITED if thorough else _SAMPLED
    clean = drift_marks.last_clean(project, depth)
    if head is None or head == clean or project.git.operation_under_way():
        return []
    revisions = _since(clean, head)

    def judge() -> list[Finding]:
        count = _COMMITS_AUDITED if thorough else _newest_to_check(project, revisions)
        if not count:
            return []
        from stepwell.audit.commit_range import alarms_in

        # Drift never asks for history to be rewritten that may be shared already.
        found = alarms_in(project, head, f"-{count}", *revisions)
        return [each if each.path or each.type == WIPE else each.replace(fix=ACCEPT) for each in found]

    try:
        findings = answer_cache.findings(project.layout, depth, revisions, judge)
        if any(finding.type in (WIPE, ALTERED) for finding in findings):
            findings = judge()  # these rest on the index and on runs of the checks too
    except GitFailed as failure:  # as in a partial clone that is offline. They are tried again next time
        expected, actual = "new commits that git can read", clip(one_line(failure.message), 200)
        return [Finding(type="commits-unread", level=NOTICE, expected=expected, actual=actual, fix=ACCEPT, commit=head)]
    if not drift_marks.not_accepted(project, findings):
        drift_marks.note_clean(project, {_SAMPLED: head, depth: head})
    return findings


def are_unseen(project: Project, head: str) -> bool:
    """Whether the quick look has commits to judge."""
    clean = drift_marks.last_clean(project, _SAMPLED)
    return head != clean and not answer_cache.has(project.layout, _SAMPLED, _since(clean, head))


def read_ahead(project: Project, head: str) -> None:
    """Ask git what the quick look will need. It is meant for another thread."""
    clean = drift_marks.last_clean(project, _SAMPLED)
    if not project.git.operation_under_way() and (count := _newest_to_check(project, _since(clean, head))):
        from stepwell.audit.commit_range import read_past

        read_past(project, head, f"-{count}", *_since(clean, head))


def pass_over(project: Project, since: str, commit: str) -> None:
    """Spare the quick look a closing that `done` has just judged and committed. `drift` still audits it."""
    if drift_marks.last_clean(project, _SAMPLED) == since:
        drift_marks.note_clean(project, {_SAMPLED: commit})


def _since(clean: str | None, head: str) -> tuple[str, ...]:
    return ("--ignore-missing", head, *([f"^{clean}"] if clean else []))


def _newest_to_check(project: Project, revisions: tuple[str, ...]) -> int:
    """How many of the newest commits a hook has time to audit; none when they have nothing to do with Stepwell."""
    options = (f"-{_COMMITS_SAMPLED}", "--topo-order", "--format=%x00%B", "--name-only", "-c")
    log = project.once("newest commits", revisions, lambda: project.git.ask("log", *options, *revisions, "--"))
    commits = (log or "").split("\0")[1:]
    count = records = 0
    for number, commit in enumerate(commits, 1):
        records += commit.count(f"{RECORDS}/")
        if records > _RECORDS_SAMPLED:
            break
        if any(sign in commit for sign in _WORTH_AN_AUDIT):
            count = number
    return count
