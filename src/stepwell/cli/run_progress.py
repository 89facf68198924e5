"""A run as it goes, on stderr: a live table on a terminal, and otherwise a line for each change."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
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
        yield lambda jobs: live.update(_table(jobs), refresh=True)


class _Lines:
    def __init__(self) -> None:
        self.shown: dict[str, str] = {}

    def __call__(self, jobs: list[Job]) -> None:
        for job in jobs:
            if self.shown.get(job.id) != _stage(job):
                detail = headline(job.reason) if job.id in self.shown else job.title
                self.shown[job.id] = _stage(job)
                line = (
                    f"{time.strftime('%H:%M:%S')}  {job.ref}  {_stage(job)}  {_elapsed(job)}  ${job.cost:.2f}  {detail}"
                )
                emit(line.rstrip(), err=True)


def _table(jobs: list[Job]) -> Table:
    ended = sorted((job for job in jobs if job.ended_at), key=lambda job: job.ended_at or 0)
    landed, parked = (sum(job.state == state for job in jobs) for state in ("landed", "parked"))
    table = Table(
        Column("Task", no_wrap=True, ratio=1),
        Column("Stage", width=18),
        Column("Time", justify="right", width=7),
        Column("Cost", justify="right", width=7),
        box=None,
        expand=True,
        caption=f"{landed} landed, {parked} parked, ${sum(job.cost for job in jobs):.2f} spent",
        caption_justify="left",
    )
    for job in (*ended[-_ENDED_ROWS:], *(job for job in jobs if not job.ended_at)):
        task = Text(printable(f"{job.ref}  {job.title}"))
        table.add_row(task, _stage(job), _elapsed(job), f"${job.cost:.2f}", style=_COLOURS.get(job.state))
    return table


def _stage(job: Job) -> str:
    return job.stage if job.state == "open" else job.state


def _elapsed(job: Job) -> str:
    minutes, seconds = divmod(max(int((job.ended_at or time.time()) - job.started_at), 0), 60)
    return f"{minutes}:{seconds:02d}"
