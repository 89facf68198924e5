"""Random task operations by two owners in one worktree, against a model of a few lines."""

import shutil

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from support.repo import Repo

PRIORITIES = ["critical", "high", "medium", "low"]
owners, picks = st.sampled_from(["ann", "bob"]), st.integers(0, 11)


class Tasks(RuleBasedStateMachine):
    def __init__(self, template):
        super().__init__()
        self.repo = Repo(shutil.copytree(template.path, template.path.with_name("copy")), template.env)
        self.tasks = {}  # id to status, priority and dependencies, oldest first
        self.holders = {}
        self.active = None
        self.edits = 0

    def teardown(self):
        shutil.rmtree(self.repo.path)

    def pick(self, number):
        return list(self.tasks)[number % len(self.tasks)]

    def expect(self, allowed, *arguments):
        result = self.repo.run(*arguments)
        assert result.code == (0 if allowed else 1), result.text
        return allowed

    def is_free_for(self, task, owner):
        return self.holders.get(task, owner) == owner

    def waits(self, task):
        return any(self.tasks[each]["status"] != "done" for each in self.tasks[task]["after"])

    def is_startable(self, task):
        return self.tasks[task]["status"] == "pending" and not self.waits(task)

    def in_order(self):
        return sorted(self.tasks, key=lambda task: PRIORITIES.index(self.tasks[task]["priority"]))

    def let_go(self, task):
        self.holders.pop(task, None)
        self.active = None if self.active == task else self.active

    @initialize()
    def first(self):
        self.add("medium", None)

    @rule(priority=st.sampled_from(PRIORITIES), after=st.none() | picks)
    def add(self, priority, after):
        needs = [] if after is None else [self.pick(after)]
        task = self.repo.add("A task", "--priority", priority, *(f"--after={each}" for each in needs))
        self.tasks[task] = {"status": "pending", "priority": priority, "after": needs}

    @rule(owner=owners)
    def claim_next(self, owner):
        ready = [task for task in self.in_order() if self.is_startable(task) and task not in self.holders]
        if self.expect(bool(ready), "claim", "--as", owner):
            self.holders[ready[0]] = owner

    @rule(number=picks, owner=owners, take_over=st.booleans())
    def start(self, number, owner, take_over):
        task = self.pick(number)
        can_begin = self.active == task or (self.active is None and self.is_startable(task))
        allowed = can_begin and (take_over or self.is_free_for(task, owner))
        if self.expect(allowed, "start", task, "--as", owner, *["--take-over"] * take_over):
            self.holders[task], self.active = owner, task

    @rule(number=picks, owner=owners)
    def release(self, number, owner):
        task = self.pick(number)
        if self.expect(self.is_free_for(task, owner), "release", task, "--as", owner):
            self.let_go(task)

    @rule(owner=owners, red=st.sampled_from([False, False, True]))
    def done(self, owner, red):
        task, self.edits = self.active, self.edits + 1
        self.repo.write("app.txt", f"edit {self.edits}\n")
        broken = self.repo.write("broken", "") if red else None
        allowed = task and self.is_free_for(task, owner) and not self.waits(task) and not red
        if self.expect(bool(allowed), "--json", "done", "--as", owner):
            self.tasks[task]["status"] = "done"
            self.let_go(task)
        if broken:
            broken.unlink()

    @rule(number=picks, owner=owners, verb=st.sampled_from(["block", "drop"]))
    def set_aside(self, number, owner, verb):
        task = self.pick(number)
        closed = ("done", "dropped") if verb == "block" else ("done",)
        allowed = self.tasks[task]["status"] not in closed and self.is_free_for(task, owner)
        if self.expect(allowed, verb, task, "--reason", "why: not", "--as", owner):
            self.tasks[task]["status"] = {"block": "blocked", "drop": "dropped"}[verb]
            self.let_go(task)

    @rule(number=picks)
    def reopen(self, number):
        self.expect(True, "reopen", self.pick(number))
        self.tasks[self.pick(number)]["status"] = "pending"

    @rule(number=picks, priority=st.sampled_from(PRIORITIES))
    def edit_by_hand(self, number, priority):
        task = self.pick(number)
        (path,) = self.repo.path.glob(f".stepwell/tasks/{task}-*")
        self.repo.replace(path, f"priority: {self.tasks[task]['priority']}", f"priority: {priority}")
        self.tasks[task]["priority"] = priority

    @invariant()
    def the_list_agrees(self):
        def status(task):
            live = "in_progress" if task == self.active else "claimed" if task in self.holders else None
            return live or self.tasks[task]["status"]

        is_open = [task for task in self.in_order() if self.tasks[task]["status"] in ("pending", "blocked")]
        order = [*is_open, *(task for task in self.tasks if task not in is_open)]
        listed = [(task["id"], task["status"], task["owner"]) for task in self.repo.ok("list", "--all")["tasks"]]
        assert listed == [(task, status(task), self.holders.get(task)) for task in order]


def test_task_operations_agree_with_the_model(repo):
    run_state_machine_as_test(lambda: Tasks(repo), settings=settings(max_examples=10, stateful_step_count=30))
