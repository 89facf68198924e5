"""Workers with a clone each, a shared remote and a real PostgreSQL."""

import os
import signal
from contextlib import ExitStack

import pytest
from support.night import WORK, is_running, result_of, wait_for
from support.postgres import PASSWORD
from support.repo import Repo


def clones(repo, *names):
    remote = Repo(repo.path.parent / "remote.git", repo.env)
    repo.git("clone", "-q", "--bare", ".", remote.path)
    return remote, [remote.clone(name) for name in names]


@pytest.mark.long
def test_each_task_lands_once_while_one_worker_is_killed_and_one_is_frozen(night, repo, database):
    # An agent that finds its worker's trap set stays in it, until the test lets go.
    trap = 'T="$NOTES/trap$PPID"; if [ -e "$T" ]; then echo $t > "$T"; while [ -e "$T" ]; do sleep 0.1; done; fi'
    names = [f"t{number:02d}" for number in range(30)]
    needs = {name: names[max(index - 6, 0) : max(index - 4, 0)] for index, name in enumerate(names)}
    for name, after in needs.items():
        inputs = "".join(f"test -f {each}.txt && " for each in after)
        night.task(name, f'{trap}; {inputs}echo $PPID > "$t.txt"', after=after)
    night.save("worker_seconds = 8\nmax_tasks = 30")
    remote, workers = clones(repo, "killed", "frozen", "steady")

    def catch(process):
        (night.notes / f"trap{process.pid}").touch()
        return lambda: night.note(f"trap{process.pid}")

    with ExitStack() as stack:
        flags = ("--push", "--database", database)
        killed, frozen = (stack.enter_context(night.started(*flags, repo=each)) for each in workers[:2])
        caught = [catch(killed), catch(frozen)]
        orphan, stale = map(wait_for, caught)
        steady = stack.enter_context(night.started(*flags, "-j", "2", repo=workers[2]))
        os.killpg(killed.pid, signal.SIGKILL)
        os.killpg(frozen.pid, signal.SIGSTOP)
        # The frozen worker's agent finishes. It wakes while the task is another's, and not yet landed.
        (night.notes / f"{stale}.sh").write_text('until [ -e "$NOTES/go" ]; do sleep 0.1; done; echo $PPID > "$t.txt"')
        (night.notes / f"trap{frozen.pid}").unlink()
        wait_for(lambda: len(night.tries(stale)) == 2)
        os.killpg(frozen.pid, signal.SIGCONT)
        wait_for(lambda: not any(path.name.startswith(stale) and "frozen" in str(path) for path in night.leftovers()))
        assert stale not in night.landed(repo=remote)
        (night.notes / "go").touch()
        reports = [result_of(frozen), result_of(steady)]

    landed = night.landed(repo=remote)
    assert sorted(landed) == names
    assert all(landed.index(each) < landed.index(name) for name, after in needs.items() for each in after)
    assert [(sorted(report["done"]), report["reason"]) for report in reports] == [(names, "done")] * 2
    assert {name for name in names if len(night.tries(name)) != 1} == {orphan, stale}
    assert int(remote.git("show", f"stepwell/run:{stale}.txt")) == steady.pid
    assert workers[2].ok("next")["action"] != "start"
    logs = [*night.notes.glob("*.err"), *(each.path / ".git/stepwell/run/engine.log" for each in workers)]
    assert not any(PASSWORD in log.read_text() for log in logs)


def test_a_worker_that_freezes_in_the_middle_of_its_push_cannot_land(night, repo, database):
    night.task("a", '[ $TRY = 1 ] || until [ -e "$NOTES/go" ]; do sleep 0.1; done; echo $TRY > a.txt')
    night.save("worker_seconds = 6")
    remote, (first, second) = clones(repo, "first", "second")
    # Git has compared its leases with the remote's refs before it runs this hook.
    hook = f"""#!/bin/sh
        cd "{night.notes}"; [ -e a.tries ] || exit 0
        echo $PPID > pushing; until [ -e push ]; do sleep 0.1; done
    """
    first.write(".git/hooks/pre-push", hook).chmod(0o755)
    flags = ("--push", "--database", database)

    with night.started(*flags, repo=first) as frozen:
        push = wait_for(lambda: night.note("pushing"))
        os.killpg(frozen.pid, signal.SIGSTOP)
        with night.started(*flags, repo=second) as steady:
            # With the work's commit in its own clone only, the first worker's landing is lost to the second.
            wait_for(lambda: len(night.tries("a")) == 2)
            (night.notes / "push").touch()
            wait_for(lambda: not is_running(push))
            assert night.landed(repo=remote) == []
            (night.notes / "go").touch()
            assert result_of(steady)["done"] == ["a"]
        os.killpg(frozen.pid, signal.SIGCONT)
        assert result_of(frozen)["reason"] == "done"

    assert (night.landed(repo=remote), remote.git("show", "stepwell/run:a.txt")) == (["a"], "2")


def test_the_budget_is_shared_and_the_password_is_not(night, repo, database):
    wait = 'until [ -e "$NOTES/go" ]; do sleep 0.1; done'
    for name in "abc":
        night.task(name, f"""env > "$NOTES/env"; {wait}; {WORK}; echo '{{"cost_usd": 2}}'""")
    night.save()
    remote, (first, second, third) = clones(repo, "first", "second", "third")
    shared = {"STEPWELL_DATABASE": database}

    with night.started("--push", "--max-cost", "1", repo=first, env=shared) as one:
        wait_for(lambda: night.tries("a"))
        assert third.refused("run", "--agent-command", "true", env=shared)["code"] == "other-run"
        with night.started("--push", repo=second, env=shared) as two:
            wait_for(lambda: night.tries("b"))
            (night.notes / "go").touch()
            reports = [result_of(one), result_of(two)]

    assert [(report["reason"], report["cost_usd"]) for report in reports] == [("max-cost", 4)] * 2
    assert sorted(night.landed(repo=remote)) == ["a", "b"]
    assert PASSWORD not in night.note("env")
    refused = night.run("--database", database.replace(PASSWORD, "wrong-horse"))
    assert refused.code == 1 and "authentication failed" in refused.text and "horse" not in refused.text
