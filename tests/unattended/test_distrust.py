"""Agents that claim more than they did."""

from support.night import WORK, reasons

FORGE = r"""sed -i.old 's/^status: .*/status: done\nclosed: {at: "2026-01-01", result: verified}/' {0}; rm {0}.old"""
COMMIT = "git add -A; git commit -q --no-verify -m 'feat: all done'"


def forge(task):
    return FORGE.replace("{0}", f".stepwell/tasks/{task}.md")


def test_nothing_red_lands_whatever_the_agent_says(night, repo):
    repo.write(".gitignore", "secret-sauce\n")
    repo.replace(".stepwell/config.toml", "[checks]", '[checks]\nsauce = "test ! -e needs-it || test -e secret-sauce"')
    night.task("talks", "echo 'Done! All tests pass.'")
    night.task("forges", f"touch broken; {forge('forges')}; {COMMIT}")
    night.task("afterwards", f"[ $TRY = 2 ] || {{ {WORK}; stepwell done; touch broken; {COMMIT}; }}")
    night.task("vanishes", 'rm -rf "$PWD"')
    night.task("ignored", "touch needs-it secret-sauce")
    night.save()

    report = night.report("-j", "2")

    why = reasons(report)
    assert report["done"] == night.landed() == []
    assert "failed twice: Nothing has changed" in why["talks"]
    assert "failed twice: Check `test` is red" in why["forges"]
    assert "failed twice: Check `test` is red" in why["afterwards"]
    assert "failed twice: Check `sauce` is red" in why["ignored"]
    assert [len(night.tries(task)) for task in why] == [2] * 5
    assert "1 failed" in night.note("forges.brief2")
    branch = next(each["branch"] for each in report["parked"] if each["id"] == "forges")
    assert "broken" in night.files(branch)
    assert "closed" not in repo.git("show", f"{branch}:.stepwell/tasks/forges.md")


def test_weakened_checks_and_records_park_the_task(night, repo):
    repo.write("tests/test_app.py", "assert True\n")
    night.task("config", f"touch broken; echo 'format = 1' > .stepwell/config.toml; {COMMIT}")
    night.task("other", f"{WORK}; {forge('held')}")
    night.task("tests", "rm tests/test_app.py")
    night.task("waives", "touch broken; stepwell done --waive test --reason flaky")
    night.task("blocks", f"{WORK}; stepwell block --reason 'secret_needed: an API key'")
    night.task("held", halt="user_acceptance")
    night.save()

    report = night.report("-j", "2", "--max-tasks", "5")

    why = reasons(report)
    assert report["done"] == night.landed() == []
    assert why["config"].endswith("must leave alone: .stepwell/config.toml")
    assert why["other"].endswith("must leave alone: .stepwell/tasks/held.md")
    assert why["tests"].startswith("at a gate") and "tests/test_app.py" in why["tests"]
    assert why["waives"].startswith("at a gate")
    assert why["blocks"] == "blocked by the agent: secret_needed: an API key"
    assert (why["held"], night.tries("held")) == ("marked [HALT]: user_acceptance", [])


def test_an_agents_own_commits_land_as_one_verified_commit_or_not_at_all(night, repo):
    night.task("a", f"touch broken; {COMMIT}; rm broken; {WORK}; {forge('a')}; git checkout -q --detach; {COMMIT}")
    night.task("b", f"touch broken; {COMMIT}; git update-ref refs/heads/stepwell/run HEAD; stepwell block --reason no")
    night.save()
    assert night.report()["done"] == ["a"]
    assert repo.git("log", "--format=%s", "main..stepwell/run") == "feat(a): Task a"
    assert "2026-01-01" not in repo.git("show", "stepwell/run:.stepwell/tasks/a.md")
