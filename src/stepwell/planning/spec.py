"""Amending the spec."""

from __future__ import annotations

from collections.abc import Mapping

from stepwell.core.tasks import checked_title
from stepwell.model.actor import Actor
from stepwell.model.text import one_line
from stepwell.planning import spec_files
from stepwell.planning.spec_files import Amendment
from stepwell.store.project import Project
from stepwell.store.records import markdown
from stepwell.store.records.frontmatter import Page
from stepwell.store.state import events
from stepwell.system import clock, files


def amend(project: Project, actor: Actor, title: str, kind: str, scope: str, sections: Mapping[str, str]) -> Amendment:
    fields = {
        "title": checked_title(title),
        "kind": kind,
        "scope": one_line(scope) or None,
        "at": clock.stamp(precise=True),
        "by": project.git.author(),
    }
    body = markdown.compose({name: sections.get(name, "") for name in spec_files.SECTIONS})
    with project.writing(touches_tasks=False):
        path, text = spec_files.new_amendment_text(project.layout, fields, body)
        files.write(project.layout.at(path), text)
    events.record(project.layout, actor, "decision", f"amended the spec ({kind}): {fields['title']}")
    return spec_files.amendment_of(Page(text, path))
