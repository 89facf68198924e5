"""`stepwell snapshot`."""

from __future__ import annotations

import click

from stepwell.cli.base import Call, Reply, command, lines
from stepwell.model.text import some_of
from stepwell.sessions import snapshots
from stepwell.store.layout import STATE
from stepwell.store.state.snapshots import all_snapshots, dirty_files


@click.group("snapshot")
def snapshot_group() -> None:
    """List, compare and restore the copies of STATE.md that hooks take."""


@command("list", group=snapshot_group, examples=("snapshot list",))
def list_snapshots(call: Call) -> Reply:
    """List the snapshots, newest first, with the files that were uncommitted at the time."""
    layout = call.project.layout
    found = [(each, dirty_files(layout, each)) for each in all_snapshots(layout)]
    data = [
        {"name": each.name, "kind": each.kind, "at": each.at, "path": each.path, "dirty": dirty}
        for each, dirty in found
    ]
    rows = (f"{each.at}  {each.name}" + (f"  dirty: {some_of(dirty, 3)}" if dirty else "") for each, dirty in found)
    none = "No snapshots yet. Hooks take them at each stop, before compaction and at session end."
    return Reply(data={"snapshots": data}, text=lines(*rows) or none)


@command("diff", group=snapshot_group, examples=("snapshot diff", "snapshot diff precompact"))
@click.argument("name", required=False)
def diff_snapshot(call: Call, name: str | None) -> Reply:
    """Show how STATE.md has changed since a snapshot.

    NAME may be cut short, as in `precompact`: the newest match is taken. The default is the newest snapshot that
    can be read.
    """
    snapshot = snapshots.find(call.project, name)
    diff = snapshots.compare(call.project, snapshot)
    return Reply(data={"snapshot": snapshot.name, "diff": diff}, text=diff or f"{STATE} is as in {snapshot.name}.")


@command("restore", group=snapshot_group, examples=("snapshot restore", "snapshot restore sessionend"))
@click.argument("name", required=False)
def restore_snapshot(call: Call, name: str | None) -> Reply:
    """Bring back a snapshot's next action and notes, keeping a copy of the present STATE.md.

    NAME is as for `snapshot diff`.
    """
    snapshot = snapshots.find(call.project, name)
    copy = snapshots.restore(call.project, call.actor, snapshot)
    return Reply(
        data={"snapshot": snapshot.name, "copy": copy and copy.path},
        text=lines(f"Restored {STATE} from {snapshot.name}.", f"What it held is in {copy.path}." if copy else None),
    )
