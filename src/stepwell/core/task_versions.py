"""A task's plan or work as it is in this worktree now: to show it, or to compare a later version with."""

from __future__ import annotations

from stepwell.core import subjects
from stepwell.core.content import read_content, split_changes
from stepwell.model.gate import Gate
from stepwell.store.layout import CONFIG
from stepwell.store.project import Project
from stepwell.store.state import claims
from stepwell.store.state.sent_back import SentBack
from stepwell.system import trees

TEXTS = ("plan", "notes")


def at_gate(project: Project, gate: Gate) -> SentBack | None:
    """None where the gate is about neither a text nor a task's work."""
    if gate.covers in TEXTS:
        return SentBack(task=gate.target, about=gate.covers, content=subjects.read(project, gate.covers, gate.target))
    return in_progress(project, gate.target)


def in_progress(project: Project, task_id: str) -> SentBack | None:
    """What `done` would commit in this worktree, with what has been committed since the start."""
    baseline = claims.read_baseline(project, task_id)
    if baseline is None:
        return None
    git, content = project.git, read_content(project)
    with trees.scratch_index(git, project.layout.git_dir) as index:
        index.run("read-tree", *(("--reset", content.head) if content.head else ("--empty",)))
        trees.stage(index, [*split_changes(content, baseline, [])[0], CONFIG])
        tree = index.run("write-tree")
    base = baseline.origin if baseline.origin and git.resolve(f"{baseline.origin}^{{tree}}") else content.head
    return SentBack(task=task_id, about="work", content=tree, base=base)
