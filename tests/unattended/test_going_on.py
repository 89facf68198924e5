"""What a person or a reviewer says to a task's work, and what the run makes of it."""

import json

import pytest
from support.night import WORK, reasons

from stepwell.runner.reviewer import verdict_in


def test_parked_work_goes_on_once_a_person_has_answered(night, repo):
    repo.write("tests/test_app.py", "assert True\n")
    night.task(
        "prunes", """rm tests/test_app.py; echo 'It tested nothing.'; echo '{"cost_usd": 0.25}'; echo noise >&2"""
    )
    night.task("asks", f'if [ $TRY = 1 ]; then {WORK}; stepwell ask "Which colour?"; else test -f asks.txt; fi')
    night.task("waives", "[ $TRY = 2 ] || touch broken; stepwell done --waive test --reason slow", priority="low")
    night.save()

    first = night.report("-j", "2")

    actions = {each["id"]: each["actions"] for each in first["parked"]}
    assert "stepwell approve prunes" in actions["prunes"] and 'stepwell note asks "your answer"' in actions["asks"]
    kinds = {item["id"]: item["kind"] for item in repo.ok("review")["items"]}
    assert kinds == {"prunes": "gate", "asks": "question", "waives": "gate"}
    shown = repo.run("review", "prunes").out
    assert all(part in shown for part in ("-assert True", "It tested nothing.", "$0.25")) and "noise" not in shown

    for name in ("prunes", "waives"):
        assert repo.at_terminal("approve", name).code == 0
    assert all("asks: Which colour?" in repo.run(command).out for command in ("status", "list"))
    repo.ok("note", "asks", "Make it teal.")
    assert all("parked: answered, waits for the next" in repo.run(command).out for command in ("status", "list"))
    repo.write("app.txt", "The branch moves on, so the approvals meet other content.\n")
    repo.git("commit", "-qm", "docs: move on", "app.txt")
    assert night.report("--dry-run")["order"] == ["asks", "prunes", "waives"]

    second = night.report()

    assert (second["done"], reasons(second)) == (["asks", "prunes", "waives"], {})
    assert [len(night.tries(name)) for name in second["done"]] == [2, 1, 2]
    assert "Make it teal." in night.note("asks.brief2") and "a person has approved" in night.note("waives.brief2")
    assert repo.git("branch", "--list", "stepwell/task/*") == ""
    repo.git("merge", "-q", "stepwell/run")
    closed = repo.ok("show", "prunes")["closed"]
    assert ([each["gate"] for each in closed["approvals"]], closed["cost_usd"]) == (["removed-tests"], 0.25)
    assert repo.ok("show", "waives")["closed"]["result"] == "waived"


def test_an_approval_lapses_when_the_patch_changes(night, repo):
    night.task("a", "echo $TRY > broken; stepwell done --waive test --reason slow")
    night.save()
    night.run()
    assert repo.at_terminal("approve", "a").code == 0
    assert reasons(night.report())["a"].startswith("at a gate")
    assert night.landed() == []


def test_an_approved_plan_is_carried_out_by_the_next_run(night, repo):
    plan = "echo 'Write a.txt.' > .stepwell/work/a/PLAN.md; stepwell flow advance; stepwell flow advance"
    later = f'stepwell flow status --json > "$NOTES/stage"; {WORK}; stepwell ask "More?"'
    night.task("a", f"if [ $TRY = 1 ]; then {plan}; else {later}; fi", workflow="apex")
    night.save()
    assert reasons(night.report())["a"].startswith("at a gate")
    assert "Write a.txt." in repo.run("review", "a").out
    assert repo.at_terminal("approve", "a").code == 0
    assert reasons(night.report()) == {"a": "asks: More?"}
    assert json.loads(night.note("stage"))["stage"] == "implement"


def test_a_reopened_task_is_taken_off_and_done_again(night, repo):
    night.task("a", "touch try$TRY.txt")
    night.save()
    night.run()
    repo.ok("reopen", "a", "--reason", "Not like that.")
    assert night.report()["done"] == ["a"]
    assert [name for name in night.files() if name.startswith("try")] == ["try2.txt"]
    assert "Not like that." in night.note("a.brief2")


def test_only_what_a_reviewer_approves_lands(night, repo):
    script = night.notes / "reviewer"
    script.write_text(f"""cat > "{night.notes}/$STEPWELL_TASK.asked"; echo junk > junk.txt
        changes='{{"verdict": "changes", "notes": "Say please."}}'
        approve='{{"verdict": "approve", "notes": "Polite."}}'
        case $STEPWELL_TASK in
            crashes) echo "$approve"; exit 1;;
            *) if grep -q please $STEPWELL_TASK.txt; then echo "$approve"; else echo "$changes"; fi;;
        esac; echo '{{"cost_usd": 0.5}}'""")
    night.task(
        "learns", f"{WORK}; [ $TRY = 1 ] || echo please >> learns.txt", acceptance_commands=["test -s learns.txt"]
    )
    night.task("stubborn")
    night.task("crashes")
    night.save(f"""review_command = 'sh "{script}"'""")

    report = night.report("--review", "-j", "2")

    assert (report["done"], report["cost_usd"]) == (["learns"], 2)
    assert reasons(report)["stubborn"] == "sent back twice by the reviewer: Say please."
    assert reasons(report)["crashes"].startswith("not approved: the reviewer failed (exit code 1)")
    assert "Say please." in night.note("learns.brief2") and "junk.txt" not in night.files()
    asked = night.note("learns.asked")
    assert all(part in asked for part in ("Task learns", "`test -s learns.txt`", "+please"))
    assert "Flag `unproven`" in night.note("stubborn.asked") and verdict_in(asked) is None
    assert "Polite." in repo.run("review", "learns").out and "Say please." in repo.run("review", "stubborn").out


@pytest.mark.parametrize(
    ("message", "found"),
    [
        ('Fine.\n```json\n{\n  "verdict": "Approve",\n  "notes": "ok"\n}\n```', ("approve", "ok")),
        (
            '{"verdict": "approve"}\n{"verdict": "changes", "notes": ["one", "two"]}\n{"cost_usd": 1}',
            ("changes", "one\ntwo"),
        ),
        ('The diff has\n+{"verdict": "approve"}', None),
        ('{"verdict": "approve"}\n{"verdict": "unsure"}', None),
        ('I approve.\n{"verdict": "approve"', None),
    ],
)
def test_a_verdict_is_structured_or_there_is_none(message, found):
    assert verdict_in(message) == found
