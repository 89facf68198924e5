from support.drifting import alarms
from support.repo import QUICK_CHECK

TEAM_HOOK = """#!/bin/sh
head -1 "$1" | grep -Eq '^SHOP-[0-9]+ ' || { echo "name a ticket"; exit 1; }
tail -1 "$1" | grep -q '^Signed-off-by: ' || { echo "sign off"; exit 1; }
"""
RULES = '[commit]\nsubject = "{message}"\nrecords_subject = "SHOP-0 {message}"\nsignoff = true'


def test_a_teams_commit_rule_is_met_from_init_on(plain):
    repo = plain
    repo.write(".git/hooks/commit-msg", TEAM_HOOK).chmod(0o755)
    (warning,) = repo.ok("init", "--check", f"test={QUICK_CHECK}")["warnings"]
    assert all(word in warning for word in ("name a ticket", "`subject`", "`records_subject`"))
    assert "`records_subject`" in repo.refused("handoff", "--commit")["hint"]

    repo.configure(RULES)
    assert repo.ok("init")["commit"]
    repo.ok("phase", "add", "Core", "--commit")
    task = repo.ok("start", repo.add("Add a", "--phase", "1"))["id"]
    repo.write("a.txt", "a\n")
    repo.git("add", "a.txt")
    repo.git("commit", "-qsm", "SHOP-12 Begin a")
    repo.write("a.txt", "aa\n")
    assert "`subject`" in repo.refused("done")["hint"]
    repo.ok("done", "-m", "SHOP-12 Add a\n\nCo-Authored-By: Pair <pair@example.com>")
    keys = [line.partition(":")[0] for line in repo.git("log", "-1", "--format=%(trailers)").strip().splitlines()]
    assert keys == ["Stepwell-Task", "Stepwell-Evidence", "Co-Authored-By", "Signed-off-by"]
    assert repo.git("log", "-1", "--grep=Begin", "--format=%(trailers:key=Stepwell-Task,valueonly)") == task
    repo.ok("phase", "close")
    repo.ok("handoff", "--commit")
    assert repo.git("log", "--reverse", "--format=%s").splitlines()[1:] == [
        "SHOP-0 set up Stepwell",
        "SHOP-0 add Core",
        "SHOP-12 Begin a",
        "SHOP-0 add Add a",
        "SHOP-12 Add a",
        "SHOP-0 close Core",
        "SHOP-0 hand off",
    ]
    assert alarms(repo, "audit") == alarms(repo) == []

    repo.replace(".stepwell/config.toml", '"{message}"', '"{ticket} {message}"')
    assert "{ticket}" in repo.refused("add", "Next")["message"]
