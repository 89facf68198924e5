"""Probes are small programs that ride inside a runner, reached through the environment, and report its tests.

A probe finds its folder in STEPWELL_REPORTS, and what to run in `selection.json` there. It makes an empty `*.cases`
file when the runner starts, and fills it with a JSON list of cases, or a cause, when the runner ends.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from functools import cache

import stepwell
from stepwell.core.proof.runners import wrappers
from stepwell.core.proof.runners.base import Case, Run, Unreadable, read_report

_SOURCES = os.path.join(os.path.dirname(stepwell.__file__), "templates", "probes")


def prepare(run: Run) -> None:
    chosen = run.only and {os.path.realpath(f"{run.root}/{file}"): names for file, names in run.only.by_file().items()}
    with open(f"{run.folder}/selection.json", "w", encoding="utf-8") as file:
        json.dump(chosen, file)
    run.variables["STEPWELL_REPORTS"] = run.folder


def install(run: Run, source: str, target: str) -> str:
    path = f"{run.folder}/{target}"
    os.makedirs(os.path.dirname(path), exist_ok=True)
    return shutil.copyfile(f"{_SOURCES}/{source}", path)


def ask_python(run: Run, probe: str) -> None:
    install(run, probe, f"python/{probe}")
    install(run, "python_report.py", "python/python_report.py")
    folder = os.path.dirname(install(run, "python_startup.py", "python/sitecustomize.py"))
    entries = run.variables["PYTHONPATH"].split(os.pathsep) if run.variables.get("PYTHONPATH") else []
    if folder not in entries:
        # A scratch worktree's own `sitecustomize` stays first, and runs the next.
        entries.insert(bool(entries) and os.path.exists(f"{entries[0]}/stepwell-places"), folder)
        run.variables["PYTHONPATH"] = os.pathsep.join(entries)


def ask_node(run: Run) -> None:
    if re.search(r"--(?:experimental-)?permission\b", run.text) or os.path.isdir(f"{run.folder}/node"):
        return  # under the permission model, Node.js would refuse to load the probe
    for name in os.listdir(_SOURCES):
        if name.endswith(".cjs"):
            install(run, name, f"node/{name}")
    option = f'--require "{run.folder}/node/node_startup.cjs"'
    run.variables["NODE_OPTIONS"] = f"{run.variables.get('NODE_OPTIONS', '')} {option}".strip()
    if "NODE_OPTIONS" in run.text:  # the command sets its own, so ours is added again as Node.js starts
        add = f'[ -d "$STEPWELL_REPORTS" ] && export NODE_OPTIONS="$NODE_OPTIONS "{shlex.quote(option)}'
        wrappers.put_on_path(run, "node", f"case $NODE_OPTIONS in *node_startup.cjs*) ;; *) {add};; esac")


def read(run: Run) -> Iterator[list[Case]]:
    relative = cache(run.relative)
    for path in run.reports(".cases"):
        try:
            lines = json.loads(read_report(path))
        except ValueError:
            raise Unreadable("the runner ended before it had reported its tests") from None
        if isinstance(lines, str):
            raise Unreadable(lines)
        yield [Case(**{**line, "file": relative(line["file"])}) for line in lines]
