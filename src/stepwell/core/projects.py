"""Opening a project. Every way in comes through here, so every write republishes what the hooks look up."""

from __future__ import annotations

from stepwell.model.errors import Refused
from stepwell.store.layout import Layout, find_repository
from stepwell.store.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.queue import Queue


def project_at(layout: Layout) -> Project:
    return Project(layout, _publish)


def open_project(start: str) -> Project:
    layout = find_repository(start)
    if layout is None:
        raise Refused(
            "no-repository",
            "This folder is not in a git repository.",
            "Go to your project's folder, or run `stepwell init` to create a repository here.",
        )
    if not layout.is_initialised:
        raise Refused("not-initialised", f"Stepwell is not set up in {layout.root}.", "Run `stepwell init`.")
    return project_at(layout)


def _publish(project: Project, queue: Queue | None) -> None:
    from stepwell.core.guard_state import publish  # those who only read need not import it

    publish(project, queue)
