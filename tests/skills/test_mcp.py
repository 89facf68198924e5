import sys

import anyio
from mcp import Client, StdioServerParameters
from support.repo import BIN


def talk(repo, conversation):
    async def main():
        server = StdioServerParameters(
            command=str(BIN / "stepwell"), args=["mcp", str(repo.path)], env=repo.env, cwd=repo.env["HOME"]
        )
        async with Client(server) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error == ("error" in result.structured_content)
                return result.structured_content

            await conversation(client, call)

    anyio.run(main)


def test_an_agent_works_through_the_sdks_client_and_cannot_pass_a_gate(repo):
    async def conversation(client, call):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert set(tools) == {"status", "add", "start", "check", "done", "block", "handoff", "flow"}
        assert "waive" not in tools["done"].input_schema["properties"]

        task = await call("add", title="--help; $(touch x)", body="--commit")
        assert task["title"] == "--help; $(touch x)"
        assert (await call("start"))["body"] == "--commit"
        repo.write("broken", "")
        assert (await call("check"))["green"] is False
        assert "red" in (await call("done"))["error"]["message"]
        (repo.path / "broken").rename(repo.path / "fixed")
        assert (await call("done", subject="fix it", type="fix"))["status"] == "done"
        assert repo.git("log", "-1", "--format=%s") == f"fix({task['id']}): fix it"

        assert (await call("flow", action="start", workflow="oneshot", title="A typo"))["stage"] == "fix"
        repo.write("app.txt", "two\n")
        gate = (await call("flow", action="advance", stage="commit"))["error"]
        assert (gate["code"], "you cannot answer it" in gate["hint"]) == ("needs-approval", True)
        assert (await call("status"))["next"]["action"] == "gate"
        assert (await call("block", reason="nobody is here"))["status"] == "blocked"
        assert (await call("status", list_tasks=True))["total"] == 1
        assert (await call("handoff", notes="Mind the gap", commit=True))["commit"] == repo.git("rev-parse", "HEAD")
        assert (await call("add", title="a\0b"))["error"]["code"] == "system"

    talk(repo, conversation)


def test_without_the_extra_it_says_what_to_install(plain, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    result = plain.run("mcp")
    assert (result.code, result.out) == (1, "")
    assert "stepwell[mcp]" in result.err


def test_an_agent_gets_its_brief_asks_and_keeps_a_verdict_and_a_lesson(repo):
    repo.write(".stepwell/SPEC.md", "## Rules\n\nAmounts are integer cents.\n")
    task = repo.add()

    async def conversation(_, call):
        assert "integer cents" in (await call("start"))["brief"]
        await call("block", reason="Round up?", ask=True)
        assert (await call("status"))["question"] == "Round up?"
        repo.write("app.txt", "two\n")
        await call("flow", action="verdict", verdict="approve", notes="Read it")
        assert (await call("done", lesson="Cents only"))["status"] == "done"

    talk(repo, conversation)
    assert repo.ok("show", task)["closed"]["verdict"]["writer"] == "agent"
    assert [each["text"] for each in repo.ok("note", "--list", "--learning")["notes"]] == ["Cents only"]
