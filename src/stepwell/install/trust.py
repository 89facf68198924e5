"""The gates by which a host lets a project's hooks run. Stepwell reads them, and never opens one."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import threading
from pathlib import Path
from typing import Any

from stepwell.install.settings import is_ours, parse_settings
from stepwell.model.errors import BadFile
from stepwell.store.layout import is_under
from stepwell.system import files
from stepwell.system.process import end_group

_CODEX_SECONDS = 20


def is_trusted(host: str, root: str) -> bool | None:
    """None where it cannot be told, as when the host is not installed here."""
    ask = {"codex": _codex, "gemini": _gemini, "copilot": _copilot}.get(host)
    try:
        return ask(root) if ask and shutil.which(host) else None
    except (BadFile, OSError, ValueError, LookupError, TypeError, AttributeError):
        return None  # the host's own files and replies may have any shape


def _codex(root: str) -> bool | None:
    """A hook's trust is a hash of Codex's own making, so Codex is asked. No model is involved."""
    listed = codex_hooks(root)
    if listed is None:
        return None
    ours = [hook for hook in listed if is_ours(hook)]  # in an untrusted folder it lists none
    return bool(ours) and all(hook["trustStatus"] == "trusted" and hook.get("enabled", True) for hook in ours)


def codex_hooks(root: str) -> list[dict[str, Any]] | None:
    requests = (
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "stepwell", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [root]}},
    )
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    command = ["codex", "app-server"]
    with subprocess.Popen(command, cwd=root, stdin=pipe, stdout=pipe, stderr=quiet, start_new_session=True) as server:
        assert server.stdin and server.stdout
        deadline = threading.Timer(_CODEX_SECONDS, end_group, [server])
        deadline.start()
        try:
            server.stdin.write("".join(json.dumps(each) + "\n" for each in requests).encode())
            server.stdin.flush()
            reply = next((each for each in map(json.loads, server.stdout) if each.get("id") == 2), None)
        finally:
            deadline.cancel()
            end_group(server)
    return [hook for place in reply["result"]["data"] for hook in place["hooks"]] if reply else None


def _gemini(root: str) -> bool:
    if (forced := os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
        return forced == "true"
    home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")
    if _read(home / "settings.json").get("security", {}).get("folderTrust", {}).get("enabled") is False:
        return True
    rules = _read(Path(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or home / "trustedFolders.json"))
    for path in sorted(rules, key=len, reverse=True):  # the longest rule wins
        if is_under(root, os.path.realpath(os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path)):
            return bool(rules[path] != "DO_NOT_TRUST")
    return False


def _copilot(root: str) -> bool | None:
    """A folder that is not listed may still be trusted for one session."""
    config = _read(Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot", "config.json"))
    return any(is_under(root, os.path.realpath(path)) for path in config.get("trustedFolders", [])) or None


def _read(path: Path) -> dict[str, Any]:
    return parse_settings(files.read_if_present(str(path)) or "", str(path), comments=True)
