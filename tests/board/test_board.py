import http.client
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from support.board import served, watched_page
from support.repo import agent

from stepwell.model.actor import Actor
from stepwell.store.layout import find_repository
from stepwell.store.state import events

HOSTILE = '</script><img src=x onerror="window.hacked=1"><!-- $data'


@pytest.fixture
def url(repo):
    with served(repo, at_terminal=False) as board:
        yield board.url


def test_the_saved_page_shows_everything_as_text_by_keyboard_and_asks_for_nothing(repo, browser, tmp_path):
    repo.ok("phase", "add", "Basics")
    first = repo.add(HOSTILE, "--phase", "1", "--body", HOSTILE)
    repo.add("Second", "--phase", "1")
    repo.add("Third", "--phase", "1")
    repo.finish(first)
    events.record(find_repository(repo.path), Actor(owner="run"), "attempt", "ended", task=first, cost_usd=1.5)
    repo.ok("start", env=agent("night-shift"))
    repo.write("a", "")
    repo.refused("done", "--waive", "test", "--reason", "slow", env=agent("night-shift"))
    repo.write(".stepwell/tasks/bad.md", "no frontmatter")
    repo.write(".stepwell/tasks/ticked.md", "---\nid: ticked\ntitle: Ticked\nstatus: done\n---\n")
    repo.ok("doc", "new", "proposal", "Caching")
    repo.ok("board", "--html", tmp_path / "board.html")

    page = watched_page(browser, (tmp_path / "board.html").as_uri())
    for text in ("1 of 3 steps", "night-shift", "without the check test?", "alarm", "bad.md:1", "caching.md", HOSTILE):
        expect(page.locator("main")).to_contain_text(text)
    expect(page.locator("#graph a")).to_have_count(3)
    page.keyboard.press("/")
    page.keyboard.type("onerror")
    expect(page.locator(".card")).to_have_count(1)
    page.locator(".card").focus()
    page.keyboard.press("Enter")
    for text in (HOSTILE, "test: green, 1 executed", "$1.50", "started"):
        expect(page.locator("dialog")).to_contain_text(text)
    page.keyboard.press("Escape")
    expect(page.locator(".card")).to_be_focused()

    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    assert (page.locator("img").count(), page.errors, len(page.asked)) == (0, [], 1)


def test_the_served_page_keeps_itself_current(repo, browser, url):
    page = watched_page(browser, url)
    expect(page.locator("#next")).to_contain_text('stepwell add "Title"')
    repo.finish(repo.add("Fresh"))
    page.locator(".card.done").click()
    expect(page.locator("dialog")).to_contain_text("committed")
    assert page.errors == []
    assert all(address.startswith(url) for address in page.asked)
    page.close()


def test_a_large_or_circular_project_draws_a_bounded_page(repo, browser, tmp_path):
    for number in range(500):
        after = f"t{(number - 1) % 500}"
        repo.write(
            f".stepwell/tasks/t{number}.md", f"---\nid: t{number}\ntitle: T\nstatus: pending\nafter: [{after}]\n---\n"
        )
    repo.ok("board", "--html", tmp_path / "board.html")
    page = watched_page(browser, (tmp_path / "board.html").as_uri())
    assert (page.locator(".card").count(), page.locator("#graph a").count(), page.errors) == (12, 80, [])
    page.get_by_text("Show more (488 left)").click()
    expect(page.locator(".card")).to_have_count(112)


def test_the_server_answers_only_reads_addressed_to_this_machine(repo, url):
    def status(method, path, **headers):
        connection = http.client.HTTPConnection(urlsplit(url).netloc)
        connection.request(method, path, headers=headers)
        with connection.getresponse() as response:
            return response.status

    assert status("GET", "/project.json") == status("GET", "/", Host="localhost") == 200
    assert status("GET", "/", Host="elsewhere.example") == status("GET", "/", Host="localhost.example") == 403
    assert status("GET", "/tasks/../../app.txt") == status("GET", "/app.txt") == 404
    assert status("POST", "/") == 501
    assert repo.refused("board", "--port", urlsplit(url).port)["code"] == "port-taken"
