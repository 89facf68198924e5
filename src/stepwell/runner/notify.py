"""`[run] notify`: the user's own way to hear of a run."""

from __future__ import annotations

from stepwell.model.text import clip, one_line
from stepwell.store.project import Project
from stepwell.store.state import paths
from stepwell.system import files, process
from stepwell.system.git import child_environment

_SECONDS = 60


def notify(project: Project, event: str, report: str) -> str | None:
    """Returns what went wrong, if anything. A run does not fail for that."""
    if not (command := project.config.run.notify.strip()):
        return None
    folder = paths.run_folder(project.layout)
    files.write(f"{folder}/report.txt", f"{report}\n".encode(errors="replace"), durable=False)
    code = process.run_program(
        ["/bin/sh", "-c", command],
        child_environment(STEPWELL_EVENT=event),
        cwd=project.root,
        log=f"{folder}/notify.log",
        timeout=_SECONDS,
        tick=lambda _: None,
        stdin=f"{folder}/report.txt",
    )
    if code == 0:
        return None
    verdict = f"timed out after {_SECONDS} s" if code is None else f"ended with exit code {code}"
    said = one_line(process.read_tail(f"{folder}/notify.log", 1000))
    return f"The `[run] notify` command {verdict}. {clip(said, 300)}".strip()
