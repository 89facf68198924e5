"""What a person is shown to judge one item by."""

from __future__ import annotations

from stepwell.core import subjects, task_patch, task_versions, verdicts
from stepwell.core.queue import load_queue
from stepwell.model.errors import Refused
from stepwell.model.gate import Gate
from stepwell.model.task import Task
from stepwell.review import doubts, patches, versions
from stepwell.review.finished import Finished, finished_in, history_since, name_of
from stepwell.review.item import Detail, Item, Verdict, ref_asked_about
from stepwell.review.items import closed_item, list_items
from stepwell.review.landed import Branch, find_landed, run_branches
from stepwell.review.waiting_gates import digest_of, gates_named, in_worktree
from stepwell.store.project import Project
from stepwell.store.records import task_files
from stepwell.store.state import run_results, sent_back
from stepwell.store.state.sent_back import SentBack


def detail_of(project: Project, ref: str) -> Detail:
    branches = run_branches(project)
    items = list_items(project, branches)
    found = [item for item in items if item.id == ref] or [item for item in items if item.step == ref]
    if len(found) > 1:
        ids = " and ".join(item.id for item in found)
        raise Refused("ambiguous-step", f"Step {ref} names more than one task: {ids}.", "Give the id.")
    if not found:
        return _of_done(project, load_queue(project).find(ref))
    item = found[0]
    if item.kind == "landed" and (landed := find_landed(branches, item.id)):
        return _of_finished(project, item, landed[1])
    detail = Detail(item=item, digest=subjects.digest(item.kind, item.summary, item.branch or ""))
    with in_worktree(project, item.worktree) as there:
        if task := load_queue(there).by_id.get(item.id):
            detail = detail.replace(body=task_files.read_page(there.layout, task.path).body.strip())
        if item.kind == "gate" and (placed := next(iter(gates_named(project, item.id)), None)):
            # The digest is taken first, so that it can never vouch for something newer than what is shown.
            detail = detail.replace(gate=placed.gate, digest=digest_of(project, placed))
            if asked := _asked_about(there, branches, placed.gate):
                item = item.replace(proof=asked.item.proof, result=asked.item.result, doubts=asked.item.doubts)
                return asked.replace(item=item, gate=placed.gate, digest=detail.digest)
            version = versions.at_gate(project, placed)
        else:
            version = versions.of_parked(project, item.id) if item.branch else task_versions.in_progress(there, item.id)
    return _completed(project, detail, version)


def _asked_about(project: Project, branches: list[Branch], gate: Gate) -> Detail | None:
    """The work that an agent asks to accept, reject or undo."""
    ref = ref_asked_about(gate)
    if ref and (landed := find_landed(branches, ref)):
        branch, finished = landed
        return _of_finished(project, closed_item(project, finished.task, finished.closing, branch.name), finished)
    done = [task for task in load_queue(project).matching(ref) if task.status == "done"] if ref else []
    return _of_done(project, done[0]) if done else None


def _of_done(project: Project, task: Task) -> Detail:
    if task.status != "done":
        message = f"Nothing of {name_of(task)} waits for you."
        raise Refused("nothing-to-review", message, "`stepwell review` lists what does.")
    git, page = project.git, task_files.read_page(project.layout, task.path)
    item = closed_item(project, task, page.closing, None)
    history = history_since(git, "HEAD", task.id) if git.head() else []
    finished = next((each for each in finished_in(git, history, "HEAD") if each.task.id == task.id), None)
    if finished:
        return _of_finished(project, item, finished)
    detail = Detail(
        item=item.replace(actions=[], verbs=[]),
        digest="",
        body=page.body.strip(),
        remarks=[*item.remarks, "No commit is this task's alone, as after a squash or an import, so there is no diff."],
        verdict=doubts.verdict_in(page.closing),
    )
    return _completed(project, detail, None)


def _of_finished(project: Project, item: Item, finished: Finished) -> Detail:
    base, tree = patches.own_change(project, finished)
    verdict = doubts.verdict_in(finished.closing)
    detail = Detail(item=item, digest=finished.digest, body=finished.body, remarks=item.remarks, verdict=verdict)
    return _completed(project, detail, SentBack(task=item.id, about="work", content=tree, base=base))


def _completed(project: Project, detail: Detail, version: SentBack | None) -> Detail:
    task_id = detail.item.id
    result = run_results.read(project, task_id)
    if result and (detail.item.branch or (detail.item.kind, result.state) == ("done", "landed")):
        detail = detail.replace(attempts=result.attempts or None, last_message=result.last_message or None)
        if detail.item.kind == "parked" and (more := result.reason.strip().removeprefix(detail.item.summary)):
            detail = detail.replace(failure=more.strip("\n"))
    if version is None:
        return detail
    if earlier := next((each for each in sent_back.of_task(project, task_id) if each.about == version.about), None):
        since = versions.diff_between(project, earlier, version)
        detail = detail.replace(since_rejected=since and _cut(since), rejected_for=earlier.reason or None)
    if version.about != "work":
        return detail.replace(plan=version.content)
    diff = versions.diff(project, version.base, version.content)
    verdict = detail.verdict or _verdict_on(project, version)
    return detail.replace(diff=_cut(diff), diff_is_cut=len(diff) > versions.MOST_CHARACTERS, verdict=verdict)


def _verdict_on(project: Project, work: SentBack) -> Verdict | None:
    if verdicts.latest(project, work.task) is None:
        return None
    found = verdicts.for_patch(project, work.task, task_patch.between(project, work.base, work.content))
    return doubts.verdict_in({"verdict": found.as_record()}) if found else None


def _cut(diff: str) -> str:
    limit = versions.MOST_CHARACTERS
    return diff if len(diff) <= limit else diff[:limit].rpartition("\n")[0]
