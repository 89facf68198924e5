"""The commit of Stepwell's own files, which takes nothing of the user's with it."""

from __future__ import annotations

import os

from stepwell.core import commits
from stepwell.core.commits import Commit
from stepwell.install.changes import Plan, files_to_commit
from stepwell.model.errors import Refused
from stepwell.model.text import some_of
from stepwell.store.project import Project
from stepwell.system.git import nul_list
from stepwell.system.git_commit import MessageRefused


def commit_own_files(project: Project, plan: Plan, subject: str, *, retry: str, also: list[str]) -> Commit | None:
    """What cannot be committed becomes a warning in the plan: Stepwell works all the same."""
    status = project.git.status()
    own = [path for path in (*files_to_commit(project.layout), *plan.removals, *also) if not os.path.isabs(path)]
    shared = [change.path for change in plan.changes if change.shared]
    inside = [path for path in shared if not os.path.isabs(path)]
    ignored = (project.git.call("check-ignore", "-z", "--stdin", feed=nul_list(inside))[1] if inside else "").split(
        "\0"
    )
    for paths, remark in (
        ([path for path in shared if os.path.isabs(path)], "Written through a link, outside the repository"),
        (ignored[:-1], "Ignored by git, so missing from other clones"),
        (sorted((set(inside) - set(own)) & set(status.changed)), "Left for you to commit, with your own changes"),
    ):
        if paths:
            plan.warnings.append(f"{remark}: {some_of(paths, 3)}.")
    try:
        commit = commits.commit_records(project, subject, own)
    except Refused as refusal:
        why = refusal if isinstance(refusal, MessageRefused) else refusal.message
        plan.warnings.append(
            f"Stepwell works, but its files are not committed. {why}\nRun `{retry}` again to commit them."
        )
        return None
    if commit and status.branch is None:
        plan.warnings.append("HEAD is detached, so the commit is on no branch: `git switch -c NAME` keeps it.")
    return commit
