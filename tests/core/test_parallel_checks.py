"""Checks that run side by side, and what a terminal shows of running checks."""

import os
import pty
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from support.night import is_running, wait_for
from support.repo import BIN
from support.shop import PYTEST, make_shop

from stepwell.cli.check_progress import last_line
from stepwell.core import check_turns
from stepwell.store.layout import find_repository


def use_checks(repo, keys="parallel = true", serial="", **commands):
    tables = (f"{name} = {{ command = '{command}', timeout = 60, {keys} }}\n" for name, command in commands.items())
    repo.write(".stepwell/config.toml", f"format = 1\n[checks]\n{''.join(tables)}{serial}")


def meeting(me, other):
    return f"touch $HOME/{me}; until test -e $HOME/{other}; do sleep 0.05; done; echo from {me}"


def test_they_meet_and_keep_their_own_output_and_outcomes(repo):
    make_shop(repo)
    last = "last = 'test -e $HOME/ended'\n"
    lint, test = f"{meeting('lint', 'test')}; exit 3", f"{meeting('test', 'lint')}; {PYTEST} && touch $HOME/ended"
    use_checks(repo, serial=last, lint=lint, test=test)
    found = repo.run("check", "--json").json["checks"]
    assert [(each["name"], each["failure"], each["tests"]) for each in found] == [
        ("lint", "exit code 3", None),
        ("test", None, 4),
        ("last", None, None),
    ]
    assert Path(found[0]["log"]).read_text() == "from lint\n"
    assert [each["reused"] for each in repo.run("check", "--json").json["checks"]] == [False, True, True]


def test_exclusive_checks_and_a_runs_slots_still_take_turns(repo):
    alone = "mkdir $HOME/busy && sleep 0.3 && rmdir $HOME/busy"
    use_checks(repo, "parallel = true, exclusive = true", one=alone, two=f"{alone} # too")
    assert repo.ok("check")["green"]
    use_checks(repo, one=alone, two=f"{alone} # too")
    with check_turns.limited_to(find_repository(str(repo.path)), 1):
        assert repo.ok("check", "--fresh", "--as", "run-1")["green"]


def test_an_interrupt_ends_them_all(repo):
    sleeping = "sleep 60 & echo $! >> $HOME/pids; wait"
    use_checks(repo, serial="after = 'touch $HOME/after'", one=sleeping, two=f'trap "" TERM; {sleeping}')
    pids = repo.path.parent / "home/pids"
    with subprocess.Popen([BIN / "stepwell", "check"], cwd=repo.path, env=repo.env, stderr=subprocess.PIPE) as process:
        wait_for(lambda: pids.exists() and len(pids.read_text().split()) == 2)
        process.send_signal(signal.SIGTERM)
        assert b"Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode
    assert not any(map(is_running, pids.read_text().split()))
    assert not (pids.parent / "after").exists()


def test_a_terminal_shows_the_time_and_the_last_line(repo):
    waiting = "until test -e $HOME/seen; do sleep 0.1; done"
    use_checks(repo, one=rf'printf "first\n\033]0;title\007\033[31mstep\b %s\033[0m\n" 2; {waiting}', two=waiting)
    leader, follower = pty.openpty()
    environment, shown = {**repo.env, "TERM": "xterm"}, b""
    with subprocess.Popen([BIN / "stepwell", "check"], cwd=repo.path, env=environment, stderr=follower) as process:
        os.close(follower)
        with suppress(OSError):
            while chunk := os.read(leader, 4096):
                shown += chunk
                if b" s: step 2\r\n  two, " in shown:
                    (repo.path.parent / "home/seen").touch()
    os.close(leader)
    assert process.returncode == 0
    assert shown.endswith(b"\x1b[J\r")
    assert b"\x1b]" not in shown
    assert repo.run("check", "two", "--fresh").err == f"Running two: {waiting}\n"


def test_the_last_line_is_text():
    assert last_line("one\n 10%\r 20%\t\x1b[1mdone\x1b(B\x1b[m\r\n\x1b[2K\n") == "20% done"
    assert last_line("\x1b]8;;http://a\x1b\\link\x1b]8;;\x1b\\ \u202e\x9b\x07é\x1b[3") == "link é"
    assert last_line("") == ""
