import pytest
from support.prepared import copied, lightened, packed


@pytest.fixture(scope="session")
def planned_once(initialised, tmp_path_factory):
    repo = lightened(copied(initialised, tmp_path_factory.mktemp("planned")))
    repo.ok("phase", "add", "Core")
    repo.add("Parse", "--phase", "1")
    repo.add("Print", "--phase", "1")
    repo.ok("commit", "--records")
    repo.ok("drift", "--accept")
    return packed(repo)


@pytest.fixture(scope="session")
def closed_once(planned_once, tmp_path_factory):
    repo = copied(planned_once, tmp_path_factory.mktemp("closed"))
    repo.finish("1.1")
    repo.finish("1.2")
    repo.ok("phase", "close")
    return repo


@pytest.fixture
def project(planned_once, tmp_path, env):
    """A committed plan: phase 1, with steps 1.1 and 1.2."""
    return copied(planned_once, tmp_path, env)


@pytest.fixture
def closed(closed_once, tmp_path, env):
    """The same, with both steps done and the phase closed."""
    return copied(closed_once, tmp_path, env)
