"""A real PostgreSQL on 127.0.0.1, in a scratch folder."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.night import wait_for

PASSWORD = "correct-horse"


def programs():
    """The folder of the server's programs. Debian keeps it off PATH."""
    found = shutil.which("initdb") or next(Path("/usr/lib/postgresql").glob("*/bin/initdb"), None)
    if found is None:
        say = pytest.fail if os.environ.get("CI") else pytest.skip
        say("runs on several machines are not tested: install PostgreSQL (`apt-get install postgresql`)")
    return Path(found).resolve().parent


@contextmanager
def server():
    """Gives the URL of an empty database."""
    folder = programs()
    # PostgreSQL refuses to run as root.
    account = {"user": "nobody"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="stepwell-postgres-", dir="/tmp") as home:
        if account:
            shutil.chown(home, **account)
        Path(home, "password").write_text(PASSWORD)
        Path(home, "password").chmod(0o644)
        options = {**account, "cwd": home, "env": {"LC_ALL": "C"}, "stdout": subprocess.DEVNULL}
        login = ["--username=stepwell", "--pwfile=password", "--auth=scram-sha-256"]
        subprocess.run([folder / "initdb", "--no-sync", "--encoding=UTF8", *login, "data"], check=True, **options)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = str(probe.getsockname()[1])
        start = [folder / "postgres", "-D", "data", "-F", "-h", "127.0.0.1", "-p", port, "-k", ""]
        with subprocess.Popen(start, stderr=subprocess.DEVNULL, **options) as process:
            try:
                ready = [folder / "pg_isready", "-q", "-h", "127.0.0.1", "-p", port]
                wait_for(lambda: process.poll() is not None or subprocess.run(ready).returncode == 0)
                assert process.poll() is None, "PostgreSQL did not start"
                yield f"postgresql://stepwell:{PASSWORD}@127.0.0.1:{port}/postgres"
            finally:
                process.send_signal(signal.SIGINT)
