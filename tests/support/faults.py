"""Run a command in a fork of the test's process, and break it at a chosen step."""

import os
import pickle
import re
import resource
import shutil
import signal
import sys
import tempfile
import traceback

from stepwell.store.state.database import Database

_GIT_WRITES = {"commit", "reset", "update-ref", "tag"}
_CACHES = re.compile(r"\.index$|/(next\.md|drift\.json)$|/stepwell/(memo|seen)/")


def forked(work):
    """Begin `work()` in another process. The function that is returned waits for its value: None if it was killed."""
    reading, writing = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            try:
                outcome = ("value", work())
            except BaseException:
                outcome = ("error", traceback.format_exc())
            with open(writing, "wb") as pipe:
                pickle.dump(outcome, pipe)
        finally:
            os._exit(0)
    os.close(writing)

    def finish():
        with open(reading, "rb") as pipe:
            data = pipe.read()
        os.waitpid(pid, 0)
        kind, value = pickle.loads(data) if data else ("value", None)
        assert kind == "value", value
        return value

    return finish


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk():
    """From now on no write to a file succeeds, be it Python's, SQLite's or git's."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))


def run_with_fault(repo, arguments, *, step=None, fault=None, env=None):
    """The result and the steps taken, or None after a kill. `fault()` strikes just before step number `step`.

    A step changes lasting state: a file is replaced or removed, a transaction committed, or git writes.
    """

    def work():
        steps = []

        def reach(name):
            if len(steps) == step:
                fault()
            steps.append(name)

        def audit(event, values):
            if event in ("os.posix_spawn", "subprocess.Popen") and values[1][0] == "git":
                for verb in _GIT_WRITES.intersection(values[1][:7]):
                    reach(f"git {verb}")
            elif event in ("os.rename", "os.remove"):
                path = str(values[1 if event == "os.rename" else 0])
                if path.startswith(str(repo.path)) and not _CACHES.search(path) and os.path.exists(values[0]):
                    reach(f"{event} {os.path.relpath(path, repo.path)}")

        def run_statement(database, sql, *values, run=Database.run):
            if sql == "COMMIT":
                reach(sql)
            run(database, sql, *values)

        tempfile.tempdir = str(repo.path.parent)
        Database.run = run_statement
        sys.addaudithook(audit)
        return repo.run(*arguments, env=env), steps

    return forked(work)()


def at_each_step(repo, arguments, fault, *, env=None, every=1):
    """For each step of a command: put the repository back, break the command there, and yield the step's name."""
    saved = repo.path.with_name("saved")
    shutil.copytree(repo.path, saved, symlinks=True)
    result, steps = run_with_fault(repo, arguments, env=env)
    assert result.code == 0 and len(steps) > 3, result.text
    # Of several files in a row in one task's folder, the first two stand for the rest.
    places = [name.rpartition("/")[0] if "/work/" in name else step for step, name in enumerate(steps)]
    distinct = [step for step, place in enumerate(places) if step < 2 or places[step - 2] != place]
    for step in distinct[::every]:
        shutil.rmtree(repo.path)
        shutil.copytree(saved, repo.path, symlinks=True)
        outcome = run_with_fault(repo, arguments, step=step, fault=fault, env=env)
        if fault is kill:
            assert outcome is None, f"step {step} was never reached"
        else:
            assert outcome[0].code in (0, 1), outcome[0].text
        yield f"{fault.__name__} before step {step}, {steps[step]}"
