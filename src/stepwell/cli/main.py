"""The `stepwell` command: finds a verb's module on demand, and is the one error boundary."""

from __future__ import annotations

import gc
import io
import os
import sys
from importlib import import_module
from typing import NoReturn

import click

from stepwell.cli.areas import AREAS
from stepwell.cli.base import emit
from stepwell.model.errors import Refused, WrongUsage
from stepwell.model.text import did_you_mean
from stepwell.system import interrupts
from stepwell.system.encoding import use_utf8

_MODULES = {name: module for area in AREAS.values() for module, names in area.items() for name in names}
BUG_EXIT_CODE = 3
_WAITED_FOR = (["done"], ["start"], ["status"], ["next"])


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            if ctx.resilient_parsing:
                return None
            message = f"There is no command `{cmd_name}`.{did_you_mean(cmd_name, list(_MODULES))}"
            raise WrongUsage(message, "`stepwell help` lists the commands.")
        module = import_module(f"stepwell.cli.{_MODULES[cmd_name]}")
        return next(each for each in vars(module).values() if isinstance(each, click.Command) and each.name == cmd_name)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from stepwell.cli.help import write_first_screen

        write_first_screen(ctx, formatter)
        click.Command.format_options(self, ctx, formatter)


@click.group(
    "stepwell", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="stepwell", message="stepwell %(version)s")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object. Every command takes this.")
def stepwell(as_json: bool) -> None:
    """Keeps a coding agent's work on a long project honest and resumable."""


def run(arguments: list[str]) -> int:
    as_json = "--json" in arguments[: arguments.index("--") if "--" in arguments else None]
    try:
        # Bytes that are not UTF-8 cannot be stored as text.
        cleaned = [os.fsencode(argument).decode(errors="replace") for argument in arguments]
        return int(stepwell.main(cleaned or ["--help"], "stepwell", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        emit(error.format_message(), err=True)
        return _fail(WrongUsage(f"`{error.ctx.command_path}` needs a command.", "They are listed above."), as_json)
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        hint = f"`{context.command_path if context else 'stepwell'} --help` shows the usage."
        return _fail(WrongUsage(error.format_message(), hint), as_json)
    except Refused as refusal:
        return _fail(refusal, as_json)
    except (click.Abort, KeyboardInterrupt):
        _fail(Refused("interrupted", "Interrupted.", "Run the same command again to carry on."), as_json)
        return 130
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(Refused("system", f"{place}{error.strerror or error}.", "Fix the cause and try again."), as_json)
    except Exception as error:
        _fail(Refused("bug", f"Stepwell has a bug: {error!r}", f"Please report it, with {_save_traceback()}."), as_json)
        return BUG_EXIT_CODE


def main() -> NoReturn:
    use_utf8()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    interrupts.catch()
    code = run(sys.argv[1:])
    if sys.argv[1:2] in _WAITED_FOR:  # they have flushed and closed everything, and Python's shutdown is half a start
        os._exit(code)
    gc.freeze()  # or the collector would look at everything once more
    sys.exit(code)


def _fail(refusal: Refused, as_json: bool) -> int:
    if refusal.code in ("database", "system", "git-failed"):
        from stepwell.hosts.sandbox import sandbox_hint

        refusal.hint = sandbox_hint() or refusal.hint
    error = {"code": refusal.code, "message": refusal.message, "hint": refusal.hint, **refusal.details}
    emit({"error": error} if as_json else f"Error: {refusal}", err=not as_json)
    return refusal.exit_code


def _save_traceback() -> str:
    import tempfile
    import traceback

    with tempfile.NamedTemporaryFile(
        "w", encoding="utf-8", errors="replace", prefix="stepwell-bug-", suffix=".log", delete=False
    ) as log:
        traceback.print_exc(file=log)
    return log.name
