"""The first run of guessed checks. Nobody has vouched for them, so they run in a scratch worktree."""

from __future__ import annotations

from stepwell.core import checks
from stepwell.core.checks import Progress
from stepwell.core.content import read_content
from stepwell.core.proof.scratch.worktree import scratch_worktree
from stepwell.model.actor import Actor
from stepwell.model.config import Check
from stepwell.model.evidence import Evidence
from stepwell.model.record import Record
from stepwell.store.project import Project
from stepwell.store.state import evidence
from stepwell.system.git import Git


class Trial(Record):
    check: Check
    result: Evidence
    edited: list[str]  # files that it changed or deleted in the scratch worktree


def try_checks(project: Project, actor: Actor, guessed: list[Check], progress: Progress) -> list[Trial]:
    """Only a green run that edited nothing is kept as evidence: a red one may just lack a build folder."""
    work, trials = read_content(project).work, []
    with scratch_worktree(project.git, work) as (folder, variables):
        copy = Git(folder)
        for check in guessed:
            result = checks.run_in(folder, project, actor, check, work, progress, variables)[1]
            edited = copy.fields("diff", "-z", "--name-only", "--ignore-submodules", "HEAD", "--")
            trials.append(Trial(check=check, result=result, edited=edited))
            if edited:
                copy.run("reset", "--quiet", "--hard", "--no-recurse-submodules")
            elif result.green:
                with project.writing(touches_tasks=False):
                    evidence.save(project, result, None)
    return trials
