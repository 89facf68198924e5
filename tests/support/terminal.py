"""A person at a terminal program, through tmux on a private socket.

Usage: terminal.py STEPS.json COMMAND...

A step is the text to wait for on the screen, then the keys to send. The last screen is printed.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

PATIENCE_SECONDS = 40


def main(steps, *command):
    def tmux(*arguments):
        # The socket's path is relative, since a whole one can be too long.
        ran = subprocess.run(["tmux", "-S", "tmux", *arguments], cwd=os.environ["TMPDIR"], capture_output=True)
        return ran.stdout.decode(errors="replace")

    def screen():
        return tmux("capture-pane", "-p", "-J", "-S", "-200")

    def wait_for(text):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while text not in screen():
            if time.monotonic() > deadline:
                sys.exit(f"Never shown: {text}")
            time.sleep(0.3)

    tmux("-f", os.devnull, "new-session", "-d", "-x", "200", "-y", "60", "-c", os.getcwd(), *command)
    try:
        for text, *keys in json.loads(Path(steps).read_text()):
            wait_for(text)
            for key in keys:
                time.sleep(0.5)  # keys that come at once count as a paste
                tmux("send-keys", key)
    finally:
        print(screen())
        tmux("kill-server")


if __name__ == "__main__":
    main(*sys.argv[1:])
