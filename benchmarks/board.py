"""How long the board takes at 10,000 tasks, half of them done. It needs Chromium on PATH.

The served page is usable once it has drawn its tasks and answered a click. It exits 1 if that is over budget.
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright
from scratch import BIN, stepwell_project
from timing import table

RUNS = 5
BUDGET_SECONDS = 1.5
USABLE = "Served page: usable"
PROVEN = f"""  result: verified
  work: "{"a" * 40}"
  checks: [{{name: test, command: "true", result: green}}]
  proof: {{proven: true, by: ["tests/test_export.py::test_case"], flags: []}}
"""


def timed(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def median(action):
    action()
    return statistics.median(timed(action) for _ in range(RUNS))


@contextmanager
def served(scratch):
    command = [BIN / "stepwell", "board", "--json"]
    with subprocess.Popen(command, cwd=scratch.path, env=scratch.env, stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())["review_url"]
        finally:
            server.terminate()


def load(page, address):
    page.goto("about:blank")
    page.goto(address)
    page.evaluate("[...document.querySelectorAll('.columns .more')].pop().click()")
    page.wait_for_function("() => document.querySelectorAll('.card').length > 100")


def search(page):
    page.fill("#filter", "line or two case 9999")  # the first words are in descriptions only
    page.wait_for_function("() => document.querySelectorAll('.card').length === 1")
    page.fill("#filter", "")


def open_task(page):
    page.evaluate("document.querySelector('.card').click()")
    page.wait_for_function("() => document.querySelector('dialog .timeline')")
    page.keyboard.press("Escape")
    page.wait_for_function("() => !document.querySelector('dialog')")


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        scratch = stepwell_project(Path(folder), 10_000, "steps")
        for path in scratch.path.glob(".stepwell/tasks/*.md"):
            path.write_text(path.read_text().replace("  result: imported\n", PROVEN))
        time.sleep(1)  # git reads again every file that is as new as its index
        scratch.commit()
        scratch.run(BIN / "stepwell", "status")  # builds the task index, as any command would have
        saved = Path(folder) / "board.html"
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        with served(scratch) as address:
            seconds = {
                "Served page: usable, the first time": timed(lambda: load(page, address)),
                USABLE: median(lambda: load(page, address)),
                "Open a task": median(lambda: open_task(page)),
                "Filter by description, the first time": timed(lambda: search(page)),
                "Filter by description, and clear the filter": median(lambda: search(page)),
            }
        seconds["Write `--html`"] = median(lambda: scratch.run(BIN / "stepwell", "board", "--html", saved))
        seconds["That file: usable"] = median(lambda: load(page, saved.as_uri()))
    print(table(("The board at 10,000 tasks", "Seconds"), [(name, f"{took:.2f}") for name, took in seconds.items()]))
    if seconds[USABLE] > BUDGET_SECONDS:
        sys.exit(f"The served page is over its budget of {BUDGET_SECONDS} s.")


if __name__ == "__main__":
    main()
