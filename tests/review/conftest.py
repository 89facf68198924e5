import pytest
from support.prepared import copied
from support.reviewing import land, planned


@pytest.fixture
def repo(light, tmp_path, env):
    return copied(light, tmp_path, env)


@pytest.fixture(scope="session")
def six_landed(light, tmp_path_factory):
    repo = copied(light, tmp_path_factory.mktemp("landed"))
    planned(repo, *"abcdef", b={"after": ["a"]})
    scripts = {"a": "echo two > app.txt", "b": "", "c": "", "d": "echo three > app.txt", "e": "echo a.txt > e.needs"}
    land(repo, **{name: f"echo '- {name}' >> CHANGELOG.md; {scripts.get(name, '')}" for name in "abcdef"})
    repo.git("gc", "-q")
    return repo


@pytest.fixture
def landed(six_landed, tmp_path, env):
    """All add a line to the changelog. `b` waits for `a`, `d` changes its line, and `e` is red without it."""
    return copied(six_landed, tmp_path, env)
