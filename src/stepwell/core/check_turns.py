"""When a check may start. Turns are locks on files, so the system frees those of a process that dies."""

from __future__ import annotations

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from stepwell.model.actor import Actor
from stepwell.model.config import Check
from stepwell.store.layout import Layout
from stepwell.store.state import paths
from stepwell.system import files

Tick = Callable[[float], None]
_POLLS_IN_A_SECOND = 20


@contextmanager
def turn(layout: Layout, actor: Actor, check: Check, tick: Tick, *, was_red: bool = False) -> Iterator[None]:
    """An exclusive check waits for the others of its kind, and a run's check for one of the run's slots.

    A check that was red on this content takes all the slots, in case it was red only for the company that it had.
    """
    folder = paths.check_slots(layout)
    slots = [f"{folder}/{name}" for name in files.names_in(folder)] if actor.owner.startswith("run-") else []
    with ExitStack() as held:
        if check.exclusive:
            held.enter_context(_one_of(layout, [paths.exclusive_lock(layout)], tick))
        if slots:
            # Nobody slips past the one that waits at the door, or a check that needs all the slots would starve.
            with _one_of(layout, [f"{folder}/.door"], tick):
                for choice in [[slot] for slot in slots] if was_red else [slots]:
                    held.enter_context(_one_of(layout, choice, tick))
        yield


@contextmanager
def limited_to(layout: Layout, count: int) -> Iterator[None]:
    """Bound the checks of a run, those that its agents start included."""

    def keep(wanted: set[str]) -> None:
        for name in set(files.names_in(folder)) - wanted:
            files.remove(f"{folder}/{name}")
        for name in wanted:
            files.write(f"{folder}/{name}", "", durable=False)

    folder = paths.check_slots(layout)
    keep({str(number) for number in range(count)})
    try:
        yield
    finally:
        keep(set())


def seconds_waited(layout: Layout) -> int:
    """For how long checks in this worktree have waited for their turns, in all."""
    path = paths.check_waits(layout)
    return os.path.getsize(path) if os.path.exists(path) else 0


@contextmanager
def _one_of(layout: Layout, locks: list[str], tick: Tick) -> Iterator[None]:
    os.makedirs(os.path.dirname(locks[0]), exist_ok=True)
    polls = 0
    while True:
        for path in locks:
            with open(path, "ab") as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                yield
                return
        time.sleep(1 / _POLLS_IN_A_SECOND)
        polls += 1
        if polls % _POLLS_IN_A_SECOND == 0:
            _note_a_second(layout)
            tick(polls / _POLLS_IN_A_SECOND)


def _note_a_second(layout: Layout) -> None:
    os.makedirs(paths.private_folder(layout), exist_ok=True)
    with open(paths.check_waits(layout), "ab") as waits:
        waits.write(b".")
