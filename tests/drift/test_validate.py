from support.drifting import accept_decision, faults, forge, path_of, run_fix


def task_file(repo, task_id, **fields):
    lines = "".join(f"{key}: {value}\n" for key, value in {"status": "pending", **fields}.items())
    repo.write(f".stepwell/tasks/{task_id}.md", f"---\nid: {task_id}\ntitle: Task {task_id}\n{lines}---\n")


def checks(repo, *flags):
    return sorted(each["check"] for each in faults(repo, *flags))


def test_two_branches_that_pick_the_same_numbers_are_renumbered_in_place(project):
    project.git("switch", "-qc", "other")
    project.git("switch", "-q", "main")
    older = project.add("Older", "--phase", "1", "--commit")
    accept_decision(project, "Use YAML")
    project.git("switch", "-q", "other")
    newer, last = project.add("Newer", "--phase", "1"), project.add("Last", "--phase", "1")
    project.ok("adr", "new", "Use TOML", "--decision", "Plain.")
    project.ok("adr", "accept", "1")
    project.ok("adr", "supersede", "1", "Use JSON")
    project.git("add", "-A")
    project.git("commit", "-qm", "More plans", env={"GIT_AUTHOR_DATE": "2099-01-01T00:00:00Z"})
    project.git("merge", "-q", "--no-edit", "main")
    before = project.files()
    assert checks(project) == ["adr-duplicate", "step-duplicate"]
    assert project.files() == before
    assert checks(project, "--fix", "--commit") == []
    assert [project.ok("show", each)["step"] for each in (older, newer, last)] == ["1.3", "1.3a", "1.4"]
    assert "Use TOML" in project.read(".stepwell/decisions/0003-use-toml.md")
    assert "supersedes: [3]" in project.read(".stepwell/decisions/0002-use-json.md")
    assert project.ok("audit")["findings"] == []
    assert project.ok("validate", "--fix")["fixed"] == []


def test_references_and_every_circle_have_a_line_and_a_working_fix(project):
    task_file(project, "lost", after="[nothing, 1.1]")
    task_file(project, "gone", status="dropped")
    task_file(project, "waits", after="[gone]")
    for one, other in ("ab", "ba", "cd", "dc"):
        task_file(project, one, after=f"[{other}]")
    task_file(project, "stray", step="7.1")
    found = faults(project)
    assert checks(project) == [
        "dependency-cycle", "dependency-cycle", "dependency-dropped", "dependency-missing", "phase-dir-missing",
    ]  # fmt: skip
    assert {each["line"] for each in found} == {5}
    for fault in found:
        project.run(*fault["fix"].split()[1:])
    assert faults(project) == []
    assert project.ok("show", "lost")["after"] == [project.ok("show", "1.1")["id"]]


def test_a_deleted_phase_file_is_in_the_brief_and_comes_back_from_git(project):
    text = project.read(".stepwell/phases/1-core.md")
    project.git("rm", "-q", ".stepwell/phases/1-core.md")
    project.commit_all()
    assert "[control:validate]\nseverity: error\ncheck: phase-dir-missing\n" in project.brief()
    assert checks(project, "--fix") == []
    assert project.read(".stepwell/phases/1-core.md") == text


def test_a_copied_task_file_gets_an_id_and_a_step_of_its_own(project):
    original = project.ok("show", "1.1")
    project.write(".stepwell/tasks/a-copy.md", project.read(original["path"]))
    assert checks(project) == ["record-unreadable"] * 2
    assert checks(project, "--fix") == []
    assert project.ok("show", original["id"])["path"] == original["path"]
    assert len(project.ok("list")["tasks"]) == 3


def test_what_only_a_person_can_mend_is_reported_and_left_alone(project):
    task_file(project, "odd", workflow="featuer", severity="mayor")
    project.write(".stepwell/phases/1-twin.md", "---\ntitle: Twin\n---\n")
    project.write(".stepwell/SPEC.md", "# Spec\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> other\n")
    project.write(".stepwell/workflows/mine.toml", "[stages.one\n")
    project.write(".stepwell/tasks/bad.md", "---\ntitle: a: b\n---\n")
    quoted = path_of(project, "1.2")
    project.write(quoted, project.read(quoted) + "\n```\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n```\n")
    forge(project, "1.1", check="red")
    before = project.files()
    assert checks(project, "--fix") == [
        "closed-without-evidence", "merge-conflict", "phase-duplicate", "record-unreadable", "record-unreadable",
        "severity-unknown", "workflow-unknown",
    ]  # fmt: skip
    assert project.files() == before
    assert project.refused("validate", "--restore", quoted)["code"] == "not-unreadable"
    assert "What it held is in" in project.run("validate", "--restore", "bad.md", cwd=".stepwell/tasks").out


def test_a_missing_tag_and_a_stale_closing_are_only_warnings(closed):
    closed.git("tag", "-d", "phase-1-core-closed")
    loose = closed.finish(closed.add("Loose"))["path"]
    closed.replace(loose, "status: done", "status: pending")
    assert closed.run("validate").code == 0
    assert checks(closed) == ["closing-stale", "tag-mismatch"]
    assert checks(closed, "--fix") == []
    assert "phase-1-core-closed" in closed.git("tag")


def test_wiring(project):
    clone = project.clone()
    assert [(each["check"], each["severity"]) for each in faults(clone)] == [("clone-not-wired", "warning")]
    clone.replace(".claude/settings.json", '"PreCompact"', '"Other"')
    run_fix(clone, next(each["fix"] for each in faults(clone) if each["check"] == "hook-missing"))
    assert faults(clone) == []
    clone.write(".claude/settings.local.json", '{\n"disableAllHooks": true}')
    assert [(each["check"], each["line"]) for each in faults(clone)] == [("hooks-disabled", 2)]
