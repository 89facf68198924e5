"""A person answers a gate on the board, from start to end."""

from playwright.sync_api import expect
from support.board import served, watched_page
from support.flows import at_plan_gate, plan_path, stage
from support.looking import NARROW_AND_DARK, assert_readable, opened, press, tab_to
from support.repo import agent

PLAN = """# Export

1. Write **every** order as CSV.
2. Delete the old exports.

<script>window.ran = 1</script><img src="picture.png" onerror="window.ran = 1">

![chart](chart.png) [run](javascript:window.ran=1)
"""


def test_a_plan_in_another_worktree_is_sent_back_and_approved_by_keyboard_in_a_narrow_dark_window(repo, browser):
    there = repo.worktree()
    task = at_plan_gate(there, env=agent())
    there.write(plan_path(task), PLAN)
    there.refused("flow", "advance", env=agent())
    with served(repo) as board:
        page = watched_page(browser, board.review_url, **NARROW_AND_DARK)
        expect(page).to_have_title("(1) my café · Stepwell")
        tab_to(page, page.locator(".item"))
        press(page, "Enter")
        opened(page, "Export")
        expect(page.locator(".sheet strong")).to_have_text("every")
        expect(page.locator(".sheet")).to_contain_text("<script>window.ran = 1</script>")
        assert (page.locator(".sheet :is(img, script, a)").count(), page.evaluate("window.ran")) == (0, None)

        press(page, "r", "Control+Enter")
        expect(page.locator(".decision")).to_contain_text("Say what should change")
        press(page, "Escape", "c", "ArrowDown", "ArrowDown", "Enter")
        page.keyboard.type("Keep them for a year.")
        assert_readable(page)
        page.reload()
        expect(page.get_by_label("Your comment on Plan line 4")).to_have_value("Keep them for a year.")
        press(page, "r")
        page.keyboard.type("Nearly.")
        press(page, "Control+Enter")
        expect(page.get_by_text("Nothing waits for you")).to_be_visible()
        brief = there.run("start", env=agent()).out
        assert "Nearly." in brief and "Plan line 4 (`2. Delete the old exports.`): Keep them for a year." in brief

        there.replace(plan_path(task), "Delete the old exports", "Keep old exports for a year")
        there.refused("flow", "advance", env=agent())
        tab_to(page, page.locator(".item"))
        press(page, "Enter")
        opened(page, "Export")
        expect(page.locator(".since .removed")).to_contain_text("Delete the old exports")

        # A version that the person has not seen cannot be approved.
        there.replace(plan_path(task), "for a year", "for a week")
        there.refused("flow", "advance", env=agent())
        show = page.get_by_role("button", name="Show the new version")
        expect(show).to_be_in_viewport()
        expect(page.locator(".sheet")).to_contain_text("for a year")
        press(page, "a", "Enter")
        tab_to(page, show)
        press(page, "Enter")
        expect(page.locator(".sheet")).to_contain_text("for a week")
        assert stage(there) == "plan"
        press(page, "a", "Enter")
        expect(page.locator(".outcome")).to_contain_text("Approved")
        assert (stage(there), page.errors) == ("implement", [])
        assert all(address.startswith(board.url) for address in page.asked)


def test_an_item_that_is_settled_elsewhere_does_not_give_its_buttons_to_the_next(repo, browser):
    here, there = repo.add("Here"), repo.worktree()
    repo.ok("start", here, env=agent())
    repo.ok("ask", "Which port?", env=agent())
    task = at_plan_gate(there, env=agent("s2"))
    with served(repo) as board:
        page = watched_page(browser, board.review_url)
        opened(page, "Export")
        assert repo.at_terminal("approve", task).code == 0
        expect(page.locator(".pane")).to_have_text("This no longer waits for you.", use_inner_text=True)
        press(page, "j")
        opened(page, "Here")
        page.get_by_label("Your answer").fill("8080")
        press(page, "Control+Enter")
        expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    assert "8080" in repo.run("start", env=agent()).out
