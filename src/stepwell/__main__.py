"""`stepwell` and `python -m stepwell`. They look at the platform before anything is imported that Windows lacks."""

from __future__ import annotations

import gc
import os
import sys

from stepwell.system import own_modules
from stepwell.system.windows import NEEDS_WSL, is_native_windows

_READ_THE_TASKS_FIRST = (["done"], ["next"], ["start"], ["status"])


def main() -> None:
    if is_native_windows():
        if "--json" in sys.argv:
            import json

            print(json.dumps({"error": {"code": "platform", "message": NEEDS_WSL, "hint": "Run `wsl --install`."}}))
            sys.exit(1)
        sys.exit(NEEDS_WSL)
    gc.set_threshold(100_000)  # its passes over modules and a large index were a tenth of `next`
    own_modules.find_directly()
    try:
        if sys.argv[1:2] in _READ_THE_TASKS_FIRST:
            _look_at_the_tasks_meanwhile()
        from stepwell.cli import main as commands

        commands.main()
    except KeyboardInterrupt:  # before any command has begun
        sys.exit(130)


def _look_at_the_tasks_meanwhile() -> None:
    """With thousands of them, that takes as long as importing the command."""
    from stepwell.store.layout import TASKS, find_repository
    from stepwell.system import scan

    try:
        if layout := find_repository(os.getcwd()):
            scan.look_ahead(layout.at(TASKS))
    except OSError:
        pass  # the command says what is wrong


if __name__ == "__main__":
    main()
