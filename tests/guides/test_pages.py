"""The README and the guides print what they say. With REWRITE_PAGES=1, the pages take what was printed."""

import os
import shutil
from pathlib import Path

import pytest
from support.prepared import copied
from support.repo import Repo, scratch_environment
from support.transcripts import Reader, fits, updated

ROOT = Path(__file__).parents[2]
GUIDES = ROOT / "docs/guides"
PAGES = [ROOT / "README.md", *sorted(GUIDES.glob("*.md"))]


def environment(home):
    return {**scratch_environment(home), "USER": "you", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def new_shop(home):
    repo = Repo.create(home / "shop", environment(home))
    shutil.copytree(GUIDES / "shop", repo.path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    repo.commit_all("Open the shop")
    return repo


@pytest.fixture(scope="session")
def shop_after_init(tmp_path_factory):
    repo = new_shop(tmp_path_factory.mktemp("shop"))
    repo.ok("init")
    return repo


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_commands_print_what_the_page_says(page, tmp_path, request):
    home, text = tmp_path.resolve(), page.read_text("utf-8")
    assert "```console" in text
    if page.stem == "first-day":
        shop = new_shop(home)
    else:
        shop = copied(request.getfixturevalue("shop_after_init"), home, environment(home))
    followed = Reader(shop).follow(text)
    if os.environ.get("REWRITE_PAGES"):
        page.write_text(followed, "utf-8")
    else:
        assert text == followed, "If the new output is right: REWRITE_PAGES=1 uv run pytest tests/guides"


def test_only_hashes_times_and_cuts_may_differ():
    shown = ["Green, 2 tests (0.4 s).", "...", "Committed as 1a2b3c4."]
    assert fits(shown, ["Green, 2 tests (12.0 s).", "a", "b", "Committed as 9f9f9f9."])
    assert not fits(shown, ["Green, 3 tests (0.4 s).", "Committed as 1a2b3c4."])
    assert not fits(shown, [*shown, "Error: no."])
    assert not fits([], ["Error: no."])


def test_a_reworded_line_keeps_the_cut_beside_it():
    assert updated(["Red.", "...", "Try again."], ["It is red.", "a", "b", "Retry."]) == ["It is red.", "...", "Retry."]
