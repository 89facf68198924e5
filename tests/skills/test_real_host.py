import json

from support.claude import BINARY, Conversation, bash, beside_api, say, strings, use
from support.repo import BIN

ALWAYS_ON_BUDGET, BRIEF_LIMIT, USUAL_BUDGET = 6000, 2000, 4500


def test_always_on_context_is_within_its_budget_and_skills_chain(repo):
    repo.ok("phase", "add", "Reports for the accountant")
    titles = ("Export a month's orders to CSV", "Refuse a month that does not exist", "Total the refunds by country")
    first_task, *_ = (repo.ok("add", title, "--phase", "1")["id"] for title in titles)
    repo.ok("start", first_task)
    notes = "The bank's file has a decimal comma. The export's header is written; quoting and the empty month are not."
    repo.ok("handoff", "--summary", "Began the export", "--next", "Quote the fields", "--notes", notes, "--commit")
    brief = repo.brief()
    assert notes in brief
    script = (
        bash("stepwell flow start apex"),
        use("Skill", skill="x-plan", args="CSV"),
        use("Agent", subagent_type="x-explorer", description="Look", prompt="Find it", run_in_background=False),
        say("Found."),
        say("Planned."),
    )
    exchange = Conversation(repo, tools="Bash,Skill,Agent").type("/x-analyze CSV; $(touch ran)", *script)
    assert "Study the code for this change: CSV; $(touch ran)" in exchange.heard(0)
    assert not (repo.path / "ran").exists()
    assert "Plan this change: CSV" in exchange.heard(2)
    assert f"{repo.path}/.claude/skills/x-plan" in exchange.heard(2), "the model can find the skill's reference files"
    requests = [each for each in exchange.requests if each.get("tools")]
    assert "haiku" in requests[3]["model"]
    assert "You find things in a codebase" in "\n".join(strings(requests[3]))

    first = "\n".join(strings(requests[0]))
    listed = repo.ok("skills", "list")
    offered = [each["name"] for each in (*listed["skills"], *listed["agents"]) if not each["user_only"]]
    everything = tuple(f"- {each['name']}: " for each in (*listed["skills"], *listed["agents"]))
    entries = [line for line in first.splitlines() if line.startswith(everything)]
    assert len(entries) == len(offered)
    instructions = repo.read("CLAUDE.md")
    assert all(line in first for line in instructions.splitlines() if not line.startswith("<!--"))
    fixed = len(instructions) + sum(len(line) + 1 for line in entries)
    print(f"instructions {len(instructions)}, descriptions {fixed - len(instructions)}, brief {len(brief)}")
    assert fixed + BRIEF_LIMIT <= ALWAYS_ON_BUDGET
    assert fixed + len(brief) < USUAL_BUDGET


def test_the_reviewer_cannot_write_and_its_caller_can(repo):
    review = use("Agent", subagent_type="x-reviewer", description="Review", prompt="Read it", run_in_background=False)
    script = (review, bash("touch by-reviewer"), say("Approve."), bash("touch by-author"), say("Done."))
    exchange = Conversation(repo, tools="Bash,Agent").type("Review it", *script)
    assert "a reviewer is read-only" in exchange.heard(2)
    assert [path.name for path in repo.path.glob("by-*")] == ["by-author"]


def test_the_plugin_is_valid_and_its_hooks_act_once(repo, tmp_path):
    out = tmp_path / "plugin"
    repo.ok("skills", "plugin", "--out", out)
    for manifest in ("plugin.json", "marketplace.json"):
        checked = beside_api(repo, [BINARY, "plugin", "validate", "--strict", out / ".claude-plugin" / manifest], [])
        assert checked.process.code == 0, checked.process.text

    flags = ("--plugin-dir", out)
    Conversation(repo).type("p: Added once", flags=flags)
    assert len(repo.ok("list")["tasks"]) == 1
    (repo.path / ".claude").rename(tmp_path / "unused")
    repo.ok("statusline", "--install")
    heard = Conversation(repo).type("/stepwell:x-analyze it", say("Yes."), flags=flags).heard(0)
    assert all(words in heard for words in ("Added once", "`stepwell:x-plan`", "- stepwell:x-explorer: "))


def test_mcp_tools_act_as_the_session_that_started_the_task(repo):
    task = repo.add()
    servers = json.dumps({"mcpServers": {"stepwell": {"command": str(BIN / "stepwell"), "args": ["mcp"]}}})
    script = (bash("echo two > app.txt"), use("mcp__stepwell__done", subject="count on"), say("Done."))
    Conversation(repo, tools="Bash,mcp__stepwell").type("x", *script, flags=("--mcp-config", servers))
    assert repo.git("log", "-1", "--format=%s") == f"feat({task}): count on"
