"""Adds imported phases to the project, and numbers them and their steps."""

from __future__ import annotations

from string import ascii_lowercase

from stepwell.core.tasks import MAX_TITLE
from stepwell.exchange.apply.draft import Draft
from stepwell.exchange.incoming import IncomingPhase, IncomingTask, SourceData
from stepwell.model.errors import Refused
from stepwell.model.phase import Phase, PhaseText, tag_name
from stepwell.model.task import number_key
from stepwell.model.text import clip, one_line, slug, some_of
from stepwell.store.records import frontmatter, phase_files
from stepwell.store.records.frontmatter import Page


def place_phases(draft: Draft, source_data: SourceData, phases: dict[str, Phase]) -> None:
    """`phases` gains the new ones. A step's number follows its phase's."""
    if not source_data.phases:
        return
    config, tags = draft.project.config, set(draft.project.git.run("tag", "--list", "--no-column").split())
    if tag_format := source_data.settings.get(("phases", "tag_format")):
        config = config.replace(phases=config.phases.replace(tag_format=tag_format))
    exported: dict[str, list[IncomingTask]] = {}
    for task in source_data.tasks:
        if task.exported:
            exported.setdefault(str(task.fields.get("step")).partition(".")[0], []).append(task)
    reserved = {phase.number for phase in source_data.phases}
    for incoming in source_data.phases:
        steps = incoming.steps or exported.pop(incoming.number, [])
        phase = next((each for each in phases.values() if _is_same(incoming, each)), None)
        if phase:
            draft.found("phase", phase.path)
        else:
            number = _free_number(incoming, phases, reserved)
            title = clip(one_line(incoming.title), MAX_TITLE) or _untitled(incoming.number)
            path, _ = phase_files.new_phase_text(number, title, PhaseText())
            tag = tag_name(config, Phase(number=number, title=title, path=path))
            fields = {"title": title, **incoming.fields, "closed": None}
            if incoming.closed or tag in tags:
                fields["closed"] = draft.closing(incoming.fields.get("closed")) | ({"tag": tag} if tag in tags else {})
            page = Page(frontmatter.compose(fields, incoming.body), path)
            phase = phases[number] = phase_files.phase_of(page)
            draft.add("phase", path, page.text)
            _remark_on(draft, incoming, phase, page)
        loose = []
        for step in steps:
            step.fields["step"] = f"{phase.number}.{str(step.fields['step']).partition('.')[2]}"
            if phase.closed and step.status in ("pending", "blocked") and not (step.exported and incoming.closed):
                if step.title.startswith("`/phase-close`"):
                    step.status = "done"  # it cannot be ticked in the commit that it makes
                else:
                    loose.append(step.id or step.title)
                    del step.fields["step"]
        if loose and phase.path in draft.texts:
            draft.report.remarks.append(
                f"Phase {phase.number} is closed, so its open steps became tasks outside any phase: {some_of(loose)}."
            )


def _is_same(incoming: IncomingPhase, phase: Phase) -> bool:
    """It may have been given a letter by an earlier import. A list of steps alone does not name its phase."""
    if phase.number == incoming.number and (not incoming.title or phase.title == _untitled(phase.number)):
        return True
    is_near = number_key(phase.number)[0] == number_key(incoming.number)[0]
    return is_near and (slug(incoming.title) or incoming.title) in (
        slug(phase.title) or phase.title,
        phase.name or None,
    )


def _untitled(number: str) -> str:
    return f"Phase {number}"


def _free_number(incoming: IncomingPhase, phases: dict[str, Phase], reserved: set[str]) -> str:
    if incoming.number not in phases:
        return incoming.number
    for letter in ascii_lowercase:
        if (number := f"{number_key(incoming.number)[0]}{letter}") not in phases and number not in reserved:
            return number
    raise Refused(
        "phase-exists",
        f"Phase {incoming.number} already exists, and so does each of its variants with a letter.",
        "Renumber it in the source.",
    )


def _remark_on(draft: Draft, incoming: IncomingPhase, phase: Phase, page: Page) -> None:
    if phase.number != incoming.number:
        draft.report.renamed.append({"from": f"phase {incoming.number}", "to": f"phase {phase.number}"})
    commands = [f"`{each.command}`" for each in phase_files.text_of(page).criteria if each.command]
    if commands and not phase.closed:
        draft.report.remarks.append(f"Closing phase {phase.number} will run its criteria: {some_of(commands)}.")
