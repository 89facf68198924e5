"""How long the board takes at 10,000 tasks, half of them done. It needs Chromium on PATH."""

import json
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright
from scratch import BIN, stepwell_project
from timing import table

RUNS = 5


def seconds(action):
    def once():
        started = time.perf_counter()
        action()
        return time.perf_counter() - started

    once()
    return f"{statistics.median(once() for _ in range(RUNS)):.2f}"


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        scratch = stepwell_project(Path(folder), 10_000, "steps")
        saved = Path(folder) / "board.html"
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        rows = [
            ("Write `--html`", seconds(lambda: scratch.run(BIN / "stepwell", "board", "--html", saved))),
            ("Open that file", seconds(lambda: page.goto(saved.as_uri()))),
            ("Filter, and clear the filter", seconds(lambda: [page.fill("#filter", text) for text in ("99", "")])),
        ]
        command = [BIN / "stepwell", "board", "--json"]
        with subprocess.Popen(command, cwd=scratch.path, env=scratch.env, stdout=subprocess.PIPE) as server:
            url = json.loads(server.stdout.readline())["url"]
            rows.append(("Load the served page", seconds(lambda: page.goto(url))))
            server.terminate()
    print(table(("The board at 10,000 tasks", "Seconds"), rows))


if __name__ == "__main__":
    main()
