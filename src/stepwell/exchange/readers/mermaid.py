"""The graph that `stepwell export mermaid` writes. It holds ids, titles, statuses and dependencies, and no more."""

from __future__ import annotations

import re

from stepwell.exchange.export.mermaid import BETWEEN, MARK, unescape
from stepwell.exchange.incoming import IncomingTask, SourceData
from stepwell.exchange.readers import entries
from stepwell.exchange.readers.source import Source
from stepwell.model.errors import BadFile

_NODE = re.compile(rf'(t[0-9]+)\["(\S+){BETWEEN}([^"]*)"\]')
_EDGE = re.compile(r"(t[0-9]+) --> (t[0-9]+)")
_CLASS = re.compile(r"class (t[0-9]+) (\w+)")
_LAYOUT = re.compile(r"flowchart |subgraph |classDef |end$|%%|$")


def recognises(source: Source) -> bool:
    return source.text.lstrip().startswith("flowchart") and MARK in source.text[:200]


def read(source: Source) -> SourceData:
    tasks: dict[str, IncomingTask] = {}
    for number, line in enumerate(map(str.strip, source.text.split("\n")), 1):
        if node := _NODE.fullmatch(line):
            tasks[node[1]] = IncomingTask(id=unescape(node[2]), title=unescape(node[3]))
        elif (edge := _EDGE.fullmatch(line)) and edge[1] in tasks and edge[2] in tasks:
            after = tasks[edge[2]].after = tasks[edge[2]].after or []
            after.append(tasks[edge[1]].id)
        elif (style := _CLASS.fullmatch(line)) and style[1] in tasks:
            entries.set_status(tasks[style[1]], style[2])
        elif not _LAYOUT.match(line):
            raise BadFile(source.path, number, "`stepwell export mermaid` writes no such line")
    return SourceData(tasks=list(tasks.values()))
