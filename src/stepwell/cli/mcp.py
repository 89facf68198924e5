"""`stepwell mcp`."""

from __future__ import annotations

import os
from importlib.util import find_spec

import click

from stepwell.cli.base import Call, command, owner_option
from stepwell.model.errors import Refused


@command("mcp", examples=("mcp", "mcp ~/code/shop --as desktop"))
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(exists=True, file_okay=False))
@owner_option
def serve(call: Call, folder: str) -> None:
    """Serve the project in DIR to an MCP client, on stdin and stdout.

    It needs the `mcp` extra. No tool of it can approve a gate.
    """
    if find_spec("mcp") is None or find_spec("mcp.server.mcpserver") is None:
        hint = 'Install Stepwell with its extra, `stepwell[mcp]`: in its checkout, `pip install ".[mcp]"`.'
        raise Refused("no-mcp", "The MCP server needs version 2 of the `mcp` package, which is not installed.", hint)
    from stepwell.mcp.server import make_server

    make_server(os.path.abspath(folder), call.owner).run("stdio")
