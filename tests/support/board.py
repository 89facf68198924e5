"""A running board, and a browser to look at it."""

import http.client
import json
import os
import pty
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from support.repo import BIN

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET = ("--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update")


class Board:
    def __init__(self, process):
        self.process = process
        printed = json.loads(process.stdout.readline())
        self.url, self.review_url = printed["url"], printed["review_url"]

    def ask(self, address, method="GET", body=None, **headers):
        """The status and the text of the answer."""
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc)
        connection.request(method, "/" + address.removeprefix(self.url), body, headers)
        with connection.getresponse() as response:
            return response.status, response.read().decode()

    def read(self, route):
        return json.loads(self.ask(self.review_url + route)[1])

    def act(self, action, address=None, **headers):
        """As the page does, unless the address or a header says otherwise."""
        headers = {"Origin": self.url.removesuffix("/"), **headers}
        sent = {name: value for name, value in headers.items() if value}
        return self.ask((address or self.review_url) + "actions", "POST", json.dumps(action), **sent)


@contextmanager
def served(repo, *, at_terminal=True, env=None):
    leader, follower = pty.openpty()
    with subprocess.Popen(
        [BIN / "stepwell", "board", "--json"],
        cwd=repo.path,
        env={**repo.env, **(env or {})},
        stdin=follower if at_terminal else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
    ) as process:
        try:
            yield Board(process)
        finally:
            process.terminate()
            os.close(follower)
            os.close(leader)
    assert process.returncode == 0


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


def watched_page(browser, address, **options):
    page = browser.new_page(**options)
    page.errors, page.asked = [], []
    page.on("pageerror", lambda error: page.errors.append(error))
    page.on("console", lambda message: page.errors.append(message.text))
    page.on("request", lambda request: page.asked.append(request.url))
    page.goto(address)
    return page
