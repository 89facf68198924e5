"""`stepwell board`."""

from __future__ import annotations

import errno
from contextlib import suppress

import click

from stepwell.board.page import is_page
from stepwell.board.saved import saved_board
from stepwell.board.server import BoardServer
from stepwell.cli.base import Call, Reply, command, emit, lines, replace_option
from stepwell.model.errors import Refused, WrongUsage
from stepwell.system import files
from stepwell.system.outputs import require_replaceable


@command("board", examples=("board", "board --port 8123", "board --html board.html", "board --html night.html --diffs"))
@click.option(
    "--html", "target", metavar="FILE", type=click.Path(dir_okay=False), help="Write one self-contained page."
)
@click.option("--diffs", is_flag=True, help="Put diffs and agents' last messages in that page.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="The default is any free port.")
@replace_option
def board(call: Call, target: str | None, diffs: bool, port: int, force: bool) -> Reply | None:
    """Review work and follow the project in a browser.

    The page is served at 127.0.0.1 and updates itself. It can approve, accept, reject and answer only when a person
    starts it in a terminal outside any agent.
    """
    if target:
        require_replaceable([target], lambda _, content: is_page(content), force=force)
        files.write(target, saved_board(call.project, call.actor, diffs=diffs))
        return Reply(data={"path": target}, text=f"Wrote {target}.")
    if diffs:
        raise WrongUsage("`--diffs` is for a saved page; the served one always has diffs.", "Add `--html FILE`.")
    may_act = call.is_person_at_terminal
    try:
        server = BoardServer(call.project.layout, call.actor, port, may_act=may_act)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        raise Refused("port-taken", f"Port {port} is in use.", "Leave `--port` out to take a free one.") from error
    with server, suppress(KeyboardInterrupt):
        data = {"url": server.url, "review_url": server.review_url, "may_act": may_act}
        emit(data if call.as_json else _greeting(server))
        server.serve()
    return None


def _greeting(server: BoardServer) -> str:
    return lines(
        f"The board is at {server.review_url} (Ctrl-C ends it).",
        "Keep that address to yourself: whoever has it can read the diffs, and approve in your name."
        if server.may_act
        else "It only reads, since it was not started by a person in a terminal outside any agent.",
    )
