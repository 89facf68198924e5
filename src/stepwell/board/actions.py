"""What a button on the page asks for, done by the operation that the command of that name calls."""

from __future__ import annotations

from typing import Literal

import msgspec

from stepwell.board.comments import Comment, with_comments
from stepwell.core import notes
from stepwell.model.actor import Actor
from stepwell.model.errors import WrongUsage
from stepwell.review import operations
from stepwell.store.project import Project

_ROUTE = "board"


class Action(msgspec.Struct):
    verb: Literal["approve", "accept", "accept-all", "reject", "undo", "note", "reopen"]
    shown: dict[str, str]  # the digest of what the page showed, by id. Only `accept-all` takes several
    text: str = ""
    comments: list[Comment] = []


def read_action(body: bytes) -> Action:
    try:
        action = msgspec.json.decode(body, type=Action)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise WrongUsage(f"The request cannot be read: {error}.", "Reload the page.") from error
    if not action.shown or (len(action.shown) > 1 and action.verb != "accept-all"):
        raise WrongUsage("The request must name one item.", "Reload the page.")
    return action


def take(project: Project, actor: Actor, action: Action) -> str:
    """What happened, in words. The caller has made sure that a person started the board."""
    ref, shown = next(iter(action.shown.items()))
    text = with_comments(action.text, action.comments)
    if len(text) > notes.MAX_CHARACTERS:
        message = f"The text and its comments are longer than the limit of {notes.MAX_CHARACTERS:,} characters."
        raise WrongUsage(message, "Shorten them, and send them again.")
    match action.verb:
        case "approve":
            return operations.approve(project, actor, ref, route=_ROUTE, shown=shown).text
        case "accept":
            return operations.accept(project, actor, [ref], shown=action.shown).text
        case "accept-all":
            return operations.accept(project, actor, [], shown=action.shown).text
        case "reject":
            return operations.reject(project, actor, ref, text, route=_ROUTE, shown=shown).text
        case "undo":
            return operations.undo(project, actor, ref, text, shown=shown).text
        case "reopen":
            return operations.reopen(project, actor, ref, text, shown=shown).text
        case "note":
            return operations.note(project, actor, ref, text, shown=shown).text
