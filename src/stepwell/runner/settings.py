"""What a run is asked to do, and the refusals that come before it spends anything."""

from __future__ import annotations

import shutil

from stepwell.core import commits
from stepwell.core.queue import load_queue
from stepwell.hosts.headless.base import Agent, headless_agents
from stepwell.hosts.headless.command import Command
from stepwell.model.errors import Refused, WrongUsage
from stepwell.model.record import Record
from stepwell.model.text import some_of
from stepwell.store.layout import CONFIG, PHASES, RECORDS, TASKS
from stepwell.store.project import Project
from stepwell.store.records.config import config_in
from stepwell.system import files

RUN_BRANCH = "stepwell/run"


class Options(Record):
    """The command line. None leaves a value to `[run]`."""

    jobs: int = 1
    max_tasks: int | None = None
    max_cost: float | None = None
    agent_command: str | None = None
    branch: str = RUN_BRANCH
    push: bool = False
    review: bool = False
    require_green: bool = False
    database: str | None = None


def require_usable(project: Project, options: Options) -> None:
    project.require_config()
    branch, remote = options.branch, project.config.run.remote
    if project.git.ask("check-ref-format", "--branch", branch) != branch:
        raise WrongUsage(f"`{branch}` cannot be a branch's name.", "Give `--onto` a name such as nightly.")
    if project.git.ask("var", "GIT_COMMITTER_IDENT") is None:
        hint = "Set `user.name` and `user.email` with `git config`."
        raise Refused("no-identity", "Git does not know who you are, so nothing could be committed.", hint)
    if options.push and project.git.ask("remote", "get-url", "--", remote) is None:
        hint = f"Add it with `git remote add`, or name another as `[run] remote` in {CONFIG}."
        raise Refused("no-remote", f"There is no remote `{remote}` to push to.", hint)


def require_committed(project: Project) -> None:
    """Attempts start from a commit, so they would miss what is only in this worktree."""
    committed = project.git.show("HEAD", CONFIG)
    if committed is None and project.git.is_ignored(CONFIG):
        message = f"A run lands tasks as commits, but git ignores {RECORDS}/ here, as after `init --local`."
        raise Refused("uncommitted", message, "Stop ignoring that folder, then run `stepwell commit --records`.")
    if committed is None or config_in(project.layout, committed).checks != project.config.checks:
        message = f"The checks in {CONFIG} are not committed."
        raise Refused("uncommitted", message, "Run `stepwell commit --records`, then try again.")
    queue = load_queue(project)
    claimed = (queue.by_id[task_id] for task_id in queue.claims if task_id in queue.by_id)
    in_hand = {task.path for task in claimed if queue.status_of(task) in ("claimed", "in_progress")}
    if changed := [path for path in commits.changed_under(project, [TASKS, PHASES]) if path not in in_hand]:
        message = f"Some tasks or phases are uncommitted, so the run would not see them: {some_of(changed)}."
        raise Refused("uncommitted", message, "Run `stepwell commit --records`, then try again.", paths=changed)


def choose_agent(project: Project, options: Options) -> Agent:
    config = project.config.run
    if command := (options.agent_command or config.agent_command).strip():
        return Command(command)
    named = [host for host in headless_agents() if config.host in ("auto", host.name)]
    wired = [host for host in named if any(_has_hooks(project, path) for path in host.hook_files)]
    if not wired:
        names = " or ".join(host.name for host in named)
        hint = f"Run `stepwell init --host {named[0].name}`, or give `--agent-command`."
        raise Refused("no-host", f"Stepwell's hooks are not set up here for {names}.", hint)
    for host in wired:
        if shutil.which(host.name):
            return host
    names = " or ".join(f"`{host.name}`" for host in wired)
    raise Refused("no-host", f"There is no {names} on PATH.", "Install it, or give `--agent-command`.")


def _has_hooks(project: Project, path: str) -> bool:
    return "stepwell" in (files.read_if_present(project.layout.at(path), path) or "")
