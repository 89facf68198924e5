"""A day's work under the real Claude Code, with whichever Stepwell `stepwell` names."""

import sys

from support.claude import Conversation, bash, say, use
from support.repo import Repo

TEST = "from export import to_csv\n\n\ndef test_joins():\n    assert to_csv(['a', 'b']) == 'a,b'\n"


def python_project(path, env):
    repo = Repo.create(path, env)
    repo.write("export.py", "def to_csv(row):\n    return ','.join(row)\n")
    repo.write("test_export.py", TEST)
    repo.commit_all("first")
    return repo


def pytest_command():
    return f"'{sys.executable}' -m pytest -q -p no:cacheprovider"


def work_a_day(repo, stepwell):
    """`repo` has been through `init`."""
    claude = Conversation(repo)
    added = claude.type("p: add CSV export")
    assert "add CSV export" in added.result["result"]
    claude.type("p: **Document the export** — `/design docs` | opus | restart")
    status = claude.type("s")
    assert "Next: add CSV export" in status.result["result"]
    assert "- Document the export (opus)" in status.result["result"]
    assert added.requests == status.requests == []

    source = str(repo.path / "export.py")
    work = claude.type(
        "x",
        use("Read", file_path=source),
        use("Write", file_path=source, content="def to_csv(row):\n    return ';'.join(map(str, row))\n"),
        say("It is finished."),
        bash("stepwell done"),
        use("Write", file_path=source, content="def to_csv(row):\n    return ','.join(map(str, row))\n"),
        bash("stepwell done -m 'export any value'"),
        say("Done."),
    )
    assert "Started task" in work.heard(0)
    assert "is not done" not in work.heard(2)
    assert "(add CSV export) is not done" in work.heard(3)
    assert "Check `test` is red" in work.heard(4)
    assert "assert 'a;b' == 'a,b'" in work.heard(4)
    assert work.result["result"] == "Done."
    task = repo.git("log", "-1", "--format=%(trailers:key=Stepwell-Task,valueonly)").strip()
    assert repo.git("log", "-1", "--format=%s") == f"feat({task}): export any value"
    assert "Stepwell-Evidence: verified" in repo.git("log", "-1", "--format=%b")
    committed = repo.git("show", "--name-only", "--format=").split("\n")
    assert committed == [f".stepwell/tasks/{task}-add-csv-export.md", "export.py"]

    handoff = "stepwell handoff --summary 'CSV works' --notes 'Quoting is still missing' --commit"
    evening = claude.type("hc", bash(handoff), say("Handed off."))
    assert "Hand off and commit" in evening.heard(0)
    assert repo.git("status", "--porcelain") == ""

    clone = repo.clone("next day")
    assert clone.sh(stepwell, "init").code == 0
    morning = Conversation(clone).type("Good morning", say("Hello."))
    assert "Next: start" in morning.heard(0)
    assert "Document the export" in morning.heard(0)
    assert "Quoting is still missing" in morning.heard(0)
    assert "control:drift" not in morning.heard(0)
    assert clone.git("status", "--porcelain") == ""
