"""`stepwell` and `python -m stepwell`. They look at the platform before anything is imported that Windows lacks."""

from __future__ import annotations

import gc
import sys

from stepwell.system.windows import NEEDS_WSL, is_native_windows


def main() -> None:
    if is_native_windows():
        if "--json" in sys.argv:
            import json

            print(json.dumps({"error": {"code": "platform", "message": NEEDS_WSL, "hint": "Run `wsl --install`."}}))
            sys.exit(1)
        sys.exit(NEEDS_WSL)
    gc.set_threshold(100_000)  # its passes over modules and a large index were a tenth of `next`
    from stepwell.cli import main as commands

    commands.main()


if __name__ == "__main__":
    main()
