"""A small Python project with a real test runner, whose checks count their runs."""

from support.repo import QUICK_CHECK, agent

SHOP = "def total(prices):\n    return sum(prices)\n\n\ndef count(prices):\n    return len(prices)\n"
DISCOUNT = "\n\ndef discount(price):\n    return price * 9 // 10\n"
TESTS = """\
import pytest

import shop


def test_total():
    assert shop.total([1, 2]) == 3


@pytest.mark.parametrize("n", [0, 1, 2])
def test_count(n):
    assert shop.count([5] * n) == n
"""
TEST_DISCOUNT = "\n\ndef test_discount():\n    assert shop.discount(100) == 90\n"
TEST_FILE = "tests/test_shop.py"
PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q -p no:cacheprovider"


def make_shop(repo, check=PYTEST, config="", files=None):
    """Committed by hand, so no check has run on it."""
    path = ".stepwell/config.toml"
    lines = [line for line in repo.read(path).split("\n") if QUICK_CHECK[:16] not in line]
    counted = f"echo run >> $HOME/runs; {check}"
    repo.write(path, "\n".join(lines).replace("[checks]\n", f"[checks]\ntest = '''{counted}'''\n") + config)
    for name, text in {
        ".gitignore": "__pycache__/\n*.local\n",
        "shop.py": SHOP,
        TEST_FILE: TESTS,
        **(files or {}),
    }.items():
        repo.write(name, text)
    repo.commit_all()
    return repo


def begin(repo, *flags):
    task = repo.add("Give a discount", *flags)
    repo.ok("start", task, env=agent())
    return task


def append(repo, name, text):
    repo.write(name, repo.read(name) + text)


def runs(repo):
    """How often the check's command ran since this was last asked."""
    log = repo.path.parent / "home/runs"
    number = log.read_text().count("\n") if log.exists() else 0
    log.write_text("")
    return number


def flags_of(reply):
    return {flag["kind"]: flag["detail"] for flag in reply["proof"]["flags"]}
