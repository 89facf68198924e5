"""The runners of Node.js. One probe, loaded through NODE_OPTIONS, finds out which of them it is in."""

from __future__ import annotations

import os
import re
import shlex

from stepwell.core.proof.runners import probes, wrappers
from stepwell.core.proof.runners.base import Run, Runner


class _OnNode(Runner):
    def ask(self, run: Run) -> None:
        if re.search(r"--(?:experimental-)?permission\b", run.text) or os.path.isdir(f"{run.folder}/node"):
            return  # under the permission model, Node.js would refuse to load the probe
        for name in os.listdir(probes.SOURCES):
            if name.endswith(".cjs"):
                probes.install(run, name, f"node/{name}")
        option = f'--require "{run.folder}/node/node_startup.cjs"'
        run.variables["NODE_OPTIONS"] = f"{run.variables.get('NODE_OPTIONS', '')} {option}".strip()
        if "NODE_OPTIONS" in run.text:  # the command sets its own, so ours is added again as Node.js starts
            add = f'[ -d "$STEPWELL_REPORTS" ] && export NODE_OPTIONS="$NODE_OPTIONS "{shlex.quote(option)}'
            wrappers.put_on_path(run, "node", f"case $NODE_OPTIONS in *node_startup.cjs*) ;; *) {add};; esac")


class Vitest(_OnNode):
    name = "vitest"
    words = ("vitest",)
    called = r"vitest(?:\.mjs)?"


class Jest(_OnNode):
    name = "jest"
    words = ("jest", " test")
    called = r"jest(?:\.js)?|(?:react-scripts|react-app-rewired|craco) test"


class Mocha(_OnNode):
    name = "mocha"
    words = ("mocha",)
    called = r"(?:_|ts-)?mocha(?:\.js)?"


class NodeTest(_OnNode):
    name = "node --test"
    words = ("--test",)
    called = r"(?:node|tsx)(?: [^&;|\n]*)? --test"
