"""Making sure that Python runs in UTF-8, whatever the locale."""

from __future__ import annotations

import os
import sys


def use_utf8() -> None:
    """In a locale that is not UTF-8, start again in Python's UTF-8 mode, so that paths and arguments read the same."""
    if sys.getfilesystemencoding() != "utf-8":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
