"""Going back to a phase's tag with one forward commit, which keeps every plan and decision made since.

The plan is saved before the first file changes, so a retry finishes what a kill cut short.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress

from stepwell.core import approvals, commits, working_memory
from stepwell.core.content import is_work, read_content
from stepwell.core.queue import load_queue
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused
from stepwell.model.gate import Gate
from stepwell.model.phase import ROLLBACK_TRAILER, Phase, tag_name
from stepwell.model.record import Record
from stepwell.model.task import Task, number_key
from stepwell.model.text import counted, some_of
from stepwell.model.wiring import INSTRUCTION_FILES
from stepwell.planning import phases
from stepwell.planning.phase_tags import BACKUPS
from stepwell.store.layout import RECORDS
from stepwell.store.project import Project
from stepwell.store.records import batch, history, task_files
from stepwell.store.state import closings, events, hook_state
from stepwell.store.state.paths import rollback_plan
from stepwell.system import clock, files, trees
from stepwell.system.git import nul_list

# Where hosts keep hooks, skills and instructions. Files there that mention Stepwell are its wiring, not code.
_WIRING = (":(glob).*/**", ".mcp.json", "opencode.json", *INSTRUCTION_FILES)
_SUBMODULE = "160000 "


class Rollback(Record):
    phase: str
    tag: str
    head: str
    target: str  # the tag's commit
    backup: str  # the ref that keeps `head`
    files: dict[str, str]  # as `trees.differences` gives them
    kept: list[str]  # files that differ from the tag, and stay: wiring and submodules
    tasks: dict[str, str]  # those to reopen: id to what people call it
    phases: list[str]
    tags: dict[str, str]  # the tags of those phases, each with its object
    records: dict[str, str | None]  # the files of those tasks and phases, as they were
    in_history: bool  # False after a rebase or squash

    @property
    def is_empty(self) -> bool:
        return not (self.files or self.records)


def preview(project: Project, number: str) -> Rollback:
    project.require_config()
    queue, git = load_queue(project), project.git
    phase = phases.find_phase(queue, number)
    for problem in queue.problems:
        raise problem.refusal("Fix it first: it may need reopening.")
    tag = tag_name(project.config, phase)
    head, target = git.head(), git.resolve(f"refs/tags/{tag}^{{commit}}")
    if not phase.closed:
        message = f"Phase {phase.number} is not closed, so it has no tag to go back to."
        raise Refused("phase-open", message, "`stepwell phase list` shows the closed phases.")
    if not (head and target):
        hint = f"Run `git fetch --tags`, or `stepwell phase close {phase.number}` to make it again."
        raise Refused("no-tag", f"The tag {tag} is not in this clone.", hint)
    changes = {path: blob for path, blob in trees.differences(git, head, target).items() if is_work(project, path)}
    kept = _kept_files(project, head, target, changes)
    undone = [task for task in queue.tasks if task.status == "done" and _is_later(project, task, phase, target)]
    reopened = [each for each in queue.phases if each.closed and _is_later(project, each, phase, target)]
    tags = {name: git.resolve(f"refs/tags/{name}") for name in (tag_name(project.config, each) for each in reopened)}
    return Rollback(
        phase=phase.number,
        tag=tag,
        head=head,
        target=target,
        backup=f"{BACKUPS}/{clock.name_stamp()}/head",
        files={path: blob for path, blob in changes.items() if path not in kept},
        kept=sorted(kept),
        tasks={task.id: task.ref for task in sorted(undone, key=lambda task: task.ref)},
        phases=[each.number for each in reopened],
        tags={name: found for name, found in tags.items() if found and name != tag},
        records=batch.read_all(project.layout, [task.path for task in undone] + [each.path for each in reopened]),
        in_history=git.is_ancestor(target),
    )


def roll_back(
    project: Project, actor: Actor, number: str, confirm: Callable[[Rollback], None] = lambda plan: None
) -> tuple[Rollback, str | None]:
    """What was done, and its commit. `confirm` sees the plan before anything changes, and may refuse."""
    with project.committing():
        commits.require_no_operation(project)
        phase = phases.find_phase(load_queue(project), number)
        plan, commit = _interrupted(project, phase)
        if plan is None:
            plan = preview(project, number)
            if plan.is_empty:
                return plan, None
            _require_clear(project, plan, resumed=False)
            _require_person(project, actor, phase, plan)
            confirm(plan)
            _require_clear(project, plan, resumed=False)
            hook_state.write_json(rollback_plan(project.layout), plan.as_dict())
        elif commit is None:
            _require_clear(project, plan, resumed=True)
        commit = commit or _commit(project, plan)
        _remove_tags(project, plan)
        with project.writing():
            for task_id in plan.tasks.keys() & load_queue(project).by_id.keys():
                closings.delete_of_task(project, task_id)
                events.record(
                    project.layout, actor, "transition", f"reopened by a rollback to {plan.tag}", task=task_id
                )
            approvals.forget(project, phase.ref)
        working_memory.record_position(project)
        files.remove(rollback_plan(project.layout))
    events.record(project.layout, actor, "transition", f"rolled back to {plan.tag}", commit=commit)
    return plan, commit


def describe(plan: Rollback) -> list[str]:
    removed = [path for path, blob in plan.files.items() if blob == trees.DELETED]
    parts = {
        "restore": [path for path, blob in plan.files.items() if blob != trees.DELETED],
        "remove": removed,
        "reopen tasks": list(plan.tasks.values()),
        "reopen phases": plan.phases,
        "remove tags": list(plan.tags),
        "leave as they are": plan.kept,
    }
    lines = [f"{verb}: {some_of(names, 20)}" for verb, names in parts.items() if names]
    rebased = "The tag is not in this branch's history, so what a rebase or merge brought in is undone too."
    return lines if plan.in_history else [*lines, rebased]


def _interrupted(project: Project, phase: Phase) -> tuple[Rollback | None, str | None]:
    """A rollback that was begun here and not finished, and its commit if it got that far."""
    saved = hook_state.read_json(rollback_plan(project.layout))
    if not saved:
        return None, None
    plan = Rollback(**saved)
    commit = project.git.ask("rev-list", "-1", "-F", f"--grep={plan.backup}", f"{plan.head}..HEAD") or None
    if not commit and project.git.head() != plan.head:
        return None, None
    if plan.phase != phase.number:
        hint = f"Finish it first: `stepwell phase rollback {plan.phase}`."
        raise Refused("interrupted", f"A rollback to phase {plan.phase} was interrupted.", hint)
    return plan, commit


def _is_later(project: Project, record: Task | Phase, phase: Phase, target: str) -> bool:
    """Whether its work is undone: it comes after the phase, or was closed after the tag was made."""
    number = record.number if isinstance(record, Phase) else record.phase
    if record is phase:
        return False
    if record.result in (None, "imported"):
        return bool(number and number_key(number) > number_key(phase.number))
    if history.closing_at(project.git, target, record.path):
        return False
    # Its file may have had another name then.
    at = task_files.read_page(project.layout, record.path).closing.get("at")
    return not at or project.git.ask("grep", "-q", "-F", "-e", str(at), target, "--", RECORDS) is None


def _kept_files(project: Project, head: str, target: str, changes: dict[str, str]) -> set[str]:
    mentions = project.git.ask("grep", "-z", "-l", "-i", "-F", "-e", "stepwell", head, "--", *_WIRING) or ""
    wiring = {name.partition(":")[2] for name in mentions.split("\0")}
    both_ways = (*changes.items(), *trees.differences(project.git, target, head).items())
    return changes.keys() & (wiring | {path for path, blob in both_ways if blob.startswith(_SUBMODULE)})


def _require_clear(project: Project, plan: Rollback, *, resumed: bool) -> None:
    """The backup ref keeps only what is committed, so nothing else may be overwritten."""
    if held := load_queue(project).active_claim:
        hint = f"Finish it with `stepwell done`, or give it up with `stepwell release {held.task}`."
        raise Refused("busy", f"Task {held.task} is in progress in this worktree.", hint)
    at_risk = [
        path
        for path, blob in read_content(project).dirty.items()
        if is_work(project, path) and not (resumed and _is_half_restored(project, plan, path, blob))
    ]
    if not resumed:
        tracked = set(project.git.fields("ls-files", "-z"))
        at_risk += [path for path in plan.files if _hides_untracked(project, path, tracked)]
    if at_risk:
        message = f"These files are not committed, and a rollback could lose them: {some_of(sorted(set(at_risk)))}."
        hint = "Commit them with `stepwell commit`, or put them aside with `git stash -u` (`-a` for ignored ones)."
        raise Refused("dirty-tree", message, hint)


def _is_half_restored(project: Project, plan: Rollback, path: str, blob: str) -> bool:
    if path not in plan.files:
        # The older .gitignore may already be back, and show files that the newer one hid.
        return True
    return blob in (plan.files[path], trees.DELETED) or not os.lstat(project.layout.at(path)).st_size


def _hides_untracked(project: Project, path: str, tracked: set[str]) -> bool:
    full = project.layout.at(path)
    if os.path.isdir(full) and not os.path.islink(full):
        return bool(project.git.run("ls-files", "--others", "--", f":(literal){path}"))
    return path not in tracked and os.path.lexists(full)


def _require_person(project: Project, actor: Actor, phase: Phase, plan: Rollback) -> None:
    if actor.in_agent:
        gate = Gate(
            kind="rollback",
            target=phase.ref,
            subject=approvals.digest(plan.target, *plan.files, *plan.tasks),
            context=f"It changes {counted(len(plan.files), 'file')} and reopens {counted(len(plan.tasks), 'task')}.",
            question=f"Roll back to {plan.tag}?",
            covers="work",
            recommendation=f"`stepwell phase rollback {plan.phase} --dry-run` lists them. A backup ref is kept.",
        )
        approvals.require(project, actor, gate)


def _commit(project: Project, plan: Rollback) -> str:
    project.git.run("update-ref", plan.backup, plan.head)
    text = (
        f"{phases.commit_type(project, 'revert')}(phase-{plan.phase}): roll back to {plan.tag}\n\n"
        + "\n".join(describe(plan))
        + f"\n\nThe state before is {plan.backup} ({plan.head[:12]})."
    )
    try:
        _check_out(project, plan.target, plan.files)
        with project.writing():
            batch.write_all(project.layout, {path: _reopened(project, path, plan) for path in plan.records})
        removed_first = sorted(plan.files, key=lambda path: plan.files[path] != trees.DELETED)
        paths = [*removed_first, *commits.changed_under(project, list(plan.records))]
        return commits.make_commit(
            project, paths, commits.own_message(project, text, [(ROLLBACK_TRAILER, plan.tag)])
        ).hash
    except BaseException:
        if project.git.head() == plan.head:
            forward = trees.differences(project.git, plan.target, plan.head)
            _check_out(project, plan.head, {path: forward[path] for path in plan.files})
            batch.put_back(project.layout, plan.records)
            project.git.run("update-ref", "-d", plan.backup)
            files.remove(rollback_plan(project.layout))
        raise


def _reopened(project: Project, path: str, plan: Rollback) -> str:
    page = task_files.read_page(project.layout, path)
    return page.edited({"status": "pending", "closed": None} if page.text_of("id") in plan.tasks else {"closed": None})


def _check_out(project: Project, commit: str, changes: dict[str, str]) -> None:
    """Make these files as they are in `commit`. The index is not touched."""
    for path, blob in changes.items():
        if blob == trees.DELETED:
            # It may be gone already, or a folder that has taken its place.
            with suppress(OSError):
                os.unlink(project.layout.at(path))
                os.removedirs(os.path.dirname(project.layout.at(path)))
    with trees.scratch_index(project.git, project.layout.git_dir) as index:
        index.run("read-tree", commit)
        wanted = [path for path, blob in changes.items() if blob != trees.DELETED]
        index.run("checkout-index", "--force", "-z", "--stdin", feed=nul_list(wanted))


def _remove_tags(project: Project, plan: Rollback) -> None:
    """They are kept beside the backup, and the names are free for the phases to close again."""
    for name, found in plan.tags.items():
        project.git.run("update-ref", f"{plan.backup.removesuffix('/head')}/tags/{name}", found)
        if project.git.resolve(f"refs/tags/{name}") == found:
            project.git.run("update-ref", "-d", f"refs/tags/{name}")
