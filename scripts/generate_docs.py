"""Writes the generated parts of docs/reference. With `--check` it only compares."""

import ast
import inspect
import json
import sys
from pathlib import Path

import click
from error_codes import error_reference

from stepwell.cli.areas import AREAS
from stepwell.cli.main import stepwell
from stepwell.model import config
from stepwell.store.records.task_fields import FIELDS

DOCS = Path(__file__).parents[1] / "docs/reference"
MARK = "<!-- Generated below this line by scripts/generate_docs.py -->"
END = "<!-- End of the generated part -->"  # without it, that part runs to the end of the file


def command_reference():
    root = click.Context(stepwell, info_name="stepwell", terminal_width=110, max_content_width=110)
    for heading, area in AREAS.items():
        yield f"## {heading}\n"
        for name in (name for names in area.values() for name in names):
            yield from command_help(stepwell.get_command(root, name), root)


def command_help(command, parent):
    context = click.Context(command, parent, info_name=command.name)
    if isinstance(command, click.Group):
        for inner in command.commands.values():
            yield from command_help(inner, context)
        return
    common = ("--json", "--help")
    lines = [line for line in command.get_help(context).split("\n") if not line.strip().startswith(common)]
    text = "\n".join(lines).replace("Options:\n\n", "").removesuffix("Options:").strip()
    yield f"### {context.command_path}\n\n```text\n{text}\n```\n"


def config_keys():
    source = inspect.getsource(config)
    lines = source.split("\n")
    classes = {node.name: node for node in ast.parse(source).body if isinstance(node, ast.ClassDef)}
    sections = {name: type(getattr(config.Config, name)) for name in config.Config.field_names}
    for section, shape in {"checks.NAME": config.Check, **sections}.items():
        if shape.__name__ not in classes:
            continue
        yield f"### [{section}]\n\n| Key | Default | Meaning |\n|---|---|---|"
        for field in classes[shape.__name__].body:
            if isinstance(field, ast.AnnAssign) and (key := field.target.id) != "name":
                default = f"`{json.dumps(getattr(shape, key))}`" if field.value else "required"
                default = default.replace("`null`", "unset")  # TOML has no null
                meaning = comment_of(lines, field.lineno) or sys.exit(f"{section}.{key} has no comment")
                yield f"| `{key}` | {default} | {meaning[0].upper()}{meaning[1:]} |"
        yield ""


def comment_of(lines, number):
    """The comment that ends a line, else those directly above it."""
    if trailing := lines[number - 1].partition("  # ")[2]:
        return trailing
    above = []
    while (line := lines[number - 2 - len(above)].strip()).startswith("# "):
        above.insert(0, line[2:])
    return " ".join(above)


def task_keys():
    yield "| Key | Flag of `add` and `edit` | Value |\n|---|---|---|"
    for key, field in FIELDS.items():
        flag = f"`{field.option.flag}`" if field.option else ""
        choices = f"One of {', '.join(f'`{choice}`' for choice in field.choices)}. " if field.choices else ""
        yield f"| `{key}` | {flag} | {choices}{field.meaning} |"
    yield ""


def main():
    parts = {
        "commands.md": command_reference,
        "configuration.md": config_keys,
        "formats.md": task_keys,
        "errors.md": error_reference,
    }
    for name, generate in parts.items():
        present = (DOCS / name).read_text("utf-8")
        wanted = f"{present.partition(MARK)[0]}{MARK}\n\n" + "\n".join(generate())
        if END in present:
            wanted += f"\n{END}{present.partition(END)[2]}"
        if wanted != present and "--check" in sys.argv:
            sys.exit(f"docs/reference/{name} is out of date: run `uv run scripts/generate_docs.py`")
        if wanted != present:
            (DOCS / name).write_text(wanted, "utf-8")


if __name__ == "__main__":
    main()
