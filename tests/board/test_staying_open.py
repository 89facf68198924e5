"""The board as a page that is left open while the project moves."""

import json
import signal

from playwright.sync_api import expect
from support.board import served, watched_page
from support.repo import agent

# How many edges have a point inside any box.
BEHIND_BOXES = """() => {
  const boxes = [...document.querySelectorAll(".node")].map((box) => box.getBoundingClientRect());
  const origin = document.querySelector("#graph svg").getBoundingClientRect();
  return [...document.querySelectorAll(".edge")].filter((edge) => {
    const length = edge.getTotalLength();
    for (let along = 0; along < length; along += 12) {
      const point = edge.getPointAtLength(along);
      const [x, y] = [point.x + origin.x, point.y + origin.y];
      if (boxes.some((box) => x > box.left + 1 && x < box.right - 1 && y > box.top && y < box.bottom)) return true;
    }
  }).length;
}"""


def write_task(repo, name, title, body="", **fields):
    keys = {"id": name, "title": title, "status": "pending", **fields}
    front = "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items())
    repo.write(f".stepwell/tasks/{name}.md", f"---\n{front}---\n{body}")


def test_updates_keep_scroll_focus_and_text_and_a_stale_page_says_so_in_view(repo, browser):
    write_task(repo, "long", "Long read", "".join(f"[Link {n}](https://example.com/{n})\n\n" for n in range(80)))
    write_task(repo, "other", "Other", "It concerns the zeppelin.")
    repo.ok("start", "long", "--as", "mallard")
    repo.ok("check")
    repo.write("broken", "")
    assert repo.run("check").code == 1
    with served(repo) as board:
        page = watched_page(browser, board.review_url)
        for text, title in (("ZEPPELIN", "Other"), ("mallard", "Long read")):
            page.fill("#filter", text)
            expect(page.locator(".card strong")).to_have_text([title])
        page.fill("#filter", "walrus")
        expect(page.locator(".matches")).to_contain_text("No task matches “walrus”.")

        page.fill("#filter", "long")
        page.locator(".card").click()
        dialog = page.locator("dialog")
        expect(dialog.locator(".check")).to_contain_text("test: red")
        link = page.get_by_role("link", name="Link 60")
        link.focus()
        place = link.bounding_box()
        assert dialog.evaluate("(dialog) => dialog.scrollTop") > 500
        (repo.path / "broken").unlink()  # the earlier green evidence holds again, and no check runs
        write_task(repo, "third", "Third")
        expect(page.locator(".facts")).to_contain_text("3 tasks")
        expect(dialog.locator(".check")).to_have_text("test: green")
        expect(link).to_be_focused()
        expect(page.locator("#filter")).to_have_value("long")
        assert (link.bounding_box(), page.errors) == (place, [])

        warning = page.locator(".stale")
        board.process.send_signal(signal.SIGSTOP)
        try:
            expect(warning).to_contain_text("does not answer")
            expect(warning).to_be_in_viewport()
            expect(page.locator("#freshness")).to_have_text("Not current")
        finally:
            board.process.send_signal(signal.SIGCONT)
        expect(page.locator("#freshness")).to_have_text("Live")
    expect(warning).to_contain_text("cannot be reached")
    page.keyboard.press("Escape")
    expect(dialog).to_have_count(0)
    expect(warning).to_be_in_viewport()


def test_no_edge_passes_behind_a_box_and_no_title_leaves_its_box(repo, browser, tmp_path):
    names = ["constructor", *(f"t{number}" for number in range(1, 170))]
    for number, name in enumerate(names):
        after = {names[number // 2], names[max(0, number - 7)]} if number else {"t9"}  # with a circle
        created = f"2026-01-01T00:00:00.{number:06d}Z"
        write_task(repo, name, "WM\u5bbd" * 20, after=sorted(after - {name}), created=created)
    repo.ok("board", "--html", tmp_path / "board.html")
    page = watched_page(browser, (tmp_path / "board.html").as_uri())
    assert (page.locator(".node").count(), page.locator(".edge").count() > 140) == (80, True)
    assert page.evaluate(BEHIND_BOXES) == 0
    box = page.locator(".node").first
    expect(box).to_have_css("overflow", "hidden")
    assert (box.bounding_box()["width"], page.errors) == (184, [])
    expect(page.locator("#graph")).to_contain_text("90 more are not drawn")


def test_finished_work_shows_what_it_changed_and_how_far_it_can_be_trusted(repo, browser, tmp_path):
    for name in ("plain", "waived", "empty"):
        write_task(repo, name, name.title())
    repo.commit_all()
    repo.ok("start", "plain")
    repo.write("plain.txt", "work\n")
    repo.ok("done", "--type", "docs")
    repo.ok("start", "empty")
    repo.ok("done", "--no-changes", "It was there already")
    repo.ok("start", "waived", env=agent())
    repo.write("rates.py", "def rate():\n    return 19\n")
    repo.write("logo.png", b"\x89PNG\0\1")
    repo.write("table.csv", "row\n" * 3000)
    waive = ("done", "--waive", "test", "--reason", "The runner is down")
    repo.refused(*waive, env=agent())
    assert repo.at_terminal("approve").code == 0
    repo.ok(*waive, env=agent())
    closed = {"at": "2026-01-01T00:00:00Z", "result": "verified", "work": "0" * 40}
    flags = [{"kind": "flaky", "detail": "It passed on a second run."}]
    write_task(repo, "proven", "Proven", status="done", closed={**closed, "proof": {"proven": True, "by": ["a::b"]}})
    write_task(repo, "flagged", "Flagged", status="done", closed={**closed, "proof": {"flags": flags}})
    write_task(repo, "bare", "Bare", status="done", closed={**closed, "result": "unverified"})
    repo.commit_all()

    repo.ok("board", "--html", tmp_path / "bare.html")
    assert "rates.py" not in (tmp_path / "bare.html").read_text()
    repo.ok("board", "--html", tmp_path / "board.html", "--diffs")
    page = watched_page(browser, (tmp_path / "board.html").as_uri())
    looks = {}
    for title, word, told in (
        ("Plain", "verified", ["plain.txt"]),
        ("Proven", "proven", ["a::b"]),
        ("Flagged", "flaky", ["It passed on a second run."]),
        ("Empty", "no-changes", ["It was there already"]),
        ("Bare", "unverified", ["No check was configured"]),
        ("Waived", "waived", ["The runner is down", "return 19", "binary", "3,000 changed lines are not shown"]),
    ):
        page.keyboard.press("Escape")
        card = page.locator(".card", has=page.get_by_text(title, exact=True))
        badge = card.locator(".badge", has_text=word)
        looks[word] = badge.evaluate("(badge) => getComputedStyle(badge).backgroundColor")
        card.click()
        for text in told:
            expect(page.locator("dialog")).to_contain_text(text)
    assert len({looks[word] for word in ("proven", "verified", "flaky", "waived")}) == 4
    assert looks["unverified"] == looks["waived"]
    expect(page.locator(".added .keyword")).to_have_text(["def", "return"])
    assert (page.locator("textarea").count(), page.errors, len(page.asked)) == (0, [], 1)
