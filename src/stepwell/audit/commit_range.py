"""`stepwell audit`: check a range of commits. It needs only a clone, and changes no file."""

from __future__ import annotations

from collections.abc import Iterator

from stepwell.audit import commit_kinds, commit_reader
from stepwell.audit.closing_commits import judge_closings
from stepwell.audit.commit_reader import PastCommit
from stepwell.audit.flagged_closings import FlagNotice, flags_in
from stepwell.audit.mass_deletions import find_wipes
from stepwell.audit.range_history import Past
from stepwell.audit.rechecks import Rechecks
from stepwell.audit.rewritten_decisions import rewritten
from stepwell.model.commit_message import RECORDS_TRAILER, TASK_TRAILER, objection
from stepwell.model.errors import Refused
from stepwell.model.finding import ALARM, DEEPEN, NOTICE, Finding
from stepwell.model.phase import ROLLBACK_TRAILER, tag_name
from stepwell.model.record import Record
from stepwell.model.text import clip, some_of
from stepwell.store.layout import CONFIG, DECISIONS, is_under
from stepwell.store.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.planning.decision_files import Decision


class Audit(Record):
    commits: int
    findings: list[Finding]
    flags: list[FlagNotice] = []


def audit(project: Project, revisions: str | None) -> Audit:
    """`revisions` is a range as `git log` takes it. The default is every commit since Stepwell was set up."""
    git = project.git
    shallow = git.run("rev-parse", "--is-shallow-repository") == "true"
    parsed = git.ask("rev-parse", "--revs-only", "--end-of-options", revisions or "HEAD", "--")
    limits = [line for line in (parsed or "").split("\n") if line and not line.startswith("-")]
    tip = next((each for each in limits if not each.startswith("^")), None)
    if tip is None:
        usual = "Give a range such as origin/main..HEAD." if git.head() else "Make a first commit."
        hint = f"This clone is shallow: run `{DEEPEN}`." if shallow else usual
        raise Refused("no-such-range", f"`{revisions or 'HEAD'}` names no commits in this clone.", hint)
    set_up = git.run("log", "--format=%P,", "--diff-filter=A", tip, "--", CONFIG).split("\n")[-1]
    if not (set_up or git.show(tip, CONFIG)):
        message = f"No commit up to {tip[:12]} holds {CONFIG}, so there are no records to audit."
        raise Refused("no-records", message, "Commit them with `stepwell commit --records`.")
    earlier = [f"^{parent}" for parent in set_up.rstrip(",").split()]
    past = Past(project, tip, commit_reader.read_commits(git, *limits, *earlier))
    findings = [*_shapes(past), *_about_records(past, alarms_only=False)]
    if shallow:
        findings += [
            _about(commit, "history-shallow", NOTICE, "the commits before it", "this clone ends here", DEEPEN)
            for commit in past.commits
            if not commit.parents
        ]
    return Audit(commits=len(past.commits), findings=findings, flags=list(flags_in(past)))


def alarms_in(project: Project, tip: str, *revisions: str) -> list[Finding]:
    """What drift wants of new commits: the alarms about records, not about the shape of messages."""
    findings = _about_records(read_past(project, tip, *revisions), alarms_only=True)
    return [finding for finding in findings if finding.level == ALARM]


def read_past(project: Project, tip: str, *revisions: str) -> Past:
    """What every rule needs of these commits. It asks only git, so another thread may read it ahead."""

    def read() -> Past:
        past = Past(project, tip, commit_reader.read_commits(project.git, *revisions))
        for commit in past.commits:
            past.config_before(commit)
        return past

    return project.once("past", (tip, revisions), read)


def _about_records(past: Past, *, alarms_only: bool) -> list[Finding]:
    """A commit that deletes the project breaks most rules at once, and gets one alarm with one repair."""
    wipes = dict(find_wipes(past.project.git, past.tip, past.commits))
    contents = (finding for finding in _contents(past) if finding.commit not in wipes)
    records = (*judge_closings(past, alarms_only=alarms_only), *_decisions(past))
    return [*filter(None, wipes.values()), *contents, *(each for each in records if not wipes.get(each.commit or ""))]


def _shapes(past: Past) -> Iterator[Finding]:
    for commit in past.commits:
        config = past.config_before(commit)
        if config is None or len(commit.parents) != 1 or _is_written_by_stepwell(commit):
            continue
        in_task = bool(commit.trailers(TASK_TRAILER))
        squashed = commit_kinds.is_squash(commit.message)
        # A task's trailer vouches for the step: its number may have changed since.
        names_task = (lambda ref: True) if in_task else past.names_task
        if problem := objection(commit.subject, config.commit, in_task=in_task and not squashed, names_task=names_task):
            expected = f'a subject that `[commit] style = "{config.commit.style}"` allows'
            actual = f"`{clip(commit.subject, 80)}`: {problem}"
            yield _about(commit, "commit-shape", ALARM, expected, actual, _rework(commit))


def _contents(past: Past) -> Iterator[Finding]:
    """Commits that say what they hold, and so get past the commit-msg hook and drift, must hold just that."""
    for commit in past.commits:
        if len(commit.parents) != 1 or commit_kinds.is_squash(commit.message):
            continue
        if rollbacks := commit.trailers(ROLLBACK_TRAILER):
            yield from _rollback(past, commit, rollbacks[0])
        elif commit.trailers(RECORDS_TRAILER) or commit_kinds.ends_a_session(commit.subject):
            code = [path for path in past.work_in(commit) if not commit_kinds.is_wiring(commit.subject, path)]
            expected, actual = f"only records in `{clip(commit.subject, 60)}`", f"it also changes {some_of(code)}"
            if code:
                yield _about(commit, "code-in-records-commit", ALARM, expected, actual, _rework(commit))


def _rollback(past: Past, commit: PastCommit, tag: str) -> Iterator[Finding]:
    """A rollback changes code, but only to what it was at the phase's tag."""
    project, expected = past.project, f"the code of {tag}"
    if not any(tag_name(project.config, phase) == tag for phase in past.phases_at(commit.hash) if phase.closed):
        yield _about(commit, "code-in-records-commit", ALARM, expected, "no phase was closed so", _rework(commit))
        return
    target = project.git.resolve(f"refs/tags/{tag}^{{commit}}")
    if target is None:
        yield _about(commit, "rollback-unconfirmed", NOTICE, expected, "that tag is not here", "git fetch --tags")
        return
    differing = set(project.git.fields("diff-tree", "-r", "-z", "--name-only", target, commit.hash))
    if code := [path for path in past.work_in(commit) if path in differing]:
        actual = f"it differs in {some_of(code)}, as after a rebase, an amend or a later closing"
        look = f"git diff {target[:12]} {commit.hash[:12]}"
        finding = _about(commit, "rollback-unconfirmed", NOTICE, expected, actual, "stepwell check")
        if unconfirmed := Rechecks(past).at_tip(finding.replace(hint=f"`{look}` shows the difference.")):
            yield unconfirmed


def _decisions(past: Past) -> Iterator[Finding]:
    """The first accepted text of each decision that these commits touch must still be there, under any number."""
    first: dict[str, tuple[Decision, str, PastCommit]] = {}
    for commit in past.commits:
        for change in commit.changes:
            for blob in change.before if is_under(change.path, DECISIONS) else ():
                old = past.decision(blob, change.path)
                if old and old.is_as_accepted and not commit_kinds.reverted_by(commit.message):
                    first[old.path] = (old, blob, commit)
    if not first:
        return
    now = [each for path, blob in past.files(DECISIONS).items() if (each := past.decision(blob, path))]
    for old, blob, commit in first.values():
        if any(each.keeps(old) for each in now):
            continue
        holder = None
        if not any(each.path == old.path for each in now):
            holder = next(parent for parent in commit.parents if past.blob_at(parent, old.path) == blob)
        yield rewritten(old, holder).replace(commit=commit.hash)


def _is_written_by_stepwell(commit: PastCommit) -> bool:
    return bool(commit.trailers(RECORDS_TRAILER) or commit.trailers(ROLLBACK_TRAILER))


def _rework(commit: PastCommit) -> str:
    return f"git rebase --interactive {commit.hash[:12]}^"


def _about(commit: PastCommit, kind: str, level: str, expected: str, actual: str, fix: str) -> Finding:
    return Finding(type=kind, level=level, expected=expected, actual=actual, fix=fix, commit=commit.hash)
