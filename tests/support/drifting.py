"""Reading `drift`, `validate` and `audit`, and running the repairs that they name."""

import shlex

from support.repo import QUICK_CHECK, Repo

STATE = ".stepwell/local/STATE.md"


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


def accept_decision(repo, title="Use SQLite"):
    number = repo.ok("adr", "new", title, "--decision", "One file.")["number"]
    return repo.ok("adr", "accept", number, "--commit")["path"]


def shallow_clone(repo, depth=1):
    repo.git("clone", "-q", f"--depth={depth}", repo.path.as_uri(), repo.path.parent / "shallow")
    return Repo(repo.path.parent / "shallow", repo.env)
