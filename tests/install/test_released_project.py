"""What b70bb05 left in a project opens whole and goes on with today's code, before `upgrade` and after it.

Only commands, hooks and documented files are looked at, so how the state is stored is free to change.
"""

import os
import shutil
import signal
from types import SimpleNamespace

import pytest
from support.flows import ATTENDED, PLAN, at_plan_gate, plan_path, told
from support.night import Night, wait_for
from support.released import ReleasedRepo, install_release, upgrade_in_place, without_stepwell_on_path
from support.repo import QUICK_CHECK, Repo, agent, scratch_environment
from support.setup import lean_init

RELEASE = "b70bb05"
STATE = ".stepwell/local/STATE.md"
WORKER, PLANNER = agent("worker"), agent("planner")


@pytest.fixture(scope="module")
def left_by_release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    package, live = install_release(RELEASE, folder / "installed"), folder / "live"
    env = without_stepwell_on_path(scratch_environment(live / "home"))
    repo = ReleasedRepo.create(live / "my café", env).using(package)
    night = Night(repo)
    repo.write("app.txt", "one\n")
    repo.commit_all("first")
    hold = f'while [ -e b.txt ] && [ -e "{night.notes}/hold" ]; do echo yes > "{night.notes}/held"; sleep 0.1; done'
    lean_init(repo, "--host", "claude", "--check", f"test={hold}; {QUICK_CHECK}")
    for name, after in {"mine": [], "a": [], "b": ["a"], "c": ["b"]}.items():
        night.task(name, after=after)
    night.save()

    planning = ReleasedRepo(repo.worktree("planning").path, repo.env)
    gated = at_plan_gate(planning, env=PLANNER)
    leave_work_in_progress(repo)
    interrupt_a_run(night)

    seen = SimpleNamespace(
        tasks=repo.ok("list", "--all")["tasks"],
        events=repo.ok("log", "--limit", "1000")["events"],
        checks=repo.ok("check", env=WORKER)["checks"],
        flow=planning.ok("flow", "status", env=PLANNER),
        files=repo.files(),
    )
    upgrade_in_place(package)
    copy = shutil.copytree(live, folder / "copy", symlinks=True)
    return SimpleNamespace(live=live, copy=copy, env=env, gated=gated, seen=seen)


def leave_work_in_progress(repo):
    repo.write("scratch.txt", "dirty before the start\n")
    repo.brief("worker")
    repo.prompt("x mine", "worker")
    repo.ok("start", "mine", env=WORKER)
    repo.write("app.txt", "two\n")
    repo.write("new.txt", "untracked\n")
    repo.write(".stepwell/work/mine/PLAN.md", PLAN)
    repo.ok("check", env=WORKER)
    repo.ok("handoff", "--summary", "Half done", "--next", "Finish the app", "--notes", "Mind the cache", env=WORKER)
    repo.replace(STATE, "Mind the cache", "Mind the cache, and the index")
    repo.prompt("d: is this right?", "asker")


def interrupt_a_run(night):
    """`a` has landed. The agent of `b` has finished, and its check is running. `c` waits."""
    (night.notes / "hold").touch()
    with night.started() as process:
        wait_for(lambda: night.note("held") or process.poll() is not None)
        assert process.poll() is None, night.note(f"{night.repo.path.name}.err")
        os.killpg(process.pid, signal.SIGKILL)
    (night.notes / "hold").unlink()
    assert night.landed() == ["a"]


@pytest.fixture
def project(left_by_release):
    """The state holds absolute paths, so each test gets it back in the same place."""
    shutil.rmtree(left_by_release.live)
    shutil.copytree(left_by_release.copy, left_by_release.live, symlinks=True)
    return left_by_release


@pytest.mark.parametrize("upgraded", [False, True], ids=["before-upgrade", "after-upgrade"])
def test_a_released_project_opens_whole_and_goes_on(project, upgraded):
    repo, planning = (Repo(project.live / name, project.env) for name in ("my café", "planning"))
    if upgraded:
        repo.ok("upgrade")
    # Hooks come first: in a session that is open already, no command has had the chance to renew anything.
    hooks_still_guard(repo, planning)
    nothing_is_lost(repo, planning, project.seen)
    the_gate_opens(planning, project.gated)
    the_run_resumes(Night(repo))
    the_task_closes(repo)


def hooks_still_guard(repo, planning):
    assert is_edit_denied(planning, "planner")
    assert is_edit_denied(repo, "asker")
    assert not is_edit_denied(repo, "worker")
    refused = repo.sh("git", "commit", "--allow-empty", "-m", "no shape", env=WORKER)
    assert refused.code and "Stepwell refused" in refused.text
    brief = repo.brief("worker", source="compact")
    assert "Task mine" in brief and "Mind the cache, and the index" in brief


def is_edit_denied(repo, session):
    edit = {"file_path": str(repo.path / "app.txt"), "content": "x"}
    output = repo.hook("PreToolUse", session, tool_name="Write", tool_input=edit)
    assert "systemMessage" not in output
    return output.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"


def nothing_is_lost(repo, planning, seen):
    assert_holds(repo.ok("list", "--all")["tasks"], seen.tasks)
    assert_holds(repo.ok("log", "--limit", "1000")["events"][: len(seen.events)], seen.events)
    assert_holds(planning.ok("flow", "status", env=PLANNER), seen.flow)
    assert seen.checks[0]["reused"]
    assert_holds(repo.ok("check", env=WORKER)["checks"], seen.checks)
    status = repo.ok("status", env=WORKER)
    assert_holds(status, {"next_action": "Finish the app", "notes": "Mind the cache, and the index", "problems": []})
    assert "Mind the cache, and the index" in repo.read(STATE)
    repo.ok("drift")
    repo.ok("validate")
    (handoff,) = (name for name in seen.files if name.endswith("/HANDOFF.md"))
    for name in ("app.txt", "new.txt", "scratch.txt", ".stepwell/work/mine/PLAN.md", handoff):
        assert repo.read(name).encode() == seen.files[name]
    (repo.path / STATE).unlink()
    assert repo.ok("status", env=WORKER)["notes"] == "Mind the cache"  # from the handoff


def assert_holds(now, then):
    """Later releases may add keys."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == then


def the_gate_opens(planning, task):
    assert planning.read(plan_path(task)) == PLAN
    assert planning.refused("flow", "advance", env=PLANNER)["code"] == "needs-approval"
    answer = planning.hook("UserPromptExpansion", "planner", env=ATTENDED, command_name="approve", command_args="")
    assert "Approved" in told(answer)
    assert not is_edit_denied(planning, "planner")


def the_run_resumes(night):
    ran = night.repo.spawn("run", "--json", "--agent-command", night.agent, timeout=90)
    assert ran.code == 0, ran.text
    assert ran.json["parked"] == []
    assert night.landed() == ["a", "b", "c"]
    assert [len(night.tries(task)) for task in "abc"] == [1, 1, 1]  # no agent is paid for twice
    assert {"a.txt", "b.txt", "c.txt"} <= set(night.files())
    assert night.leftovers() == []


def the_task_closes(repo):
    repo.git("commit", "-qm", "feat: change the app", "app.txt", env=WORKER)
    assert "Stepwell-Task: mine" in repo.git("log", "-1", "--format=%B")
    closed = repo.sh(repo.path / ".git/stepwell/bin/stepwell", "done", "--json", env=WORKER)
    assert closed.code == 0, closed.text
    assert_holds(closed.json, {"id": "mine", "status": "done"})
    committed = repo.git("ls-tree", "-r", "--name-only", "HEAD").splitlines()
    assert "new.txt" in committed and "scratch.txt" not in committed
    # The files that nobody wrote in are still known as such.
    assert [name for name in committed if name.startswith(".stepwell/work/")] == [".stepwell/work/mine/PLAN.md"]
    repo.ok("audit")
