import shutil
import signal

import pytest
from hypothesis import HealthCheck, settings
from support.prepared import copied, lightened
from support.repo import QUICK_CHECK, Repo, scratch_environment

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Under nohup or in the background these are ignored. Children would inherit that, but they do not inherit a handler.
for ignored in (signal.SIGHUP, signal.SIGINT):
    if signal.getsignal(ignored) is signal.SIG_IGN:
        signal.signal(ignored, lambda *_: None)


@pytest.fixture
def env(tmp_path):
    return scratch_environment(tmp_path / "home")


def _plain(folder, env):
    repo = Repo.create(folder / "my café", env)
    repo.write("app.txt", "one\n")
    repo.commit_all("first")
    return repo


@pytest.fixture
def plain(tmp_path, env):
    """A repository with one commit and no Stepwell. Its path has a space and an accent."""
    return _plain(tmp_path, env)


@pytest.fixture(scope="session")
def initialised(tmp_path_factory):
    folder = tmp_path_factory.mktemp("initialised")
    repo = _plain(folder, scratch_environment(folder / "home"))
    repo.ok("init", "--check", f"test={QUICK_CHECK}")
    repo.git("repack", "-adq")
    shutil.rmtree(repo.path / ".git/stepwell/logs")
    for path in (*repo.path.glob(".git/hooks/*.sample"), *repo.path.glob(".git/stepwell/stepwell.db*")):
        path.unlink()
    return repo


@pytest.fixture(scope="session")
def light(initialised, tmp_path_factory):
    return lightened(copied(initialised, tmp_path_factory.mktemp("light")))


@pytest.fixture
def repo(initialised, tmp_path, env):
    """The same after `stepwell init`, with a check that is red while a file named `broken` exists."""
    return copied(initialised, tmp_path, env)
