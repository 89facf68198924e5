"""Serves the board to this machine, read-only."""

from __future__ import annotations

import json
from contextlib import closing, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from stepwell.board.data import project_data, task_data
from stepwell.board.page import render_page
from stepwell.core.projects import project_at
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused
from stepwell.store.layout import Layout
from stepwell.store.project import Project

ADDRESS = "127.0.0.1"


class BoardServer(ThreadingHTTPServer):
    def __init__(self, layout: Layout, actor: Actor, port: int) -> None:
        super().__init__((ADDRESS, port), _Handler)
        self.layout, self.actor = layout, actor
        self.url = f"http://{ADDRESS}:{self.server_port}/"


class _Handler(BaseHTTPRequestHandler):
    server: BoardServer
    timeout = 30

    def do_GET(self) -> None:
        # Another site's page can reach this port by pointing its own name at 127.0.0.1; its Host gives it away.
        if self.headers.get("Host", "").lower().partition(":")[0] not in (ADDRESS, "localhost"):
            return self._send(HTTPStatus.FORBIDDEN, "text/plain", f"Open the board at {self.server.url}")
        try:
            project = project_at(self.server.layout)
            with closing(project.database):
                return self._route(project, self.path.partition("?")[0])
        except (Refused, OSError) as error:
            return self._send(HTTPStatus.SERVICE_UNAVAILABLE, "text/plain", str(error))

    def _route(self, project: Project, path: str) -> None:
        if path == "/":
            return self._send(HTTPStatus.OK, "text/html", render_page(project_data(project, self.server.actor)))
        data = None
        if path == "/project.json":
            data = project_data(project, self.server.actor)
        elif path.startswith("/tasks/"):
            data = task_data(project, unquote(path.removeprefix("/tasks/")))
        if data is None:
            return self._send(HTTPStatus.NOT_FOUND, "text/plain", "Not found")
        return self._send(HTTPStatus.OK, "application/json", json.dumps(data))

    def _send(self, status: HTTPStatus, content_type: str, text: str) -> None:
        body = text.encode(errors="replace")
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", f"{content_type}; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Cache-Control", "no-store")
            self.send_header("X-Content-Type-Options", "nosniff")
            self.send_header("X-Frame-Options", "DENY")
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """The page polls, so a line for each request would fill the terminal."""
