"""The content that approvals are bound to, as digests."""

from __future__ import annotations

from stepwell.core.queue import load_queue
from stepwell.store.records import task_notes
from stepwell.system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.config import Check
    from stepwell.store.project import Project

_FILES = {"plan": task_notes.PLAN, "notes": task_notes.ACTIVE_CONTEXT}
_LIST_MARKS = " \t>-*+0123456789.)"


def digest(*parts: str) -> str:
    from hashlib import sha256

    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]


def current(project: Project, covers: str, target: str) -> str:
    """The digest of a task's `plan`, `notes` or `halt`, or of the `work` or the `checks`; empty for anything else."""
    if covers in _FILES:
        return digest(comparable(read(project, covers, target)))
    if covers == "work":
        from stepwell.core.content import read_content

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
    return f"{task_notes.folder_of(task_id)}/{_FILES[covers]}"


def read(project: Project, covers: str, task_id: str) -> str:
    """A task's plan or notes; empty while nobody has written in them."""
    return task_notes.read_written(project.layout, task_id, _FILES[covers]) or ""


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
        + (f" (paths {' '.join(f'`{each}`' for each in sorted(set(check.paths)))})" if check.paths else "")
        for check in checks
    )
    return ", ".join(sorted(lines)) or "none"
