"""The built-in shortcuts: s, x, xc, r, h, hc, ci, d: and p:."""

from __future__ import annotations

from stepwell.core import claiming, questions, tasks
from stepwell.core.projects import project_at
from stepwell.core.queue import load_queue
from stepwell.hosts.events import Answer
from stepwell.model.actor import Actor
from stepwell.model.commit_message import shortened
from stepwell.model.errors import Refused
from stepwell.model.taskline import TaskLine, parse_task_line
from stepwell.model.text import printable
from stepwell.status.display import render_status
from stepwell.status.overview import read_overview
from stepwell.store.layout import Layout
from stepwell.store.project import Project
from stepwell.store.state import flow_runs, hook_state

_HANDOFF = (
    '`stepwell handoff --summary "what was done" --next "the next action" --notes "what the next session must know"{}`'
)
_SHOW_STATUS = "End your reply with the STATUS that it prints."
_EXPANSIONS = {
    "h": f"Hand off: run {_HANDOFF.format('')}. {_SHOW_STATUS}",
    "hc": f"Hand off and commit the records: run {_HANDOFF.format(' --commit')}. {_SHOW_STATUS}",
    "ci": f'Commit the changes: look at them, then run `stepwell commit -m "type: subject"`. {_SHOW_STATUS}',
    "d:": "Discussion only: analyse and answer. Do not edit files, implement or start a task; this turn is read-only.",
}


def run_shortcut(word: str, text: str, layout: Layout, actor: Actor) -> Answer:
    if word == "d:" and actor.session:
        hook_state.write_turn(layout, actor.session, hook_state.Turn(mode="discuss"))
    if word in _EXPANSIONS:
        return Answer(context=f"[stepwell] {_EXPANSIONS[word]}")
    try:
        project = project_at(layout)
        if word == "s":
            return Answer(reply=printable(render_status(read_overview(project, actor))))
        return _add(project, actor, text) if word == "p:" else _execute(project, actor, word)
    except Refused as refusal:
        return Answer(reply=printable(str(refusal)))


def start_named(word: str, ref: str, layout: Layout, actor: Actor) -> Answer | None:
    """`x ID`. Where the word names no task, the prompt is an ordinary one."""
    try:
        project = project_at(layout)
        queue = load_queue(project)
        return _execute(project, actor, word, ref) if queue.matching(ref) or queue.unreadable(ref) else None
    except Refused as refusal:
        return Answer(reply=printable(str(refusal)))


def _add(project: Project, actor: Actor, text: str) -> Answer:
    first, _, more = text.strip().partition("\n")
    line = parse_task_line(first)
    if line.remarks and not (line.command or line.model or line.restart or "\u2014" in first):
        line = TaskLine(title=first)  # a sentence that happens to hold `|` or bold words
    if len(line.title) > tasks.MAX_TITLE:  # a refusal would lose the paragraph that was typed
        line = line.replace(title=shortened(line.title), remarks=[line.title, *line.remarks])
    model = line.model or project.config.tasks.default_model
    fields = {"command": line.command, "model": model, "restart": line.restart or None}
    task = tasks.add(project, actor, line.title, fields, body="\n\n".join([*line.remarks, more]))
    command = f"`{task.command}` | " if task.command else ""
    return Answer(
        reply=printable(
            f"Added {task.id}: {task.title}\n  {command}Model: {model} | Restart: {'yes' if task.restart else 'no'}"
        )
    )


def _execute(project: Project, actor: Actor, word: str, ref: str | None = None) -> Answer:
    from stepwell.status.task_brief import CLOSE_IT, IF_STUCK, KEEP_LESSONS, Occasion, task_brief

    if word == "r" and load_queue(project).active_claim is None:
        return Answer(reply="Nothing to resume: no task is in progress. `x` starts the next one.")
    try:
        task, resumed = claiming.start(project, actor, ref)
    except Refused as refusal:
        if refusal.code != "claimed":
            raise
        command = f"stepwell start {ref} --take-over" if ref else "stepwell start --take-over"
        return Answer(reply=f"{refusal.message}\nIf they have stopped, type `!{command}`, then `{word}`.")
    if actor.session:
        turn = hook_state.Turn(mode="close" if word == "xc" else "execute", task=task.id)
        hook_state.write_turn(project.layout, actor.session, turn)
    if flow_runs.read_flow(project, task.id):
        last = "" if word == "xc" or project.config.commit.auto else " or before `stepwell done`: the person commits"
        finish = f"Work through the stages, and stop at a gate{last}."
    elif word == "xc" or project.config.commit.auto:
        finish = CLOSE_IT
    else:
        finish = "Do the task, run `stepwell check` until it is green, and stop there: the person commits."
    then = f"After that run {_HANDOFF.format(' --commit')}." if word == "xc" else "Do not start another task."
    if resumed:
        questions.answer_by_prompt(project, actor, f"(No answer: the person typed `{word}` to go on.)")
    heading = f"{'Resumed' if resumed else 'Started'} task"
    occasion = Occasion(heading=heading, finish=f"{finish} {then} {IF_STUCK} {KEEP_LESSONS}", prefix="[stepwell] ")
    return Answer(context=task_brief(project, task, occasion))
