"""Tasks that are closed on a fetched branch which this one does not contain. Nothing is ever fetched here."""

from __future__ import annotations

import os

from stepwell.store.layout import TASKS
from stepwell.store.state import answer_cache
from stepwell.system.git import Git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.project import Project

REMOTES = "refs/remotes/"


def remote_closings(project: Project) -> list[dict[str, str]]:
    """Each one's `task`, `branch`, `ref`, `path` and `at`. Git is asked only after a fetch, a push or a switch."""
    layout = project.layout
    if not any(os.path.isdir(f"{layout.common_dir}/{each}") for each in (REMOTES, "reftable")):
        return []
    key = [answer_cache.refs_signature(layout, REMOTES), answer_cache.signature(f"{layout.git_dir}/HEAD")]
    found: list[dict[str, str]] = answer_cache.remembered(layout, "remote-closings", key, lambda: _ask_git(project))
    return found


def _ask_git(project: Project) -> list[dict[str, str]]:
    git = offline(project)
    options = ("--source", "--format=%x00%S", "--name-only", "-z", "--no-renames", "--diff-filter=AM")
    log = git.ask("log", *options, "--exclude=*/HEAD", "--remotes", "--not", "HEAD", "--", TASKS) or ""
    changed: dict[tuple[str, str], None] = {}
    branch = ""
    for field in filter(None, (field.lstrip("\n") for field in log.split("\0"))):
        if not field.startswith(f"{TASKS}/"):
            branch = field.removeprefix(REMOTES)
        elif field.endswith(".md") and "\n" not in field:
            changed[branch, field] = None
    if not changed:
        return []
    names = "".join(f"{REMOTES}{branch}:{path}\n" for branch, path in changed)
    output, closings, at = os.fsencode(git.call("cat-file", "--batch", feed=names)[1]), [], 0
    for branch, path in changed:
        if (end := output.find(b"\n", at)) < 0:
            break  # a partial clone lacks this file
        *_, kind, size = output[at:end].split()
        at = end + 1
        if kind == b"blob":
            content, at = output[at : at + int(size)], at + int(size) + 1
            if b"closed" in content and (closing := _closing_in(content, path)):
                closings.append({**closing, "branch": branch, "ref": REMOTES + branch, "path": path})
    return closings


def offline(project: Project) -> Git:
    """In a partial clone, git would otherwise fetch the files that it lacks."""
    return Git(project.root, GIT_ALLOW_PROTOCOL="none")


def _closing_in(content: bytes, path: str) -> dict[str, str] | None:
    from stepwell.model.errors import BadFile
    from stepwell.store.records.frontmatter import Page
    from stepwell.store.records.task_files import task_of

    try:
        page = Page(content.decode(errors="replace"), path)
        task = task_of(page)
    except BadFile:
        return None  # it is reported where that branch is checked out
    is_closed = task.status == "done" and task.result and page.closing.get("at")
    return {"task": task.id, "at": str(page.closing["at"])} if is_closed else None
