"""Gives imported tasks `created` times that keep their order, since the oldest task is taken first."""

from __future__ import annotations

import time
from collections.abc import Iterator
from itertools import count

from stepwell.exchange.incoming import SourceData
from stepwell.model.task import Task
from stepwell.system import clock

_GAP = 1e-4  # seconds: room for tasks that the source gains later, and less than it takes to import one


def fresh_moments() -> Iterator[float]:
    return count(time.time(), _GAP)


def creation_stamps(source_data: SourceData, matched: dict[int, Task], fresh: Iterator[float]) -> dict[int, str]:
    """By position, for each new task. One that a numbered list has gained goes between its neighbours."""
    moments: dict[int, float] = {}
    waiting: list[int] = []
    known = {
        index: clock.seconds_of(task.created)
        for index, task in matched.items()
        if source_data.numbered and task.created
    }
    earlier = None
    for index in range(len(source_data.tasks)):
        if index not in matched:
            waiting.append(index)
        elif index in known:
            # The list may have been reordered too, and what now leads it goes before every task that is here.
            later = known[index] if earlier is not None else min(known.values())
            start = earlier if earlier is not None and earlier < later else later - _GAP * (len(waiting) + 1)
            gap = (later - start) / (len(waiting) + 1)
            moments |= {each: start + gap * place for place, each in enumerate(waiting, 1)}
            waiting, earlier = [], known[index]
    moments |= {each: next(fresh) for each in waiting}
    return {index: clock.stamp(moment, precise=True) for index, moment in moments.items()}
