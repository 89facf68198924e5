"""Using the board as a person does, and judging how it looks."""

import pytest
from playwright.sync_api import expect

NARROW_AND_DARK = {"viewport": {"width": 360, "height": 700}, "color_scheme": "dark"}
# The lowest contrast of any text in view with what is behind it, as WCAG defines it.
LOWEST_CONTRAST = """() => {
  const paint = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const light = (colours) => {
    for (const colour of colours) { paint.fillStyle = colour; paint.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map((part) => ((part / 255 + .055) / 1.055) ** 2.4);
    return .2126 * r + .7152 * g + .0722 * b + .05;
  };
  const behind = (node) => (node ? [...behind(node.parentElement), getComputedStyle(node).backgroundColor] : []);
  const hasText = (node) => node.offsetParent && [...node.childNodes].some((child) => child.data?.trim());
  return Math.min(...[...document.querySelectorAll("body *")].filter(hasText).map((node) => {
    const ratio = light(behind(node)) / light([getComputedStyle(node).color]);
    return Math.max(ratio, 1 / ratio);
  }));
}"""


def assert_readable(page):
    assert page.evaluate("document.documentElement.scrollWidth - innerWidth") <= 0
    assert page.evaluate(LOWEST_CONTRAST) >= 4


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(30):
        if target.evaluate("(node) => node === document.activeElement"):
            return
        press(page, "Tab")
    pytest.fail("Tab does not reach it")


def opened(page, title):
    expect(page.locator(".pane h2")).to_have_text(title)
    expect(page.locator(".pane .controls")).to_be_in_viewport()
