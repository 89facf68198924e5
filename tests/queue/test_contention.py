"""Many processes, worktrees and clones at once."""

import os

from support.faults import forked
from support.repo import agent

from stepwell.core.projects import open_project
from stepwell.model.actor import Actor
from stepwell.store.state import events


def at_once(jobs):
    """No job begins before every process is there."""
    gate, opener = os.pipe()
    waiting = [forked(lambda job=job: os.read(gate, 1) and job()) for job in jobs]
    os.write(opener, b"." * len(waiting))
    try:
        return [finish() for finish in waiting]
    finally:
        os.close(gate)
        os.close(opener)


def test_eight_processes_in_two_worktrees_claim_each_of_200_tasks_once(repo):
    ids = [f"t{number:03d}" for number in range(200)]
    for task in ids:
        repo.write(f".stepwell/tasks/{task}.md", f"---\nid: {task}\ntitle: Task\nstatus: pending\n---\n")
    repo.commit_all()
    trees = [repo, repo.worktree()]

    def claim_all(number):
        got = []
        while (result := trees[number % 2].run("--json", "claim", "--as", f"worker-{number}")).code == 0:
            got.append(result.json["id"])
        assert result.json["error"]["code"] == "nothing-ready"
        return got

    shares = at_once([lambda number=number: claim_all(number) for number in range(8)])
    assert sorted(task for share in shares for task in share) == ids
    owners = {task: f"worker-{number}" for number, share in enumerate(shares) for task in share}
    assert {task["id"]: task["owner"] for task in repo.ok("list")["tasks"]} == owners
    logged = repo.ok("log", "--kind", "claim", "--all")["events"]
    assert sorted((event["task"], event["owner"]) for event in logged) == sorted(owners.items())


def test_eight_processes_add_at_once_with_no_database_yet(repo):
    repo.write(".stepwell/phases/1-basics.md", "---\ntitle: Basics\n---\n")
    for path in (repo.path / ".git/stepwell").glob("stepwell.db*"):
        path.unlink()
    shares = at_once([lambda: [repo.add("A step", "--phase", "1") for _ in range(10)]] * 8)
    listed = repo.ok("list")
    assert sorted(task["id"] for task in listed["tasks"]) == sorted(task for share in shares for task in share)
    assert [task["step"] for task in listed["tasks"]] == [f"1.{number}" for number in range(1, 81)]


def test_one_of_eight_sessions_gets_to_start_in_a_worktree(repo):
    repo.add("First"), repo.add("Second")
    results = at_once([lambda number=number: repo.run("start", env=agent(f"s{number}")).code for number in range(8)])
    assert sorted(results) == [0] + [1] * 7


def test_no_event_is_lost_or_doubled_while_others_fold(repo):
    def write(number):
        project = open_project(str(repo.path))
        for count in range(300):
            events.record(project.layout, Actor(owner=str(number)), "claim", str(count))
            if count % 10 == number:
                events.fold(project)
        return True

    assert all(at_once([lambda number=number: write(number) for number in range(6)]))
    logged = repo.ok("log", "--kind", "claim", "--all")["events"]
    for number in range(6):
        assert [each["summary"] for each in logged if each["owner"] == str(number)] == list(map(str, range(300)))


def test_two_clones_that_add_finish_and_hand_off_merge_without_conflict(repo):
    repo.write(".stepwell/phases/1-basics.md", "---\ntitle: Basics\n---\n")
    repo.commit_all()
    shared = [repo.add(title, "--commit") for title in ("One", "Two")]
    clone = repo.clone()
    clone.ok("init")
    for side, task in zip((repo, clone), shared, strict=True):
        side.brief()
        side.write(".stepwell/local/runs/s1/RESULTS.md", f"Closed {task}\n")
        side.ok("prepare", task, "--context", "Some context")
        for each in (task, side.add("The same title")):
            side.finish(each, env=agent())
        side.add("A later step", "--phase", "1")
        side.ok("handoff", "--notes", f"After {task}", "--commit", env=agent())
    repo.git("pull", "-q", "--no-rebase", "--no-edit", clone.path, "main")
    listed = repo.ok("list", "--all")
    assert sorted(task["status"] for task in listed["tasks"]) == ["done"] * 4 + ["pending"] * 2
    assert listed["problems"] == [] and repo.git("status", "--porcelain") == ""
    assert len(list(repo.path.glob(".stepwell/journal/*/RESULTS.md"))) == 2
