"""Serves the board to this machine, and decides who may read what and who may act."""

from __future__ import annotations

import json
import secrets
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Empty, SimpleQueue
from socketserver import TCPServer
from threading import Thread

from stepwell.board import actions, routes
from stepwell.board.actions import Action
from stepwell.core.projects import project_at
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused, WrongUsage
from stepwell.store.layout import Layout
from stepwell.store.project import Project

ADDRESS = "127.0.0.1"
_REVIEW = "/review/"
_MAX_REQUEST_BYTES = 1024 * 1024
_BUG = "Stepwell hit a bug. The terminal that runs the board has the details."
_READ_ONLY = "This board only reads. For one that acts, a person runs `stepwell board` in a terminal outside any agent."


class BoardServer(ThreadingHTTPServer):
    def __init__(self, layout: Layout, actor: Actor, port: int, *, may_act: bool) -> None:
        super().__init__((ADDRESS, port), _Handler)
        self.layout, self.actor, self.may_act = layout, actor, may_act
        self.secret = secrets.token_urlsafe(24)
        self.url = f"http://{ADDRESS}:{self.server_port}/"
        self.review_url = f"{self.url.removesuffix('/')}{_REVIEW}{self.secret}/"
        self._asked: SimpleQueue[tuple[Action, Future[str]]] = SimpleQueue()

    def server_bind(self) -> None:
        """HTTPServer's own also looks up the host's name, which can take many seconds on macOS."""
        TCPServer.server_bind(self)
        self.server_name, self.server_port = ADDRESS, self.server_address[1]

    def serve(self) -> None:
        """Until interrupted. Actions run here, one at a time, so Ctrl-C winds one up just as it does the command."""
        Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()
        try:
            while True:
                try:
                    # A signal that reaches another thread is handled only once this one wakes.
                    action, outcome = self._asked.get(timeout=0.2)
                except Empty:
                    continue
                try:
                    with self.project() as project:
                        text = actions.take(project, self.actor, action)
                        project.reported()
                        outcome.set_result("\n".join([text, *(f"Warning: {each}" for each in project.warnings())]))
                except Exception as error:
                    outcome.set_exception(error)
        finally:
            self.shutdown()

    def take(self, action: Action) -> str:
        outcome: Future[str] = Future()
        self._asked.put((action, outcome))
        return outcome.result()

    @contextmanager
    def project(self) -> Iterator[Project]:
        project = project_at(self.layout)
        with closing(project.database):
            yield project


class _Handler(BaseHTTPRequestHandler):
    server: BoardServer
    timeout = 30

    def do_GET(self) -> None:
        self._answer(self._read, refused=HTTPStatus.SERVICE_UNAVAILABLE)

    def do_POST(self) -> None:
        if not self.path.startswith(_REVIEW):
            return self.send_error(HTTPStatus.NOT_IMPLEMENTED)
        return self._answer(self._act, refused=HTTPStatus.CONFLICT)

    def _answer(self, route: Callable[[], routes.Answer], *, refused: HTTPStatus) -> None:
        try:
            # Another site's page can reach this port by pointing its own name at 127.0.0.1; its Host gives it away.
            if self.headers.get("Host", "").lower().partition(":")[0] not in (ADDRESS, "localhost"):
                raise _Forbidden(f"Open the board at {self.server.url}")
            answer = route()
        except _Forbidden as error:
            return self._send(HTTPStatus.FORBIDDEN, "text/plain", str(error))
        except (Refused, OSError) as error:
            status = HTTPStatus.BAD_REQUEST if isinstance(error, WrongUsage) else refused
            return self._send(status, "text/plain", str(error))
        except Exception:
            self._send(HTTPStatus.INTERNAL_SERVER_ERROR, "text/plain", _BUG)
            raise
        if answer is None:
            return self._send(HTTPStatus.NOT_FOUND, "text/plain", "Not found")
        if isinstance(answer, str):
            return self._send(HTTPStatus.OK, "text/html", answer)
        return self._send(HTTPStatus.OK, "application/json", json.dumps(answer))

    def _read(self) -> routes.Answer:
        path, _, query = self.path.partition("?")
        behind_secret = self._behind_secret() if path.startswith(_REVIEW) else None
        with self.server.project() as project:
            if behind_secret is None:
                return routes.open_route(project, self.server.actor, path, query)
            return routes.review_route(project, self.server.actor, behind_secret, may_act=self.server.may_act)

    def _act(self) -> routes.Answer:
        if self._behind_secret() != "actions":
            return None
        if self.headers.get("Origin") != f"http://{self.headers['Host']}":
            raise _Forbidden("Only the board's own page may ask for this.")
        if not self.server.may_act:
            raise _Forbidden(_READ_ONLY)
        length = self.headers.get("Content-Length", "")
        if not (length.isdecimal() and len(length) < 10 and int(length) <= _MAX_REQUEST_BYTES):
            raise WrongUsage("The request has no length, or is larger than the limit of 1 MiB.", "Shorten the text.")
        return {"text": self.server.take(actions.read_action(self.rfile.read(int(length))))}

    def _behind_secret(self) -> str:
        given, _, rest = self.path.partition("?")[0].removeprefix(_REVIEW).partition("/")
        if not secrets.compare_digest(given.encode(), self.server.secret.encode()):
            raise _Forbidden("This is not the running board's address. Open the one that `stepwell board` printed.")
        return rest

    def _send(self, status: HTTPStatus, content_type: str, text: str) -> None:
        body = text.encode(errors="replace")
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", f"{content_type}; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Cache-Control", "no-store")
            self.send_header("Referrer-Policy", "same-origin")
            self.send_header("X-Content-Type-Options", "nosniff")
            self.send_header("X-Frame-Options", "DENY")
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """The page polls, so a line for each request would fill the terminal."""


class _Forbidden(Exception):
    pass
