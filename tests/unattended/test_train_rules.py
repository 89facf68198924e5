"""The train's rules, under random conflicts, red checks, other workers and deaths."""

import itertools
import random
from collections import Counter

from stepwell.runner import train as rules
from stepwell.runner.attempt import Attempt
from stepwell.runner.train import Car, Order, Repair, Train


def train_of(*states):
    cars, base = [], "tip"
    for name, state in zip("abcd", states, strict=False):
        cars.append(Car(task=name, state=state, base=base, commit=name.upper()))
        base = name.upper()
    return Train(room=3, tip="tip", cars=tuple(cars))


def actions(train):
    return [order.action for order in rules.orders(train).values()]


def test_cars_are_checked_side_by_side_and_land_from_the_front():
    train = train_of("checking", "green", "checking", "new")
    assert actions(train) == ["check", "wait", "check", "wait"]
    train = rules.landed(rules.judged(train, "a", is_green=True), "real")
    assert rules.orders(train)["b"] == Order(action="land", base="real")


def test_cars_behind_a_red_one_are_rebuilt_at_once_and_it_is_blamed_only_at_the_front():
    train = train_of("checking", "red", "green")
    assert rules.orders(train)["b"].action == "wait"
    assert rules.orders(train)["c"] == Order(action="build", base="A")
    assert actions(rules.left(train, "a"))[0] == "build"
    assert actions(rules.landed(train, "real"))[0] == "leave"


def test_repairs_of_one_file_take_turns_and_newer_work_waits_for_them():
    train = Train(room=2)
    for task, path in ("ax", "bx", "cy"):
        train = rules.repair_queued(train, Repair(task=task, paths=frozenset(path), contested=frozenset(path)))
    assert [rules.may_repair(train, task) for task in "abc"] == [True, False, True]
    assert rules.may_repair(rules.repair_ended(train, "a"), "b")
    cars = (Car(task=task, paths=frozenset(path)) for task, path in ("ax", "dx", "ez"))
    assert [rules.may_board(train, car) for car in cars] == [True, False, True]


class World:
    """A commit is the tuple of the changes that it holds. What a worker knows goes with it; attempts are durable."""

    def __init__(self, seed, tasks):
        self.chance, self.numbers = random.Random(seed), itertools.count()
        self.commits, self.tip, self.checked = {"root": ()}, "root", set()
        self.waiting, self.ended, self.seen = [Attempt(task=f"t{n}") for n in range(tasks)], {}, Counter()
        self.workers = [Worker(self) for _ in range(3)]

    def commit(self, content):
        self.commits[name := f"c{next(self.numbers)}"] = content
        return name

    def run(self):
        for _ in range(2_000_000):
            if not (self.waiting or any(worker.jobs for worker in self.workers)):
                return
            place = self.chance.choice((0, 0, 0, 0, 1, 2))
            if self.chance.random() < 0.002:
                self.kill(place)
            self.workers[place].act()
        raise AssertionError("the trains are stuck")

    def kill(self, place):
        self.seen["death"] += 1
        self.waiting += self.workers[place].jobs.values()
        self.workers[place] = Worker(self)


class Worker:
    def __init__(self, world):
        self.world, self.train, self.jobs, self.contents, self.verdicts = world, Train(room=4), {}, {}, {}

    def act(self):
        world = self.world
        if world.waiting and len(self.jobs) < 6:
            attempt = world.waiting.pop()
            self.jobs[attempt.task] = attempt
        elif self.jobs:
            attempt = self.jobs[world.chance.choice(list(self.jobs))]
            self.ride(attempt) if attempt.step == "land" else self.work(attempt)

    def work(self, attempt):
        task, world = attempt.task, self.world
        if attempt.cause in ("conflict", "red"):
            if all(repair.task != task for repair in self.train.repairs):
                repair = Repair(task=task, paths=frozenset(attempt.touched), contested=frozenset(attempt.contested))
                self.train = rules.repair_queued(self.train, repair)
            if not rules.may_repair(self.train, task):
                return
        touched = attempt.touched or [f"file{world.chance.randrange(40)}"]
        quality = "bad" if world.chance.random() < 0.08 else "good"
        self.jobs[task] = attempt.replace(step="land", base=world.tip, touched=touched, commit=quality)

    def ride(self, attempt):
        task, world = attempt.task, self.world
        car = next((car for car in self.train.cars if car.task == task), None)
        if car is None:
            self.train = rules.moved(self.train, world.tip)
            if rules.may_board(self.train, new := Car(task=task, paths=frozenset(attempt.touched))):
                self.train = rules.boarded(self.train, new)
            return
        order = rules.orders(self.train)[task]
        if car.state == "building":
            self.build(attempt, self.contents[task])
        elif car.state == "checking":
            self.check(attempt, order)
        elif order.action == "build":
            self.train, self.contents[task] = rules.begun(self.train, task, order.base), world.commits[order.base]
        elif order.action == "leave":
            self.end(self.verdicts[task])
        elif order.action == "land":
            self.land(attempt, order)

    def build(self, attempt, ahead):
        task, change = attempt.task, (attempt.task, attempt.touched[0], attempt.commit)
        since = ahead[len(self.world.commits[attempt.base]) :]
        if any(each[0] == task for each in since):
            self.refuse(attempt.ended("landed"))
        elif any(each[1] == change[1] for each in since):
            self.refuse(attempt.ended("conflict").replace(contested=attempt.touched))
        else:
            self.contents[task] = (*ahead, change)
            self.train = rules.built(self.train, task, self.world.commit(self.contents[task]))

    def check(self, attempt, order):
        task, world = attempt.task, self.world
        if order.action != "check" and world.chance.random() < 0.7:  # otherwise it ends before it hears of that
            world.seen["overtaken"] += 1
            self.train = rules.given_up(self.train, task)
        elif any(each[2] == "bad" for each in self.contents[task][-8:]):
            self.refuse(attempt.ended("red"))
        else:
            world.checked.add(hash(self.contents[task]))
            self.train = rules.judged(self.train, task, is_green=True)

    def refuse(self, attempt):
        self.verdicts[attempt.task] = attempt
        self.train = rules.judged(self.train, attempt.task, is_green=False)

    def land(self, attempt, order):
        world = self.world
        if world.tip != order.base:
            world.seen["race"] += 1
            self.train = rules.moved(self.train, world.tip)
            return
        # The change goes onto the tip, whatever the car was built on: only the rules make those the same.
        content = (*world.commits[world.tip], self.contents[attempt.task][-1])
        assert hash(content) in world.checked
        world.tip = world.commit(content)
        self.train = rules.landed(self.train, world.tip)
        if world.chance.random() < 0.02:
            world.seen["death after landing"] += 1
            world.kill(world.workers.index(self))
        else:
            self.end(attempt.ended("landed"))

    def end(self, attempt):
        task, world = attempt.task, self.world
        world.seen[attempt.outcome] += 1
        assert attempt.outcome != "red" or attempt.commit == "bad", "a good task took the blame"
        self.train = rules.repair_ended(rules.left(self.train, task), task)
        self.jobs[task] = following = attempt.onward().onward()
        if following.step == "finish":
            assert task not in world.ended
            world.ended[task] = self.jobs.pop(task)


def test_a_thousand_tasks_land_once_and_checked_or_are_parked():
    world = World(seed=15, tasks=1000)
    world.run()
    on_branch = world.commits[world.tip]
    landed = sorted(task for task, attempt in world.ended.items() if attempt.outcome == "landed")
    parked = [attempt for attempt in world.ended.values() if attempt.outcome == "parked"]
    assert sorted(change[0] for change in on_branch) == landed
    assert len(landed) + len(parked) == 1000
    assert all(change[2] == "good" for change in on_branch)
    assert all(len(attempt.setbacks) == 2 for attempt in parked) and len(parked) < 50
    events = ("conflict", "red", "race", "overtaken", "death", "death after landing")
    assert min(world.seen[event] for event in events) >= 10, world.seen
