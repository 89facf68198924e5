"""Probes are small programs that ride inside a runner, reached through the environment, and report its tests.

A probe finds its folder in STEPWELL_REPORTS, and what to run in `selection.json` there. It makes an empty `*.cases`
file when the runner starts, and fills it with a JSON list of cases, or a cause, when the runner ends.
"""

from __future__ import annotations

import json
import os
import shutil
import sys
from collections.abc import Iterator
from functools import cache

import stepwell
from stepwell.core.proof.runners.base import Case, Run, Unreadable, read_report

SOURCES = os.path.join(os.path.dirname(stepwell.__file__), "templates", "probes")


def prepare(run: Run) -> None:
    chosen = run.only and {os.path.realpath(f"{run.root}/{file}"): names for file, names in run.only.by_file().items()}
    with open(f"{run.folder}/selection.json", "w", encoding="utf-8") as file:
        json.dump(chosen, file)
    run.variables["STEPWELL_REPORTS"] = run.folder


def install(run: Run, source: str, target: str) -> str:
    path = f"{run.folder}/{target}"
    os.makedirs(os.path.dirname(path), exist_ok=True)
    return shutil.copyfile(f"{SOURCES}/{source}", path)


def read(run: Run) -> Iterator[list[Case]]:
    relative = cache(run.relative)

    def case(line: dict[str, str]) -> Case:
        name = line.get("name", "").replace(f"{run.root}/", "")  # a title with a path is the same in every worktree
        return Case(**{**line, "file": relative(line["file"]), "name": name, "outcome": sys.intern(line["outcome"])})

    for path in run.reports(".cases"):
        try:
            cases = json.loads(read_report(path).decode(errors="replace"), object_hook=case)
        except ValueError:
            raise Unreadable("the runner ended before it had reported its tests") from None
        if isinstance(cases, str):
            raise Unreadable(cases)
        yield cases
