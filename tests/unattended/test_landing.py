from support.night import WORK, reasons
from support.prepared import judge_messages

SIGNER = r"""#!/bin/sh
cat > /dev/null
printf 'gpg: Good signature\n[GNUPG:] SIG_CREATED \n' >&2
printf -- '-----BEGIN PGP SIGNATURE-----\n\n-----END PGP SIGNATURE-----\n'
"""


def test_tasks_land_in_order_and_the_checkout_stays_as_it_was(night, repo):
    judge_messages(repo)
    night.task("a", f'test -f c.txt && {WORK} && stepwell done -m "add the first file"', body="Mind the tabs.")
    night.task("b", f"test -f a.txt && {WORK}", after=["a"])
    night.task("c", priority="high")
    night.save()
    signer = repo.write(".git/signer", SIGNER)
    signer.chmod(0o755)
    for key, value in {"gpg.program": signer, "commit.gpgSign": "true", "log.showSignature": "true"}.items():
        repo.git("config", key, value)
    repo.write("app.txt", "staged\n")
    repo.git("add", "app.txt")
    repo.write("app.txt", "edited\n")
    before = repo.files(), repo.git("status", "--porcelain=v2", "--branch")

    result = night.run("--json")

    repo.git("config", "log.showSignature", "false")
    assert (result.code, result.json["reason"], result.json["parked"]) == (0, "done", [])
    assert result.json["done"] == night.landed() == ["c", "a", "b"]
    assert (repo.files(), repo.git("status", "--porcelain=v2", "--branch")) == before
    assert repo.git("branch", "--format=%(refname:short)").split() == ["main", "stepwell/run"]
    assert not night.leftovers()
    assert repo.git("log", "-1", "--format=%s", "stepwell/run~") == "feat(a): add the first file"
    assert repo.git("show", "--name-only", "--format=", "stepwell/run").split() == [".stepwell/tasks/b.md", "b.txt"]
    assert "Mind the tabs." in night.note("a.brief1")
    assert "secret_needed" in night.note("a.brief1")
    assert " b  landed " in result.err
    assert repo.ok("next")["action"] != "start"
    repo.git("stash", "-q")
    repo.git("merge", "-q", "stepwell/run")
    assert repo.ok("show", "b")["closed"]["result"] == "verified"
    assert repo.run("audit").code == 0


def test_with_one_agent_what_a_landing_frees_comes_before_what_was_ready_already(night, repo):
    night.task("a", priority="high")
    night.task("b", f"test -f a.txt && {WORK}", priority="high", after=["a"])
    night.task("c", f"test -f b.txt && {WORK}", priority="high", after=["b"])
    night.task("low", f"test -f c.txt && {WORK}", priority="low")
    night.save()
    assert night.report()["done"] == night.landed() == ["a", "b", "c", "low"]
    assert not night.leftovers()


def test_files_that_change_between_the_merged_checks_and_the_commit_do_not_land(night, repo):
    repo.write(".git/hooks/pre-commit", '#!/bin/sh\ncase "$PWD" in */_landing-*) echo late > a.txt;; esac\n').chmod(
        0o755
    )
    night.task("a", f'echo "$TRY" > tried.txt && {WORK}')
    night.save()
    assert "Files changed after the checks ran" in reasons(night.report())["a"]
    assert night.landed() == []


def test_a_conflict_that_the_agent_cannot_repair_can_be_finished_by_hand(night, repo):
    both_began = 'until [ -e "$NOTES/a.tries" ] && [ -e "$NOTES/b.tries" ]; do sleep 0.1; done'
    for name in "ab":
        work = f"{both_began}; echo {name} | tee app.txt > .stepwell/work/{name}/PLAN.md"
        night.task(name, f"if [ $TRY = 1 ]; then {work}; fi")
    night.task("c", after=["a", "b"])
    night.save()

    result = night.run("-j", "2")

    (winner,) = night.landed()
    loser = "b" if winner == "a" else "a"
    assert result.code == 1
    assert "conflict with stepwell/run: app.txt" in night.note(f"{loser}.brief2")
    assert "Conflict markers are still in app.txt" in result.out
    assert f"Task c: waits for {loser}" in result.out
    assert "git merge stepwell/run" in result.out
    assert repo.ok("show", loser)["status"] == "parked"
    by_hand = result.out.partition("To finish it yourself: ")[2].partition("\n")[0]
    assert repo.sh("sh", "-c", by_hand).code == 0
    assert repo.read("app.txt") == repo.read(f".stepwell/work/{loser}/PLAN.md") == f"{loser}\n"
    assert repo.ok("done")["status"] == "done"


def test_work_that_is_green_alone_and_red_together_gets_a_second_try(night, repo):
    repo.replace(".stepwell/config.toml", "[checks]", '[checks]\napart = "! { test -e a.txt && test -e b.txt; }"')
    night.task("a", f'until [ -e "$NOTES/b.tries" ]; do sleep 0.1; done; {WORK}')
    a_landed = "until git cat-file -e stepwell/run:a.txt 2>/dev/null; do sleep 0.1; done"
    night.task("b", f"if [ $TRY = 1 ]; then {a_landed}; {WORK}; else mv b.txt other.txt; fi")
    night.save()
    assert night.report("-j", "2")["done"] == night.landed() == ["a", "b"]
    assert "Check `apart` is red" in night.note("b.brief2")
    assert "other.txt" in night.files()
    assert repo.git("branch", "--list", "stepwell/task/*") == ""


def test_a_task_that_waits_to_land_keeps_no_agent_idle(night, repo):
    until_c = f'until [ -e "{night.notes}/c.tries" ]; do sleep 0.1; done'
    repo.replace(".stepwell/config.toml", "[checks]", f"[checks]\nslow = '{until_c}'")
    for name in "abc":
        night.task(name)
    night.save()
    assert sorted(night.report("-j", "2")["done"]) == ["a", "b", "c"]
    assert [len(night.tries(name)) for name in "abc"] == [1, 1, 1]


def test_a_phase_is_closed_when_its_criteria_are_commands(night, repo):
    repo.write(".stepwell/phases/1-one.md", "---\ntitle: One\n---\n## Done criteria\n- Built: `test -f a.txt`\n")
    repo.write(".stepwell/phases/2-two.md", "---\ntitle: Two\n---\n## Done criteria\n- The owner likes it\n")
    night.task("a", step="1.1")
    night.task("b", step="2.1")
    night.save()
    forecast = night.report("--dry-run")
    assert (forecast["order"], forecast["phases"]) == (["a", "b"], ["1"])
    report = night.report()
    assert (report["done"], report["phases_closed"]) == (["a", "b"], ["1"])
    assert repo.git("tag", "--merged", "stepwell/run", "phase-*") == "phase-1-one-closed"


def test_later_runs_go_on_from_the_branch_and_from_the_users_commits(night, repo):
    night.task("a")
    night.task("b", after=["a"])
    night.save()
    report = night.report("--max-tasks", "1")
    assert (report["done"], report["reason"]) == (["a"], "max-tasks")

    night.task("c")
    night.save()
    assert night.report("--dry-run")["order"] == night.report()["done"] == ["b", "c"]
    assert night.landed() == ["a", "b", "c"]

    repo.git("merge", "-q", "--squash", "stepwell/run")
    repo.write("a.txt", "changed after the squash\n")
    night.task("d")
    night.save()
    assert night.report()["done"] == night.landed() == ["d"]


def test_only_push_pushes(night, repo):
    remote = repo.path.parent / "remote.git"
    repo.git("clone", "-q", "--bare", ".", remote)
    repo.git("remote", "add", "origin", remote)
    night.task("a")
    night.task("b", f"{WORK}; stepwell block --reason stuck")
    night.save()
    night.run("--onto", "nightly", "--max-tasks", "1")
    assert "nightly" not in repo.git("ls-remote", "origin")
    (parked,) = night.report("--onto", "nightly", "--push")["parked"]
    heads = repo.git("ls-remote", "origin")
    assert f"{repo.git('rev-parse', 'nightly')}\trefs/heads/nightly" in heads
    assert parked["branch"] in heads
    assert f"{repo.git('rev-parse', 'main')}\trefs/heads/main" not in heads


def test_setup_prepares_each_worktree_and_its_files_do_not_land(night, repo):
    repo.replace(".stepwell/config.toml", "[checks]", '[checks]\nready = "test -f installed"')
    night.task("a", f"test -f installed && {WORK}")
    night.save('setup = "cp \\"$STEPWELL_CHECKOUT/../package\\" installed"')
    report = night.report()
    assert (report["reason"], report["parked"], night.tries("a")) == ("setup-failed", [], [])

    (repo.path.parent / "package").touch()
    report = night.report()
    assert (report["done"], reasons(report)) == (["a"], {})
    assert "installed" not in night.files()
