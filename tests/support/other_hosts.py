"""The real Codex, Gemini and Copilot, which `scripts/test-hosts` installs, against scripted APIs."""

import json
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.claude import namespace, strings
from support.repo import Result

PROGRAMS = Path(__file__).parents[2] / ".tools/hosts/node_modules/.bin"
CODEX_CONFIG = """
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
[model_providers.scripted]
name = "scripted"
base_url = "http://127.0.0.1:1/v1"
env_key = "DUMMY_KEY"
wire_api = "responses"
"""
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


def say(text):
    return {"text": text}


def shell(command):
    return {"shell": command}


def create(path, content="text"):
    return {"create": path, "content": content}


@dataclass
class Exchange:
    process: Result
    requests: list

    def heard(self, index=-1):
        return "\n".join(strings({key: value for key, value in self.requests[index].items() if key != "tools"}))


def beside_apis(repo, command, script=(), env=None):
    scratch = Path(tempfile.mkdtemp(dir=repo.env["HOME"]))
    (scratch / "script.json").write_text(json.dumps(list(script)))
    (scratch / "requests.jsonl").touch()
    variables = {
        "PATH": f"{PROGRAMS}:{repo.env['PATH']}",
        "TMPDIR": str(scratch),
        "DO_NOT_TRACK": "1",
        "IN_NAMESPACE": "1" if namespace() else "",
        **(env or {}),
    }
    api = [sys.executable, Path(__file__).with_name("other_apis.py"), scratch / "script.json"]
    process = repo.sh(*namespace(), *api, scratch / "requests.jsonl", *command, env=variables, timeout=400)
    return Exchange(process, [json.loads(line) for line in (scratch / "requests.jsonl").read_text().splitlines()])


def home_file(repo, name, text, mode="w"):
    path = Path(repo.env["HOME"]) / name
    path.parent.mkdir(exist_ok=True)
    with path.open(mode, encoding="utf-8") as file:
        file.write(text)


class Codex:
    name = "codex"

    def __init__(self, repo):
        self.repo, self.flags = repo, ["--add-dir", repo.path / ".git"]
        home_file(repo, ".codex/config.toml", CODEX_CONFIG)

    def trust_project(self):
        home_file(self.repo, ".codex/config.toml", f'[projects."{self.repo.path}"]\ntrust_level = "trusted"\n', "a")

    def trust(self):
        """Writes what Codex itself does when a person trusts the folder, and then each hook in /hooks."""
        self.trust_project()
        ask = "import json, os, stepwell.install.trust as trust; print(json.dumps(trust.codex_hooks(os.getcwd())))"
        for hook in beside_apis(self.repo, [sys.executable, "-c", ask]).process.json:
            state = f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n'
            home_file(self.repo, ".codex/config.toml", state, "a")

    def type(self, prompt, *script):
        address = 'model_providers.scripted.base_url="@API@/v1"'
        command = ["codex", "exec", "--json", "-c", address, "-s", "workspace-write", *self.flags, prompt]
        return beside_apis(self.repo, command, script, {"DUMMY_KEY": "dummy"})


class Gemini:
    name = "gemini"

    def __init__(self, repo):
        self.repo = repo
        home_file(repo, ".gemini/settings.json", json.dumps(GEMINI_SETTINGS))

    def trust(self):
        home_file(self.repo, ".gemini/trustedFolders.json", json.dumps({str(self.repo.path): "TRUST_FOLDER"}))

    def type(self, prompt, *script):
        command = ["gemini", "-p", prompt, "-o", "stream-json", "--approval-mode", "yolo", "-m", "gemini-2.5-flash"]
        return beside_apis(self.repo, command, script, {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": "@API@"})


class Copilot:
    name = "copilot"

    def __init__(self, repo):
        self.repo = repo

    def trust(self):
        home_file(self.repo, ".copilot/config.json", json.dumps({"trustedFolders": [str(self.repo.path)]}))

    def type(self, prompt, *script):
        command = ["copilot", "-p", prompt, "--allow-all-tools", "--output-format", "json"]
        variables = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": "@API@/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "scripted",
        }
        return beside_apis(self.repo, command, script, variables)
