"""The tag of a closed phase."""

from __future__ import annotations

from stepwell.core.content import work_of
from stepwell.model.errors import Refused
from stepwell.model.phase import Phase, tag_name
from stepwell.store.layout import CONFIG
from stepwell.store.project import Project
from stepwell.store.records import history
from stepwell.system import clock

BACKUPS = "refs/stepwell/backup"


def require_free(project: Project, phase: Phase, tag: str) -> None:
    """The tag of an earlier closing, since taken back, may be moved. Nobody else's may."""
    if tag.startswith("-") or project.git.ask("check-ref-format", f"refs/tags/{tag}") is None:
        raise Refused("bad-tag", f"`{tag}` is not a name that git allows for a tag.", f"Fix `tag_format` in {CONFIG}.")
    ref = f"refs/tags/{tag}"
    if project.git.resolve(ref) and history.closing_at(project.git, ref, phase.path).get("tag") != tag:
        hint = f"Remove it with `git tag -d {tag}`, or change `[phases] tag_format` in {CONFIG}."
        raise Refused("tag-exists", f"The tag {tag} exists, and was not made by closing phase {phase.number}.", hint)


def put(project: Project, phase: Phase, tag: str, made: str | None) -> None:
    """`made` is the closing's commit, if it has just been made. A tag that moves leaves a backup."""
    git, ref = project.git, f"refs/tags/{tag}"
    old, at = git.resolve(ref), history.closing_at(git, "HEAD", phase.path).get("at")
    if old and not made and history.closing_at(git, ref, phase.path).get("at") in (at, None):
        return
    commit = made or _closing_commit(project, phase)
    if old:
        git.run("update-ref", f"{BACKUPS}/{clock.name_stamp()}/tags/{tag}", old)
    git.run("update-ref", ref, commit)


def _closing_commit(project: Project, phase: Phase) -> str:
    """The commit of this branch that brought the phase's present closing."""
    git = project.git
    closing = history.closing_at(git, "HEAD", phase.path)
    versions = history.versions(git, phase.path) if phase.result != "imported" else ()
    commit = next((commit for commit, page in versions if page.closing == closing), None)
    # The first commit of a shallow clone seems to bring every file.
    if commit and (git.resolve(f"{commit}^") or work_of(project, commit) == closing.get("work")):
        return commit
    message = f"Phase {phase.number} is closed, but this clone has neither its tag nor the commit that closed it."
    hint = f"Run `git fetch --tags`, or name the commit: `git tag {tag_name(project.config, phase)} COMMIT`."
    raise Refused("no-tag", message, hint)
