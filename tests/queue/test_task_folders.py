import pytest
from support.repo import agent

from stepwell.store.records import templated

SIX = {"README.md", "TASK-CONTEXT.md", "ACTIVE-CONTEXT.md", "PLAN.md", "TIMELINE.md", "CHANGELOG.md"}


def names(repo, task):
    return {path.name for path in (repo.path / ".stepwell/work" / task).glob("*")}


def append(repo, task, name, text):
    path = f".stepwell/work/{task}/{name}"
    repo.write(path, repo.read(path) + text)


def finish(repo):
    repo.write("app.txt", "two\nthree\n")
    return repo.ok("done")


def test_start_lays_out_six_files_and_done_keeps_those_written_in(repo):
    task = repo.add("Export {{id}}", "--body", "People want CSV.")
    repo.ok("start")
    assert names(repo, task) == SIX
    readme = repo.read(f".stepwell/work/{task}/README.md")
    assert "Export {{id}}" in readme and "People want CSV." in readme
    assert "started" in repo.read(f".stepwell/work/{task}/TIMELINE.md")
    append(repo, task, "PLAN.md", "- [x] Write the rows\n")
    repo.write(f".stepwell/work/{task}/sketch.txt", "mine\n")
    repo.ok("edit", task, "--title", "Another title")
    finish(repo)
    assert names(repo, task) == {"PLAN.md", "sketch.txt"}
    assert repo.git("status", "--porcelain") == ""


def test_sheets_that_were_committed_or_resaved_still_count_as_untouched(repo):
    task = repo.add()
    repo.ok("start")
    repo.ok("handoff", "--commit")
    for name in SIX:
        path = f".stepwell/work/{task}/{name}"
        repo.write(path, "\ufeff" + repo.read(path).replace("\n", "\r\n").rstrip())
    finish(repo)
    assert not (repo.path / ".stepwell/work" / task).exists()
    assert repo.git("status", "--porcelain") == ""


def test_keep_all_commits_a_current_timeline_and_change_log(repo):
    repo.configure("[tasks]\nkeep_all = true")
    repo.commit_all()
    task = repo.add()
    repo.ok("start")
    repo.write("part.txt", "first\n")
    repo.ok("commit", "-m", "the first part")
    finish(repo)
    assert names(repo, task) == SIX and repo.git("status", "--porcelain") == ""
    assert "done (verified)" in repo.read(f".stepwell/work/{task}/TIMELINE.md")
    changes = repo.read(f".stepwell/work/{task}/CHANGELOG.md")
    assert "part.txt" in changes and "app.txt" in changes and "Not committed" not in changes


def test_a_refused_commit_leaves_the_folder_as_it_was(repo):
    repo.add("A task", "--commit")
    repo.ok("start")
    repo.write("app.txt", "two\n")
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)
    before = repo.files()
    assert repo.refused("done")["code"] == "git-failed"
    assert repo.files() == before


def test_putting_a_task_down_leaves_only_what_was_written(repo):
    task = repo.add("A task", "--commit")
    repo.ok("start")
    repo.ok("release")
    assert repo.git("status", "--porcelain") == ""
    repo.ok("start")
    append(repo, task, "TIMELINE.md", "My own line.\n")
    repo.ok("start")
    repo.ok("block", "--reason", "later")
    assert names(repo, task) == {"TIMELINE.md"}
    assert "My own line." in repo.read(f".stepwell/work/{task}/TIMELINE.md")


def test_the_planners_context_reaches_an_executor_in_a_clone(repo):
    task, bare = repo.add("Export"), repo.add("Import", "--commit")
    brief = repo.brief(env={"STEPWELL_ROLE": "planner"})
    assert "You are the planner" in brief and f"No context yet: {task} (Export), {bare} (Import)." in brief
    repo.ok("prepare", task, "--context", "Start from export.py", "--commit")
    assert f"No context yet: {bare} (Import)." in repo.brief(env={"STEPWELL_ROLE": "planner"})
    assert repo.ok("show", task)["status"] == "pending"
    clone = repo.clone()
    clone.ok("init")
    brief = clone.brief()
    assert "Start from export.py" in brief and "You are the planner" not in brief
    assert "Start from export.py" in clone.prompt("x")["hookSpecificOutput"]["additionalContext"]
    finish_as = {"env": agent()}
    clone.write("app.txt", "two\n")
    clone.ok("done", **finish_as)
    assert names(clone, task) == {"TASK-CONTEXT.md"}


def test_working_notes_come_back_on_resume_within_the_briefs_limit(repo):
    task = repo.add()
    assert "Learned" not in repo.run("start").out
    append(repo, task, "ACTIVE-CONTEXT.md", "Dates are UTC.\n" + "more " * 5000)
    repo.write(f".stepwell/work/{task}/TASK-CONTEXT.md", b"caf\xe9")
    resumed = repo.run("start").out
    assert "## Learned so far\nDates are UTC." in resumed and "TASK-CONTEXT.md:1: is not UTF-8" in resumed
    brief = repo.brief(source="compact")
    assert "Dates are UTC." in brief and len(brief) <= 2000


def test_templates_can_be_replaced_added_and_turned_off(repo):
    repo.write(".stepwell/templates/task/PLAN.md", "\ufeff# {{ title }}\r\n{{unknown}}\r\n")
    repo.write(".stepwell/templates/task/RISKS.md", "# Risks of {{ref}}\n")
    repo.write(".stepwell/templates/task/README.md", "")
    task = repo.add("Export")
    repo.ok("start")
    assert names(repo, task) == SIX - {"README.md"} | {"RISKS.md"}
    assert repo.read(f".stepwell/work/{task}/PLAN.md").endswith("\n# Export\n{{unknown}}\n")
    repo.write(".stepwell/templates/task/PLAN.md", "# Changed since\n")
    finish(repo)
    assert names(repo, task) == set()


@pytest.mark.parametrize("squashed", [False, True])
def test_timeline_and_changes_work_in_a_clone(repo, squashed):
    task = repo.add("Export", "--commit")
    repo.git("switch", "-qc", "feature")
    repo.ok("start")
    repo.write("part one.txt", "first\n")
    assert repo.ok("show", task, "--changes")["changes"][0]["files"][0]["path"] == "part one.txt"
    repo.ok("commit", "-m", "the first part")
    repo.ok("handoff", "--summary", "Half way", "--commit")
    repo.write("logo.bin", b"\0\1")
    finish(repo)
    here = [moment["summary"] for moment in repo.ok("show", task, "--timeline")["timeline"]]
    assert [sum(each.startswith(word) for each in here) for word in ("added", "started", "done", "test")] == [1] * 4
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--squash" if squashed else "--ff-only", "feature")
    if squashed:
        repo.git("commit", "-qm", "Export (#12)")
    shown = repo.clone().ok("show", task, "--timeline", "--changes")
    summaries = [moment["summary"] for moment in shown["timeline"] if moment["kind"] not in ("commit", "handoff")]
    assert summaries == ["added: Export", "started", "test: green", "done (verified)"]
    assert "handed off: Half way" in [moment["summary"] for moment in shown["timeline"]]
    files = {file["path"]: (file["added"], file["removed"]) for each in shown["changes"] for file in each["files"]}
    assert files == {"app.txt": (2, 1), "part one.txt": (1, 0), "logo.bin": (None, None)}
    assert shown["changes"][-1]["subject"] == ("Export (#12)" if squashed else f"feat({task}): Export")


def test_the_substance_of_a_sheet_is_what_was_added_to_it():
    text = (
        "<!-- seal -->\n# Title\n<!-- Say why. -->\n## Why\n\n## Files\na.py\n```sh\n# a comment\n\nls\n```\n## End\n"
    )
    assert templated.substance(text) == "## Files\na.py\n```sh\n# a comment\n\nls\n```"


def test_edit_replaces_the_body_and_keeps_the_rest_of_the_file(repo):
    head = b"---\r\nid: a  # ours\r\ntitle: Export\r\nstatus: pending\r\n---\r\n"
    path = repo.write(".stepwell/tasks/a.md", "")
    path.write_bytes(head + b"Old\r\n")
    repo.ok("edit", "a", "--body", "New\n---\nMore")
    assert path.read_bytes() == head + b"\r\nNew\r\n---\r\nMore\r\n"
    repo.ok("edit", "a", "--body", "")
    assert path.read_bytes() == head
