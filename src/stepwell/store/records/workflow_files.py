"""Reading workflows: those that ship, and the project's own, which replace any of the same name."""

from __future__ import annotations

import os
import re
from typing import Annotated, Any, NoReturn

import msgspec

from stepwell.model.errors import BadFile, Problem, Refused
from stepwell.model.text import did_you_mean
from stepwell.model.workflow import MODES, NEEDS, SUBJECTS, Chart, Stage, Transition, Workflow, stage_of, workflow_of
from stepwell.store.layout import RECORDS, Layout
from stepwell.store.records.config_parser import line_of_key, parse_toml
from stepwell.system import files

WORKFLOWS = f"{RECORDS}/workflows"
SHIPPED = os.path.join(os.path.dirname(os.path.dirname(os.path.dirname(__file__))), "workflows")
MAX_STAGES = 100

_NAME = re.compile(r"[a-z][a-z0-9_-]*")
_NAME_RULE = "must be lower-case letters, digits, hyphens and underscores"
_TEXTS, _TABLE = list[str], dict[str, Any]
_WORKFLOW_KEYS = {"description": str, "entries": _TEXTS, "stages": _TABLE}
_STAGE_KEYS = {
    "instructions": str, "writes": _TEXTS, "commits": bool, "needs": _TEXTS, "optional": bool, "end": bool,
    "review": bool, "rounds": Annotated[int, msgspec.Meta(ge=1)], "next": _TABLE,
}  # fmt: skip
_TRANSITION_KEYS = {
    "workflow": str, "mode": str, "when": str, "subject": str, "question": str, "needs": _TEXTS, "checks_first": bool,
}  # fmt: skip
_CHOICES = {"mode": MODES, "subject": SUBJECTS, "needs": NEEDS}

Keys = tuple[str, ...]


def load_workflow(layout: Layout | None, name: str) -> dict[str, Workflow]:
    """The workflow, then those that it leads into. Without a layout, only shipped ones are found."""
    paths = _paths(layout)
    if name not in paths:
        message = f"There is no workflow `{name}`.{did_you_mean(name, list(paths))}"
        raise Refused("no-such-workflow", message, f"Use one of {', '.join(paths)}, or define it in {WORKFLOWS}/.")
    sources: dict[str, _Source] = {}
    pending = [name]
    for each in pending:
        if each in paths and each not in sources:
            sources[each] = _Source(each, *paths[each])
            pending += [workflow_of(way.to) for stage in sources[each].workflow.stages for way in stage.next]
    workflows = {each: source.workflow for each, source in sources.items()}
    chart = Chart(workflows)
    for source in sources.values():
        source.check_targets(chart)
    for source in sources.values():
        source.check_paths(chart)
    return workflows


def load_workflows(layout: Layout | None) -> tuple[dict[str, Workflow], list[Problem]]:
    """Every workflow that can be read, and what is wrong with the others."""
    workflows, problems = {}, []
    for name in _paths(layout):
        try:
            workflows[name] = load_workflow(layout, name)[name]
        except BadFile as error:
            if error.problem not in problems:
                problems.append(error.problem)
    return workflows, problems


def _paths(layout: Layout | None) -> dict[str, tuple[str, str]]:
    """Each workflow's file, and the name to show for it."""
    folders = {SHIPPED: SHIPPED, **({layout.at(WORKFLOWS): WORKFLOWS} if layout else {})}
    return {
        name.lower().removesuffix(".toml"): (f"{folder}/{name}", f"{shown}/{name}")
        for folder, shown in folders.items()
        for name in files.names_in(folder)
        if name.lower().endswith(".toml")
    }


class _Source:
    """One workflow's file, kept so that a fault can be given its line."""

    def __init__(self, name: str, path: str, shown: str) -> None:
        self.name, self.shown = name, shown
        self.text = files.normalised(files.read_text(path, shown))
        if not _NAME.fullmatch(name):
            self._fail((), f"the file's name {_NAME_RULE}")
        values = self._table((), parse_toml(self.text, shown), _WORKFLOW_KEYS)
        tables = values.pop("stages", {})
        if not 0 < len(tables) <= MAX_STAGES:
            self._fail(("stages",), f"a workflow has 1 to {MAX_STAGES} stages, each a `[stages.NAME]` table")
        self.workflow = Workflow(name=name, stages=[self._stage(*each) for each in tables.items()], **values)

    def check_targets(self, chart: Chart) -> None:
        names = self.workflow.stage_names
        for entry in self.workflow.entries:
            if entry not in names:
                self._fail(("entries",), f"unknown stage `{entry}`.{did_you_mean(entry, names)}")
        for stage in self.workflow.stages:
            for way in stage.next:
                target, other = stage_of(way.to), chart.workflows.get(workflow_of(way.to))
                keys = ("stages", stage.name, "next", target)
                if other is None:
                    self._fail(keys, f"unknown workflow `{workflow_of(way.to)}`")
                if way.to not in chart.stages:
                    self._fail(keys, f"unknown stage `{target}`.{did_you_mean(target, other.stage_names)}")
                if way.to == f"{self.name}.{stage.name}":
                    self._fail(keys, f"stage `{target}` leads to itself")

    def check_paths(self, chart: Chart) -> None:
        reach = {name: chart.paths_from(f"{self.name}.{name}") for name in self.workflow.stage_names}
        for name in reach:
            if not any(f"{self.name}.{name}" in reach[beginning] for beginning in self.workflow.beginnings):
                self._fail(("stages", name), f"stage `{name}` is unreachable: no transition leads to it")
        for name, places in reversed(reach.items()):
            if not any(chart.stages[place].end for place in places):
                self._fail(("stages", name), f"stage `{name}` leads to no end: give a last stage `end = true`")

    def _stage(self, name: str, table: object) -> Stage:
        keys = ("stages", name)
        if not _NAME.fullmatch(name):
            self._fail(keys, f"a stage's name {_NAME_RULE}")
        values = self._table(keys, table, _STAGE_KEYS)
        ways = []
        for target, settings in values.pop("next", {}).items():
            way = self._table((*keys, "next", target), settings, _TRANSITION_KEYS)
            ways.append(Transition(to=f"{way.pop('workflow', self.name).lower()}.{target}", **way))
        if "writes" in values:
            values["writes"] = [path.replace("\\", "/").removeprefix("./") for path in values["writes"]]
        return Stage(name=name, next=ways, **values)

    def _table(self, keys: Keys, table: object, shape: dict[str, Any]) -> dict[str, Any]:
        values = {}
        for key, value in self._value(keys, table, _TABLE).items():
            if key not in shape:
                self._fail((*keys, key), f"unknown key `{key}`.{did_you_mean(key, list(shape))}")
            values[key] = self._value((*keys, key), value, shape[key])
            if key in _CHOICES and not set(value if isinstance(value, list) else [value]) <= set(_CHOICES[key]):
                self._fail((*keys, key), f"`{key}` takes {', '.join(_CHOICES[key])}")
        return values

    def _value(self, keys: Keys, value: object, kind: Any) -> Any:
        try:
            return msgspec.convert(value, kind)
        except msgspec.ValidationError as error:
            self._fail(keys, f"`{'.'.join(keys)}`: {error}")

    def _fail(self, keys: Keys, message: str) -> NoReturn:
        # A stage is named in other stages' transitions too, so the search begins at its own table.
        table = re.search(rf"^[ \t\[]*stages\.{re.escape(keys[1])}[ \t]*[\].=]", self.text, re.M) if keys[1:] else None
        start = table.start() if table else 0
        line = self.text.count("\n", 0, start) + line_of_key(self.text[start:], keys)
        raise BadFile(self.shown, line, message)
