"""Running the checks on a tree that no worktree has, unless there is evidence for it already."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from stepwell.core import acceptance, check_paths, checks
from stepwell.core.checks import Progress
from stepwell.core.content import work_of
from stepwell.core.proof.scratch.worktree import Variables, scratch_worktree
from stepwell.model.actor import Actor
from stepwell.model.config import Check
from stepwell.model.errors import Refused
from stepwell.model.evidence import Evidence
from stepwell.model.task import Task
from stepwell.review.waiting_gates import in_worktree
from stepwell.store.layout import CONFIG
from stepwell.store.project import Project
from stepwell.store.records import history
from stepwell.store.state import paths
from stepwell.system import clock, process


class Checker:
    def __init__(self, project: Project, actor: Actor, progress: Progress) -> None:
        self.project, self.actor, self.progress = project, actor, progress
        self._purpose = ""
        self._results: dict[tuple[str, ...], Evidence] = {}  # by work hash, command and paths

    def explain(self, purpose: str) -> None:
        """From now on the progress says this, or a search would look like one check running over and over."""
        self._purpose = purpose

    def failures(self, tree: str, tasks: Iterable[Task] = ()) -> list[Evidence]:
        """Of the tree's own checks, and these tasks' acceptance commands."""
        return self._failures(tree, self._checks_of(tree, tasks))

    def new_failures(self, tree: str, before: str, tasks: Iterable[Task] = ()) -> list[Evidence]:
        """Less those that `before` has too."""
        wanted = self._checks_of(tree, tasks)
        red = {_identity(result): result for result in self._failures(tree, wanted)}
        for result in self._failures(before, [check for check in wanted if _identity(check) in red]):
            red.pop(_identity(result), None)
        return list(red.values())

    def _checks_of(self, tree: str, tasks: Iterable[Task]) -> list[Check]:
        config = history.config_at(self.project.git, tree)
        if config is None:
            raise Refused("bad-file", f"The result's {CONFIG} cannot be read.", "Merge by hand, and fix that file.")
        own = (
            Check(name=f"{name} of {task.ref}", command=command, timeout=config.longest_timeout)
            for task in tasks
            for name, command in acceptance.named(task.acceptance_commands).items()
        )
        return list({_identity(check): check for check in (*own, *config.checks)}.values())

    def _failures(self, tree: str, wanted: list[Check]) -> list[Evidence]:
        work = work_of(self.project, tree) if wanted else ""
        for check in wanted:
            known = check_paths.latest(self.project, check, work)
            if known and known.green:
                self._results[work, *_identity(check)] = known
        if unknown := [check for check in wanted if (work, *_identity(check)) not in self._results]:
            self._results |= {(work, *_identity(result)): result for result in self._run(tree, unknown)}
        return [result for check in wanted if not (result := self._results[work, *_identity(check)]).green]

    def _run(self, tree: str, wanted: list[Check]) -> list[Evidence]:
        """As in a run, a red check is tried once more.

        A pattern may match nothing here, as when the work that made its folder is taken off.
        """
        project = self.project
        setup = partial(_set_up, project) if project.config.run.setup.strip() else None
        with (
            scratch_worktree(project.git, f"{tree}^{{tree}}", setup=setup) as (folder, variables),
            in_worktree(project, folder) as there,
        ):
            there.git.variables.update(variables)
            verify = partial(checks.verify, there, self.actor, progress=self._tell, must_match=False)
            first, _ = verify(wanted)
            red = [check for check, result in zip(wanted, first, strict=True) if not result.green]
            return [*first, *(verify(red)[0] if red else ())]

    def _tell(self, check: Check, elapsed: float) -> None:
        self.progress(check.replace(name=f"{check.name}, {self._purpose}") if self._purpose else check, elapsed)


def _identity(check: Check | Evidence) -> tuple[str, ...]:
    return check.command, *check.paths


def _set_up(project: Project, worktree: str, variables: Variables) -> None:
    config, log = project.config.run, f"{paths.check_logs(project.layout)}/{clock.name_stamp()}-setup.log"
    seconds = config.task_minutes * 60
    if process.run_logged(config.setup, cwd=worktree, log=log, timeout=seconds, variables=variables, tick=_idle) != 0:
        message = f"The `[run] setup` command failed.\n{process.read_tail(log, 2000).strip()}\nWhole log: {log}"
        raise Refused("setup-failed", message, "Fix it, then run the command again.")


def _idle(elapsed: float) -> None:
    """Nobody holds a claim that would have to be renewed."""
