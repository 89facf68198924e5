"""The guards on the edit tools of Codex, Gemini and Copilot, from payloads that those hosts sent."""

import json
import os
from pathlib import Path
from unittest import mock

from stepwell.hooks.main import respond

PAYLOADS = Path(__file__).parents[1] / "payloads"


def is_denied(repo, host, recorded, **arguments):
    payload = json.loads((PAYLOADS / recorded).read_text())
    payload["cwd"] = str(repo.path)
    payload.get("tool_input", payload.get("toolArgs")).update(arguments)
    with mock.patch.dict(os.environ, repo.env, clear=True):
        output = respond(host, "before-tool", json.dumps(payload).encode())
    assert not output or '"deny"' in output, output
    return bool(output)


def patch_denied(repo, *sections):
    patch = "\n".join(("*** Begin Patch", *sections, "*** End Patch\n"))
    return is_denied(repo, "codex", "codex/PreToolUse.json", command=patch)


def update(path, old, new):
    return f"*** Update File: {path}\n@@\n-{old}\n+{new}"


def edit_verdicts(repo, path, old, new):
    return {
        patch_denied(repo, update(path, old, new)),
        is_denied(repo, "gemini", "gemini/BeforeTool.replace.json", file_path=path, old_string=old, new_string=new),
        is_denied(repo, "copilot", "copilot/preToolUse.edit.json", path=path, old_str=old, new_str=new),
        is_denied(repo, "copilot", "copilot-claude-format/PreToolUse.Edit.json", path=path, old_str=old, new_str=new),
    }


def write_verdicts(repo, path, text):
    return {
        patch_denied(repo, f"*** Add File: {path}", *(f"+{line}" for line in text.splitlines())),
        is_denied(repo, "gemini", "gemini/BeforeTool.json", file_path=path, content=text),
        is_denied(repo, "copilot", "copilot/preToolUse.json", path=str(repo.path / path), file_text=text),
    }


def test_every_hosts_edit_tools_meet_the_same_guards(repo):
    task = repo.ok("add", "Export", "--body", "Some thoughts.")
    record, settings = task["path"], ".claude/settings.json"
    repo.ok("start", task["id"])
    assert edit_verdicts(repo, "app.txt", "a", "b") == {False}
    assert edit_verdicts(repo, record, "Some thoughts.", "status: done") == {False}
    assert edit_verdicts(repo, record, "status: pending", "status: done") == {True}
    assert edit_verdicts(repo, record, "  status: pending ", "status: done") == {True}
    assert edit_verdicts(repo, settings, "{", '{"model": "opus",') == {False}
    assert edit_verdicts(repo, settings, "{", '{"disableAllHooks": true,') == {True}
    assert edit_verdicts(repo, ".stepwell/config.toml", "test", "off") == {True}
    assert write_verdicts(repo, ".stepwell/tasks/n.md", "---\nid: n\ntitle: N\nstatus: pending\n---\n") == {False}
    assert write_verdicts(repo, ".stepwell/tasks/n.md", "---\nid: n\ntitle: N\nstatus: done\n---\n") == {True}
    assert write_verdicts(repo, settings, "{}") == {True}

    # A patch is judged file by file.
    body, other = update(record, "Some thoughts.", "More."), update("deploy.yaml", "id: 1", "id: 2")
    assert not patch_denied(repo, body, other)
    assert patch_denied(repo, update("app.txt", "a", "b"), f"*** Delete File: {record}")
    assert patch_denied(repo, f"*** Update File: {record}\n*** Move to: old.md\n@@\n-Some thoughts.\n+More.")

    repo.ok("flow", "start", "apex")
    assert edit_verdicts(repo, "app.txt", "a", "b") == write_verdicts(repo, "new.txt", "x") == {True}
    assert write_verdicts(repo, f".stepwell/work/{task['id']}/PLAN.md", "Plan") == {False}
    assert patch_denied(repo, "*** Update File: cdocs/a.md\n*** Move to: src/a.md")
