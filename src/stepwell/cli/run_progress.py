"""A run as it goes, on stderr: a live table on a terminal, and otherwise a line for each change."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from stepwell.cli.base import emit
from stepwell.model.text import printable
from stepwell.runner.ledger import Job
from stepwell.runner.loop import Watch
from stepwell.runner.report import headline

_COLOURS = {"landed": "green", "parked": "yellow", "skipped": "dim"}
_ENDED_ROWS = 8


@contextmanager
def watching() -> Iterator[Watch]:
    console = Console(stderr=True)
    if not sys.stderr.isatty() or console.is_dumb_terminal:
        yield _Lines()
        return
    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
        notices = _Notices(lambda notice: live.console.print(Text(printable(notice))))

        def show(jobs: list[Job], said: list[str]) -> None:
            notices(said)
            live.update(table_of(jobs), refresh=True)

        yield show


class _Notices:
    def __init__(self, say: Callable[[str], None]) -> None:
        self.say, self.shown = say, 0

    def __call__(self, notices: list[str]) -> None:
        for notice in notices[self.shown :]:
            self.say(notice)
            self.shown += 1


class _Lines:
    def __init__(self) -> None:
        self.shown: dict[str, str] = {}
        self.notices = _Notices(lambda notice: emit(notice, err=True))

    def __call__(self, jobs: list[Job], notices: list[str]) -> None:
        self.notices(notices)
        for job in jobs:
            if self.shown.get(job.id) != _stage(job):
                detail = headline(job.reason) if job.id in self.shown else job.title
                detail = detail or (f"({job.attempt})" if job.attempt not in ("", "1") else "")
                self.shown[job.id] = _stage(job)
                line = (
                    f"{time.strftime('%H:%M:%S')}  {job.ref}  {_stage(job)}  {_elapsed(job)}  ${job.cost:.2f}  {detail}"
                )
                emit(line.rstrip(), err=True)


def table_of(jobs: list[Job]) -> Table:
    ended = sorted((job for job in jobs if job.ended_at), key=lambda job: job.ended_at or 0)
    landed, parked = (sum(job.state == state for job in jobs) for state in ("landed", "parked"))
    table = Table(
        Column("Task", no_wrap=True, ratio=1),
        Column("Stage", width=17, no_wrap=True),
        Column("Attempt", width=8),
        Column("Time", justify="right", width=7),
        Column("Cost", justify="right", width=7),
        Column("Last action", no_wrap=True, ratio=1),
        box=None,
        expand=True,
        caption=f"{landed} landed, {parked} parked, ${sum(job.cost for job in jobs):.2f} spent",
        caption_justify="left",
    )
    for job in (*ended[-_ENDED_ROWS:], *(job for job in jobs if not job.ended_at)):
        task = Text(printable(f"{job.ref}  {job.title}"))
        action = Text(printable(headline(job.reason)) if job.ended_at else job.action)
        cells = (_stage(job), job.attempt, _elapsed(job), f"${job.cost:.2f}")
        table.add_row(task, *cells, action, style=_COLOURS.get(job.state))
    return table


def _stage(job: Job) -> str:
    return job.stage if job.state == "open" else job.state


def _elapsed(job: Job) -> str:
    minutes, seconds = divmod(max(int((job.ended_at or time.time()) - job.started_at), 0), 60)
    return f"{minutes}:{seconds:02d}"
