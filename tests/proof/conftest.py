import pytest
from support.prepared import copied


@pytest.fixture
def repo(light, tmp_path, env):
    return copied(light, tmp_path, env)
