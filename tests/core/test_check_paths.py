"""A check with `paths` runs again exactly when something that they match has changed."""

import json

import pytest
from support.night import Night
from support.repo import Repo, agent
from support.reviewing import land
from support.shop import PYTEST, TEST_DISCOUNT, append, begin, flags_of, make_shop, runs

from stepwell.core import check_paths
from stepwell.core.content import read_content
from stepwell.core.projects import open_project

CONFIG = ".stepwell/config.toml"


def monorepo(repo, api='["api", ":!api/docs"]'):
    """Each check notes its runs, and is red while its folder has a file named `broken`."""
    checks = "".join(
        f"{name} = {{ command = 'echo {name} >> $HOME/ran; test ! -e {name}/broken', paths = {paths} }}\n"
        for name, paths in (("api", api), ("web", '["web"]'))
    )
    repo.write(CONFIG, f"format = 1\n[checks]\n{checks}")
    for name in ("api/main.py", "api/docs/index.md", "web/app.js"):
        repo.write(name, "one\n")
    repo.commit_all()
    return repo


def ran(repo):
    log = repo.path.parent / "home/ran"
    names = log.read_text().split() if log.exists() else []
    log.write_text("")
    return names


def keys(repo, patterns):
    project = open_project(str(repo.path))
    work = read_content(project).work
    return {paths: check_paths.key_of(project, paths.split(), work) for paths in patterns}


def changed_by(repo, patterns, name):
    before = keys(repo, patterns)
    repo.write(name, f"changed after {before}")
    return [paths for paths, key in keys(repo, patterns).items() if key != before[paths]]


def test_patterns_are_pathspecs(repo, monkeypatch):
    monorepo(repo)
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    patterns = ["./api/", "api :^api/docs", "*.py", "api/**/*.py", ":(glob)*/*.js", ":(icase)WEB", ":!web :!*.md"]
    repo.write("api/deep/er.py", "")
    assert changed_by(repo, patterns, "api/main.py") == [*patterns[:4], patterns[6]]
    assert changed_by(repo, patterns, "api/docs/new é.md") == ["./api/"]
    assert changed_by(repo, patterns, "web/lib/new.js") == [":(icase)WEB"]
    assert changed_by(repo, patterns, "api-client/x") == [":!web :!*.md"]
    assert changed_by(repo, patterns, "cdocs/a.py") == []


def test_what_is_in_a_submodule_counts(repo):
    library = Repo.create(repo.path.parent / "library", repo.env)
    library.write("src/a.c", "old\n")
    library.commit_all()
    monorepo(repo, '["vendor/*.c"]').git(
        "-c", "protocol.file.allow=always", "submodule", "add", "-q", library.path, "vendor/lib"
    )
    patterns = ["vendor", "vendor/lib/src", "*.c", "web", ":!vendor"]
    assert changed_by(repo, patterns, "vendor/lib/src/a.c") == patterns[:3]
    assert changed_by(repo, patterns, "vendor/lib/src/a.c") == patterns[:3]
    before = keys(repo, patterns)
    repo.git("-C", "vendor/lib", "commit", "-qam", "new")
    assert [paths for paths, key in keys(repo, patterns).items() if key != before[paths]] == patterns[:3]
    Repo.create(repo.path / "web/inner", repo.env)
    assert changed_by(repo, patterns[:2] + patterns[3:], "web/inner/file") == patterns[3:]
    assert repo.ok("check")["green"]
    repo.replace(CONFIG, "*.c", "*.cc")
    assert repo.refused("check")["code"] == "check-paths"
    assert "no file matches `vendor/*.cc`" in repo.run("doctor").out


@pytest.mark.parametrize(
    ("paths", "named"),
    [
        (["api", "shard"], "`shard`"),
        (["api/docs", ":!*.md"], "`api/docs`"),
        ([".stepwell"], "`.stepwell`"),
        ([":(blob)api"], "`:(blob)api`"),
        (["../api"], "config.toml:3"),
        ([""], "config.toml:3"),
    ],
)
def test_a_pattern_that_matches_nothing_is_an_error(repo, paths, named):
    assert named in monorepo(repo, json.dumps(paths)).refused("check")["message"]
    assert ran(repo) == []


def test_a_task_runs_only_the_checks_that_it_touches(repo):
    monorepo(repo).ok("phase", "add", "One", "--criterion", "`true`")
    task = repo.add("Restyle", "--type", "chore", "--phase", "1")
    repo.write("api/broken", "")
    assert repo.run("check").code == 1
    repo.write("web/app.js", "two\n")
    assert repo.ok("next")["action"] == "fix-checks"
    (repo.path / "api/broken").unlink()
    repo.commit_all()
    repo.ok("check")
    ran(repo)

    repo.ok("start", task, env=agent())
    for name in ("web/app.js", "api/docs/index.md"):
        repo.write(name, "three\n")
    said = repo.run("done", env=agent())
    assert "No check's `paths` cover api/docs/index.md." in said.out
    assert ran(repo) == ["web"]
    page = repo.read(repo.ok("show", task)["path"])
    assert "result: verified" in page
    assert ":!api/docs" in page
    assert repo.ok("audit", "HEAD~1..")["findings"] == []

    repo.write("README.md", "in no check's paths")
    repo.git("add", "README.md")
    repo.git("commit", "-q", "--amend", "--no-edit")
    assert repo.ok("audit", "HEAD~1..")["findings"] == []
    repo.write("web/app.js", "never checked")
    repo.git("commit", "-qa", "--amend", "--no-edit")
    assert "amended with other content" in repo.run("audit", "HEAD~1..").out
    repo.ok("check")
    repo.ok("phase", "close", "1")
    assert ran(repo) == ["web"]


def test_other_paths_are_another_check_and_flakiness_stays_with_its_task(repo):
    monorepo(repo).replace(CONFIG, "test ! -e api/broken", "test ! -e $HOME/flaky")
    repo.commit_all()
    begin(repo, "--type", "chore")
    (flaky := repo.path.parent / "home/flaky").touch()
    repo.write("api/main.py", "two\n")
    assert repo.run("check").code == 1
    flaky.unlink()
    repo.replace(CONFIG, '"api", ":!api/docs"', '"api/docs"')
    assert "paths `api/docs`" in repo.run("done", env=agent()).text
    repo.git("checkout", CONFIG)
    repo.replace(CONFIG, '"api", ":!api/docs"]', '":!api/docs", "api"], parallel = true')
    assert "flaky" in flags_of(repo.ok("done", env=agent()))
    begin(repo, "--type", "chore")
    repo.write("web/app.js", "two\n")
    assert flags_of(repo.ok("done", env=agent())) == {}


def test_a_check_that_changes_files_makes_only_those_that_cover_them_run_again(repo):
    monorepo(repo).replace(CONFIG, "echo web", "echo tidy > web/app.js; echo web")
    assert repo.ok("check")["green"]
    assert ran(repo) == ["api", "web", "web"]


def test_proof_finds_the_starting_outcomes_by_the_paths(repo):
    make_shop(repo, files={"web/app.js": "one\n"})
    repo.write(
        CONFIG,
        f"[checks]\ntest = {{ command = 'echo >> $HOME/runs; {PYTEST}', paths = ['*.py'] }}\nlint = 'true'\n",
    )
    repo.ok("check")
    repo.write("web/app.js", "two\n")
    repo.commit_all()
    begin(repo, "--type", "chore")
    append(repo, "shop.py", "# a comment\n")
    assert flags_of(repo.ok("done", env=agent())) == {}
    assert runs(repo) == 2
    begin(repo)
    append(repo, "shop.py", "\n\ndef discount(price):\n    return 90\n")
    append(repo, "tests/test_shop.py", TEST_DISCOUNT)
    assert repo.ok("done", env=agent())["proof"]["proven"]


def test_a_run_and_its_review_leave_untouched_parts_alone(repo):
    night = Night(monorepo(repo))
    night.task("restyle", "echo two > web/app.js", type="chore")
    night.task("later", "echo two > web/more.js", type="chore", after=["restyle"])
    night.save()
    repo.ok("check")
    ran(repo)
    assert night.report("--max-tasks", "1")["done"] == ["restyle"]
    assert ran(repo) == ["web", "web"]
    land(repo, later="echo new > web/more.js")
    repo.write("api/main.py", "meanwhile\n")
    repo.commit_all()
    ran(repo)
    repo.ok("accept")
    assert ran(repo) == ["api"]
