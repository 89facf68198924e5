"""The board as one HTML page. Users' text reaches it only as JSON, and the script only ever sets it as text."""

from __future__ import annotations

import base64
import hashlib
import json
from importlib import resources
from string import Template
from typing import Any

_SCRIPTS = ("elements.js", "graph.js", "board.js")
# By these, a page of any release is known.
_MARKS = (b"<title>Stepwell</title>", b'<script id="data" type="application/json">{"project":')


def render_page(project: dict[str, Any], details: dict[str, Any] | None = None) -> str:
    """With `details` the page is self-contained; without, it asks its server for them and keeps itself current."""
    script, style = "".join(map(_asset, _SCRIPTS)), _asset("board.css")
    connect = "'self'" if details is None else "'none'"
    policy = f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; connect-src {connect}"
    data = json.dumps({"project": project, "details": details}, separators=(",", ":")).replace("<", "\\u003c")
    return Template(_asset("board.html")).substitute(policy=policy, style=style, script=script, data=data)


def is_page(content: bytes) -> bool:
    return content.startswith(b"<!doctype html>") and all(mark in content for mark in _MARKS)


def _asset(name: str) -> str:
    return resources.files("stepwell.board").joinpath(f"assets/{name}").read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
