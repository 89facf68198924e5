"""How a caller hears of the checks that are running."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from stepwell.model.config import Check

Progress = Callable[[Check, float], None]
"""Told that a check is running, and for how many seconds: first with 0, then about once a second.

It is always called on the thread that asked for the checks. If it raises, they are all ended.
"""


class LiveProgress(ABC):
    """A Progress that also shows what checks print."""

    @abstractmethod
    def __call__(self, check: Check, elapsed: float) -> None: ...

    @abstractmethod
    def following(self, check: Check, log: str) -> AbstractContextManager[None]:
        """The check ends within this block. Its log appears once it has its turn."""


def following(progress: Progress, check: Check, log: str) -> AbstractContextManager[None]:
    return progress.following(check, log) if isinstance(progress, LiveProgress) else nullcontext()
