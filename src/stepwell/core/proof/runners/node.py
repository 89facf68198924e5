"""The runners of Node.js. One probe, loaded through NODE_OPTIONS, finds out which of them it is in."""

from __future__ import annotations

from stepwell.core.proof.runners import probes
from stepwell.core.proof.runners.base import Run, Runner


class _OnNode(Runner):
    def ask(self, run: Run) -> None:
        probes.ask_node(run)


class Vitest(_OnNode):
    name = "vitest"
    called = r"vitest(?:\.mjs)?"


class Jest(_OnNode):
    name = "jest"
    called = r"jest(?:\.js)?|(?:react-scripts|react-app-rewired|craco) test"


class Mocha(_OnNode):
    name = "mocha"
    called = r"(?:_|ts-)?mocha(?:\.js)?"


class NodeTest(_OnNode):
    name = "node --test"
    called = r"(?:node|tsx)(?: [^&;|\n]*)? --test"
