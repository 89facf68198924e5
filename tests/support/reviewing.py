"""Landed work without the cost of a run: the tasks are closed in a worktree of the run's branch."""

from support.night import Night
from support.repo import Repo

RUN = "stepwell/run"
CHECK = "for needed in $(cat *.needs 2>/dev/null); do test -e $needed || exit 1; done; test ! -e broken"


def planned(repo, *names, **fields):
    """Tasks whose ids are these names. The check is red while a file that some `*.needs` names is missing."""
    repo.write(".stepwell/config.toml", f"format = 1\n[checks]\nlint = '{CHECK}'\n")
    repo.write("CHANGELOG.md", "# Changes\n\n")
    night = Night(repo)
    for name in names:
        night.task(name, type="docs", **fields.get(name, {}))
    night.save()
    return night


def close(repo, name, script=""):
    repo.ok("start", name)
    assert repo.sh("sh", "-ec", f"echo {name} > {name}.txt; {script}").code == 0
    repo.ok("done")


def land(repo, **scripts):
    folder = repo.path.parent / "landing"
    if not repo.git("branch", "--list", RUN):
        repo.git("branch", RUN)
    repo.git("worktree", "add", "-q", folder, RUN)
    for name, script in scripts.items():
        close(Repo(folder, repo.env), name, script)
    repo.git("worktree", "remove", "--force", folder)


def listed(repo):
    return [(item["id"], item["kind"]) for item in repo.ok("review")["items"]]


def work_on(repo, revision):
    """The tasks whose file of work the revision has."""
    names = repo.git("ls-tree", "--name-only", revision).split()
    return [name.removesuffix(".txt") for name in names if name.endswith(".txt") and name != "app.txt"]


def state(repo):
    return repo.git("for-each-ref"), repo.git("status", "--porcelain")
