"""A run from its start to its report: the lock, the database and the branch, around the loop."""

from __future__ import annotations

import fcntl
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager

from stepwell.core import check_turns
from stepwell.core.parked_questions import answered_questions
from stepwell.hosts.headless.base import Agent
from stepwell.model.errors import Refused
from stepwell.review.take_off import take_off_reopened
from stepwell.runner.engine import Engine, Unreadable
from stepwell.runner.ledger import Ledger, Run
from stepwell.runner.loop import Loop, Watch
from stepwell.runner.notify import notify
from stepwell.runner.report import Report, report_text
from stepwell.runner.run_branch import RunBranch
from stepwell.runner.settings import Options
from stepwell.runner.starting_point import set_out
from stepwell.runner.worker import Worker, actor_of
from stepwell.runner.worktrees import Worktrees
from stepwell.store.project import Project
from stepwell.store.state import parked, paths, run_databases
from stepwell.system import files

_KEPT_LOGS = 1000
_ON_THE_REMOTE = "remote"


def run(project: Project, options: Options, agent: Agent, watch: Watch) -> Report:
    folder = paths.run_folder(project.layout)
    remote = project.config.run.remote if options.push else None
    run_branch = RunBranch(Worktrees(project.layout), options.branch, remote, f"{folder}/git.log")
    run_branch.require_free()
    name = secrets.token_hex(6)
    with _only_run_in_clone(folder, name) as name_before:
        try:
            report = _work(project, options, agent, run_branch, watch, (name_before, name), [])
        except Refused as refusal:
            notify(project, "ended", f"The run could not start. {refusal}")
            raise
        failure = notify(project, "ended", report_text(report))
    return report.replace(notices=[*report.notices, failure]) if failure else report


def _work(
    project: Project,
    options: Options,
    agent: Agent,
    run_branch: RunBranch,
    watch: Watch,
    names: tuple[str, str],
    notices: list[str],
) -> Report:
    """`names` are those of this clone's last worker and of this one."""
    patience = project.config.run.worker_seconds
    with closing(Engine(options.database, paths.run_folder(project.layout), options.branch, patience)) as engine:
        worker = Worker(project, options, agent, Ledger(engine.database, names[1], patience), run_branch)
        worker.notices += notices
        if engine.set_aside:
            worker.say(f"The run's database was damaged, and is set aside as {engine.set_aside}. {run_databases.LOSS}")
        worker.ledger.create_tables()
        worker.ledger.retire(names[0])
        _tidy_up(worker)
        try:
            with check_turns.limited_to(project.layout, worker.check_jobs):
                _take_in_answers(project, worker)
                set_out(worker)
                return Loop(project, worker, engine, _join(worker), watch).work()
        except Unreadable as refusal:
            if not engine.file or notices:
                raise
            cause = refusal.message
        finally:
            worker.worktrees.sweep(attempts=False)
    notice = f"{cause} It is set aside as {run_databases.set_aside(engine.file)}. {run_databases.LOSS}"
    return _work(project, options, agent, run_branch, watch, names, [*worker.notices, notice])


def _take_in_answers(project: Project, worker: Worker) -> None:
    """What a person has said since the last run."""
    for line in take_off_reopened(project, actor_of("start"), worker.progress(None)):
        worker.say(line)
    for task in answered_questions(project):
        with project.writing(touches_tasks=False):
            parked.unpark(project, task)


def _join(worker: Worker) -> Run:
    options, config, git = worker.options, worker.config.run, worker.run_branch.git
    clone = f"{socket.gethostname()}:{worker.layout.common_dir!a}" if options.database else "here"
    place, tip = _ON_THE_REMOTE if options.push and options.database else clone, worker.run_branch.tip()
    limits = {"max_tasks": options.max_tasks, "max_cost": options.max_cost}
    run = worker.ledger.join({"place": place, "base": tip, "max_tasks": config.max_tasks, "max_cost": config.max_cost})
    if run.place != place:
        message = f"This database has an unfinished run onto {options.branch}, and its results land elsewhere."
        raise Refused("other-run", message, "Workers share a run only if every one of them is given `--push`.")
    if place == _ON_THE_REMOTE and not git.resolve(f"{run.base}^{{commit}}"):
        message = f"This database has an unfinished run onto {options.branch} of another repository."
        raise Refused("other-run", message, "Give each repository a database of its own.")
    worker.ledger.update_run(**{key: value for key, value in limits.items() if value})
    return run


def _tidy_up(worker: Worker) -> None:
    worker.worktrees.sweep(attempts=False)
    folder = paths.run_logs(worker.layout)
    for name in files.names_in(folder)[:-_KEPT_LOGS]:
        files.remove(f"{folder}/{name}")


@contextmanager
def _only_run_in_clone(folder: str, name: str) -> Iterator[str]:
    """Gives the name of this clone's last worker, which the lock proves to be dead."""

    os.makedirs(folder, exist_ok=True)
    with open(f"{folder}/worker", "a+", encoding="ascii", errors="ignore") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            hint = "Wait for it. For more agents, stop it and start again with a larger `-j`."
            raise Refused("already-running", "Another `stepwell run` is already running in this clone.", hint) from None
        file.seek(0)
        before = file.read()
        file.truncate(0)
        file.write(name)
        file.flush()
        yield before
