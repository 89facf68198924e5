"""`stepwell board`."""

from __future__ import annotations

import errno
from contextlib import suppress

import click

from stepwell.board.data import every_task_data, project_data
from stepwell.board.page import is_page, render_page
from stepwell.board.server import BoardServer
from stepwell.cli.base import Call, Reply, command, emit, replace_option
from stepwell.model.errors import Refused
from stepwell.system import files
from stepwell.system.outputs import require_replaceable


@command("board", examples=("board", "board --port 8123", "board --html board.html"))
@click.option(
    "--html", "target", metavar="FILE", type=click.Path(dir_okay=False), help="Write one self-contained page."
)
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="The default is any free port.")
@replace_option
def board(call: Call, target: str | None, port: int, force: bool) -> Reply | None:
    """Show the project on a read-only page at 127.0.0.1, which keeps itself current."""
    if target:
        require_replaceable([target], lambda _, content: is_page(content), force=force)
        files.write(target, render_page(project_data(call.project, call.actor), every_task_data(call.project)))
        return Reply(data={"path": target}, text=f"Wrote {target}.")
    try:
        server = BoardServer(call.project.layout, call.actor, port)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        raise Refused("port-taken", f"Port {port} is in use.", "Leave `--port` out to take a free one.") from error
    with server, suppress(KeyboardInterrupt):
        emit({"url": server.url} if call.as_json else f"The board is at {server.url} (Ctrl-C ends it).")
        server.serve_forever()
    return None
