"""Reading `drift`, `validate` and `audit`, and running the repairs that they name."""

import shlex
import shutil

import pytest

from support.repo import QUICK_CHECK, Repo, scratch_environment

STATE = ".stepwell/local/STATE.md"


@pytest.fixture(scope="session")
def _planned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planned")
    repo = Repo.create(folder / "project", scratch_environment(folder / "home"))
    repo.write("app.txt", "one\n")
    repo.commit_all("first")
    repo.ok("init", "--check", f"test={QUICK_CHECK}")
    repo.ok("phase", "add", "Core")
    repo.add("Parse", "--phase", "1")
    repo.add("Print", "--phase", "1")
    repo.ok("commit", "--records")
    # Few files make each copy, clone and status quick.
    repo.git("rm", "-rq", "--", ".claude", ":!.claude/settings.json")
    repo.git("commit", "-qm", "chore: go without the skills")
    repo.git("gc", "-q", "--prune=now")
    for sample in (repo.path / ".git/hooks").glob("*.sample"):
        sample.unlink()
    repo.ok("drift", "--accept")
    return repo


@pytest.fixture
def project(_planned, tmp_path, env):
    """A committed plan: phase 1, with steps 1.1 and 1.2."""
    shutil.copytree(_planned.path, tmp_path / "my café", symlinks=True)
    return Repo(tmp_path / "my café", env)


def findings(repo, *command):
    """What `drift` or `audit` finds. Only an alarm may make it fail."""
    result = repo.run("--json", *(command or ["drift"]))
    found = result.json["findings"]
    assert result.code == any(each["level"] == "alarm" for each in found), result.text
    return found


def kinds(repo, *command):
    return [(each["type"], each["level"]) for each in findings(repo, *command)]


def alarms(repo, *command):
    return [each["type"] for each in findings(repo, *command) if each["level"] == "alarm"]


def faults(repo, *flags):
    result = repo.run("--json", "validate", *flags)
    found = result.json["problems"]
    assert result.code == any(each["severity"] == "error" for each in found), result.text
    return found


def run_fix(repo, fix):
    program, *arguments = shlex.split(fix)
    result = repo.run(*arguments) if program == "stepwell" else repo.sh(program, *arguments)
    assert result.code == 0, f"{fix}\n{result.text}"


def repair(repo, kind, level):
    """Drift finds this and nothing else of its level, and the finding's own command makes it go away."""
    found = [each for each in findings(repo) if each["level"] == level]
    assert [each["type"] for each in found] == [kind]
    run_fix(repo, found[0]["fix"])
    assert not [each for each in findings(repo) if each["type"] == kind or each["level"] == "alarm"]
    return found[0]


def path_of(repo, ref):
    return repo.ok("show", ref)["path"]


def forge(repo, ref, *, work="a" * 40, result="verified", check="green"):
    """Type a closing that looks like one of Stepwell's."""
    checks = f"  checks:\n  - name: test\n    command: '{QUICK_CHECK}'\n    result: {check}\n"
    closed = f"closed:\n  at: 2999-01-01T00:00:00Z\n  work: {work}\n{checks}  result: {result}\n  approvals: []"
    repo.replace(path_of(repo, ref), "status: pending", f"status: done\n{closed}")


def commit_unchecked(repo, message):
    repo.git("add", "-A")
    repo.git("commit", "-q", "--no-verify", "-m", message)


def close_phase(repo):
    repo.finish("1.1")
    repo.finish("1.2")
    repo.ok("phase", "close")


def accept_decision(repo, title="Use SQLite"):
    number = repo.ok("adr", "new", title, "--decision", "One file.")["number"]
    return repo.ok("adr", "accept", number, "--commit")["path"]


def shallow_clone(repo, depth=1):
    repo.git("clone", "-q", f"--depth={depth}", repo.path.as_uri(), repo.path.parent / "shallow")
    return Repo(repo.path.parent / "shallow", repo.env)
