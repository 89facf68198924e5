"""The version of a plan or of work that is up for review, and the diffs by which it is judged."""

from __future__ import annotations

import difflib

from stepwell.core import subjects, task_versions
from stepwell.review.waiting_gates import PlacedGate, in_worktree
from stepwell.store.layout import JOURNAL, LEARNINGS, NOTES, PHASES, TASKS, WORK
from stepwell.store.project import Project
from stepwell.store.state import parked, run_results
from stepwell.store.state.sent_back import SentBack
from stepwell.system import tree_merge, trees

MOST_CHARACTERS = 1_000_000
_BOOKKEEPING = (TASKS, PHASES, WORK, NOTES, LEARNINGS, JOURNAL)


def at_gate(project: Project, placed: PlacedGate) -> SentBack | None:
    """None where the gate is about neither a text nor a task's work."""
    gate = placed.gate
    if placed.worktree is None:
        work = of_parked(project, gate.target)
        if not (work and gate.covers in task_versions.TEXTS):
            return work
        text = project.git.show(work.content, subjects.path_of(gate.covers, gate.target)) or ""
        return SentBack(task=gate.target, about=gate.covers, content=text)
    with in_worktree(project, placed.worktree) as there:
        return task_versions.at_gate(there, gate)


def of_parked(project: Project, task_id: str) -> SentBack | None:
    result = run_results.read(project, task_id)
    kept = (result and result.commit) or parked_branch(project, task_id)
    commit = kept and project.git.resolve(f"{kept}^{{commit}}")
    if not commit:
        return None
    base = (result and result.base) or project.git.resolve(f"{commit}^")
    return SentBack(task=task_id, about="work", content=commit, base=base)


def parked_branch(project: Project, task_id: str) -> str | None:
    result = run_results.read(project, task_id)
    return (result and result.branch) or parked.branch_of(project, task_id)


def diff(project: Project, old: str | None, new: str) -> str:
    """Git sums up a huge file in one line, as it does a binary one."""
    settings = ("-c", "core.quotePath=false", "-c", f"core.bigFileThreshold={MOST_CHARACTERS // 2}")
    options = ("-r", "-p", "-M", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")
    left_out = (f":(exclude,literal){folder}" for folder in _BOOKKEEPING)
    git = project.git
    patch = git.run(*settings, "diff-tree", *options, old or trees.empty_tree(git), new, "--", *left_out)
    return patch.encode(errors="surrogateescape").decode(errors="replace")


def diff_between(project: Project, old: SentBack, new: SentBack) -> str | None:
    """Others' work that came between the two is left out. None once git has pruned the older one."""
    if new.about in task_versions.TEXTS:
        name = subjects.path_of(new.about, new.task)
        sides = (subjects.comparable(each.content).split("\n") for each in (old, new))
        return "\n".join(difflib.unified_diff(next(sides), next(sides), f"a/{name}", f"b/{name}", lineterm=""))
    if not all(project.git.resolve(f"{each}^{{tree}}") for each in (old.content, old.base or old.content)):
        return None
    before = old.content
    if old.base and new.base and old.base != new.base:
        before = tree_merge.merge(project.layout.git_dir, [old.base], new.base, old.content, force=True).tree
    return diff(project, before, new.content)
