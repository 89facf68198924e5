"""A person reviews a run's work on the board, from start to end."""

from playwright.sync_api import expect
from support.board import served, watched_page
from support.looking import NARROW_AND_DARK, assert_readable, opened, press, tab_to
from support.night import Night, result_of


def test_a_nights_work_is_answered_rejected_accepted_and_undone(repo, browser):
    night = Night(repo)
    night.task("rates", "printf 'def rate():\\n    return 19\\n' > rates.py; echo 'I guessed the **rate**.'")
    for name in ("good", "fine", "neat"):
        night.task(name)
    night.task("asks", 'stepwell ask "Euros or pounds?"')
    night.task("stuck", "touch broken")
    night.save()
    with night.started() as process:  # apart, since the run's engine cannot share a thread with the browser's driver
        result_of(process)
    assert "rates.py (+2 -0)" in repo.run("show", "rates", "--changes").out

    with served(repo) as board:
        for address in ("", "project.json", "project.json?with=descriptions", "tasks/rates", "tasks/asks"):
            _, text = board.ask(board.url + address)
            assert not [each for each in ("return 19", "I guessed", "Euros", board.review_url[-20:]) if each in text]

        page = watched_page(browser, board.review_url)
        expect(page.locator(".inbox h2")).to_have_text(["Questions · 1", "Landed · 4", "Parked · 1"])
        opened(page, "Task asks")
        page.get_by_label("Your answer").fill("Euros.")
        page.get_by_role("button", name="Answer").click()
        expect(page.locator(".item")).to_have_count(5)

        page.get_by_role("link", name="Project").click()
        expect(page.locator(".columns > section").first).to_contain_text("To review · 4")
        page.locator(".card", has_text="Task stuck").click()
        opened(page, "Task stuck")
        expect(page.locator(".pane .timeline li").last).to_contain_text("parked")
        expect(page.locator(".pane .request pre")).to_contain_text("Whole log")

        expect(page.get_by_role("button", name="Try again")).to_be_visible()
        press(page, "k")
        expect(page.locator(".pane .badge").first).to_have_text("Landed")

        page.locator(".item", has_text="Task rates").click()
        opened(page, "Task rates")
        expect(page.locator(".pane .quoted strong")).to_have_text("rate")
        expect(page.locator(".added .keyword")).to_have_text(["def", "return"])
        page.get_by_label("Comment on rates.py:2").click()
        page.keyboard.type("It is 20 <b>now</b>.")
        assert_readable(page)
        page.get_by_role("button", name="Accept", exact=True).click()
        expect(page.locator(".pane .decision")).to_contain_text("What you wrote will not be sent.")
        page.get_by_role("button", name="Reject").click()
        expect(page.locator(".item")).to_have_count(4)
        assert "rates.py" not in night.files()
        timeline = board.ask(board.url + "tasks/rates")[1]
        assert "rates.py:2: It is 20" in timeline and "return 19" not in timeline
        assert page.errors == []
        page.close()

        page = watched_page(browser, board.review_url, **NARROW_AND_DARK)
        tab_to(page, page.locator(".item", has_text="Task good"))
        press(page, "Enter")
        opened(page, "Task good")
        assert_readable(page)
        press(page, "a", "Enter")
        expect(page.locator(".total")).to_have_text("3")
        assert [path.name for path in sorted(repo.path.glob("*.txt"))] == ["app.txt", "good.txt"]
        press(page, "Shift+Tab", "Enter")  # back to the list
        tab_to(page, page.get_by_role("button", name="Accept all"))
        press(page, "Enter")
        tab_to(page, page.get_by_role("button", name="Accept 2 tasks"))
        press(page, "Enter")
        expect(page.locator(".total")).to_have_text("1")
        assert {path.name for path in repo.path.glob("*.txt")} == {"app.txt", "good.txt", "fine.txt", "neat.txt"}

        page.goto(board.review_url + "#task=neat")
        page.get_by_role("button", name="Undo").click()
        page.get_by_role("button", name="Undo anyway").click()
        expect(page.locator("dialog .outcome")).to_be_in_viewport()
        assert (not (repo.path / "neat.txt").exists(), page.errors) == (True, [])

    assert "rates.py:2 (`return 19`): It is 20 <b>now</b>." in repo.run("start", "rates").out
    assert "Euros." in repo.run("note", "asks", "--list").out
