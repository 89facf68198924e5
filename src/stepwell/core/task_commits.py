"""Which commits are a task's own, and what the code would be without them."""

from __future__ import annotations

from stepwell.model.commit_message import RECORDS_TRAILER, TASK_TRAILER
from stepwell.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.claim import Baseline
    from stepwell.store.project import Project

_FORMAT = "%H%x00%m%x00%ce" + "".join(
    f"%x00%(trailers:key={key},valueonly,separator=%x20)" for key in (TASK_TRAILER, RECORDS_TRAILER)
)


class Commits(Record):
    own: list[str]  # oldest first; one that was rebased since may be given by its old hash
    has_others: bool  # commits that are not the task's have come in too


def own_commits(project: Project, task_id: str, baseline: Baseline) -> list[str]:
    """Of the task in progress, since its first start. Those made while it was put down are not among them."""
    return since_start(project, task_id, baseline, "HEAD").own


def since_start(project: Project, task_id: str, baseline: Baseline, tip: str, *, by_trailer: bool = False) -> Commits:
    """A commit without a trailer is the task's if you made it and no other branch has it, unless `by_trailer`."""
    revisions = f"{baseline.head}...{tip}" if baseline.head else tip
    options = ("--no-merges", "--topo-order", "--reverse", "--right-only", "--cherry-mark", f"--format={_FORMAT}")
    log = project.git.ask("log", *options, revisions, "--") or ""
    # `=` marks a commit from before the start that has been rebased.
    rows = [row for line in log.split("\n") if line and not (row := line.split("\0"))[4]]
    bare = {commit: committer for commit, mark, committer, tasks, _ in rows if mark != "=" and not tasks}
    made_here = _made_here(project, baseline, tip, bare) if bare and not by_trailer else set()
    own = [
        commit
        for commit, mark, _, tasks, _ in rows
        if commit in made_here or (mark != "=" and task_id in tasks.split())
    ]
    return Commits(own=list(dict.fromkeys([*baseline.commits, *own])), has_others=len(own) < len(rows))


def without(project: Project, head: str, commits: list[str]) -> str | None:
    """A commit that has the code of `head`, less what these changed. None where `head` has none of that."""
    from stepwell.core.content import is_work
    from stepwell.system import tree_merge, trees

    git, tree = project.git, head
    for commit in reversed(commits):
        if parents := git.ask("rev-list", "--parents", "-1", commit, "--"):  # git may have pruned it
            before = (parents.split()[1:] or [trees.empty_tree(git)])[0]
            is_held = git.is_ancestor(commit, head)
            tree = tree_merge.merge(project.layout.git_dir, [commit], tree, before, force=is_held).tree
    if tree == head or not any(is_work(project, path) for path in trees.differences(git, head, tree)):
        return None
    return trees.commit_of(git, tree, [head], "The code without a task's own commits")


def _made_here(project: Project, baseline: Baseline, tip: str, committers: dict[str, str]) -> set[str]:
    git, branch = project.git, baseline.branch
    me = (git.ask("var", "GIT_COMMITTER_IDENT") or "").rpartition("<")[2].partition(">")[0]
    others = [*([f"--exclude={branch}"] if branch else []), "--branches"]
    # Where no commit gets a trailer, the task's own may have been pushed.
    is_unmarked = branch and project.config.commit.style == "off"
    others += [*([f"--exclude=*/{branch}", "--exclude=*/HEAD"] if is_unmarked else []), "--remotes"]
    only_here = git.run("rev-list", tip, "--not", *filter(None, [baseline.head]), *others, "--").split()
    return {commit for commit in only_here if committers.get(commit) == me}
