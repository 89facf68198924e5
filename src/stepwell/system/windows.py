"""Stepwell needs a POSIX shell, process groups and `flock`. Windows has those only inside WSL."""

import os
import sys

NEEDS_WSL = "Stepwell does not run on native Windows: install it inside WSL (`wsl --install`), and work from there."


def is_native_windows() -> bool:
    return os.name == "nt" or sys.platform.startswith("win")
