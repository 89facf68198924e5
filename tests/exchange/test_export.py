import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import sources
from support.repo import Repo
from support.sources import tasks_of, write_all

from stepwell.exchange.export import mermaid

ODD_TITLE = 'Say "hi"] --> **b** `c` | opus — <i>#1;</i> %%{init}%%'
ODD_BODY = "- [ ] a box\n\n```\nan open fence\n\n\tand a tab\n<<<<<<< ours\n## Pending Tasks"


def test_every_export_comes_back_as_the_same_tasks(repo, tmp_path):
    write_all(repo, sources.CONTROL | {"q/queue.yaml": sources.QUEUE, "q/events.yaml": sources.EVENTS})
    repo.ok("import", ".control")
    repo.ok("import", "q/queue.yaml")
    odd = repo.add(ODD_TITLE, "--command", "echo `date` | wc", "--model", "gpt-5", "--restart", "--after", "TASK-2")
    path = repo.ok("show", odd)["path"]
    repo.write(path, f"{repo.read(path)}\n{ODD_BODY}\n")
    repo.write(
        ".stepwell/tasks/hand.md", "---\nid: 7\ntitle: By hand\nstatus: pending\nstep: 2.10\nafter: []\nx: [1]\n---\n"
    )
    wanted, phases = tasks_of(repo), repo.ok("export", "json")["phases"]
    for name in ("json", "session-md", "ralf", "mermaid"):
        output = tmp_path / f"out-{name}"
        repo.ok("export", name, "-o", output)
        assert not any(repo.ok("import", output)["added"].values()), name
        other = Repo.create(tmp_path / name, repo.env)
        other.write(".stepwell/config.toml", "format = 1\n")
        report = other.ok("import", output)
        came = tasks_of(other)
        if name == "mermaid":
            assert [(task["title"], task["status"]) for task in came.values()] == [
                (task["title"], task["status"]) for task in wanted.values()
            ]
            assert came[odd]["after"] == ["TASK-2"]
        else:
            assert came == wanted and list(came) == list(wanted), name
            assert other.ok("export", "json")["phases"] == phases
        assert (report["added"]["events"] > 2) == (name == "ralf")


def test_exports_speak_the_other_tools_words_and_evidence_stays_behind(repo, tmp_path):
    done = repo.add("Finished")
    repo.finish(done)
    repo.add("Plan it", "--command", "/design a.md", "--model", "opus", "--restart")
    session = repo.run("export", "session-md").out
    assert "\n- [ ] **Plan it** — `/design a.md` | opus | restart\n" in session
    assert "status: completed" in repo.run("export", "ralf").out
    assert re.findall(r"type: (started|completed)", repo.run("export", "ralf", "--events").out) == [
        "started",
        "completed",
    ]
    assert repo.refused("export", "json", "-o", "app.txt")["code"] == "exists"

    other = Repo.create(tmp_path / "other", repo.env)
    other.write(".stepwell/config.toml", "format = 1\n")
    sources.bring(other, "session.md", session.replace("[ ] **Plan it**", "[-] **Plan it again**"))
    finished, edited = tasks_of(other).values()
    assert (finished["closed"]["result"], finished["closed"]["was"]["result"]) == ("imported", "verified")
    assert (edited["title"], edited["status"]) == ("Plan it again", "dropped")

    repo.write(".stepwell/tasks/bad.md", "no frontmatter")
    result = repo.run("export", "json")
    assert (result.code, len(result.json["tasks"])) == (1, 2) and "bad.md:1" in result.err


@given(st.text())
def test_mermaid_labels_hold_only_words_and_character_codes(text):
    label = mermaid.escape(text)
    assert re.fullmatch(r"(?:[^\W_]|[ ,./'?-]|#[0-9]+;)*", label)
    assert mermaid.unescape(label) == text


@pytest.mark.parametrize("text", ["turn direction TB", "www.example.org", "1. first", "- item"])
def test_mermaid_does_not_act_on_plain_words_either(text):
    assert text not in mermaid.escape(text)
