"""The merge train's rules, as pure functions of its state.

Each car is a task's change, checked on top of the cars ahead of it. A car lands from the front, and only on the very
content that it was checked on top of. A red car leaves from the front too: until then, the fault may lie ahead of it.
"""

from __future__ import annotations

from typing import Literal

from stepwell.model.record import Record


class Car(Record):
    task: str
    paths: frozenset[str] = frozenset()  # that its change touches
    state: Literal["new", "building", "checking", "green", "red"] = "new"  # a conflict is red too
    base: str | None = None  # the commit that it is built on
    commit: str | None = None  # provisional: its change on that base, for the next car to be built on


class Repair(Record):
    task: str
    paths: frozenset[str]  # that its change touches
    contested: frozenset[str]  # those that it had conflicts in


class Train(Record):
    room: int  # how many cars are checked side by side
    tip: str = ""
    cars: tuple[Car, ...] = ()
    repairs: tuple[Repair, ...] = ()  # in the order of their turns


class Order(Record):
    """`wait` also tells a car whose checks are running that they are of no use any more."""

    action: Literal["wait", "build", "check", "land", "leave"]
    base: str = ""


WAIT = Order(action="wait")


def orders(train: Train) -> dict[str, Order]:
    """What each car is to do now."""
    given = dict.fromkeys((car.task for car in train.cars), WAIT)
    base = train.tip
    for place, car in enumerate(train.cars[: train.room]):
        if car.base != base:
            given[car.task] = Order(action="build", base=base)
            break
        if car.state == "building":
            break
        if car.state == "checking":
            given[car.task] = Order(action="check", base=base)
        elif place == 0:
            given[car.task] = Order(action="land" if car.state == "green" else "leave", base=base)
        if car.state != "red":
            base = str(car.commit)
    return given


def may_board(train: Train, car: Car) -> bool:
    """Newer work must not give a repair a second conflict in the same file."""
    if any(repair.task == car.task for repair in train.repairs):
        return True
    return not any(car.paths & repair.contested for repair in train.repairs)


def may_repair(train: Train, task: str) -> bool:
    """Repairs that touch the same files take turns, and each starts from all that will land before it."""
    place, own = next((place, repair) for place, repair in enumerate(train.repairs) if repair.task == task)
    is_first = not any(own.paths & earlier.paths for earlier in train.repairs[:place])
    return is_first and not any(own.contested & car.paths for car in train.cars)


def boarded(train: Train, car: Car) -> Train:
    return train.replace(cars=(*train.cars, car))


def begun(train: Train, task: str, base: str) -> Train:
    return _with(train, task, state="building", base=base, commit=None)


def built(train: Train, task: str, commit: str) -> Train:
    return _with(train, task, state="checking", commit=commit)


def judged(train: Train, task: str, *, is_green: bool) -> Train:
    return _with(train, task, state="green" if is_green else "red")


def given_up(train: Train, task: str) -> Train:
    """Its checks were cut short, so it has to be built again, even on the same base."""
    return _with(train, task, state="new", base=None, commit=None)


def landed(train: Train, commit: str) -> Train:
    """The first car is on the branch. `commit` holds the same work as its provisional one, and its closing besides."""
    first, *others = train.cars
    cars = (car.replace(base=commit) if car.base == first.commit else car for car in others)
    return train.replace(tip=commit, cars=tuple(cars))


def moved(train: Train, tip: str) -> Train:
    """Somebody else may have moved the branch."""
    return train.replace(tip=tip)


def left(train: Train, task: str) -> Train:
    return train.replace(cars=tuple(car for car in train.cars if car.task != task))


def repair_queued(train: Train, repair: Repair) -> Train:
    return train.replace(repairs=(*train.repairs, repair))


def repair_ended(train: Train, task: str) -> Train:
    return train.replace(repairs=tuple(repair for repair in train.repairs if repair.task != task))


def _with(train: Train, task: str, **changes: object) -> Train:
    return train.replace(cars=tuple(car.replace(**changes) if car.task == task else car for car in train.cars))
