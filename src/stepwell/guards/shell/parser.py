"""From shell text to the simple commands and redirections in it, by tree-sitter's Bash grammar."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from stepwell.guards.shell.command import UNKNOWN, Scope, Script, Write, inner_scripts, join

_MAX_NESTING = 8
_OWN_SCOPE = ("subshell", "command_substitution", "process_substitution")
_WRITING = {">": "replaces", ">|": "replaces", "&>": "replaces", ">&": "replaces", ">>": "appends", "&>>": "appends"}
_MAX_VALUE = 4096


def parse_script(text: str, cwd: str, environment: Mapping[str, str]) -> Script:
    """Scripts given to `sh -c` and the like are included. Branches and loops count as if each ran once."""
    script = Script(commands=[], redirects=[])
    _Reader(script, environment).read(text, Scope(cwd, {}), 0)
    return script


class _Reader:
    def __init__(self, script: Script, environment: Mapping[str, str]) -> None:
        self.script, self.environment = script, environment
        self.parser = Parser(Language(tree_sitter_bash.language()))

    def read(self, text: str, scope: Scope, depth: int) -> None:
        # A stack, since a long `a && b && ...` nests deeper than Python may recurse.
        pending: list[tuple[Node, Scope, list[Node]]] = [(self._parsed(text), scope, [])]
        while pending:
            node, scope, redirects = pending.pop()
            children, heir = node.named_children, None
            if node.type in _OWN_SCOPE:
                scope = Scope(scope.cwd, scope.variables)
            elif node.type == "redirected_statement":
                heir, redirects = node.child_by_field_name("body"), node.children_by_field_name("redirect")
            elif node.type in ("list", "pipeline") and children:
                heir = children[-1]  # the grammar hangs the last command's redirections on the whole
            elif node.type == "command":
                self._command(node, scope, redirects, depth)
                children = [part for child in children for part in _inside_assignment(child)]
            elif node.type == "file_redirect":
                self._redirect(node, scope)
            elif node.type == "variable_assignment":
                scope.variables.update([self._assignment(node, scope)])
            elif node.type == "unset_command":
                scope.variables.update(dict.fromkeys(map(_text, children)))
            elif node.type == "for_statement" and (values := node.children_by_field_name("value")):
                scope.variables[_text(children[0])] = self._word(values[0], scope)
            pending += [(child, scope, redirects if child == heir else []) for child in reversed(children)]

    def _parsed(self, text: str) -> Node:
        """The grammar drops a lone `-` before a redirection, and after a long pipeline may read past a line's end."""
        source = re.sub(r" - (?=<<|\d>)", " '-' ", text).encode(errors="replace")
        root = self.parser.parse(source).root_node
        for _ in range(_MAX_NESTING if "|" in text and "\n" in text else 0):
            if not (ends := sorted(_missed_ends(root, source))):
                break
            source = b";".join(source[start:end] for start, end in pairwise((0, *ends, len(source))))
            root = self.parser.parse(source).root_node
        return root

    def _command(self, node: Node, scope: Scope, redirects: list[Node], depth: int) -> None:
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        fed = ""
        for redirect in (*node.children_by_field_name("redirect"), *redirects):
            # The grammar takes the words after a redirection for more of its destinations.
            parts += redirect.children_by_field_name("destination")[1:] + redirect.children_by_field_name("argument")
            if redirect.type == "herestring_redirect" and redirect.named_children:
                fed = self._word(redirect.named_children[-1], scope)
            fed += "".join(_text(child) for child in redirect.children if child.type == "heredoc_body")
        own = [self._assignment(child, scope) for child in node.children if child.type == "variable_assignment"]
        words = [word for part in parts for word in self._words(part, scope)]
        command = scope.run(words, dict(own), fed, self.environment)
        self.script.commands.append(command)
        for text in inner_scripts(command) if depth < _MAX_NESTING else []:
            self.read(text.replace(UNKNOWN, "${__unknown}"), Scope(command.cwd, command.variables), depth + 1)

    def _redirect(self, node: Node, scope: Scope) -> None:
        operator = next((child.type for child in node.children if not child.is_named), "")
        destination = node.child_by_field_name("destination")
        if operator in _WRITING and destination and not (operator == ">&" and destination.type == "number"):
            path = join(scope.cwd, self._word(destination, scope))
            self.script.redirects.append(Write(path=path, how=_WRITING[operator]))

    def _assignment(self, node: Node, scope: Scope) -> tuple[str, str]:
        value = node.child_by_field_name("value")
        text = self._word(value, scope) if value else ""
        return _text(node.children[0]), text if len(text) <= _MAX_VALUE else UNKNOWN

    def _words(self, node: Node, scope: Scope) -> list[str]:
        inner = node.children[0] if node.type == "command_name" and node.children else node
        word = self._word(inner, scope)
        return word.split() if inner.type in ("simple_expansion", "expansion") else [word]

    def _word(self, node: Node, scope: Scope) -> str:
        text = _text(node)
        if node.type in ("word", "number"):
            if text == "~" or text.startswith("~/"):
                text = self.environment.get("HOME", UNKNOWN) + text[1:]
            return re.sub(r"\\(.)", r"\1", text)
        if node.type in ("raw_string", "ansi_c_string"):
            return text[text.index("'") + 1 : -1]
        if node.type == "string":
            return self._string(node, scope)
        if node.type == "concatenation":
            return "".join(self._word(child, scope) for child in node.children)
        if node.type in ("simple_expansion", "expansion"):
            name = text.strip("${}")
            known = scope.cwd if name == "PWD" else scope.variables.get(name, self.environment.get(name))
            return UNKNOWN if known is None else known
        if text == "$(git rev-parse --show-toplevel)":
            return _top_level(scope.cwd)
        return scope.cwd if text == "$(pwd)" else UNKNOWN

    def _string(self, node: Node, scope: Scope) -> str:
        """By offsets, since the grammar gives the line ends inside a string to none of its children."""
        source, parts, start = node.text or b"", [], 1
        for child in (*(each for each in node.named_children if each.type != "string_content"), None):
            end = child.start_byte - node.start_byte if child else len(source) - 1
            parts.append(re.sub(r'\\([$`"\\])', r"\1", source[start:end].decode(errors="replace")))
            if child:
                parts.append(self._word(child, scope))
                start = child.end_byte - node.start_byte
        return "".join(parts)


def _missed_ends(root: Node, source: bytes) -> Iterator[int]:
    """Where a line ends between the words of what was taken for one command."""
    pending = [root]
    while pending:
        node = pending.pop()
        pending += node.named_children
        if node.type in ("command", "file_redirect", "redirected_statement"):
            for left, right in pairwise(child for child in node.children if child.type != "comment"):
                if b"\n" in source[left.end_byte : right.start_byte].replace(b"\\\n", b"").replace(b"\\\r\n", b""):
                    yield left.end_byte


def _top_level(cwd: str) -> str:
    folders = () if UNKNOWN in cwd else (Path(cwd), *Path(cwd).parents)
    return next((str(folder) for folder in folders if os.path.exists(folder / ".git")), UNKNOWN)


def _inside_assignment(node: Node) -> list[Node]:
    """A variable set for one command does not outlast it, but its value may run others."""
    return node.children_by_field_name("value") if node.type == "variable_assignment" else [node]


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
