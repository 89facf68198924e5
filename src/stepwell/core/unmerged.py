"""Tasks that are pending here, and done on a local branch that was never merged here."""

from __future__ import annotations

from zlib import crc32

from stepwell.store.layout import TASKS
from stepwell.store.state import answer_cache
from stepwell.store.state.closings import of_tasks
from stepwell.system import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.project import Project

_NAMED_PATHS = 100  # past it, git is quicker with the whole folder


def unmerged_closings(project: Project, task_ids: list[str]) -> dict[str, str]:
    """Each such task's branch. It takes three git processes however many there are, and one until a branch moves."""
    closings = of_tasks(project, task_ids)
    branches = sorted({f"refs/heads/{closing['branch']}" for closing in closings})
    tips = project.git.run("cat-file", "--batch-check", feed="\n".join(["HEAD", *branches, ""]))
    key = [tips, crc32(fastjson.dumps(closings).encode())]
    return dict(answer_cache.remembered(project.layout, "unmerged", key, lambda: _ask_git(project, closings)))


def _ask_git(project: Project, closings: list[dict[str, str]]) -> dict[str, str]:
    """A closing is known by its time, which has microseconds and survives a rebase or a squash."""
    names = "".join(f"refs/heads/{closing['branch']}:{closing['path']}\n" for closing in closings)
    on_branches = _words(project.git.run("cat-file", "--batch", feed=names))
    standing = [closing for closing in closings if closing["at"] in on_branches]
    if not standing:
        return {}
    paths = [f":(literal){closing['path']}" for closing in standing] if len(standing) <= _NAMED_PATHS else [TASKS]
    options = ("--format=", "--patch", "--unified=0", "--no-color", "--text", "--no-textconv")
    # One that this branch has ever held was merged and then reverted, so its task is open again.
    ever_here = _words(project.git.ask("log", *options, "--", *paths) or "")
    return {closing["task"]: closing["branch"] for closing in standing if closing["at"] not in ever_here}


def _words(text: str) -> set[str]:
    for mark in "\"',}":
        text = text.replace(mark, " ")
    return set(text.split())
