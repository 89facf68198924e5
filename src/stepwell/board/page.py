"""The board as one HTML page. Users' text reaches it only as JSON, and the script only ever sets it as text."""

from __future__ import annotations

import base64
import hashlib
import json
from importlib import resources
from string import Template
from typing import Any

# In the order in which they are joined.
_SCRIPTS = (
    "vendor/preact", "vendor/dagre", "elements", "source", "drafts", "marks", "comments", "prose", "diff", "proof",
    "decision", "accept_all", "work_parts", "work", "review", "filter", "graph", "project", "place", "keys", "bar",
    "board",
)  # fmt: skip
_STYLES = ("base", "project", "review", "code")
# By these, a page of any release is known.
_MARKS = (b"<title>Stepwell</title>", b'<script id="data" type="application/json">{"project":')


def served_page(data: dict[str, Any]) -> str:
    """It asks its server for the rest, and keeps itself current."""
    return _page(data, connect="'self'")


def saved_page(data: dict[str, Any]) -> str:
    return _page(data, connect="'none'")


def is_page(content: bytes) -> bool:
    return content.startswith(b"<!doctype html>") and all(mark in content for mark in _MARKS)


def _page(data: dict[str, Any], *, connect: str) -> str:
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    style = "".join(_asset(f"{name}.css") for name in _STYLES)
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; connect-src {connect}; "
        "base-uri 'none'; form-action 'none'"
    )
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return Template(_asset("board.html")).substitute(policy=policy, style=style, script=script, data=text)


def _asset(name: str) -> str:
    return resources.files("stepwell.board").joinpath(f"assets/{name}").read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
