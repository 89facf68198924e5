import secrets

import psycopg
import pytest
from support import postgres
from support.night import Night
from support.prepared import copied, lightened


def pytest_configure(config):
    config.addinivalue_line("markers", "long: runs first, so that a parallel suite does not end by waiting for it")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.get_closest_marker("long") is None)


@pytest.fixture(scope="session")
def light(initialised, tmp_path_factory):
    """Every attempt checks all files out, and commits twice."""
    return lightened(copied(initialised, tmp_path_factory.mktemp("light")))


@pytest.fixture
def repo(light, tmp_path, env):
    return copied(light, tmp_path, env)


@pytest.fixture
def night(repo):
    return Night(repo)


@pytest.fixture(scope="session")
def server():
    with postgres.server() as url:
        yield url


@pytest.fixture
def database(server):
    name = f"test_{secrets.token_hex(4)}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server.rpartition('/')[0]}/{name}"
