import pytest

PATH = ".stepwell/tasks/t1-mine.md"
CLEAN = "---\nid: t1\ntitle: Mine\nstatus: pending\npriority: high\nrestart: true\n---\n\nBody\n"
CONFIG = ".stepwell/config.toml"

SAME = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "letter case": CLEAN.replace("pending", "Pending").replace("high", "HIGH").replace("true", "Yes"),
    "comments": CLEAN.replace("id: t1", "# mine\nid: t1  # short"),
    "unknown keys": CLEAN.replace("id: t1", "owner: {team: [a, b]}\nid: t1"),
    "no final newline": CLEAN.partition("\n\nBody")[0],
    "blank line and trailing spaces": "\n" + CLEAN.replace("\n", "  \n"),
}
UNREADABLE = {
    "colon in a title": (CLEAN.replace("Mine", "Fix: it"), 3, "quotes"),
    "unknown status": (CLEAN.replace("pending", "finished"), 4, "`status` must be one of"),
    "unknown priority": (CLEAN.replace("high", "urgent"), 5, "`priority` must be one of"),
    "key twice": (CLEAN.replace("restart: true", "status: done"), 6, "given twice"),
    "conflict": (CLEAN.replace("status: pending", "<<<<<<< HEAD\nstatus: done\n=======\n>>>>>>> b"), 4, "conflict"),
    "truncated": (CLEAN[:20], 1, "no closing"),
    "CR alone": (CLEAN.replace("\n", "\r"), 1, "CR alone"),
    "empty": ("", 1, "no frontmatter"),
    "Latin-1": (CLEAN.replace("Mine", "Café").encode("latin-1"), 3, "UTF-8"),
    "a path for an id": (CLEAN.replace("t1", "../../x"), 2, "`id` may hold"),
    "too large": (CLEAN + "x" * 3_000_000, 1, "limit of 2 MiB"),
}


def test_a_task_file_reads_and_edits_the_same_however_it_was_saved(repo):
    repo.write(PATH, CLEAN)
    expected = repo.ok("list")
    for name, text in SAME.items():
        repo.write(PATH, text)
        assert repo.ok("list") == expected, name
        repo.ok("edit", "t1", "--model", "opus")
        assert repo.ok("show", "t1")["model"] == "opus", name
        repo.ok("edit", "t1", "--model", "")
        assert repo.read(PATH) == text, name


def test_an_unreadable_task_is_named_with_its_line_and_never_counted_as_done(repo):
    repo.write(".stepwell/tasks/t2.md", "---\nid: t2\ntitle: Next\nstatus: pending\nafter: [t1]\n---\n")
    for name, (text, line, cause) in UNREADABLE.items():
        repo.write(PATH, text)
        before = repo.files()
        listed = repo.ok("list")
        [problem] = listed["problems"]
        assert (problem["path"], problem["line"]) == (PATH, line), name
        assert cause in problem["message"], name
        assert [task["id"] for task in listed["tasks"]] == ["t2"]
        assert repo.ok("next")["action"] == "blocked"
        assert f"{PATH}:{line}" in repo.refused("edit", "t1", "--model", "opus")["message"]
        assert repo.files() == before
    assert repo.finish(repo.add())["status"] == "done"


def test_ids_and_steps_are_text(repo):
    repo.write(".stepwell/tasks/a.md", "---\nid: 007\ntitle: 1.50\nstatus: pending\nstep: 2.10\n---\n")
    repo.write(".stepwell/tasks/b.md", "---\nid: b\ntitle: B\nstatus: pending\nstep: 2.1\n---\n")
    repo.write(".stepwell/tasks/c.md", "---\nid: c\ntitle: C\nstatus: pending\nafter: [2.10, 007]\n---\n")
    task = repo.ok("show", "2.10")
    assert (task["id"], task["title"], task["waits_for"]) == ("007", "1.50", ["b"])
    assert repo.ok("show", "c")["after"] == ["2.10", "007"]


def test_two_files_with_one_id_are_both_reported(repo):
    repo.write(PATH, CLEAN)
    repo.write(".stepwell/tasks/t1-copy.md", CLEAN.replace("pending", "done"))
    assert [problem["line"] for problem in repo.ok("list")["problems"]] == [2, 2]


def test_a_config_with_a_byte_order_mark_and_crlf_is_read(repo):
    repo.write(CONFIG, '\ufeffformat = 1\r\n[checks]\r\nlint = "true"\r\n[commit]\r\nstyle = "Off"')
    assert [check["name"] for check in repo.ok("check")["checks"]] == ["lint"]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("format = 1\n[checks\n", 2, "not valid TOML"),
        ("format = 2\n", 1, "newer than this Stepwell"),
        ("format = 1\n\n[claims]\nlease_minute = 5\n", 4, "Did you mean `lease_minutes`"),
        ("[commit]\n# auto = true\nauto = 'no'\n", 3, "Expected `bool`"),
        ("[checks.test]\ncommand = 'true'\ntimeout = 0\n", 3, "above zero"),
    ],
)
def test_a_bad_config_stops_writing_but_not_reading_or_committing(repo, text, line, cause):
    repo.add("Still here")
    repo.write(CONFIG, text)
    before = repo.files()
    error = repo.refused("add", "Another")
    assert (error["path"], error["line"]) == (CONFIG, line)
    assert cause in error["message"]
    assert "Still here" in repo.run("list").out
    assert f"{CONFIG}:{line}" in repo.hook("SessionStart", source="startup")["systemMessage"]
    assert repo.prompt("hello") == {}
    assert repo.files() == before
    repo.commit_all("any message")
