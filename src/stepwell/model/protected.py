"""The files that hold a project's rules and records, and which changes to them weaken those."""

from __future__ import annotations

import re

_HOOKS_OFF = re.compile(r'"disableAllHooks"\s*:\s*true')
_OUR_HOOK = "stepwell-hook"


def switches_hooks_off(before: str, after: str) -> bool:
    """Whether a change to a host's settings stops Stepwell's hooks from running."""
    disabled = bool(_HOOKS_OFF.search(after)) and not _HOOKS_OFF.search(before)
    return disabled or after.count(_OUR_HOOK) < before.count(_OUR_HOOK)
