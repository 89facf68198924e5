"""Runs a command beside scripted OpenAI and Gemini APIs on 127.0.0.1.

Usage: other_apis.py SCRIPT.json REQUESTS.jsonl COMMAND...

A step is {"text"}, {"status"}, {"shell"} or {"create", "content"}; each API turns it into its own host's tool call.
`@API@` in the command or the environment becomes the server's address.
"""

import json
import os
import subprocess
import sys
import threading
import uuid
from http.server import ThreadingHTTPServer
from pathlib import Path

import scripted_api


def responses(step):
    """For Codex."""
    call = {"call_id": f"call_{uuid.uuid4().hex}"}
    if "shell" in step:
        arguments = json.dumps({"cmd": step["shell"], "yield_time_ms": 30_000})
        item = {**call, "type": "function_call", "name": "exec_command", "arguments": arguments}
    elif "create" in step:
        patch = f"*** Begin Patch\n*** Add File: {step['create']}\n+{step['content']}\n*** End Patch\n"
        item = {**call, "type": "custom_tool_call", "name": "apply_patch", "input": patch}
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step["text"]}]}
    response = {"id": uuid.uuid4().hex, "usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def generate_content(step):
    """For Gemini."""
    if "shell" in step:
        part = {"functionCall": {"name": "run_shell_command", "args": {"command": step["shell"]}}}
    elif "create" in step:
        arguments = {"file_path": step["create"], "content": step["content"] + "\n"}
        part = {"functionCall": {"name": "write_file", "args": arguments}}
    else:
        part = {"text": step["text"]}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    return [
        {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": usage,
        }
    ]


def chat_completions(step):
    """For Copilot."""
    delta, finish = {"role": "assistant", "content": step.get("text")}, "stop"
    if "text" not in step:
        if "shell" in step:
            name, arguments = "bash", {"command": step["shell"], "description": "scripted"}
        else:
            name, arguments = "create", {"path": os.path.abspath(step["create"]), "file_text": step["content"] + "\n"}
        function = {"name": name, "arguments": json.dumps(arguments)}
        delta["tool_calls"] = [{"index": 0, "id": uuid.uuid4().hex, "type": "function", "function": function}]
        finish = "tool_calls"
    chunk = {"id": uuid.uuid4().hex, "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
    return [
        {**chunk, "choices": [{"index": 0, "delta": delta}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
    ]


APIS = {
    "/responses": responses,
    ":streamGenerateContent": generate_content,
    ":generateContent": generate_content,
    "/chat/completions": chat_completions,
}


class Handler(scripted_api.Handler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        api = next((api for ending, api in APIS.items() if path.endswith(ending)), None)
        if api is None:
            return self.answer(404, "application/json", "{}")
        with self.server.lock, open(self.server.log, "a", encoding="utf-8") as log:
            script, step = self.server.script, {"text": "Nothing more."}
            if api is responses or request.get("tools"):
                log.write(json.dumps(request) + "\n")
                step = script.pop(0) if script else step
        if "status" in step:
            error = {"code": step["status"], "message": "scripted"}
            return self.answer(step["status"], "application/json", json.dumps({"error": error}))
        frames = [json.dumps(frame) for frame in api(step)]
        if path.endswith(":generateContent"):
            return self.answer(200, "application/json", frames[0])
        frames += ["[DONE]"] * (api is chat_completions)
        return self.answer(200, "text/event-stream", "".join(f"data: {frame}\n\n" for frame in frames))


def main(script, log, *command):
    if os.environ.get("IN_NAMESPACE"):
        scripted_api.bring_loopback_up()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.script, server.log, server.lock = json.loads(Path(script).read_text()), log, threading.Lock()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    environment = {name: value.replace("@API@", address) for name, value in os.environ.items()}
    return subprocess.run([each.replace("@API@", address) for each in command], env=environment).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
