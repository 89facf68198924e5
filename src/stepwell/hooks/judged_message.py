"""The quick way through the commit-msg hook: `done` has judged its own message already. See system/git_commit.py."""

import os


def is_judged(message_file: str) -> bool:
    index = os.environ.get("STEPWELL_INDEX")
    if not index or index != os.environ.get("GIT_INDEX_FILE"):
        return False
    try:
        with open(f"{index}.judged", "rb") as judged, open(message_file, "rb") as message:
            return judged.read().strip() == message.read().strip()
    except OSError:
        return False
