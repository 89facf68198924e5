"""Runs a command beside a scripted Messages API on 127.0.0.1.

Usage: scripted_api.py SCRIPT.json REQUESTS.jsonl COMMAND...

Each request that offers tools takes the script's next step; others, such as a request for a title, get a stock
answer. A step is {"text"}, {"tool", "input"} or {"status"}. It may add "input_tokens", and "repeat": true.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ERROR_TYPES = {401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error"}


def frames(step, model):
    usage = {"input_tokens": step.get("input_tokens", 100), "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model}
    if "tool" in step:
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex[:24]}", "name": step["tool"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step["text"]}
    stop = "tool_use" if "tool" in step else "end_turn"
    events = {
        "message_start": {"message": {**message, "content": [], "usage": usage}},
        "content_block_start": {"index": 0, "content_block": block},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": stop}, "usage": {"output_tokens": 10}},
        "message_stop": {},
    }
    return "".join(f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n" for kind, data in events.items())


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0] != "/v1/messages":
            return self.answer(404, "application/json", "{}")
        with self.server.lock, open(self.server.log, "a", encoding="utf-8") as log:
            log.write(json.dumps(request) + "\n")
            script, step = self.server.script, {"text": "Nothing more."}
            if request.get("tools") and script:
                step = script[0] if script[0].get("repeat") else script.pop(0)
        if "status" in step:
            error = {"type": ERROR_TYPES.get(step["status"], "invalid_request_error"), "message": "scripted"}
            return self.answer(step["status"], "application/json", json.dumps({"type": "error", "error": error}))
        return self.answer(200, "text/event-stream", frames(step, request["model"]))

    def answer(self, status, content_type, body):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def bring_loopback_up():
    """A new network namespace starts with its loopback device down."""
    set_flags, up_and_running = 0x8914, 0x41
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up_and_running))


def main(script, log, *command):
    if os.environ.get("IN_NAMESPACE"):
        bring_loopback_up()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.script, server.log, server.lock = json.loads(Path(script).read_text()), log, threading.Lock()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}"}
    return subprocess.run(command, env={**os.environ, **address}).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
