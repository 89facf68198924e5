"""Tasks that are pending here, and done on a local or fetched branch that was never merged here."""

from __future__ import annotations

from zlib import crc32

from stepwell.core.remote_closings import REMOTES, offline
from stepwell.store.layout import TASKS
from stepwell.store.state import answer_cache
from stepwell.store.state.closings import dismissed_times, of_tasks
from stepwell.system import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.project import Project

_NAMED_PATHS = 100  # past it, git is quicker with the whole folder


def unmerged_closings(project: Project, task_ids: list[str], remote: list[dict[str, str]]) -> dict[str, str]:
    """Each such task's branch, a local one for choice. Until a branch moves, it takes one git process."""
    wanted, dismissed = set(task_ids), dismissed_times(project) if remote else set()
    closings = [each for each in remote if each["task"] in wanted and (each["task"], each["at"]) not in dismissed]
    closings += [{**each, "ref": f"refs/heads/{each['branch']}"} for each in of_tasks(project, task_ids)]
    refs = sorted({ref for closing in closings for ref in (closing["ref"], _local_twin(closing))})
    tips = project.git.run("cat-file", "--batch-check", feed="\n".join(["HEAD", *refs, ""]))
    key = [tips, crc32(fastjson.dumps(closings).encode())]
    return dict(answer_cache.remembered(project.layout, "unmerged", key, lambda: _ask_git(project, closings)))


def _local_twin(closing: dict[str, str]) -> str:
    is_remote = closing["ref"].startswith(REMOTES)
    return f"refs/heads/{closing['branch'].partition('/')[2]}" if is_remote else closing["ref"]


def _standing(project: Project, closings: list[dict[str, str]]) -> list[dict[str, str]]:
    """A local branch that is ahead of its remote one has the last word: the work may have been taken off since."""
    twins = {closing["ref"]: _local_twin(closing) for closing in closings}
    local = {ref for ref, twin in twins.items() if ref == twin or project.git.is_ancestor(ref, twin)}
    names = "".join(f"{twins[each['ref']]}:{each['path']}\n" for each in closings if each["ref"] in local)
    held = _words(offline(project).call("cat-file", "--batch", feed=names)[1])
    return [closing for closing in closings if closing["ref"] not in local or closing["at"] in held]


def _ask_git(project: Project, closings: list[dict[str, str]]) -> dict[str, str]:
    """A closing is known by its time, which has microseconds and survives a rebase or a squash."""
    standing = _standing(project, closings)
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
