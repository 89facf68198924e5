import pytest
from support import postgres
from support.night import Night


def pytest_configure(config):
    config.addinivalue_line("markers", "long: runs first, so that a parallel suite does not end by waiting for it")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.get_closest_marker("long") is None)


@pytest.fixture
def night(repo):
    (repo.path / ".git/hooks/commit-msg").unlink()  # two starts of Python for each task; one test puts it back
    return Night(repo)


@pytest.fixture
def database():
    with postgres.server() as url:
        yield url
