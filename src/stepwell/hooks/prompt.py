"""A prompt ends the turn before it. If it is a shortcut it is acted on; if not, it may answer a question."""

from __future__ import annotations

import os

from stepwell.store.state import hook_state
from stepwell.store.state.changed_documents import Touched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.hosts.events import Answer, Event
    from stepwell.model.actor import Actor
    from stepwell.store.layout import Layout

_BUILT_IN = ("s", "x", "xc", "r", "h", "hc", "ci", "d:", "p:")


def handle(event: Event, layout: Layout, actor: Actor) -> Answer | None:
    if event.continues_turn or event.in_subagent:
        return None
    word, *rest = event.prompt.split(maxsplit=1) or [""]
    text = rest[0].strip() if rest else ""
    if actor.session:
        hook_state.write_turn(layout, actor.session, _standing_turn(word))
        Touched(layout, actor.session).clear()
    if word in ("x", "xc") and len(text.split()) == 1:
        from stepwell.hooks.shortcuts import start_named

        return start_named(word, text, layout, actor) or _as_answer(event, word, layout, actor)
    # A command is the whole prompt; a directive is a word and a colon, with text after it.
    if not word or word.endswith(":") != bool(text):
        return _as_answer(event, word, layout, actor)
    if word in _BUILT_IN:
        from stepwell.hooks.shortcuts import run_shortcut

        return run_shortcut(word, text, layout, actor)
    return _users_own(word, layout) or _as_answer(event, word, layout, actor)


def _as_answer(event: Event, word: str, layout: Layout, actor: Actor) -> Answer | None:
    """A skill's name answers no question, since a loop repeats it. Nor does the prompt of `stepwell run`."""
    guard = hook_state.read_guard(layout)
    is_skill = word[:1] in "/$" and word[1:2].isalpha() and "/" not in word[1:]
    if not (guard and guard.asked and word) or is_skill or os.environ.get("STEPWELL_TASK"):
        return None
    from stepwell.hooks.answer import take_answer

    return take_answer(event.prompt, layout, actor)


def _standing_turn(word: str) -> hook_state.Turn | None:
    """Besides `x`, two things tell an agent to execute: `stepwell run`, and the work-next skill."""
    task = os.environ.get("STEPWELL_TASK")
    if task or (word.startswith(("/", "$")) and word.endswith("work-next")):
        return hook_state.Turn(mode="execute", task=task or None)
    return None


def _users_own(word: str, layout: Layout) -> Answer | None:
    from stepwell.hosts.events import Answer
    from stepwell.model.errors import BadFile
    from stepwell.store.records.config import load_config

    try:
        expansion = load_config(layout).shortcuts.get(word)
    except BadFile:
        return None  # session start has said so, and ordinary prompts must not nag
    return Answer(context=f"[stepwell] `{word}` is the user's shortcut for: {expansion}") if expansion else None
