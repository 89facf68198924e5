"""The real Claude Code, from its maker's wheel, against the scripted API."""

import functools
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.repo import Result

BINARY = Path(importlib.util.find_spec("claude_agent_sdk").origin).parent / "_bundled" / "claude"
DUMMY_KEY = "sk-ant-dummy-key-for-a-scripted-api"
_QUIET = (
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER",
)  # fmt: skip


def say(text):
    return {"text": text}


def use(tool, **arguments):
    return {"tool": tool, "input": arguments}


def bash(command):
    return use("Bash", command=command)


@functools.cache
def namespace():
    """The command prefix that cuts a process off from the network; empty where the machine allows none."""
    unshare = shutil.which("unshare")
    user = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
    prefix = [unshare, *user, "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
    return prefix if unshare and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0 else []


@dataclass
class Exchange:
    process: Result
    requests: list

    @property
    def result(self):
        return self.process.json

    def heard(self, index=-1):
        """All the text in the messages of one request for the agent's next move."""
        return "\n".join(strings([each for each in self.requests if each.get("tools")][index]["messages"]))


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def beside_api(repo, command, script, env=None):
    """Run any command with the scripted API as the only thing that Claude Code can reach."""
    home = Path(repo.env["HOME"])
    scratch = Path(tempfile.mkdtemp(dir=home))
    (scratch / "script.json").write_text(json.dumps(list(script)))
    (scratch / "requests.jsonl").touch()
    variables = {
        **dict.fromkeys(_QUIET, "1"),
        **dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), str(scratch)),
        "CLAUDE_CONFIG_DIR": str(home / "claude"),
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "IN_NAMESPACE": "1" if namespace() else "",
        **(env or {}),
    }
    api = [sys.executable, Path(__file__).with_name("scripted_api.py"), scratch / "script.json"]
    process = repo.sh(*namespace(), *api, scratch / "requests.jsonl", *command, env=variables)
    return Exchange(process, [json.loads(line) for line in (scratch / "requests.jsonl").read_text().splitlines()])


class Conversation:
    """One headless session. Each prompt after the first resumes it."""

    def __init__(self, repo, tools="Bash,Write,Edit,Read"):
        self.repo, self.tools, self.session = repo, tools, None

    def type(self, prompt, *script, flags=(), env=None):
        resume = ["--resume", self.session] if self.session else []
        command = [BINARY, "-p", "--output-format", "json", *resume, *flags, "--allowedTools", self.tools, "--", prompt]
        exchange = beside_api(self.repo, command, script, env)
        assert exchange.process.code == 0, exchange.process.text
        self.session = exchange.result["session_id"]
        return exchange
