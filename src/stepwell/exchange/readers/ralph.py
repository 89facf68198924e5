"""Ralph's `prd.json`: stories, each with `passes`. They stand under `userStories`, another key, or by themselves."""

from __future__ import annotations

import math
from typing import Any

from stepwell.exchange.incoming import IncomingTask, SourceData
from stepwell.exchange.readers import entries
from stepwell.exchange.readers.source import Source
from stepwell.model.text import one_line

_LISTS = ("userStories", "user_stories")
_PROSE = ("description", "acceptanceCriteria", "acceptance_criteria", "steps", "notes")
_WAITS = ("dependencies", "dependsOn", "depends_on", "blockedBy")


def recognises(source: Source) -> bool:
    is_json = source.text.lstrip().startswith(("{", "[")) and not source.name.endswith(".md")
    return is_json and any(f'"{key}"' in source.text for key in (*_LISTS, "passes")) and bool(_lists(source))


def read(source: Source) -> SourceData:
    if not (lists := _lists(source)):
        raise source.error("", "has no `userStories` list")
    rest = {key: value for key, value in source.json_object.items() if key not in lists}
    # Each feature's list replaces the last in the same file, and begins at US-001 again.
    branch = one_line(entries.text_of(rest.get("branchName")))
    source_data = SourceData(numbered=True, name=branch.rpartition("/")[2], edition=branch)
    stories = [story for key, value in lists.items() for story in source.entries(value, key)]
    source_data.tasks = [_task(source, story) for story in sorted(stories, key=_rank)]
    entries.keep_rest(source_data, rest)
    return source_data


def _lists(source: Source) -> dict[str, Any]:
    document = source.json if isinstance(source.json, dict) else {"": source.json}
    return {key: value for key, value in document.items() if key in _LISTS or _holds_stories(value)}


def _holds_stories(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(each, dict) and "passes" in each for each in value)


def _rank(story: dict[str, Any]) -> float:
    """A number under `priority` is a place in the order, not a level."""
    try:
        rank = float(entries.text_of(story.get("priority")))
    except ValueError:
        return math.inf
    return math.inf if math.isnan(rank) else rank


def _task(source: Source, story: dict[str, Any]) -> IncomingTask:
    rest = dict(story)
    passes = rest.pop("passes", None)
    rank = {"rank": rest.pop("priority")} if _rank(story) != math.inf else {}
    if not rest.get("title"):
        rest["title"] = rest.pop(next((key for key in ("name", "description") if rest.get(key)), "title"), None)
    if not (rest["title"] or rest.get("id")):
        raise source.error('"passes"', "a story has neither an id, a title nor a description")
    task = entries.task_from(rest, prose=_PROSE)
    task.unknown |= rank
    if entries.word_of(passes) == "true":
        entries.set_status(task, "done")
    elif passes is not None and task.status == "done":
        task.status, task.unknown["status"] = "pending", story["status"]  # ralph goes by `passes` alone
    elif entries.word_of(passes) not in ("", "false"):
        entries.set_status(task, f"passes: {passes}")
    task.after = [ref for key in _WAITS for ref in entries.texts_of(task.unknown.pop(key, None))] or None
    return task
