import os

import pytest
from playwright.sync_api import expect
from support.board import CHROMIUM, chromium

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def launched():
    if not CHROMIUM and not os.environ.get("CI"):
        pytest.skip("Chromium is not on PATH, so the board is not tested in a browser")
    with chromium() as browser:
        yield browser


@pytest.fixture
def browser(launched):
    yield launched
    for context in launched.contexts:
        context.close()
