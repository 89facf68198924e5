"""A worker's train, as its threads share it. It is kept only in memory: after a crash, the cars board again."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Concatenate, ParamSpec

from stepwell.runner import train as rules
from stepwell.runner.train import WAIT, Car, Order, Repair, Train

Arguments = ParamSpec("Arguments")


class SharedTrain:
    def __init__(self, room: int, require: Callable[[str], None]) -> None:
        """`require` raises when a job that waits has to be put down."""
        self._state, self._require = Train(room=room), require
        self._changed = threading.Condition()

    def change(
        self, rule: Callable[Concatenate[Train, Arguments], Train], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> None:
        with self._changed:
            self._state = rule(self._state, *args, **kwargs)
            self._changed.notify_all()

    @contextmanager
    def riding(self, car: Car) -> Iterator[None]:
        with self._when(car.task, lambda: rules.may_board(self._state, car)):
            self.change(rules.boarded, car)
        try:
            yield
        finally:
            self.change(rules.left, car.task)

    def order_for(self, task: str) -> Order:
        return rules.orders(self._state)[task]

    def next_order(self, task: str) -> Order:
        """Waits until there is something to do."""
        with self._when(task, lambda: self.order_for(task) != WAIT):
            order = self.order_for(task)
            if order.action == "build":
                self.change(rules.begun, task, order.base)
            return order

    def is_repairing(self, task: str) -> bool:
        return any(repair.task == task for repair in self._state.repairs)

    def wait_to_repair(self, repair: Repair) -> None:
        """The turn lasts until `repair_ended`."""
        self.change(rules.repair_queued, repair)
        with self._when(repair.task, lambda: rules.may_repair(self._state, repair.task)):
            pass

    @contextmanager
    def _when(self, task: str, condition: Callable[[], bool]) -> Iterator[None]:
        while True:
            with self._changed:
                if self._changed.wait_for(condition, timeout=1):
                    yield
                    return
            self._require(task)
