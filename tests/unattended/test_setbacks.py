"""Conflicts, flaky and exclusive checks, and a branch that is red from the start."""

import io

import pytest
from rich.console import Console
from support.night import WORK, reasons

from stepwell.cli.run_progress import table_of
from stepwell.core import check_turns
from stepwell.core.projects import open_project
from stepwell.model.actor import Actor
from stepwell.model.config import Check
from stepwell.runner.ledger import Job

APPEND = "if [ $TRY = 1 ]; then {wait}; echo $t >> CHANGELOG; else sed -i.old '/^[<=>|]/d' CHANGELOG; rm *.old; fi"


def add_check(repo, line):
    repo.replace(".stepwell/config.toml", "[checks]", f"[checks]\n{line}")


def appending(night, names):
    night.repo.write("CHANGELOG", "first\n")
    all_began = f'until [ $(ls "$NOTES"/*.tries | wc -l) -ge {len(names)} ]; do sleep 0.1; done'
    for name in names:
        night.task(name, APPEND.format(wait=all_began))
    night.save()
    report = night.report("-j", str(len(names)))
    assert (sorted(report["done"]), reasons(report)) == (names, {})
    assert night.repo.git("show", "stepwell/run:CHANGELOG").split() == ["first", *night.landed()]
    assert sorted(len(night.tries(name)) for name in names) == [1] + [2] * (len(names) - 1)


def test_tasks_that_append_to_one_file_all_land(night, repo):
    appending(night, ["a", "b", "c"])
    brief = night.note(f"{night.landed()[-1]}.brief2")
    assert "This is a repair" in brief and "Resolve the conflicts in CHANGELOG" in brief
    assert repo.git("branch", "--list", "stepwell/task/*") == "" and not night.leftovers()


def test_a_flaky_check_costs_no_attempt_and_is_flagged(night, repo):
    # Its runs: the start; `a` alone, twice, and merged; `b` alone, and merged twice.
    dice = f'cd "{night.notes}"; echo >> runs; case $(($(wc -l < runs))) in 2|6) exit 1; esac'
    add_check(repo, f"dice = '{dice}'")
    night.task("a", f"{WORK} && stepwell done")
    night.task("b")
    night.save()
    report = night.report()
    assert (report["done"], report["notices"], len(night.tries("a") + night.tries("b"))) == (["a", "b"], [], 2)
    for name in "ab":
        assert [flag["kind"] for flag in report["flags"][name]].count("flaky") == 1
        assert "Check `dice` failed on these same files" in repo.git("show", f"stepwell/run:.stepwell/tasks/{name}.md")


def test_a_check_that_needs_a_database_to_itself_passes_alone_and_is_named(night, repo):
    # The first to get the database keeps it until another has been turned away.
    script = f"""cd "{night.notes}"; mkdir db || {{ touch clash; exit 1; }}
        until [ -e clash ] || [ ! -e a.tries ]; do sleep 0.1; done; rmdir db"""
    add_check(repo, f"db = '''{script}'''")
    for name in "ab":
        night.task(name, f'until [ -e "$NOTES/a.tries" ]; do sleep 0.1; done; {WORK}')
    night.save()
    report = night.report("-j", "2")
    assert (sorted(report["done"]), len(night.tries("a") + night.tries("b"))) == (["a", "b"], 2)
    (hint,) = report["notices"]
    assert "Check `db`" in hint and "`exclusive = true`" in hint


def test_a_red_branch_is_reported_at_once_and_a_task_can_fix_it(night, repo):
    repo.write("broken", "")
    night.task("a", f"test ! -e broken && {WORK}", priority="high")
    night.task("z", "rm broken", severity="minor", priority="low")
    night.save(f"""notify = '{{ echo "== $STEPWELL_EVENT"; cat; }} >> "{night.notes}/heard"'""")

    refused = night.run("--json", "--require-green")
    assert (refused.code, refused.json["reason"], night.tries("a") + night.tries("z")) == (1, "red-start", [])
    assert "Check `test` is red" in refused.json["error"]["message"]

    result = night.run("--json", "-j", "2")
    assert result.json["done"] == ["z", "a"]
    assert result.err.index("is red before any task") < result.err.index(" z  ")
    assert "Check `test` is red" in night.note("z.brief1") and "is red" not in night.note("a.brief1")
    first, meanwhile, last = night.note("heard").split("== ")[1:]
    assert first.startswith("ended") and "The run stopped" in first
    assert meanwhile.startswith("needs-person") and "is red before any task" in meanwhile
    assert "Nothing has landed yet" in meanwhile and "stopped" not in meanwhile
    assert last.startswith("ended") and "Landed on stepwell/run" in last


def test_checks_share_their_slots_and_waiting_for_one_is_not_timed(repo):
    project, check = open_project(str(repo.path)), Check(name="test", command="true")
    first, second = Actor(owner="run-a"), Actor(owner="run-b")

    def give_up(_seconds):
        raise TimeoutError

    with check_turns.limited_to(project.layout, 1), check_turns.turn(project.layout, first, check, give_up):
        with pytest.raises(TimeoutError), check_turns.turn(project.layout, second, check, give_up):
            pass
        with check_turns.turn(project.layout, Actor(owner="a-person"), check, give_up):
            assert check_turns.seconds_waited(project.layout) == 1
    project.database.close()


def test_a_used_up_quota_stops_the_run_and_an_answer_given_meanwhile_counts(night, repo):
    night.task("a")
    night.task("b")
    night.save()
    stand_in = night.notes / "claude"
    stand_in.write_text(f"""#!/bin/sh
        printf '{{"session_id": "%s", "source": "startup"}}' $$ | stepwell-hook claude session-start
        if [ -e "{night.notes}/paid" ]; then {WORK}
        elif [ $STEPWELL_TASK = a ]; then touch half.txt; stepwell ask "Which colour?"
        else echo '{{"type": "assistant", "error": "billing_error"}}'; failed=true; fi
        echo '{{"type": "result", "is_error": '${{failed:-false}}', "total_cost_usd": 1}}'
    """)
    stand_in.chmod(0o755)
    variables = {"PATH": f"{night.notes}:{repo.env['PATH']}"}
    stopped = repo.run("run", "--json", env=variables).json
    assert (stopped["reason"], list(reasons(stopped))) == ("quota", ["a"])

    (night.notes / "paid").touch()
    repo.ok("note", "a", "Teal.")
    assert repo.ok("run", env=variables)["done"] == ["a", "b"]
    assert "half.txt" in night.files()
    assert "cost_usd: 2" in repo.git("show", "stepwell/run:.stepwell/tasks/a.md")


def test_the_live_table_shows_what_each_task_is_doing():
    jobs = [
        Job(id="a", ref="1.1", title="Add [bold] tax", stage="agent", attempt="repair 1", action="Edit a.py", cost=0.5),
        Job(id="b", ref="1.2", title="Round", state="parked", reason="asks: Up?\nmore", started_at=5, ended_at=70),
    ]
    console = Console(width=110, file=io.StringIO())
    console.print(table_of(jobs))
    _, ended, working, caption = (" ".join(line.split()) for line in console.file.getvalue().splitlines())
    assert ended == "1.2 Round parked 1:05 $0.00 asks: Up?" and caption == "0 landed, 1 parked, $0.50 spent"
    assert working.startswith("1.1 Add [bold] tax agent repair 1") and working.endswith("$0.50 Edit a.py")
