"""`stepwell help`, and the layout of the two lists of commands."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import click

from stepwell.cli.areas import AREAS, DAILY
from stepwell.cli.base import Call, Reply, command

_ONE_COMMAND = "`stepwell help COMMAND` shows a command's options and examples."


def write_first_screen(root: click.Context, formatter: click.HelpFormatter) -> None:
    _write_sections(root, formatter, DAILY)
    formatter.write_paragraph()
    formatter.write_text("`stepwell help` lists all commands, including those for planning and CI.")
    formatter.write_text(_ONE_COMMAND)


@command("help", examples=("help", "help done", "help phase close"))
@click.argument("names", metavar="[COMMAND]...", nargs=-1)
def help_command(call: Call, names: tuple[str, ...]) -> Reply:
    """List all commands, or show the help of one."""
    context = click.get_current_context().find_root()
    for name in names:
        if not isinstance(context.command, click.Group):
            break
        _, inner, _ = context.command.resolve_command(context, [name])
        assert inner
        context = click.Context(inner, context, info_name=name)
    text = context.get_help() if names else _all_commands(context)
    return Reply(data={"help": text}, text=text)


def _all_commands(root: click.Context) -> str:
    formatter = root.make_formatter()
    sections = {heading: [name for names in area.values() for name in names] for heading, area in AREAS.items()}
    _write_sections(root, formatter, sections)
    formatter.write_paragraph()
    formatter.write_text(_ONE_COMMAND)
    return formatter.getvalue().rstrip()


def _write_sections(root: click.Context, formatter: click.HelpFormatter, sections: Mapping[str, Iterable[str]]) -> None:
    assert isinstance(root.command, click.Group)
    for heading, names in sections.items():
        found = ((name, root.command.get_command(root, name)) for name in names)
        with formatter.section(heading):
            formatter.write_dl([(name, each.get_short_help_str(200)) for name, each in found if each], col_max=12)
