from support.documents import DEVLOG, FULL, PARTIAL, PROPOSAL, document, edit
from support.repo import agent


def stop(repo, session="s1", **fields):
    return repo.hook("Stop", session, **fields).get("reason", "")


def test_invalid_frontmatter_is_reported_at_once(repo):
    assert f"{PROPOSAL}:9: not valid YAML" in edit(repo, PROPOSAL, document(tags="a: b"))
    assert "task_list" in edit(repo, PROPOSAL, document(task_list=None))
    assert edit(repo, PROPOSAL, document(FULL, task_list=None)) == "", "it has been said, and completeness can wait"
    assert edit(repo, "cdocs/README.md", "# Documents\n") == ""


def test_the_report_comes_once_a_turn_to_the_session_that_wrote_and_edits_nothing(repo):
    edit(repo, PROPOSAL, document(FULL, state=None))
    repo.write(DEVLOG, document(type="devlog", status="review_ready"))
    before = repo.files()
    assert stop(repo, "s2") == stop(repo, background_tasks=[{"id": "a"}]) == ""
    report = stop(repo)
    assert "Files triaged: 1" in report
    assert f"[REVIEW] {PROPOSAL}" in report
    assert "state: added live (the default) (dry run, not applied)" in report
    assert repo.files() == before
    assert [each["path"] for each in repo.ok("triage", env=agent())["documents"]] == [PROPOSAL]
    repo.ok("doc", "set", PROPOSAL, "status", "review_ready", env=agent())
    assert stop(repo, stop_hook_active=True) == ""
    repo.ok("doc", "review", PROPOSAL, "revision_requested", env=agent())
    assert f"[REVISE] {PROPOSAL}" in stop(repo)


def test_no_report_when_there_is_nothing_new_to_do(repo):
    edit(repo, PROPOSAL, document(PARTIAL))
    assert stop(repo) == ""
    repo.ok("doc", "set", PROPOSAL, "status", "review_ready", env=agent())
    repo.ok("triage", env=agent())
    assert stop(repo) == "", "the agent has read the report already"
    repo.ok("doc", "set", PROPOSAL, "state", "live", env=agent())
    repo.prompt("An interruption, and a question")
    assert stop(repo) == ""
    repo.ok("doc", "set", PROPOSAL, "state", "live", env=agent())
    assert stop(repo, env={"STEPWELL_TASK": "unattended"}) == ""


def test_a_document_written_through_the_shell_counts(repo):
    repo.write(PROPOSAL, document(status="review_ready"))
    command = {"command": f"cat >'{PROPOSAL}' <<E\n...\nE"}
    assert repo.hook("PostToolUse", tool_name="Bash", tool_input=command) == {}
    assert f"[REVIEW] {PROPOSAL}" in stop(repo)


def test_the_report_neither_spends_nor_resets_a_tasks_send_backs(repo):
    repo.add()
    repo.prompt("x")
    answers = []
    for _ in range(5):
        repo.write(PROPOSAL, document())
        repo.ok("doc", "set", PROPOSAL, "status", "review_ready", env=agent())
        answers.append(stop(repo))
    assert [answer[-8:] for answer in answers[:3]] == ["(1 of 3)", "(2 of 3)", "(3 of 3)"]
    assert ["TRIAGE REPORT" in answer for answer in answers] == [False, False, False, True, False]
    assert answers[4] == ""
