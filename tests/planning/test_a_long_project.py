"""A project from its plan to an uninstall. Following the rules never raises an alarm."""

from support.planning import refused_unchanged, steps
from support.repo import QUICK_CHECK, agent

PLAN = """\
# Greeter

Says hello.

## Phase 1: Core

- Greet
- Take a name

### Done criteria

- It greets: `sh greet.sh | grep -q Hello`
- The greeting sounds friendly

### Deferred

- Say goodbye - nobody has asked yet

## Phase 2: Polish

- Shout
"""


def test_two_phases_a_blocker_a_decision_a_rollback_and_an_uninstall(plain):
    repo = plain
    repo.write("CLAUDE.md", "# Mine\r\n")
    repo.commit_all()
    repo.ok("init", "--check", f"test={QUICK_CHECK}")

    def do(*args):
        result = repo.ok(*args, env=agent())
        assert repo.ok("drift")["findings"] == [], args
        return result

    def work(script):
        do("start")
        repo.write("greet.sh", script)
        do("done")

    def is_sound():
        for command in ("validate", "audit"):
            result = repo.run(command)
            assert result.code == 0, result.text

    repo.write(".stepwell/PLAN.md", PLAN)
    do("plan", "apply", ".stepwell/PLAN.md", "--commit")
    work("echo Hello\n")
    do("adr", "new", "Use the shell", "--decision", "It is everywhere.")
    do("adr", "accept", "1", "--commit")
    work('echo Hello "$2"\n')
    blocker = do("issue", "open", "The name is lost", "--severity", "blocker")["id"]
    assert refused_unchanged(repo, "phase", "close", env=agent())["code"] == "open-blocker"
    repo.write("greet.sh", 'echo Hello "$1"\n')
    repo.write("test_name.sh", "sh greet.sh Ada | grep -q Ada\n")
    do("issue", "close", blocker)
    assert refused_unchanged(repo, "phase", "close", env=agent())["code"] == "needs-approval"
    assert repo.at_terminal("approve", "phase-1").code == 0
    do("phase", "close")

    work('echo HELLO "$1"\n')
    do("adr", "supersede", "1", "Use Python", "--commit")
    do("spec", "amend", "Be loud", "--kind", "pivot", "--commit")
    work('echo HELLO "$1"; echo BYE\n')
    do("phase", "close")
    assert do("next")["action"] == "done"

    repo.ok("phase", "rollback", "1")
    assert repo.read("greet.sh") == 'echo Hello "$1"\n'
    assert [status for _, status in sorted(steps(repo).values())] == ["done", "pending", "pending", "done"]
    assert [each["status"] for each in do("adr", "list")["decisions"]] == ["superseded", "proposed"]
    is_sound()
    work('echo Hello "$1"!\n')
    work('echo Hello "$1"!; echo Bye\n')
    do("phase", "close")
    do("handoff", "--commit")
    is_sound()
    assert repo.git("tag", "-l", "phase-*").split() == ["phase-1-core-closed", "phase-2-polish-closed"]
    assert repo.clone().run("audit").code == 0

    repo.ok("uninstall", "--force")
    assert repo.read("CLAUDE.md") == "# Mine\r\n"
    assert not (repo.path / ".claude").exists() and not (repo.path / ".git/hooks/commit-msg").exists()
    assert (repo.path / ".stepwell/decisions/0001-use-the-shell.md").exists()
    repo.commit_all("any message passes again")
