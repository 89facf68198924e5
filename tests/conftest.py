import pytest
from hypothesis import HealthCheck, settings
from support.repo import QUICK_CHECK, Repo, scratch_environment

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def env(tmp_path):
    return scratch_environment(tmp_path / "home")


@pytest.fixture
def plain(tmp_path, env):
    """A repository with one commit and no Stepwell. Its path has a space and an accent."""
    repo = Repo.create(tmp_path / "my café", env)
    repo.write("app.txt", "one\n")
    repo.commit_all("first")
    return repo


@pytest.fixture
def repo(plain):
    """The same after `stepwell init`, with a check that is red while a file named `broken` exists."""
    plain.ok("init", "--check", f"test={QUICK_CHECK}")
    return plain
