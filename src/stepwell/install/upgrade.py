"""`stepwell upgrade`: bring what `init` wrote, and the database, up to this version."""

from __future__ import annotations

from stepwell.core.commits import Commit
from stepwell.install import changes
from stepwell.install.changes import Change, Plan
from stepwell.install.forwarders import restore_lfs_hooks
from stepwell.install.git_hook import plan_git_hook
from stepwell.install.launcher import plan_launcher
from stepwell.install.own_commit import commit_own_files
from stepwell.install.wiring import hazards, plan_hosts, plan_records_ignore, refuse_if_sparse, wired_hosts
from stepwell.model.errors import Refused
from stepwell.model.record import Record
from stepwell.store.project import Project


class UpgradeReport(Record):
    changes: list[Change]
    removed: list[str]
    kept: list[str]
    warnings: list[str]
    backups: list[str] = []  # of the database, from before its migration
    commit: Commit | None = None


def plan_upgrade(project: Project) -> Plan:
    project.require_config()
    plan = Plan(project.layout)
    wired = wired_hosts(plan)
    if not wired:
        raise Refused(
            "not-wired",
            "No agent program has Stepwell's hooks here, so there is nothing to upgrade.",
            "Run `stepwell init`.",
        )
    plan_hosts(plan, wired, wired, project.config)
    only_local = all(each.local for each in wired)
    if not only_local:
        plan_records_ignore(plan)
    plan_launcher(plan)
    plan_git_hook(plan, local=only_local)
    refuse_if_sparse(plan)
    for each in wired:
        plan.warnings += hazards(plan, each.host)
        if each.host.trust_lapses and any(change.path == plan.name(each.settings) for change in plan.changes):
            plan.warnings.append(f"{each.host.title} skips hooks that changed. {each.host.how_to_trust}")
    return plan


def upgrade(project: Project, *, dry_run: bool, commit: bool) -> UpgradeReport:
    plan = plan_upgrade(project)
    kept = list(dict.fromkeys(plan.kept))
    report = UpgradeReport(changes=plan.changes, removed=plan.removals, kept=kept, warnings=plan.warnings)
    if dry_run:
        return report
    backups = project.database.open()  # first: a newer database means that this is the older Stepwell
    dirty = project.git.status().changed
    with project.writing():
        changes.apply(plan, dirty=dirty)
    restore_lfs_hooks(plan)
    if commit:
        made = commit_own_files(
            project, plan, "chore(install): update Stepwell", retry="stepwell upgrade --commit", also=[]
        )
        report = report.replace(commit=made)
    return report.replace(backups=backups)
