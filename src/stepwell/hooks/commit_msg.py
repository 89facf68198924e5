"""Git's commit-msg hook. Nothing but a wrong message refuses a commit: no fault of Stepwell's ever does."""

from __future__ import annotations

import os
import sys

from stepwell.core.projects import project_at
from stepwell.core.queue import load_queue
from stepwell.core.task_branch import is_on_its_branch
from stepwell.hosts.identity import find_actor
from stepwell.model.commit_message import (
    RECORDS_TRAILER,
    REFUSED_EXIT_CODE,
    TASK_TRAILER,
    kept_lines,
    objection,
    scoped_subject,
    written_by_git,
)
from stepwell.model.config import CommitConfig
from stepwell.store.layout import CONFIG, find_repository
from stepwell.store.state import events, hook_state
from stepwell.system.git import Git

_AUTO_COMMENT_CHARACTERS = "#;@!$%^&|:"


def run(message_file: str) -> int:
    layout = find_repository(os.getcwd())
    if (
        not (layout and layout.is_initialised)
        or hook_state.read_pause(layout)
        or Git(layout.root).operation_under_way()
    ):
        return 0
    project = project_at(layout)
    project.require_config()
    with open(message_file, encoding="utf-8", errors="replace") as file:
        lines = _lines_kept(project.git, file.read())
    if (
        not lines
        or project.config.commit.style == "off"
        or any(line.startswith(f"{RECORDS_TRAILER}: ") for line in lines[1:])
    ):
        return 0
    queue = load_queue(project)
    task = queue.active if queue.active and is_on_its_branch(project, queue.active.id) else None
    # An unreadable file could be the very step that is named.
    problem = objection(
        lines[0],
        project.config.commit,
        in_task=bool(task),
        names_task=lambda ref: bool(queue.matching(ref) or queue.problems),
    )
    if problem:
        actor = find_actor(layout.root)
        events.record(
            layout, actor, "refusal", f"commit message: {problem}", task=task.id if task else None, hook="commit-msg"
        )
        config = project.config.commit
        template = config.subject if config.style == "task" else CommitConfig.subject
        example = scoped_subject(
            "what changed", kind=None, default_kind="feat", scope=task.ref if task else "2.3", template=template
        )
        sys.stderr.write(
            f"Stepwell refused this commit message: {problem}.\n"
            f"Hint: write it like `{example}`. The rule is `[commit] style` in {CONFIG}, "
            "and `subject` there sets another form.\n"
        )
        return REFUSED_EXIT_CODE
    if task and not written_by_git(lines[0]):
        # In front of the user's own: rules about a sign-off look at the last line.
        options = ("--in-place", "--no-divider", "--where", "start", "--if-exists", "doNothing")
        trailer = ("--trailer", f"{TASK_TRAILER}: {task.id}")
        project.git.run("interpret-trailers", *options, *trailer, os.path.abspath(message_file))
    return 0


def _lines_kept(git: Git, message: str) -> list[str]:
    # Git sets GIT_EDITOR to `:` when it opens no editor, and then it keeps lines that look like comments.
    if os.environ.get("GIT_EDITOR", "").partition(" ")[0] == ":" and git.ask("config", "commit.cleanup") != "strip":
        return kept_lines(message, "\0")
    comment = git.ask("config", "core.commentString") or git.ask("config", "core.commentChar") or "#"
    if comment == "auto":
        starts = (line[0] for line in message.splitlines()[1:] if line[1:2] in (" ", "\t"))
        comment = next((start for start in starts if start in _AUTO_COMMENT_CHARACTERS), "#")
    return kept_lines(message, comment)
