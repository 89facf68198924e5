"""Finds the error codes in the source, and makes their table from the meanings in error_codes.toml."""

import ast
import sys
import tomllib
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src/stepwell"
MEANINGS = Path(__file__).with_suffix(".toml")

# The few codes that the source computes, by the expression that gives them.
COMPUTED = {
    "f'no-{need}'": ("no-plan", "no-notes"),
    "missing[0][0]": ("bad-file", "open-steps", "open-blocker", "no-evidence", "dirty-tree"),
    "code": (),  # a parameter, whose default and arguments are found where they are written
}


def codes_in(modules):
    """The codes of `Refused` and its subclasses, of `code=` parameters, and of errors written as plain JSON."""
    nodes = [node for module in modules for node in ast.walk(module)]
    subclasses = [
        node for node in nodes if isinstance(node, ast.ClassDef) and "Refused" in map(ast.unparse, node.bases)
    ]
    given, taking_a_code = [], {"Refused"}
    for subclass in subclasses:
        own = [call.args[0] for call in ast.walk(subclass) if _is_call(call, {"super().__init__"})]
        given += own
        if not own:
            taking_a_code.add(subclass.name)
    # A refusal has a code and a message. An unrelated exception of the same name has only a message.
    given += [call.args[0] for call in nodes if _is_call(call, taking_a_code) and len(call.args) >= 2]
    codes = {code for expression in given for code in _values(expression)}
    return codes | {value.value for node in nodes for value in _named_code(node) if _is_text(value)}


def _is_call(node, names):
    return isinstance(node, ast.Call) and ast.unparse(node.func) in names


def _is_text(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _values(expression):
    if _is_text(expression):
        return [expression.value]
    if isinstance(expression, ast.IfExp):
        return [*_values(expression.body), *_values(expression.orelse)]
    if (text := ast.unparse(expression)) not in COMPUTED:
        sys.exit(f"An error code is computed by `{text}`: list its values under COMPUTED in scripts/error_codes.py")
    return COMPUTED[text]


def _named_code(node):
    if isinstance(node, ast.keyword) and node.arg == "code":
        return [node.value]
    if isinstance(node, ast.arguments):
        return [default for each, default in zip(node.kwonlyargs, node.kw_defaults, strict=True) if each.arg == "code"]
    if isinstance(node, ast.Dict):
        return [
            value for key, value in zip(node.keys, node.values, strict=True) if _is_text(key) and key.value == "code"
        ]
    return []


def tables(codes, sections):
    explained = [code for meanings in sections.values() for code, meaning in meanings.items() if meaning]
    if missing := codes - set(explained):
        sys.exit(f"These error codes need a meaning in scripts/error_codes.toml: {', '.join(sorted(missing))}")
    if extra := {code for code in explained if code not in codes or explained.count(code) > 1}:
        sys.exit(f"These codes in scripts/error_codes.toml are unused or listed twice: {', '.join(sorted(extra))}")
    for heading, meanings in sections.items():
        yield f"## {heading}\n\n| Code | Meaning |\n|---|---|"
        yield from (f"| `{code}` | {meaning} |" for code, meaning in sorted(meanings.items()))
        yield ""


def error_reference():
    modules = [ast.parse(path.read_text("utf-8")) for path in SOURCE.rglob("*.py")]
    return tables(codes_in(modules), tomllib.loads(MEANINGS.read_text("utf-8")))
