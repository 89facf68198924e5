"""A week of two people, each with a clone of one bare remote."""

from collections import Counter

from support.drifting import alarms, faults, findings, run_fix
from support.prepared import copied
from support.repo import Repo, agent


def person(remote, name):
    remote.git("clone", "-q", remote.path, remote.path.parent / name)
    clone = Repo(remote.path.parent / name, remote.env)
    clone.git("config", "user.email", f"{name}@example.com")
    clone.ok("init")
    return clone


def test_a_week_of_two_clones(initialised, tmp_path, env):
    first = copied(initialised, tmp_path, env)
    first.ok("phase", "add", "Shop")
    cart, prices = (first.add(title, "--phase", "1", "--no-after") for title in ("Cart", "Prices"))
    manual = first.add("Manual", "--after", cart)
    first.ok("commit", "--records")
    first.git("clone", "-q", "--bare", ".", tmp_path / "remote.git")
    remote = Repo(tmp_path / "remote.git", env)
    one, two = person(remote, "one"), person(remote, "two")

    # Monday: each begins a task on a branch. The cart turns out to be two tasks.
    branch = one.ok("start", cart, "--branch", env=agent())["branch"]
    one.write("cart.txt", "add\n")
    one.ok("commit", "-m", "begin the cart", env=agent())
    removal = one.ok("split", cart, "Add to the cart", "Remove from the cart", "--commit", env=agent())["tasks"][1][
        "id"
    ]
    one.write("cart.txt", "add\ncount\n")
    two.ok("start", prices)
    two.git("switch", "-qc", "prices")
    two.write("prices.txt", "net\n")
    two.ok("done")
    two.ok("handoff", "--commit")
    two.git("push", "-qu", "origin", "prices")

    # Tuesday: a hotfix comes between.
    one.ok("suspend", env=agent())
    one.git("switch", "-q", "main")
    hotfix = one.add("Stop the crash", "--type", "fix")
    one.finish(hotfix, env=agent())
    one.git("push", "-q")
    one.git("fetch", "-q")
    assert one.refused("start", prices)["code"] == "done-elsewhere"

    # Wednesday: the prices are squash-merged, and the cart is rebased onto all that.
    two.git("switch", "-q", "main")
    two.git("pull", "-q")
    two.git("merge", "-q", "--squash", "prices")
    two.git("commit", "-qm", "Prices (#1)")
    two.git("push", "-q", "origin", "main", ":prices")
    one.git("switch", "-q", branch)
    one.git("pull", "-q", "--rebase", "origin", "main")
    one.ok("start", cart, env=agent())
    diff = one.ok("flow", "diff")["diff"]
    assert diff.count("diff --git") == 1 and "+add\n+count" in diff
    one.ok("done", env=agent())
    one.finish(removal, env=agent())
    one.ok("handoff", "--commit", env=agent())
    one.git("push", "-qu", "origin", branch)

    # Thursday: the second sees the cart as done, merges it and writes the manual, while the first closes the phase.
    two.git("fetch", "-q")
    assert (two.ok("show", cart)["done_on"], two.ok("next")["action"]) == (f"origin/{branch}", "blocked")
    two.git("merge", "-q", "--no-ff", "--no-edit", f"origin/{branch}")
    two.git("push", "-q")
    assert two.ok("next")["task"]["id"] == manual
    two.finish(manual)
    one.git("switch", "-q", "main")
    one.git("pull", "-q")
    one.write("notes.txt", "by hand\n")
    one.commit_all("Add notes")
    one.ok("phase", "close")
    one.git("push", "-q", "--tags", "origin", "main")

    # Friday: everything meets.
    two.git("pull", "-q", "--rebase", "--tags")
    two.git("push", "-q")
    one.git("pull", "-q")
    for clone in (one, two):
        assert alarms(clone) == alarms(clone, "audit") == faults(clone) == []
        for fix in {each["fix"] for each in (*findings(clone), *findings(clone, "audit"))}:
            run_fix(clone, fix)
        assert findings(clone) == findings(clone, "audit") == []
        assert (clone.ok("next")["action"], clone.git("status", "--porcelain")) == ("done", "")
    closings = one.git("log", "--no-merges", "--format=", "--name-only", "-G^status: done", "--", ".stepwell/tasks")
    closed = Counter(path.split("/")[2].split("-")[0] for path in closings.split())
    assert closed == dict.fromkeys((cart, removal, prices, hotfix, manual), 1)
