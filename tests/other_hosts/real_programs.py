"""The makers' own programs against scripted APIs. `scripts/test-hosts` runs this; the main suite does not."""

import shlex

import pytest
from support.other_hosts import Codex, Copilot, Gemini, beside_apis, create, home_file, say, shell
from support.repo import BIN, QUICK_CHECK

from stepwell.hosts.sandbox import codex_flags
from stepwell.store.layout import find_repository

# Codex runs commands in a login shell, which may set PATH anew. This is what AGENTS.md tells an agent to use then.
STEPWELL = '"$(git rev-parse --git-common-dir)/stepwell/bin/stepwell"'


def wire(repo, *hosts):
    repo.ok("init", "--check", f"test={QUICK_CHECK}", *(f"--host={host}" for host in hosts))
    repo.add("Write the parser")
    repo.ok("handoff", "--notes", "Mind the tabs", "--commit")


def trust_finding(repo, host):
    findings = beside_apis(repo, [BIN / "stepwell", "doctor", "--json"]).process.json["findings"]
    return next(each["level"] for each in findings if each["subject"] == host and "trust" in each["message"])


def work_on(host, repo):
    added = host.type("p: Write the printer")
    assert added.requests == []
    assert [task["title"] for task in repo.ok("list")["tasks"]] == ["Write the parser", "Write the printer"]

    discussion = host.type("d: should we add a file?", create("denied.txt"), say("Yes."))
    assert discussion.heard(0).count("Mind the tabs") == 1
    assert "stepwell done" in discussion.heard(0)
    assert "read-only" in discussion.heard(1).replace(discussion.heard(0), "")
    assert not (repo.path / "denied.txt").exists()

    work = host.type(
        "x", create("parser.txt"), say("It is finished."), shell(f"{STEPWELL} done -m 'add the parser'"), say("Done.")
    )
    assert work.heard(0).count("Started task") == 1
    assert "is not done" not in work.heard(1)
    assert "(1 of 3)" in work.heard(2)
    assert len(work.requests) == 4, work.process.text
    assert repo.git("log", "-1", "--format=%s").endswith("): add the parser"), work.heard()[-3000:]
    assert "Stepwell-Evidence: verified" in repo.git("log", "-1", "--format=%b")
    assert repo.git("show", "HEAD:parser.txt") == "text"


@pytest.mark.parametrize("program", [Codex, Gemini, Copilot])
def test_is_briefed_has_an_edit_denied_and_finishes_a_task(plain, program):
    wire(plain, program.name)
    host = program(plain)
    assert trust_finding(plain, host.name) == ("warning" if program is Copilot else "problem")
    host.trust()
    assert trust_finding(plain, host.name) == "ok"
    work_on(host, plain)


@pytest.mark.parametrize("program", [Codex, Gemini, Copilot])
def test_an_agent_that_never_finishes_is_let_go(plain, program):
    wire(plain, program.name)
    host = program(plain)
    host.trust()
    assert len(host.type("x").requests) == 4


@pytest.mark.parametrize("program", [Gemini, Copilot])
def test_work_goes_on_when_no_hook_can_start(plain, program):
    wire(plain, program.name)
    plain.write(".git/stepwell/launch", "exec /no/such/python\n")
    host = program(plain)
    host.trust()
    host.type("Add a file", create("allowed.txt"), say("Done."))
    assert plain.read("allowed.txt").strip() == "text"


@pytest.mark.parametrize("hosts", [("claude",), ("claude", "copilot")])
def test_copilot_acts_once_whichever_hooks_it_finds(plain, hosts):
    wire(plain, *hosts)
    copilot = Copilot(plain)
    copilot.trust()
    work_on(copilot, plain)


def test_a_trusted_folder_is_not_enough_for_codex(plain):
    wire(plain, "codex")
    Codex(plain).trust_project()
    assert trust_finding(plain, "codex") == "problem"


def test_codexs_sandbox_is_explained_and_a_rule_opens_it(plain):
    wire(plain, "codex")
    codex = Codex(plain)
    codex.trust()
    codex.flags = []
    refused = codex.type("x", create("parser.txt"), shell(f"{STEPWELL} done"))
    assert "sandbox keeps git's directory read-only" in refused.heard(2)
    assert "Traceback" not in refused.heard(2)

    rule = f'prefix_rule(pattern=["{BIN}/stepwell"], decision="allow")\n'
    home_file(plain, ".codex/rules/stepwell.rules", rule)
    codex.type("r", shell(f"{BIN}/stepwell done -m 'add the parser'"), say("Done."))
    assert plain.git("log", "-1", "--format=%s").endswith("): add the parser")


def test_codex_finishes_a_task_in_a_linked_worktree(plain):
    wire(plain, "codex")
    worktree = plain.worktree()
    codex = Codex(worktree)
    codex.trust()
    codex.flags = shlex.split(codex_flags(find_repository(worktree.path)))
    work = codex.type("x", create("parser.txt"), shell(f"{STEPWELL} done -m 'add the parser'"), say("Done."))
    assert worktree.git("log", "-1", "--format=%s").endswith("): add the parser"), work.heard()[-3000:]
