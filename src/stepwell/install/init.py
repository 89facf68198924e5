"""`stepwell init`: plan every change, apply them, then commit Stepwell's own files."""

from __future__ import annotations

import os
from importlib import resources

from stepwell.core import checks
from stepwell.core.checks import Progress
from stepwell.core.commits import Commit
from stepwell.core.projects import project_at
from stepwell.hosts.table import HOSTS
from stepwell.install import changes, statusline
from stepwell.install.changes import Change, Plan
from stepwell.install.choices import with_choices
from stepwell.install.detect import detect_checks
from stepwell.install.forwarders import restore_lfs_hooks
from stepwell.install.git_hook import plan_git_hook
from stepwell.install.guessed_checks import try_checks
from stepwell.install.launcher import plan_launcher
from stepwell.install.own_commit import commit_own_files
from stepwell.install.wiring import (
    Wiring,
    excluded,
    hazards,
    plan_excludes,
    plan_hosts,
    plan_permissions,
    plan_records_ignore,
    refuse_if_sparse,
    refuse_if_tracked,
    unread_instructions,
    wired_hosts,
)
from stepwell.model.actor import Actor
from stepwell.model.config import Check, Config
from stepwell.model.errors import Refused
from stepwell.model.evidence import Evidence
from stepwell.model.record import Record
from stepwell.model.text import some_of
from stepwell.skills.catalogue import installed_packs
from stepwell.store.layout import CONFIG, RECORDS, Layout, find_repository
from stepwell.store.project import Project
from stepwell.store.records.config import config_of
from stepwell.store.records.config_parser import parse_config
from stepwell.system import files
from stepwell.system.git_version import require_recent_git

TAG = "protocol-initialised"

_LAST_ADDED = ("log", "-1", "--format=%H", "--diff-filter=A", "--", CONFIG)
_NOT_FOUND = 127  # the shell's exit code for a command that is not installed


class InitRequest(Record):
    folder: str
    hosts: list[str] = []
    checks: list[Check] = []
    dry_run: bool = False
    commit: bool = True
    local: bool = False
    packs: list[str] | None = None  # the skills to install; None leaves that as it is
    strict: bool = False


class InitReport(Record):
    root: str
    new_repository: bool
    hosts: list[str]
    changes: list[Change]
    removed: list[str]
    git_config: dict[str, str | None]
    checks: list[Check]
    is_guess: bool  # nobody named the checks
    packs: list[str]
    allowed: list[str]  # the commands that Claude Code may from now on run without a prompt
    warnings: list[str]
    advice: list[str]  # what the person may want to do next
    evidence: list[Evidence] = []
    commit: Commit | None = None
    tag: str | None = None


def init(request: InitRequest, actor: Actor, progress: Progress) -> InitReport:
    require_recent_git()
    layout, is_new = _place(request.folder)
    plan, first_time = Plan(layout), not layout.is_initialised
    local = request.local or f"{RECORDS}/" in excluded(plan)
    guessed = _guess_checks(plan) if first_time and not request.checks else []
    config = _plan_config(plan, request, request.checks or guessed, local)
    if local and first_time:
        plan_excludes(plan, [f"{RECORDS}/"])

    wired = {each.host.name: each for each in wired_hosts(plan)}
    asked = request.hosts or ([] if wired else ["claude"])
    everyone = {name: Wiring(host=HOSTS[name], local=local) for name in asked} | wired
    # In a clone the shared files are the team's, and only `upgrade`, `--host` or `--skills` changes them.
    in_clone = not first_time and CONFIG not in changes.read_ledger(layout)["files"]
    changeable = asked if in_clone and request.packs is None else list(everyone)
    wanted = [each for name, each in everyone.items() if each.local or (not local and name in changeable)]
    plan_hosts(plan, wanted, list(everyone.values()), config)
    allowed = plan_permissions(plan, [each for each in wanted if each.host.name in asked])
    only_local = local or (in_clone and not asked)
    if not only_local:
        plan_records_ignore(plan)
    plan_launcher(plan)
    plan_git_hook(plan, local=only_local)
    if not is_new:
        refuse_if_sparse(plan)
    for each in everyone.values():
        plan.warnings += [*hazards(plan, each.host), *unread_instructions(plan, each.host)]
    report = InitReport(
        root=layout.root,
        new_repository=is_new,
        hosts=list(everyone),
        changes=plan.changes,
        removed=plan.removals,
        git_config=plan.git_config,
        checks=config.checks,
        is_guess=bool(guessed),
        packs=installed_packs(config.skills),
        allowed=allowed,
        warnings=plan.warnings,
        advice=_advice(plan, [name for name in everyone if name not in wired], list(everyone), first_time),
    )
    if request.dry_run:
        return report

    if is_new:
        os.makedirs(layout.root, exist_ok=True)
        plan.git.run("init", "--quiet")
    changes.apply(plan, dirty=plan.git.status().changed)
    restore_lfs_hooks(plan)
    if guessed:
        report = _try_guesses(plan, request.replace(local=local), actor, progress, report)
    project = project_at(layout)
    try:
        if request.commit and not local:
            report = _commit(project, plan, report)
        if not guessed and (first_time or request.checks) and any(change.path == CONFIG for change in plan.changes):
            report = _run_checks(project, actor, progress, report)
    finally:
        project.database.close()
    return report


def _guess_checks(plan: Plan) -> list[Check]:
    def warn(command: str, why: str) -> None:
        plan.warnings.append(f"`{command}` {why}, so it is not a check.")

    return detect_checks(plan.layout.root, warn)


def _try_guesses(plan: Plan, request: InitRequest, actor: Actor, progress: Progress, report: InitReport) -> InitReport:
    """A lint check that turns out to edit files leaves the config again. Tests stay: nothing could take their place."""
    project = project_at(plan.layout)
    try:
        trials = try_checks(project, actor, report.checks, progress)
    except Refused as refusal:
        plan.warnings.append(f"The checks were not tried; `stepwell check` runs them. {refusal.message}")
        return report
    finally:
        project.database.close()
    for trial in trials:
        command = trial.check.command
        if trial.edited:
            seen = f"edited {some_of(trial.edited, 3)} in a scratch copy"
            plan.warnings.append(_about_editing(command, seen, is_kept=trial.check.needs_tests))
        elif trial.result.failure == f"exit code {_NOT_FOUND}":
            plan.warnings.append(
                f"`{command}` needs a program that was not found. Install or build it, then run `stepwell check`."
            )
        elif not trial.result.green:
            plan.warnings.append(
                f"`{command}` ran in a scratch copy, which lacks your build folders. `stepwell check` runs it here."
            )
    kept = [trial for trial in trials if trial.check.needs_tests or not trial.edited]
    if len(kept) < len(trials):
        text = with_choices(_config_template(), [trial.check for trial in kept], request.packs, strict=request.strict)
        again = Plan(plan.layout)
        again.want(Change(path=CONFIG, text=text, purpose="checks and settings", shared=not request.local))
        changes.apply(again, dirty=[])
    return report.replace(checks=[trial.check for trial in kept], evidence=[trial.result for trial in kept])


def _about_editing(command: str, what: str, *, is_kept: bool) -> str:
    outcome = "and will do so here when checks run" if is_kept else "so it is not a check"
    return f"`{command}` {what}, {outcome}. Put a command that only reads under [checks] in {CONFIG}."


def _place(folder: str) -> tuple[Layout, bool]:
    """The repository to set up, and whether it is yet to be made."""
    found, folder = find_repository(folder), os.path.realpath(folder)
    layout = found or Layout(folder, f"{folder}/.git")
    hint = "Run `git init` in the project's own folder, then `stepwell init` there."
    if layout.root == os.path.realpath(os.path.expanduser("~")):
        raise Refused("wrong-place", "This would set up your home folder, whose settings apply to every project.", hint)
    if found and not os.path.exists(folder):
        raise Refused(
            "wrong-place", f"{folder} does not exist, and would lie inside the repository {found.root}.", hint
        )
    if not found and os.path.isfile(f"{folder}/HEAD") and os.path.isdir(f"{folder}/objects"):
        raise Refused(
            "wrong-place", f"{folder} is a bare repository.", "Run `stepwell init` in a clone or worktree of it."
        )
    return layout, not found


def _plan_config(plan: Plan, request: InitRequest, wanted: list[Check], local: bool) -> Config:
    text = plan.read(CONFIG)
    if text is None:
        text = _config_template()
    known = parse_config(text).get("checks", {})
    wanted = [check for check in wanted if known.get(check.name, {}).get("command") != check.command]
    text = with_choices(text, wanted, request.packs, strict=request.strict)
    change = Change(path=CONFIG, text=text, purpose="checks and settings", shared=not local)
    if local:
        refuse_if_tracked(plan, change)
    plan.want(change)
    return config_of(parse_config(change.text))


def _config_template() -> str:
    return resources.files("stepwell").joinpath("templates/config.toml").read_text("utf-8")


def _advice(plan: Plan, newly_wired: list[str], wired: list[str], first_time: bool) -> list[str]:
    advice = [HOSTS[name].how_to_trust for name in newly_wired if HOSTS[name].how_to_trust]
    for name in HOSTS if first_time else ():
        if name not in wired and os.path.isdir(plan.layout.at(f".{name}")):
            advice.append(f"There is a .{name} folder: `stepwell init --host {name}` sets up {HOSTS[name].title} too.")
    if "claude" in newly_wired and (offer := statusline.offer(plan)):
        advice.append(offer)
    return advice


def _commit(project: Project, plan: Plan, report: InitReport) -> InitReport:
    first_commit = project.git.show("HEAD", CONFIG) is None
    subject = f"chore(install): {'set up' if first_commit else 'update'} Stepwell"
    owes_tag = project.retry_mark("init-tag")
    if first_commit:
        files.write(owes_tag, "")
    commit = commit_own_files(project, plan, subject, retry="stepwell init", also=[CONFIG] * first_commit)
    added = os.path.exists(owes_tag) and project.git.show("HEAD", CONFIG) and project.git.ask(*_LAST_ADDED)
    if added and not project.git.resolve(f"refs/tags/{TAG}"):
        project.git.run("update-ref", f"refs/tags/{TAG}", added)
        report = report.replace(tag=TAG)
    project.reported()
    return report.replace(commit=commit)


def _run_checks(project: Project, actor: Actor, progress: Progress, report: InitReport) -> InitReport:
    try:
        return report.replace(evidence=checks.verify(project, actor, project.config.checks, progress=progress)[0])
    except Refused as refusal:
        report.warnings.append(str(refusal))
        return report
