"""Accepting, rejecting and undoing finished work."""

import shutil

import pytest
from support.repo import agent
from support.reviewing import RUN, close, land, listed, planned, state, work_on

from stepwell.review.needs import fewest


def changelog(repo, revision):
    return "".join(line[2:] for line in repo.git("show", f"{revision}:CHANGELOG.md").split("\n")[2:])


def test_a_rejection_takes_off_only_what_cannot_stay(landed):
    assert listed(landed) == [(name, "landed") for name in "abcdef"]
    assert "+two" in landed.ok("review", "a")["diff"] and ".stepwell" not in landed.ok("review", "a")["diff"]
    assert "c.txt (+1 -0)" in landed.run("show", "c", "--changes").out
    head, tip = landed.git("rev-parse", "HEAD", RUN).split()

    result = landed.ok("reject", "a", "--reason", "Count in digits.\nStepwell-Task: c")

    assert (result["reopened"], result["repairs"], result["checks"]) == (["a", "b"], ["d", "e"], "green")
    assert landed.git("rev-parse", "HEAD", f"{RUN}^").split() == [head, tip]
    assert (work_on(landed, RUN), changelog(landed, RUN)) == (["c", "f"], "cf")
    assert landed.git("status", "--porcelain") == ""
    assert listed(landed) == [("c", "landed"), ("f", "landed")]
    for name, branch in result["kept"].items():
        changed = landed.git("diff", "--name-only", f"{branch}^", branch)
        assert f"{name}.txt" in changed and ".stepwell" not in changed
    assert "already" in landed.run("reject", "a", "--reason", "Count in digits.\nStepwell-Task: c").out

    assert "Count in digits." in landed.run("start", "a").out
    landed.ok("release", "a")
    landed.git("merge", "-q", RUN)
    assert (work_on(landed, "HEAD"), landed.read("app.txt")) == (["c", "f"], "one\n")
    assert [task["id"] for task in landed.ok("list")["tasks"]] == ["a", "b", "d", "e"]
    assert not [each for each in landed.ok("audit")["findings"] if each["level"] == "alarm"]

    land(landed, a="echo 2 > app.txt; echo '- a' >> CHANGELOG.md")
    again = landed.ok("review", "a")
    assert "-two\n+2" in again["since_rejected"] and "CHANGELOG" not in again["since_rejected"]
    assert again["rejected_for"].startswith("Count in digits.")


def test_any_one_of_eight_changelog_entries_can_be_rejected(repo):
    names = "abcdefgh"
    planned(repo, *names)
    land(repo, **{name: f"echo '- {name}' >> CHANGELOG.md" for name in names})
    for name in "dahebgcf":
        assert repo.ok("reject", name, "--reason", "No")["repairs"] == []
        names = names.replace(name, "")
        assert (changelog(repo, RUN), work_on(repo, RUN)) == (names, list(names))


def test_a_rejection_succeeds_against_a_persons_commit_and_opens_the_phase(repo):
    repo.write(".gitattributes", "list.csv merge=union\n")
    repo.write("list.csv", "name\n")
    repo.write(".stepwell/phases/1-all.md", "---\ntitle: All\n---\n## Done criteria\n- `true`\n")
    planned(repo, "a", "b", a={"step": "1.1"}, b={"step": "1.2", "after": []})
    entries = "echo '- {0}' >> CHANGELOG.md; echo {0} >> list.csv".format
    land(repo, a=f"echo two > app.txt; {entries('a')}", b=entries("b"))
    repo.git("switch", "-q", RUN)
    repo.ok("phase", "close")
    repo.write("app.txt", "three\n")
    repo.write("mine.needs", "a.txt\n")
    repo.commit_all()
    repo.git("switch", "-q", "main")

    said = repo.run("reject", "1.1", "--reason", "No").out

    assert all(words in said for words in ("Phase 1 is open", "same lines of app.txt", "The branch is red"))
    assert (work_on(repo, RUN), changelog(repo, RUN)) == (["b"], "b")
    assert repo.git("show", f"{RUN}:list.csv") == "name\nb"
    assert "closed" not in repo.git("show", f"{RUN}:.stepwell/phases/1-all.md")


def test_accepting_a_part_and_then_the_rest(landed):
    before = state(landed)
    assert landed.refused("accept", "d")["needs"] == ["a"]
    red = landed.refused("accept", "e")
    assert (red["code"], red["needs"]) == ("checks-red", ["a"]) and "`stepwell accept a e`" in red["hint"]
    assert state(landed) == before

    assert landed.ok("accept", "f")["accepted"] == ["f"]
    landed.write("mine.md", "mine\n")
    landed.commit_all()
    landed.write("mine.md", "staged\n")
    landed.git("add", "mine.md")
    assert landed.ok("accept", "b")["accepted"] == ["a", "b"]
    assert (work_on(landed, "HEAD"), sorted(changelog(landed, "HEAD"))) == (["a", "b", "f"], ["a", "b", "f"])
    assert landed.git("status", "--porcelain") == "M  mine.md"
    assert listed(landed) == [(name, "landed") for name in "cde"]
    assert landed.ok("accept", "b")["accepted"] == []

    landed.ok("reject", "c", "--reason", "No")
    landed.git("commit", "-qm", "chore: mine")
    by_hand = landed.worktree()
    by_hand.git("merge", "-q", RUN)  # as the next run does
    assert landed.ok("accept")["accepted"] == ["d", "e"]
    assert changelog(landed, "HEAD") == "abdef"
    assert landed.git("rev-parse", "HEAD^{tree}") == by_hand.git("rev-parse", "HEAD^{tree}")
    assert listed(landed) == [] and landed.ok("accept")["accepted"] == []
    assert not [each for each in landed.ok("audit")["findings"] if each["level"] == "alarm"]


def test_a_refused_accept_changes_nothing(landed):
    def refusal():
        before = state(landed), landed.files().get("app.txt")
        code = landed.refused("accept")["code"]
        assert (state(landed), landed.files().get("app.txt")) == before
        return code

    landed.write("app.txt", "mine\n")
    assert refusal() == "dirty-tree"
    landed.commit_all()
    assert refusal() == "conflict"
    landed.git("reset", "-q", "--hard", "HEAD^")
    landed.write("mine.needs", "nothing.txt\n")
    landed.commit_all()
    assert refusal() == "checks-red"
    assert "red without this work too" in landed.refused("accept", "c")["hint"]


@pytest.mark.parametrize("needed", ["", "a", "h", "cf", "abh", "abcdefgh", "az"])
def test_the_search_names_exactly_what_is_needed(needed):
    found = fewest(list("abcdefgh" * bool(needed)), lambda some: set(needed) <= set(some))
    assert "".join(found) == needed * ("z" not in needed)


def test_every_commit_is_signed_and_in_the_teams_form(landed, tmp_path):
    if not shutil.which("ssh-keygen") or "gpg.ssh." not in landed.git("help", "--config"):
        pytest.skip("needs ssh-keygen, and a git that signs with it")
    assert landed.sh("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key").code == 0
    with (landed.path / ".stepwell/config.toml").open("a") as config:
        config.write('[commit]\nrecords_subject = "SHOP-0 {message}"\nsignoff = true\n')
    landed.commit_all()
    before = landed.git("rev-parse", "HEAD", RUN).split()
    for key, value in {"gpg.format": "ssh", "user.signingKey": tmp_path / "key", "commit.gpgSign": "true"}.items():
        landed.git("config", key, value)

    landed.write(".git/hooks/commit-msg", '#!/bin/sh\ngrep -q ^SHOP- "$1"\n')
    (landed.path / ".git/hooks/commit-msg").chmod(0o755)

    landed.ok("accept", "c")
    assert "error" not in landed.run("run", "--json", "--agent-command", "false").json  # it merges HEAD, with hooks
    landed.ok("undo", "c")
    landed.ok("accept")

    for commit in landed.git("rev-list", "--branches", "--not", *before).split():
        text = landed.git("cat-file", "commit", commit)
        assert "BEGIN SSH SIGNATURE" in text
        assert "\nStepwell-Evidence: " in text or ("\n\nSHOP-0 " in text and "\nSigned-off-by: " in text)


def test_reopened_work_is_taken_off_by_the_next_accept(landed):
    refs = landed.git("for-each-ref")
    assert "still on stepwell/run" in landed.run("reopen", "c").text
    assert landed.git("for-each-ref") == refs
    assert ("c", "landed") not in listed(landed)
    assert landed.refused("accept", "c")["code"] == "not-landed"
    assert landed.ok("accept")["accepted"] == list("abdef")
    assert work_on(landed, "HEAD") == list("abdef")
    assert landed.ok("next")["task"]["id"] == "c"


def test_undo_takes_a_task_off_both_branches(landed):
    landed.ok("accept", "b", "c")
    head = landed.git("rev-parse", "HEAD")
    assert landed.ok("review", "a")["actions"] == ["stepwell undo a"]

    assert landed.ok("undo", "a", "--reason", "Count in digits")["reopened"] == ["a", "b"]

    assert landed.git("rev-parse", "HEAD^") == head and landed.git("status", "--porcelain") == ""
    assert (work_on(landed, "HEAD"), work_on(landed, RUN)) == (["c"], ["c", "f"])
    assert "already" in landed.run("undo", "a").out
    close(landed, "a", "echo again > a.txt")
    landed.ok("accept")
    assert (work_on(landed, "HEAD"), changelog(landed, "HEAD")) == (["a", "c", "f"], "cf")
    landed.ok("undo", "f")
    assert work_on(landed, RUN) == ["a", "c"]


def test_undo_takes_all_of_a_tasks_commits_or_refuses(repo):
    planned(repo, *"abc", a={"title": "Fix the totals (#12)"})
    repo.ok("start", "a")
    repo.write("app.txt", "two\n")
    repo.ok("commit")
    close(repo, "a")
    close(repo, "b", "echo three > app.txt")
    assert "-one\n+two" in repo.ok("review", "a")["diff"]
    before = state(repo)
    assert "Task b" in repo.refused("undo", "a")["hint"] and state(repo) == before
    repo.ok("undo", "b")
    repo.ok("undo", "a")
    assert (repo.read("app.txt"), work_on(repo, "HEAD")) == ("one\n", [])

    close(repo, "a")
    close(repo, "c")
    repo.git("reset", "-q", "--soft", "HEAD~2")
    repo.git("commit", "-q", "-C", "ORIG_HEAD")
    assert [repo.refused("undo", name)["code"] for name in "acb"] == ["not-separable", "not-separable", "not-done"]


@pytest.mark.parametrize("words", [("accept", "f"), ("reject", "f", "--reason", "No"), ("undo", "c")])
def test_an_agent_needs_approval_and_a_run_is_refused(landed, words):
    landed.ok("accept", "c")
    before = state(landed)
    assert landed.refused(*words, env={"STEPWELL_TASK": "a"})["code"] == "human-only"
    assert landed.refused(*words, env=agent())["code"] == "needs-approval"
    assert state(landed) == before
    asked = landed.ok("review", f"{words[0]}-{words[1]}")
    assert asked["title"] == f"An agent asks to {words[0]}: Task {words[1]}"
    assert f"+++ b/{words[1]}.txt" in asked["diff"]
    assert landed.at_terminal("approve", words[1]).code == 0
    landed.ok(*words, env=agent())
    assert state(landed) != before
    assert "gate" not in dict(listed(landed)).values()


def test_an_agents_request_goes_once_a_person_has_decided_otherwise(landed):
    landed.refused("accept", "f", env=agent())
    landed.refused("reject", "c", "--reason", "No", env=agent())
    landed.ok("reject", "f", "--reason", "No")
    landed.ok("accept", "c")
    assert listed(landed) == [(name, "landed") for name in "abde"]


def test_a_diff_shows_characters_that_would_turn_its_text_around(repo):
    planned(repo, "a")
    close(repo, "a", "echo 'admin\u202e = 1' > app.txt")
    assert "+admin<U+202E> = 1" in repo.run("review", "a").out


def test_work_that_is_undone_and_done_again_alike_arrives_from_a_named_branch(repo):
    night = planned(repo, "a")
    night.run("--onto", "night")
    repo.ok("accept")
    repo.ok("undo", "a", "--reason", "Too early")
    assert work_on(repo, "HEAD") == work_on(repo, "night") == []
    assert night.report("--onto", "night")["done"] == ["a"]

    assert repo.ok("accept")["accepted"] == ["a"]

    assert (work_on(repo, "HEAD"), repo.ok("show", "a")["status"]) == (["a"], "done")
    assert repo.git("diff", "--name-only", "--diff-filter=D", "HEAD^", "HEAD") == ""
