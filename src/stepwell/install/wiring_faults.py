"""What `validate` can tell of the wiring by reading it. `doctor` goes further, and runs it."""

from __future__ import annotations

from collections.abc import Iterator

from stepwell.hosts.table import HOSTS
from stepwell.install.hosts import hook_entries
from stepwell.install.locations import command_to_wire, missing_local_parts
from stepwell.install.settings import parse_settings, registered
from stepwell.install.wiring import mentions
from stepwell.model.errors import BadFile
from stepwell.model.finding import ERROR, WARNING, Fault
from stepwell.model.wiring import MARKER
from stepwell.store.layout import CONFIG, Layout
from stepwell.system import files


def wiring_faults(layout: Layout) -> list[Fault]:
    places = [(name, path) for name, host in HOSTS.items() for path in host.settings_files]
    faults = [fault for name, path in places for fault in _settings_faults(layout, name, path)]
    if missing := missing_local_parts(layout):
        # Only a warning: a clone in CI has no use for them.
        message = f"this clone lacks Stepwell's {' and '.join(missing)}"
        fix = command_to_wire(layout)
        faults.append(Fault(check="clone-not-wired", severity=WARNING, path=CONFIG, message=message, fix=fix))
    return faults


def _settings_faults(layout: Layout, host: str, path: str) -> Iterator[Fault]:
    if host != "claude" and not mentions(layout, path, MARKER):
        return
    try:
        text = files.read_if_present(layout.at(path), path) or ""
        settings = parse_settings(text, path)
    except BadFile as error:
        line, message = error.problem.line, error.problem.message
        yield Fault(
            check="wiring-unreadable",
            severity=ERROR,
            path=path,
            line=line,
            message=message,
            fix=f"edit line {line} of {path}",
        )
        return
    if settings.get("disableAllHooks"):
        line = text.count("\n", 0, max(text.find('"disableAllHooks"'), 0)) + 1
        message, fix = "`disableAllHooks` is set, so nothing is enforced", f"edit line {line} of {path}"
        yield Fault(check="hooks-disabled", severity=ERROR, path=path, line=line, message=message, fix=fix)
    present = {event for event, _ in registered(settings)}
    if present and (missing := [event for event in hook_entries(host) if event not in present]):
        message = f"Stepwell has no hook for {', '.join(missing)}"
        yield Fault(check="hook-missing", severity=ERROR, path=path, message=message, fix="stepwell upgrade")
