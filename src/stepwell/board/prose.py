"""Markdown as a tree that the page builds its elements from. HTML stays text, and images are named but never loaded."""

from __future__ import annotations

from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from stepwell.board import code
from stepwell.model.text import clip
from stepwell.review.unseen import visible

MAX_CHARACTERS = 100_000

Node = str | list[Any]  # text, or a tag, its attributes and its children

_MAX_DEPTH = 24
# Link definitions are shown too: they are a common way to write what a reader is not meant to see.
_PARSER = MarkdownIt("js-default", {"maxNesting": _MAX_DEPTH + 2, "inline_definitions": True})
_BOXES = {"[ ] ": "\u2610 ", "[x] ": "\u2611 ", "[X] ": "\u2611 "}
_QUOTE_LIMIT = 80


def prose_tree(text: str) -> list[Node]:
    """A block that can take a comment is wrapped in `block`, with the number and the text of its first line."""
    source = visible(text[:MAX_CHARACTERS].removeprefix("\ufeff").replace("\r\n", "\n"))
    tokens = _PARSER.parse(source)
    tree: list[Node] = [["pre", {}, source]]  # past its limit on nesting, the parser drops text
    if all(each.level < _MAX_DEPTH for token in tokens for each in (token, *(token.children or ()))):
        tree = _children(SyntaxTreeNode(tokens), source.split("\n"))
    if len(text) > MAX_CHARACTERS:
        tree.append(["p", {"class": "left-out"}, f"The text is cut after {MAX_CHARACTERS:,} characters."])
    return tree


def _children(node: SyntaxTreeNode, lines: list[str]) -> list[Node]:
    return [each for child in node.children for each in _nodes(child, lines)]


def _nodes(node: SyntaxTreeNode, lines: list[str]) -> list[Node]:
    def block(element: Node) -> list[Node]:
        first = node.map[0] if node.map else 0
        return [["block", {"line": first + 1, "quote": clip(lines[first].strip(), _QUOTE_LIMIT)}, element]]

    match node.type:
        case "text":
            return [node.content]
        case "softbreak":
            return ["\n"]
        case "inline":
            return _with_box(_children(node, lines))
        case "code_inline":
            return [["code", {}, node.content]]
        case "image":
            return [["span", {"class": "image"}, f"[image: {node.content}] ({node.attrs['src']})"]]
        case "link":
            return _link(str(node.attrs["href"]), node.attrs.get("title"), _children(node, lines))
        case "definition":
            return block(["pre", {}, "\n".join(lines[slice(*node.map or (0, 0))])])
        case "fence" | "code_block":
            return block(["pre", {}, *_code(node.content, node.info)])
        case "heading":  # the page's own headings come first
            return block([f"h{min(int(node.tag[1]) + 3, 6)}", {}, *_children(node, lines)])
        case "paragraph" | "table":
            return block([node.tag, {}, *_children(node, lines)])
    return [[node.tag, {"start": node.attrs["start"]} if "start" in node.attrs else {}, *_children(node, lines)]]


def _with_box(nodes: list[Node]) -> list[Node]:
    first = nodes[0] if nodes else None
    return [_BOXES[first[:4]] + first[4:], *nodes[1:]] if isinstance(first, str) and first[:4] in _BOXES else nodes


def _link(address: str, title: object, children: list[Node]) -> list[Node]:
    titled: list[Node] = [f" ({title})"] if title else []
    if not address.startswith(("https://", "http://")):
        return [*children, f" ({address})", *titled]
    return [["a", {"href": address, "title": address, "rel": "noreferrer", "target": "_blank"}, *children], *titled]


def _code(text: str, info: str) -> list[Node]:
    language = next(iter(info.split()), "")
    rows = code.coloured(text.removesuffix("\n").split("\n"), code.lexer_for(language=language) if language else None)
    pieces = [piece for row in rows for piece in (*row, ("", "\n"))]
    return [["span", {"class": colour}, text] if colour else text for colour, text in pieces[:-1]]
