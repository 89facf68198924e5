"""Checks that run side by side. Each has a thread; the caller's thread keeps the database and the progress."""

from __future__ import annotations

import queue
import threading
from contextlib import ExitStack

from stepwell.core.check_progress import Progress, following
from stepwell.core.check_run import CheckRun

# A run, and the seconds that it has taken, its error, or None at its end.
_News = tuple[CheckRun, float | BaseException | None]


class _Stopped(Exception):
    pass


def side_by_side(runs: list[CheckRun], progress: Progress, tick: Progress) -> None:
    """A red check leaves the others to finish. An interrupt or an error ends them all before it goes on."""
    news: queue.SimpleQueue[_News] = queue.SimpleQueue()
    is_over = threading.Event()

    def execute(run: CheckRun) -> None:
        def report(elapsed: float) -> None:
            if is_over.is_set():
                raise _Stopped
            news.put((run, elapsed))

        try:
            run.execute(report)
            news.put((run, None))
        except BaseException as error:
            news.put((run, error))

    shown = {run: ExitStack() for run in runs}
    threads = [threading.Thread(target=execute, args=(run,), daemon=True) for run in runs]
    try:
        for run, thread in zip(runs, threads, strict=True):
            shown[run].enter_context(following(progress, run.check, run.log))
            tick(run.check, 0)
            thread.start()
        while shown:
            run, heard = news.get()
            if isinstance(heard, BaseException):
                raise heard
            if heard is None:
                shown.pop(run).close()
            else:
                tick(run.check, heard)
    finally:
        is_over.set()
        for row in shown.values():
            row.close()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()
