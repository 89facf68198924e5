"""The content that approvals are bound to, as digests."""

from __future__ import annotations

from stepwell.store.layout import WORK
from stepwell.system import files
from stepwell.work.queue import load_queue

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.config import Check
    from stepwell.model.task import Task
    from stepwell.store.project import Project

_FILES = {"plan": "PLAN.md", "notes": "ACTIVE-CONTEXT.md"}
_LIST_MARKS = " \t>-*+0123456789.)"


def digest(*parts: str) -> str:
    from hashlib import sha256

    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]


def current(project: Project, covers: str, target: str) -> str:
    """The digest of a task's `plan`, `notes` or `halt`, or of the `work` or the `checks`; empty for anything else."""
    if covers in _FILES:
        return digest(comparable(read(project, covers, target)))
    if covers == "work":
        from stepwell.work.content import read_content

        return read_content(project).work
    if covers == "checks":
        return digest(describe_checks(project.config.checks))
    if covers == "halt":
        task = load_queue(project).by_id.get(target)
        return digest(task.title, task.halt or "") if task else ""
    return ""


def name_of(covers: str, target: str) -> str:
    """What a person would call it."""
    if covers in _FILES:
        return path_of(covers, target)
    return {"checks": "The set of checks", "halt": "The task"}.get(covers, "The work")


def path_of(covers: str, task_id: str) -> str:
    return f"{WORK}/{task_id}/{_FILES[covers]}"


def read(project: Project, covers: str, task_id: str) -> str:
    path = path_of(covers, task_id)
    return files.read_if_present(project.layout.at(path), path) or ""


def is_written(project: Project, covers: str, task: Task) -> bool:
    """Whether the task's plan or notes hold more than headings and comments."""
    first, *parts = files.normalised(read(project, covers, task.id)).split("<!--")
    text = "".join([first, *(part.partition("-->")[2] for part in parts)])
    return any(line.strip(f"{_LIST_MARKS}[]") and not line.startswith("#") for line in text.split("\n"))


def comparable(text: str) -> str:
    """Without what does not change a plan's meaning: ticked boxes, line ends and trailing space."""
    lines = []
    for line in files.normalised(text).strip().split("\n"):
        rest = line.lstrip(_LIST_MARKS)
        ticked = rest != line and rest[:3] in ("[x]", "[X]")
        lines.append((f"{line.removesuffix(rest)}[ ]{rest[3:]}" if ticked else line).rstrip())
    return "\n".join(lines)


def describe_checks(checks: list[Check]) -> str:
    """What decides a verdict. A time limit or the order of the checks does not."""
    lines = (
        f"{check.name} = `{check.command}`{' (tests)' * check.needs_tests}{check.junit and f' (junit {check.junit})'}"
        for check in checks
    )
    return ", ".join(sorted(lines)) or "none"
