"""Makes the docs' pictures of the board. It needs Chromium on PATH: `uv run scripts/pictures/make.py`."""

import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "tests"))

import shop  # noqa: E402
from support.board import chromium, served, watched_page  # noqa: E402

WINDOW = {"viewport": {"width": 1280, "height": 1000}, "locale": "en-GB"}


def comment(page, place, text):
    page.get_by_label(f"Comment on {place}", exact=True).click()
    page.keyboard.type(text)
    page.evaluate("document.activeElement.blur(); scrollTo(0, 0)")
    page.mouse.move(0, 0)


def main():
    with tempfile.TemporaryDirectory() as folder, served(shop.build(Path(folder))) as board, chromium() as browser:
        page = watched_page(browser, board.review_url + "#review=discounts", **WINDOW)
        comment(page, "shop/cart.py:18", "Round this to whole cents.")
        page.screenshot(path=ROOT / "docs/review.png")

        page = watched_page(browser, board.review_url + "#review=refunds", **WINDOW, color_scheme="dark")
        comment(page, "Plan line 9", "Also refund it when the parcel never arrived.")
        page.screenshot(path=ROOT / "docs/plan.png")

        page = watched_page(browser, board.review_url + "#project", **WINDOW)
        page.screenshot(path=ROOT / "docs/board.png", full_page=True)


if __name__ == "__main__":
    main()
