def commit(repo, *arguments, env=None):
    return repo.sh("git", "commit", "-q", "--allow-empty", *arguments, env=env)


def editor(repo, first_line):
    script = repo.write("../editor", f'#!/bin/sh\n{{ echo "{first_line}"; cat "$1"; }} > "$1.new"; mv "$1.new" "$1"\n')
    script.chmod(0o755)
    return {"GIT_EDITOR": f"'{script}'"}


def test_any_message_passes_outside_a_task(repo):
    assert commit(repo, "-m", "whatever I like").code == 0
    assert repo.git("log", "-1", "--format=%B") == "whatever I like"
    assert "there is no step 9.9" in commit(repo, "-m", "feat(9.9): x").err


def test_during_a_task_a_message_is_conventional_and_gains_one_trailer(repo):
    task = repo.ok("start", repo.add())["id"]
    for message in ("wip", "#12 wip"):
        refused = commit(repo, "-m", message)
        assert refused.code == 1
        assert f"feat({task}): " in refused.err
    assert commit(repo, "-m", "fix: a thing").code == commit(repo, "--amend", "--no-edit").code == 0
    assert repo.git("log", "-1", "--format=%B") == f"fix: a thing\n\nStepwell-Task: {task}"
    assert commit(repo, "--fixup", "HEAD").code == 0


def test_comments_and_a_verbose_diff_are_not_judged(repo):
    task = repo.ok("start", repo.add())["id"]
    for number, character in enumerate((";", "auto")):
        repo.git("config", "core.commentChar", character)
        repo.write("app.txt", f"{number}\n")
        assert "empty commit message" in commit(repo, "-a", "-v", env=editor(repo, "")).err
        assert commit(repo, "-a", "-v", env=editor(repo, "feat: edited")).code == 0
        assert repo.git("log", "-1", "--format=%B") == f"feat: edited\n\nStepwell-Task: {task}"


def test_a_merge_passes_with_any_message(repo):
    repo.git("checkout", "-q", "-b", "side")
    commit(repo, "-m", "side")
    repo.git("checkout", "-q", "main")
    repo.ok("start", repo.add())
    repo.git("merge", "--no-ff", "-m", "bring it in", "side")
    assert repo.git("log", "-1", "--format=%B") == "bring it in"


def test_stepwells_own_commits_pass_the_strictest_style(repo):
    repo.configure('[commit]\nstyle = "steps"')
    assert commit(repo, "-m", "feat: no scope").code == 1
    assert repo.finish(repo.add())["status"] == "done"
    assert repo.ok("handoff", "--commit")["commit"]
