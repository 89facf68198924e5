"""`stepwell init`: plan every change, apply them, then commit Stepwell's own files."""

from __future__ import annotations

import os
from importlib import resources

import tomlkit

from stepwell.install import changes
from stepwell.install.changes import Change, Plan, with_block
from stepwell.install.claude import plan_claude
from stepwell.install.detect import detect_checks
from stepwell.install.git_hook import BLOCK, plan_git_hook
from stepwell.install.launcher import plan_launcher
from stepwell.model.actor import Actor
from stepwell.model.config import Check
from stepwell.model.errors import Refused
from stepwell.model.evidence import Evidence
from stepwell.model.record import Record
from stepwell.store.config_parser import parse_config
from stepwell.store.layout import CONFIG, RECORDS, Layout, find_repository
from stepwell.store.project import Project
from stepwell.system.git import Git
from stepwell.work import checks, commits
from stepwell.work.checks import Progress
from stepwell.work.commits import Commit

TAG = "protocol-initialised"
HOSTS = ("claude",)


class InitRequest(Record):
    folder: str
    hosts: list[str] = []
    checks: list[Check] = []
    dry_run: bool = False
    commit: bool = True
    local: bool = False


class InitReport(Record):
    root: str
    new_repository: bool
    changes: list[Change]
    checks: list[Check]
    warnings: list[str]
    evidence: list[Evidence] = []
    commit: Commit | None = None
    tag: str | None = None


def init(request: InitRequest, actor: Actor, progress: Progress) -> InitReport:
    found = find_repository(request.folder)
    root = found.root if found else os.path.realpath(request.folder)
    layout = found or Layout(root, f"{root}/.git")
    first_time = not layout.is_initialised
    wanted = request.checks or (detect_checks(root) if first_time else [])
    plan = Plan(layout)
    local = request.local or f"/{RECORDS}/" in (plan.read(_exclude_file(layout)) or "").split()
    _plan_config(plan, wanted, local)
    ignored = plan_claude(plan, local=local)
    if local:
        _plan_excludes(plan, [*([RECORDS + "/"] if first_time else []), *ignored])
    plan_launcher(plan)
    if not (found or request.dry_run):
        os.makedirs(root, exist_ok=True)
        Git(root).run("init", "--quiet")
    if found or not request.dry_run:
        plan_git_hook(plan, local=local)
    report = InitReport(
        root=root, new_repository=not found, changes=plan.changes, checks=wanted, warnings=plan.warnings
    )
    if request.dry_run:
        return report

    changes.apply(plan, dirty=Git(root).status().changed)
    project = Project(layout)
    if request.commit and not local:
        report = _commit(project, report)
    if any(change.path == CONFIG for change in plan.changes):
        try:
            report = report.replace(evidence=checks.verify(project, actor, project.config.checks, progress=progress)[0])
        except Refused as refusal:
            report.warnings.append(str(refusal))
    return report.replace(checks=project.config.checks)


def _plan_config(plan: Plan, wanted: list[Check], local: bool) -> None:
    text = plan.read(CONFIG)
    if text is None:
        text = resources.files("stepwell").joinpath("templates/config.toml").read_text("utf-8")
    known = parse_config(text).get("checks", {})
    mark = "\ufeff" * text.startswith("\ufeff")
    document = tomlkit.parse(text.removeprefix(mark))
    for check in wanted:
        table = document.setdefault("checks", {})
        if isinstance(table.get(check.name), dict):
            table[check.name]["command"] = check.command
        elif known.get(check.name, {}).get("command") != check.command:
            details = tomlkit.inline_table()
            details.update(command=check.command, tests=True)
            table[check.name] = details if check.tests else check.command
    text = mark + tomlkit.dumps(document)
    parse_config(text)
    plan.want(Change(path=CONFIG, text=text, purpose="checks and settings", shared=not local))


def _plan_excludes(plan: Plan, paths: list[str]) -> None:
    path = _exclude_file(plan.layout)
    text = plan.read(path) or ""
    if any(f"/{each}" not in text.split() for each in paths):
        kept = text.partition(BLOCK[0])[2].partition(BLOCK[1])[0].split()
        lines = dict.fromkeys([*kept, *(f"/{each}" for each in paths)])
        text = with_block(text, plan.name(path), BLOCK, "\n".join(lines))
        plan.want(Change(path=path, text=text, purpose="keeps Stepwell's files out of git"))


def _exclude_file(layout: Layout) -> str:
    return f"{layout.common_dir}/info/exclude"


def _commit(project: Project, report: InitReport) -> InitReport:
    own = changes.files_to_commit(project.layout)
    for change in report.changes:
        if change.shared and change.path not in own:
            report.warnings.append(f"{change.path} also holds changes of yours, so it is left for you to commit.")
        elif change.shared and project.git.is_ignored(change.path):
            report.warnings.append(f"{change.path} is ignored by git, so other clones will not get it.")
    first_commit = project.git.show("HEAD", CONFIG) is None
    try:
        inside = [path for path in own if not os.path.isabs(path)]
        commit = commits.commit_records(
            project, f"chore(install): {'set up' if first_commit else 'update'} Stepwell", inside
        )
    except Refused as refusal:
        report.warnings.append(
            f"Stepwell works, but its files are not committed. {refusal.message}\n"
            "Run `stepwell init` again to commit them."
        )
        return report
    if commit and first_commit and not project.git.resolve(f"refs/tags/{TAG}"):
        project.git.run("update-ref", f"refs/tags/{TAG}", commit.hash)
        return report.replace(commit=commit, tag=TAG)
    return report.replace(commit=commit)
