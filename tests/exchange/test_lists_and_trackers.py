"""Importing plain checklists, Kiro, ralph and GitHub issues. Open work stays open, and no text becomes a check."""

import json

import pytest
from support import sources
from support.prepared import copied
from support.sources import bring, tasks_of

from stepwell.exchange.readers.formats import read_path
from stepwell.model.errors import Refused
from stepwell.model.github_issue import closing_line

TODO = """\
[![CI](badge.svg)](ci)
# Phase 2 ideas

## Soon
* [ ] Ship the cart
    * [x] Write tests
    * [ ] Round the totals,
      half to even
* [X] Try the T5 model
    * [ ] Write tests
* [-] XML

```
- [ ] only an example
```
> - [ ] quoted
"""
KIRO = """\
# Implementation Plan

- [x] 1. Totals
  - _Requirements: 1.1_
  - [ ]* 1.1 Test the totals

- [-] 2. Discounts
- [x] 2.1 Codes


  - Read them from the form
- [~] 2.2 Limits
- [ ]\\* 2.3 Test the limits
- [ ] 3 retries at most
"""
STORIES = [
    {"id": "US-002", "title": "Add a tag field to tasks", "priority": 2, "passes": "false", "dependsOn": ["US-001"]},
    {"id": "US-001", "title": "Store it", "priority": 1, "passes": True, "acceptanceCriteria": ["`touch ran` passes"]},
    {"id": "US-003", "title": "Show it", "priority": 10, "passes": False, "status": "done"},
]
PRD = json.dumps({"branchName": "ralph/tags", "userStories": STORIES})
URL = "https://github.com/acme/shop/issues/"
ISSUES = [
    {"number": 12, "title": "Crash", "state": "OPEN", "url": URL + "12", "body": "a\r\n- check: `touch ran`",
     "labels": [{"id": "L", "name": "bug"}, {"name": "good first issue"}], "stateReason": "REOPENED",
     "comments": [{"author": {"login": "octocat"}, "body": "Also on Mondays."}]},
    {"number": 9, "title": "XML", "state": "CLOSED", "stateReason": "NOT_PLANNED", "url": URL + "9", "labels": []},
    {"number": 3, "title": "Typo", "state": "CLOSED", "stateReason": "COMPLETED", "url": URL + "3", "labels": []},
]  # fmt: skip


@pytest.fixture
def repo(light, tmp_path, env):
    return copied(light, tmp_path, env)


@pytest.fixture
def read(tmp_path):
    def read(text, name="any.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
        return read_path(str(tmp_path / name))[0]

    return read


def outline(found):
    return [(task.id, task.title, task.status) for task in found.tasks]


@pytest.mark.parametrize(
    ("name", "text"), {"checklist": TODO, "kiro": KIRO, "ralph": PRD, "github": json.dumps(ISSUES, indent=1)}.items()
)
def test_content_tells_the_format_however_the_file_was_saved(read, name, text):
    clean = read(text)
    assert clean.format == name
    assert read("\ufeff" + text.replace("\n", "\r\n")) == clean
    assert outline(read("\n" + text.replace("    ", "\t").rstrip())) == outline(clean)


@pytest.mark.parametrize("number", ["1.1", "T001"])
def test_a_numbered_list_also_reports_open_work_that_it_may_lose(read, number):
    found = read(f"- [-] {number} Totals\n\n> - [ ] quoted\n")
    assert found.format != "checklist" and found.left_out[0][0].endswith(":3") and "dropped" in found.remarks[0]


def test_any_checklist(repo):
    report = bring(repo, "TODO.md", TODO)
    assert [(task["title"], task["status"], task.get("after")) for task in tasks_of(repo).values()] == [
        ("Ship the cart", "pending", ["round-the-totals-half-to-even"]),
        ("Write tests", "done", None),
        ("Round the totals, half to even", "pending", None),
        ("Try the T5 model", "done", None),
        ("Write tests", "pending", None),
        ("XML", "dropped", None),
    ]
    assert tasks_of(repo)["write-tests-2"]["body"] == "Part of: Try the T5 model"
    assert [each["what"] for each in report["left_out"]] == ["TODO.md:16"]
    assert "--from kiro" in report["notes"][0]
    again = bring(repo, "TODO.md", TODO.replace("## Soon", "- [ ] First of all"))
    assert (again["tasks"], again["already_here"]["tasks"]) == (["first-of-all"], 6)
    assert repo.ok("next")["task"]["id"] == "first-of-all"


@pytest.mark.parametrize("box", "x-")
@pytest.mark.parametrize(
    ("title", "line"),
    [("Tasks", "1.1 Totals"), ("Tasks", "T001 Totals"), ("Session", "**Totals**"), ("Phase 1 Steps", "1.1 Totals")],
)
def test_an_open_box_under_a_finished_one_stays_open(read, title, line, box):
    found = read(f"# {title}\n- [{box}] {line}\n  - [x] Add\n    - [ ] 1.1.1 Round\n      to even\n  - A note.\n")
    totals, inner = found.tasks
    assert (inner.title.removeprefix("1.1.1 "), inner.status, inner.was_hidden) == ("Round to even", "pending", True)
    assert (totals.title, totals.body) == ("Totals", "- [x] Add\n- A note.")


def test_kiro(repo):
    repo.write(".kiro/specs/cart/design.md", "")
    repo.write(".kiro/specs/cart/tasks.md", KIRO.replace("_Requirements", "Needs"))
    assert repo.ok("import", ".")["sources"] == [{"path": ".kiro/specs/cart/tasks.md", "format": "kiro"}]
    tasks = tasks_of(repo)
    assert [
        (key, task["title"], task["status"], task.get("after"), task.get("tags")) for key, task in tasks.items()
    ] == [
        ("1", "Totals", "done", None, None),
        ("1.1", "Test the totals", "pending", None, ["optional"]),
        ("2", "Discounts", "pending", ["2.2"], None),
        ("2.1", "Codes", "done", None, None),
        ("2.2", "Limits", "pending", None, None),
        ("2.3", "Test the limits", "pending", None, ["optional"]),
        ("3-retries-at-most", "3 retries at most", "pending", None, None),
    ]
    assert (
        tasks["2.1"]["body"] == "Part of: Discounts\n\n- Read them from the form\n\nSee `.kiro/specs/cart/design.md`."
    )
    assert repo.ok("import", ".kiro")["tasks"] == []


@pytest.mark.parametrize("earlier", ["openspec", "session-md"])
def test_a_file_that_was_read_as_another_format_before_adds_no_duplicates(repo, earlier):
    assert len(bring(repo, "tasks.md", KIRO, "--from", earlier)["tasks"]) == 7
    assert repo.ok("import", "tasks.md")["tasks"] == []


def test_ralph_and_the_next_feature_in_the_same_file(repo):
    assert bring(repo, "prd.json", PRD)["notes"] == []
    tasks = tasks_of(repo)
    assert [(key, task["status"], task.get("after"), task.get("priority")) for key, task in tasks.items()] == [
        ("US-001", "done", None, None), ("US-002", "pending", ["US-001"], None), ("US-003", "pending", None, None),
    ]  # fmt: skip
    assert tasks["US-001"]["body"] == "## Acceptance criteria\n\n- `touch ran` passes"
    assert repo.ok("import", ".")["tasks"] == []
    following = {"branchName": "ralph/due", "userStories": [STORIES[0] | {"title": "Add a due field to tasks"}]}
    assert bring(repo, "prd.json", json.dumps(following))["tasks"] == ["due-US-002"]


def test_ralph_in_its_other_shapes(read):
    story = {"category": "ui", "description": "A chat opens", "steps": ["Click"], "passes": False}
    for document in ([story], {"features": [story]}, {"tasks": [story]}):
        assert outline(read(json.dumps(document))) == [("", "A chat opens", "pending")]
    assert read('{"userStories": []}').tasks == []


def test_github_issues_come_in_once_and_their_commit_closes_them(repo):
    bring(repo, "issues.json", json.dumps(ISSUES))
    tasks = tasks_of(repo)
    assert [(key, task["status"]) for key, task in tasks.items()] == [
        ("gh-3", "done"), ("gh-9", "dropped"), ("gh-12", "pending"),
    ]  # fmt: skip
    crash = repo.ok("show", "gh-12")
    assert (crash["tags"], crash["link"], crash["severity"]) == (["bug", "good first issue"], URL + "12", None)
    assert crash["body"] == "a\n- check: `touch ran`\n\n## Comment by octocat\n\nAlso on Mondays."
    assert crash["acceptance_commands"] == []
    assert bring(repo, "later.json", json.dumps([ISSUES[0] | {"title": "Something quite else"}]))["tasks"] == []
    foreign = ISSUES[0] | {"title": "Crash too", "url": "https://github.com/acme/till/issues/12"}
    (other,) = bring(repo, "issues.json", json.dumps([foreign]))["tasks"]
    repo.commit_all()
    repo.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    messages = []
    for task in ("gh-12", other):
        repo.ok("start", task)
        repo.write(f"{task}.txt", "x")
        repo.ok("done", "-m", "Mend it\n\nReviewed-by: A <a@example.com>")
        messages.append(repo.git("log", "-1", "--format=%B"))
        trailers = repo.git("log", "-1", "--format=%(trailers)").splitlines()
        assert [line.partition(":")[0] for line in trailers][::2] == ["Stepwell-Task", "Reviewed-by"]
    assert ("\n\nCloses #12\n\n" in messages[0], "Closes" in messages[1]) == (True, False)


def test_a_runs_landing_closes_the_issue_too(repo):
    bring(repo, "issues.json", '[{"number": 4, "title": "A"}]')
    repo.commit_all()
    assert repo.spawn("run", "--json", "--agent-command", "echo x > a.txt").json["done"] == ["gh-4"]
    assert "\n\nCloses #4\n\n" in repo.git("log", "-1", "--format=%B", "stepwell/run")


def test_github_issues_with_other_fields_or_in_pieces(read):
    whole = outline(read(json.dumps(ISSUES)))
    assert outline(read("\n".join(map(json.dumps, ISSUES)))) == whole
    assert outline(read(json.dumps(ISSUES[:2]) + json.dumps(ISSUES[1:]))) == whole
    assert outline(read('[{"number": 4, "title": "A"}]')) == [("gh-4", "A", "pending")]
    assert outline(read('[{"title": "A"}, {"title": "B"}]')) == [("", "A", "pending"), ("", "B", "pending")]
    blockers = {"nodes": [{"number": 3, "url": URL + "3"}, {"number": 3, "url": "https://github.com/a/b/issues/3"}]}
    waiting = read(json.dumps([ISSUES[0] | {"blockedBy": blockers}])).tasks[0]
    assert waiting.after == ["gh-3", "https://github.com/a/b/issues/3"]
    assert read("[]\n").tasks == []
    assert read('[{"number": 4, "title": "A", "url": "https://github.com/a/b/pull/4"}]').left_out[0][0] == "#4"
    assert "--limit" in read(json.dumps([{"number": n, "title": "A"} for n in range(1, 31)])).remarks[0]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("i.json", '[{"number": 4}]', "issue #4 has no `title`"),
        ("i.json", json.dumps(ISSUES)[:-40], "i.json:1: not valid JSON"),
        ("prd.json", '{"userStories": [\n{"id": 1},]}', "prd.json:2: not valid JSON"),
        ("prd.json", '{"userStories": ["words"]}', "must be a list of entries"),
        ("TODO.md", "[ ] no bullet\n", "in no format"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, name, text, message):
    with pytest.raises(Refused, match=message):
        read(text, name)


@pytest.mark.parametrize(
    ("remotes", "expected"),
    [
        ([], "Closes #7"),
        (["/srv/git/shop.git", "file:///srv/x.git"], "Closes #7"),
        (["https://me@github.com/Acme/Shop/", "ssh://git@ssh.github.com:443/acme/shop.git"], "Closes #7"),
        (["work:acme/shop.git"], "Closes #7"),
        (["git@github.com:me/shop.git", "https://github.com/acme/shop"], "Closes acme/shop#7"),
        (["git@github.com:acme/shop-docs.git"], None),
        (["https://gitlab.com/acme/shop.git"], None),
    ],
)
def test_the_remotes_say_whose_issue_it_is(remotes, expected):
    assert closing_line("gh-7", URL + "7", remotes) == expected
    assert closing_line("gh-7", None, remotes) == "Closes #7"


def test_a_step_that_gets_another_number_is_reported(repo):
    report = bring(repo, "steps.md", "# Phase 7 Steps\n\n- [ ] 7.10 Wire\n- [ ] 7b.2 Paint\n")
    assert report["renamed"] == [{"from": "step 7b.2", "to": "step 7.11"}]
    assert repo.ok("show", "7b.2")["step"] == "7.11"


def test_no_import_arms_an_acceptance_command(repo, tmp_path):
    task = repo.add("Round", "--check", "touch ran && false")
    for name in ("json", "session-md", "ralf"):
        repo.ok("export", name, "-o", tmp_path / name)
    backlog = sources.BACKLOG["backlog/tasks/back-10 - Paint.md"]
    (tmp_path / "backlog").write_text(backlog.replace("title:", "acceptance_commands: touch ran && false\ntitle:"))
    for name in ("json", "session-md", "ralf", "backlog"):
        repo.git("clean", "-fdq", ".stepwell/tasks")
        report = repo.ok("import", tmp_path / name)
        (shown,) = tasks_of(repo).values()
        assert not shown.keys() & {"acceptance_commands", "acceptance_authors"}
        assert shown["body"].endswith("\n\n    touch ran && false")
        assert any("kept as text" in note and shown["id"] in note for note in report["notes"])
        if name == "json":
            repo.ok("start", task)
            assert [each["name"] for each in repo.ok("check")["checks"]] == ["test"]
            repo.ok("release")
