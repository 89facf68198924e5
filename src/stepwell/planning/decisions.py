"""Recording decisions. An accepted one is never edited: a newer one supersedes it."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from stepwell.core.queue import load_queue
from stepwell.core.tasks import checked_title
from stepwell.model.actor import Actor
from stepwell.model.errors import BadFile, Refused, WrongUsage
from stepwell.planning import decision_files
from stepwell.planning.decision_files import SECTIONS, Decision
from stepwell.store.project import Project
from stepwell.store.records import batch, history, markdown
from stepwell.store.records.frontmatter import Page
from stepwell.store.records.task_files import read_page
from stepwell.store.state import events
from stepwell.system import clock, files


def propose(project: Project, actor: Actor, title: str, sections: Mapping[str, str]) -> Decision:
    with project.writing(touches_tasks=False):
        page = _draft(project, title, sections)
        files.write(project.layout.at(page.path), page.text)
    return _logged(project, actor, page)


def accept(project: Project, actor: Actor, ref: str) -> Decision:
    with project.writing(touches_tasks=False):
        decision = find(project, ref)
        require_intact(project, decision)
        if decision.status not in ("proposed", "accepted"):
            hint = "`stepwell adr new TITLE` records a new decision."
            raise Refused("not-proposed", f"{decision.ref} is {decision.status}.", hint)
        page = read_page(project.layout, decision.path)
        seal = decision_files.acceptance(decision.title, page.body, at=clock.stamp(), by=project.git.author())
        page = Page(page.edited({"status": "accepted", **({} if decision.seal else {"accepted": seal})}), page.path)
        files.write(project.layout.at(page.path), page.text)
    return _logged(project, actor, page)


def supersede(
    project: Project, actor: Actor, ref: str, *, by: str | None, title: str | None, sections: Mapping[str, str]
) -> tuple[Decision, Decision]:
    """The old decision and its successor: the one that `by` names, or else a new one."""
    with project.writing(touches_tasks=False):
        old = find(project, ref)
        require_intact(project, old)
        if old.status == "superseded":
            hint = f"Supersede the newer one: `stepwell adr supersede {old.superseded_by or 'N'}`."
            raise Refused("superseded", f"{old.ref} is superseded already.", hint)
        new = _successor(project, old, by) if by else _draft(project, title or old.title, sections)
        new = Page(new.edited({"supersedes": sorted({*decision_files.superseded_in(new), old.number})}), new.path)
        changes = {"status": "superseded", "superseded_by": decision_files.number_of(new.path)}
        page = Page(read_page(project.layout, old.path).edited(changes), old.path)
        batch.write_all(project.layout, {new.path: new.text, page.path: page.text})
    return _logged(project, actor, page), _logged(project, actor, new)


def restore(project: Project, actor: Actor, ref: str) -> tuple[Decision, str | None]:
    """Put back an accepted decision's text. The rewritten text is saved, and its path returned."""
    with project.writing(touches_tasks=False):
        decision = find(project, ref)
        if not is_rewritten(project, decision):
            return decision, None
        accepted = as_accepted(project, decision.path)
        if accepted is None:
            message = f"The text with which {decision.ref} was accepted is in no commit of this branch."
            raise Refused("not-committed", message, "Undo the edit in your editor, or run `git fetch --unshallow`.")
        page = read_page(project.layout, decision.path)
        saved = project.layout.local(f"{decision.ref}-rewritten-{clock.name_stamp()}.md")
        files.write(saved, page.text)
        changes = {key: accepted.fields.get(key) for key in ("title", "accepted")}
        if decision.status == "proposed":
            changes["status"] = "accepted"
        text = Page(page.edited(changes), page.path).with_body(accepted.body) if page.fields else accepted.text
        page = Page(text, page.path)
        files.write(project.layout.at(page.path), page.text)
    return _logged(project, actor, page), saved


def find(project: Project, ref: str) -> Decision:
    number = decision_files.parse_number(ref)
    if number is None:
        raise WrongUsage(f"`{ref}` is not a decision's number.", "Write it like 3 or ADR-0003.")
    known, problems = decision_files.load_decisions(project.layout)
    for problem in problems:
        if decision_files.number_of(problem.path) == number:
            raise problem.refusal()
    found = [decision for decision in known if decision.number == number]
    if not found:
        raise Refused("no-such-decision", f"There is no decision {number}.", "`stepwell adr list` shows them.")
    if len(found) > 1:
        message = f"Number {number} names more than one decision: {' and '.join(each.path for each in found)}."
        raise Refused("ambiguous-decision", message, "`stepwell validate --fix` renumbers the newer one.")
    return found[0]


def as_accepted(project: Project, path: str) -> Page | None:
    """The first committed version that binds. It stands even if the seal was removed since."""
    for _, page in history.versions(project.git, path):
        with suppress(BadFile):
            if decision_files.decision_of(page).is_as_accepted:
                return page
    return None


def is_rewritten(project: Project, decision: Decision) -> bool:
    accepted = as_accepted(project, decision.path)
    return not decision.keeps(decision_files.decision_of(accepted)) if accepted else decision.is_rewritten


def require_intact(project: Project, decision: Decision) -> None:
    if is_rewritten(project, decision):
        hint = (
            f"`stepwell adr restore {decision.number}` puts the text back; "
            f"`stepwell adr supersede {decision.number} TITLE` then records the change."
        )
        raise Refused("adr-rewritten", f"{decision.ref} was changed after it was accepted.", hint)


def empty_sections(project: Project, decision: Decision) -> list[str]:
    body = files.normalised(read_page(project.layout, decision.path).body)
    return [each.title for each in markdown.sections(body) if each.title in SECTIONS and not each.text.strip()]


def _draft(project: Project, title: str, sections: Mapping[str, str]) -> Page:
    phase = load_queue(project).current_phase
    fields = {
        "title": checked_title(title),
        "status": "proposed",
        "date": clock.stamp()[:10],
        "phase": phase and phase.number,
    }
    body = markdown.compose({name: sections.get(name, "") for name in SECTIONS})
    path, text = decision_files.new_decision_text(decision_files.next_number(project.layout), fields, body)
    return Page(text, path)


def _successor(project: Project, old: Decision, ref: str) -> Page:
    new = find(project, ref)
    if new.number == old.number or new.status not in ("proposed", "accepted"):
        why = "cannot supersede itself" if new.number == old.number else f"is {new.status}"
        hint = f"`stepwell adr supersede {old.number} TITLE` writes a new decision in its place."
        raise Refused("bad-successor", f"{new.ref} {why}.", hint)
    return read_page(project.layout, new.path)


def _logged(project: Project, actor: Actor, page: Page) -> Decision:
    decision = decision_files.decision_of(page)
    events.record(project.layout, actor, "decision", f"{decision.ref} {decision.status}: {decision.title}")
    return decision
