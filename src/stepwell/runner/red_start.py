"""Whether the branch is green before any task, so that no task takes the blame for it."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from stepwell.core import checks
from stepwell.core.checks import Progress
from stepwell.model.config import Check
from stepwell.model.errors import Refused
from stepwell.runner import second_chance
from stepwell.runner.report import headline
from stepwell.runner.worker import Interrupted, Worker, actor_of
from stepwell.runner.worktrees import opened

_PATIENCE_SECONDS = 15  # past them, agents start while the checks go on


@contextmanager
def checking_the_start(worker: Worker, *, has_work: bool) -> Iterator[threading.Event]:
    """Gives an event that is set once agents may start. The end of the block ends the checks."""
    may_start, is_over = threading.Event(), threading.Event()

    def progress(_check: Check, _elapsed: float) -> None:
        if is_over.is_set() or worker.stopping.is_set():
            raise Interrupted

    def let_start() -> None:
        may_start.set()
        worker.changed.set()

    def check() -> None:
        try:
            if has_work:
                _check(worker, progress)
        except Interrupted:
            pass
        except Exception as error:
            worker.stop(error)
        finally:
            let_start()

    thread, timer = threading.Thread(target=check, daemon=True), threading.Timer(_PATIENCE_SECONDS, let_start)
    thread.start()
    if not worker.options.require_green:
        timer.start()
    try:
        yield may_start
    finally:
        is_over.set()
        timer.cancel()
        thread.join()


def _check(worker: Worker, progress: Progress) -> None:
    tip, branch = worker.run_branch.tip(), worker.run_branch.branch
    with worker.worktrees.spare() as spare:
        worker.worktrees.hold_exactly(spare(), tip)
        failure = _failure_in(worker, spare(), progress)
    if not failure or worker.run_branch.tip() != tip or worker.stopping.is_set():
        return
    if worker.options.require_green:
        hint = "Fix that first. Without `--require-green`, tasks go one at a time until one has fixed it."
        raise Refused("red-start", f"Branch {branch} is red before any task. {failure}", hint)
    worker.red_branch = failure
    worker.say(
        f"Branch {branch} is red before any task, twice running. {headline(failure)} "
        "Until it is green, tasks go one at a time, issues first, with this failure in their brief.",
        needs_person=True,
    )


def _failure_in(worker: Worker, root: str, progress: Progress) -> str:
    with opened(root) as project:
        if checks.are_green(project):
            return ""
        worker.set_up(None, project)
        try:
            results, _, _ = second_chance.verify(
                project, actor_of("start"), project.config.checks, progress, fresh=False
            )
            checks.require_green(results, "")
        except Refused as refusal:
            return refusal.message
    return ""
