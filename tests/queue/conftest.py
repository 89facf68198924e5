import pytest
from support.prepared import copied, lightened


@pytest.fixture(scope="session")
def light(initialised, tmp_path_factory):
    return lightened(copied(initialised, tmp_path_factory.mktemp("light")))


@pytest.fixture
def repo(light, tmp_path, env):
    return copied(light, tmp_path, env)
