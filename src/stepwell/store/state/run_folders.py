"""`local/runs/<session>/`: one session's notes, and the facts about it."""

from __future__ import annotations

import os
import time

from stepwell.model.errors import BadFile
from stepwell.store.layout import LOCAL
from stepwell.store.records import templated
from stepwell.store.state import hook_state
from stepwell.system import fastjson, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.layout import Layout

METADATA = "metadata.yaml"
KEPT_DAYS = 7
_RUNS = f"{LOCAL}/runs"
_PRUNED_AT_ONCE = 20


def folder_of(session: str) -> str:
    return f"{_RUNS}/{hook_state.file_name(session)}"


def lay_out(layout: Layout, session: str, facts: dict[str, object]) -> None:
    """Make the files that are missing."""
    layout.local()
    folder = layout.at(folder_of(session))
    for name, template in templated.templates(layout, "run").items():
        if not os.path.lexists(f"{folder}/{name}"):
            templated.put(f"{folder}/{name}", templated.fill(name, template, _values(facts)))
    if os.path.isdir(folder):
        os.utime(folder)


def write_facts(layout: Layout, session: str, facts: dict[str, object]) -> None:
    """Whatever else metadata.yaml holds stays. One that cannot be parsed is left alone."""
    path = layout.at(f"{folder_of(session)}/{METADATA}")
    if templated.is_written(path):
        from stepwell.store.records.frontmatter import Page

        try:
            saved = files.normalised(files.read_text(path)).removeprefix("---\n").rstrip("\n")
            page = Page(f"---\n{saved}\n---\n", path)
            changes = {key: value for key, value in facts.items() if value not in (None, page.fields.get(key))}
            if changes and not page.body:
                files.write(path, Page(page.edited(changes), path).yaml)
        except BadFile:
            return
    elif template := templated.templates(layout, "run").get(METADATA):
        templated.put(path, templated.fill(METADATA, template, _values(facts)))


def learnings(layout: Layout, session: str) -> list[str]:
    """What the session listed under `learnings` in metadata.yaml."""
    path = layout.at(f"{folder_of(session)}/{METADATA}")
    if not templated.is_written(path):
        return []
    from stepwell.store.records.frontmatter import format_yaml, parse_yaml

    try:
        values = parse_yaml(files.normalised(files.read_text(path)), path)
    except BadFile:
        return []  # the journal still gets the file, whole
    listed = values.get("learnings") if isinstance(values, dict) else None
    # An unquoted `- Rule: reason` is a mapping to YAML, and a sentence to its writer.
    items = filter(None, listed if isinstance(listed, list) else [listed])
    return [text for each in items if (text := (each if isinstance(each, str) else format_yaml(each)).strip())]


def written_files(layout: Layout, session: str) -> list[str]:
    """Full paths of the templated files that somebody wrote in. Other files that were put there stay private."""
    paths = (layout.at(f"{folder_of(session)}/{name}") for name in templated.templates(layout, "run"))
    return [path for path in paths if templated.is_written(path)]


def prune(layout: Layout) -> None:
    """Remove old folders that nobody wrote in, a few at a time."""
    oldest = time.time() - KEPT_DAYS * 24 * 3600
    left = _PRUNED_AT_ONCE
    for name in files.names_in(layout.at(_RUNS)):
        folder = layout.at(f"{_RUNS}/{name}")
        try:
            if os.stat(folder).st_mtime >= oldest:
                continue
            untouched = templated.untouched_in(folder)
            if len(untouched) == len(os.listdir(folder)):
                templated.remove(folder, untouched)
            else:
                os.utime(folder)  # so that it is not read again at every start
        except OSError:
            continue  # not a folder, or another session is pruning too
        if not (left := left - 1):
            return


def _values(facts: dict[str, object]) -> dict[str, str]:
    # JSON is YAML, and needs no library that a hook could not afford.
    lines = "\n".join(f"{key}: {fastjson.dumps(value)}" for key, value in facts.items())
    return {"facts": lines, **{key: value for key, value in facts.items() if isinstance(value, str)}}
