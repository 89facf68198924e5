import os
import signal

import pytest
from support.night import WORK, is_running, reasons, result_of, wait_for

HANG = 'sleep 600 & echo $! >> "$NOTES/sleepers"; wait'


def test_an_agent_that_hangs_is_ended_with_its_children(night):
    night.task("hangs", f"trap '' TERM; {WORK}; {HANG}")
    night.save("task_minutes = 0.03")
    report = night.report()
    assert reasons(report)["hangs"].startswith("failed twice: The agent timed out")
    assert "hangs.txt" in night.files(report["parked"][0]["branch"])
    wait_for(lambda: not any(map(is_running, night.note("sleepers").split())))


def test_children_left_running_are_ended_and_a_crash_is_tried_again(night):
    leave = 'sleep 600 & echo $! >> "$NOTES/sleepers"'
    own_group = f"; setsid {leave}" if os.path.isdir("/proc") else ""
    night.task("leaves", f"{leave}{own_group}; {WORK}")
    night.task("crashes", f"[ $TRY = 2 ] || {{ {WORK}; echo out of memory; exit 3; }}")
    night.save()
    assert night.report()["done"] == ["crashes", "leaves"]
    assert "exit code 3" in night.note("crashes.brief2") and "out of memory" in night.note("crashes.brief2")
    wait_for(lambda: not any(map(is_running, night.note("sleepers").split())))


def test_an_uncommitted_agent_script_is_explained(night, repo):
    night.task("a")
    night.save()
    repo.write("my-agent", "#!/bin/sh\n")
    report = repo.run("run", "--json", "--agent-command", "./my-agent").json
    assert "exit code 127" in reasons(report)["a"] and "Commit a script, or give its full path" in reasons(report)["a"]


def test_cost_is_checked_before_it_is_spent(night, repo):
    spend = """echo '{"cost_usd": 1.5}'"""
    night.task("a", f"touch broken; {spend}")
    for name in "bc":
        night.task(name, f'{WORK}; {spend}; echo "$STEPWELL_BUDGET_USD" > "$NOTES/budget"')
    night.save("task_cost = 1")
    report = night.report("--max-cost", "2")
    assert (report["done"], report["reason"], report["cost_usd"]) == (["b"], "max-cost", 3)
    assert reasons(report)["a"].startswith("reached its cost limit of $1\nThe first attempt failed: Check `test`")
    assert "broken" in night.files(report["parked"][0]["branch"])
    assert (len(night.tries("a")), night.tries("c"), float(night.note("budget"))) == (1, [], 0.5)
    assert [event["task"] for event in repo.ok("log", "--kind", "attempt")["events"]] == ["a", "b"]


def test_no_task_starts_after_the_time_limit(night):
    night.task("a")
    night.save("max_hours = 1e-9")
    assert (night.report()["reason"], night.tries("a")) == ("max-time", [])


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_same_command_carries_on_after(night, repo, ending):
    night.task("a")
    night.task("b", f"if [ $TRY = 1 ]; then echo half > half.txt; {HANG}; fi; {WORK}")
    night.save()
    with night.started() as process:
        sleeper = wait_for(lambda: night.note("sleepers"))
        assert night.report()["error"]["code"] == "already-running"
        os.killpg(process.pid, ending)
        if ending == signal.SIGINT:
            assert (result_of(process)["reason"], process.returncode) == ("interrupted", 130)
            assert repo.ok("show", "b")["status"] == "pending"
    wait_for(lambda: not is_running(sleeper))

    assert night.report()["done"] == night.landed() == ["a", "b"]
    assert len(night.tries("a")) == 1
    assert "half.txt" in night.files()
    assert not night.leftovers()


def test_a_dry_run_shows_the_real_parallelism_and_changes_nothing(night, repo):
    for name, after in {"a": [], "b": [], "c": ["a", "b"], "d": ["c"], "f": ["e"]}.items():
        night.task(name, after=after)
    night.task("e", halt="secret_needed")
    night.save()
    forecast = night.report("--dry-run", "-j", "8")
    assert (forecast["rounds"], forecast["parallelism"]) == ([["a", "b"], ["c"], ["d"]], 1.3)
    assert [each["reason"] for each in forecast["waiting"]] == ["marked [HALT]: secret_needed", "waits for e"]
    assert "1.3 of 8 agents on average, and 2 at most" in night.run("--dry-run", "-j", "8").out
    assert repo.git("branch", "--list", "stepwell/*") == ""


def test_what_would_go_wrong_is_refused_before_anything_runs(night, repo):
    night.task("a")
    assert night.report()["error"]["code"] == "uncommitted"
    night.save()
    head = repo.git("rev-parse", "HEAD")
    repo.worktree("other")
    for branch in ("main", "other"):
        assert night.report("--onto", branch)["error"]["code"] == "checked-out"
    assert night.report("--push")["error"]["code"] == "no-remote"
    assert repo.refused("run")["code"] == "no-host"
    for flags in (["-j", "0"], ["--max-cost", "nan"], ["--max-tasks", "0"], ["--onto", "a b"], ["--onto", ""]):
        assert night.run(*flags).code == 2
    for url in ("mysql://me:hunter2@127.0.0.1/db", "hunter2", "postgresql://me:x@hunter2@127.0.0.1/db"):
        result = night.run("--database", url)
        assert result.code == 2 and "hunter2" not in result.text
    assert (repo.git("rev-parse", "main", "other"), night.tries("a")) == (f"{head}\n{head}", [])


def test_checking_the_branch_out_during_a_run_stops_it(night, repo):
    night.task("a", f'git -C "{repo.path}" switch -q stepwell/run; {WORK}')
    night.save()
    assert (night.report()["reason"], night.landed()) == ("checked-out", [])
    repo.git("switch", "-q", "main")
    assert (night.report()["done"], len(night.tries("a"))) == (["a"], 1)


def test_a_host_is_never_given_budget_that_another_session_holds(night, repo):
    for name in "ab":
        night.task(name)
    night.save("task_cost = 2")
    stand_in = night.notes / "claude"
    stand_in.write_text(f"""#!/bin/sh
        while [ "$1" != --max-budget-usd ]; do shift; done
        echo "$2" >> "{night.notes}/budgets"
        printf '{{"session_id": "%s", "source": "startup"}}' $STEPWELL_TASK | stepwell-hook claude session-start
        {WORK}
        echo '{{"type": "result", "is_error": false, "total_cost_usd": '$2'}}'
    """)
    stand_in.chmod(0o755)
    report = repo.ok("run", "-j", "2", "--max-cost", "3", env={"PATH": f"{night.notes}:{repo.env['PATH']}"})
    assert (night.note("budgets").split(), report["cost_usd"]) == (["2.0000", "1.0000"], 3)
