"""A person's answers from inside the host: the `/approve` skill, the question dialog and the plan dialog."""

from __future__ import annotations

import os

from stepwell.core import approvals, notes
from stepwell.core.projects import project_at
from stepwell.core.queue import load_queue
from stepwell.core.workflows import answers
from stepwell.core.workflows.answers import Answered
from stepwell.hosts.events import Answer, Event, Tool
from stepwell.model.actor import Actor
from stepwell.model.errors import BadFile, Refused
from stepwell.model.gate import Gate
from stepwell.model.text import printable
from stepwell.status.workflow_text import render_answer
from stepwell.store.layout import Layout
from stepwell.store.project import Project
from stepwell.store.records.frontmatter import Page
from stepwell.system import files

_PLUGIN = "stepwell:"
_YES, _NO = ("approve", "yes"), ("reject", "no")
_PLEASANTRIES = (*_YES, "y", "ok", "please")


def on_approve_skill(event: Event, layout: Layout, actor: Actor) -> Answer | None:
    project = project_at(layout)
    name = approvals.approve_skill(project.config).removeprefix("/")
    if event.skill.removeprefix(_PLUGIN) not in (name, "approve"):
        return None
    definitions = _definitions(layout, event.skill)
    if any("stepwell" not in text.lower() for text in definitions.values()):
        return None  # the user's own skill of that name
    try:
        for path, text in definitions.items():
            _require_user_only(path, text)
        if not actor.attended or event.in_subagent:
            hint = "Type it in an interactive session, or run `stepwell approve` in a terminal."
            raise Refused("unattended", "Nothing was approved: no person attends this session.", hint)
        return _obey(project, actor, event.skill_arguments.strip())
    except Refused as refusal:
        return Answer(reply=printable(str(refusal)))


def on_dialog(tool: Tool, layout: Layout, actor: Actor) -> Answer | None:
    project = project_at(layout)
    try:
        if tool.approved_plan is not None:
            if tool.response.get("isAgent"):
                return None  # a subagent's plan is accepted by the agent that leads it
            answered = answers.approve_plan(project, actor, tool.approved_plan, route="plan-dialog")
            return _told(answered) if answered else None
        for gate in approvals.waiting(project):
            if gate.question in tool.answers:
                return _answer_question(project, actor, gate, tool.answers[gate.question])
    except Refused as refusal:
        return Answer(context=f"[stepwell] {refusal}", notice=printable(f"Stepwell: {refusal.message}"))
    waiting = approvals.waiting(project)
    if waiting and any(_choice(given) in _YES for given in tool.answers.values()):
        return Answer(
            context="[stepwell] That answer opened no gate: only this question does, word for word, with the options "
            f"Approve and Reject: {waiting[0].question}"
        )
    return None


def _obey(project: Project, actor: Actor, arguments: str) -> Answer:
    """`/approve [ID]`, `/approve [ID] no REASON`, `/approve pause` or `/approve unpause`."""
    if arguments.lower() == "pause":
        answers.pause(project, actor, route="skill")
        return Answer(reply="Stepwell is paused: its hooks block nothing. `stepwell unpause` switches it back on.")
    if arguments.lower() == "unpause":
        answers.unpause(project, actor)
        return Answer(reply="Stepwell is on.")
    words = arguments.split()
    targets = [gate.target for gate in approvals.waiting(project)]
    ref = words.pop(0) if words and (words[0] in targets or load_queue(project).matching(words[0])) else None
    gate = answers.find_gate(project, actor, ref)
    if words and _choice(words[0]) in _NO:
        reason = " ".join(words[1:]) or answers.NO_REASON
        return _told(answers.reject(project, notes.as_person(actor), gate, reason, route="skill"))
    # Anything else could be a mistyped id, or a condition that an approval cannot hold.
    if any(_choice(word) not in _PLEASANTRIES for word in words):
        skill = approvals.approve_skill(project.config)
        hint = f"`{skill}` alone approves: {gate.question} `{skill} no REASON` rejects it."
        raise Refused("usage", f"Nothing was approved: `{' '.join(words)}` is not a task with a gate.", hint)
    return _told(answers.approve(project, actor, gate, route="skill"))


def _answer_question(project: Project, actor: Actor, gate: Gate, given: str) -> Answer:
    if _choice(given) in _YES:
        return _told(answers.approve(project, actor, gate, route="question-dialog"))
    if _choice(given) in _NO:
        return _told(answers.reject(project, actor, gate, answers.NO_REASON, route="question-dialog"))
    return Answer(context="[stepwell] That answer is neither Approve nor Reject, so the gate is still waiting.")


def _choice(text: str) -> str:
    return text.lower().removesuffix("(recommended)").strip(" .,:!")


def _told(answered: Answered) -> Answer:
    text = render_answer(answered)
    headline = printable(text.partition("\n")[0])
    return Answer(context=f"[stepwell] The person answered. {text}", notice=f"Stepwell: {headline}")


def _definitions(layout: Layout, skill: str) -> dict[str, str]:
    """The files from which Claude Code could have taken the skill, a plugin's aside."""
    homes = (
        layout.at(".claude"),
        os.path.join(os.environ.get("CLAUDE_PROJECT_DIR") or layout.root, ".claude"),
        os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude"),
    )
    names = (f"skills/{skill}/SKILL.md", f"commands/{skill.replace(':', '/')}.md")
    paths = (f"{home}/{name}" for home in homes for name in names)
    return {path: files.read_text(path) for path in paths if os.path.isfile(path)}


def _require_user_only(path: str, text: str) -> None:
    """A model can schedule any skill that is not marked as the user's alone."""
    try:
        marked = Page(text, path).fields.get("disable-model-invocation") in (True, "true")
    except BadFile:
        marked = False
    if not marked:
        message = f"Nothing was approved: {path} lacks `disable-model-invocation: true`, so an agent could send it."
        raise Refused("not-user-only", message, "Put that line back, or run `stepwell approve` in a terminal.")
