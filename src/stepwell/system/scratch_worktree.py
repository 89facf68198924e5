"""A temporary worktree that runs with the checkout's installed dependencies, and with its own code."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from importlib import resources

from stepwell.system.git import Git, child_environment

_DEPENDENCY_FOLDERS = ("vendor", "bower_components", "__pypackages__")
_LARGEST_COPY = 64 * 1024 * 1024
_IDENTITY = {f"GIT_{who}_{what}": "stepwell" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


@contextmanager
def scratch_worktree(git: Git, tree: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Its folder, and the environment variables for commands in it. One at a time for each checkout."""
    prefix = f"stepwell-proof-{sha256(os.fsencode(git.root)).hexdigest()[:8]}-"
    _remove_all(git, prefix)  # left by a process that was killed
    folder = os.path.realpath(tempfile.mkdtemp(prefix=prefix))
    copy = f"{folder}/work"
    try:
        parent = ("-p", head) if (head := git.head()) else ()
        commit = Git(git.root, **_IDENTITY).run("commit-tree", "--no-gpg-sign", "-m", "proof", *parent, tree)
        git.run("-c", f"core.hooksPath={os.devnull}", "worktree", "add", "--quiet", "--detach", copy, commit)
        _lend_ignored(git, copy)
        _lend_submodules(git, copy)
        yield copy, _variables(git.root, folder, copy)
    finally:
        _remove_all(git, prefix)
        shutil.rmtree(folder, ignore_errors=True)


def _remove_all(git: Git, prefix: str) -> None:
    for line in git.run("worktree", "list", "--porcelain").split("\n"):
        path = line.removeprefix("worktree ")
        if path != line and os.path.basename(os.path.dirname(path)).startswith(prefix):
            shutil.rmtree(os.path.dirname(path), ignore_errors=True)
            git.ask("worktree", "remove", "--force", "--force", path)


def _lend_ignored(git: Git, copy: str) -> None:
    """Dependencies and single files such as .env. Build folders stay behind: they hold the checkout's code."""
    for entry in git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"):
        path = entry.rstrip("/")
        source, target = f"{git.root}/{path}", f"{copy}/{path}"
        if os.path.lexists(target) or not os.path.isdir(os.path.dirname(target)):
            continue
        if os.path.isfile(source):
            if not path.endswith(".pyc") and os.path.getsize(source) <= _LARGEST_COPY:
                shutil.copy2(source, target)
        elif os.path.basename(path) == "node_modules" and os.path.isdir(source):
            _mirror_packages(git.root, copy, source, target)
        elif os.path.basename(path) in _DEPENDENCY_FOLDERS or _is_environment(source):
            os.symlink(source, target)


def _is_environment(folder: str) -> bool:
    return os.path.exists(f"{folder}/pyvenv.cfg") or os.path.exists(f"{folder}/conda-meta")


def _mirror_packages(root: str, copy: str, source: str, target: str) -> None:
    """Link each package. A workspace's own packages are links back into the checkout, and must lead to the copy."""
    os.mkdir(target)
    for entry in os.scandir(source):
        real = os.path.realpath(entry.path)
        inside = real.removeprefix(f"{root}/")
        if (entry.name == ".bin" or entry.name.startswith("@")) and entry.is_dir():
            _mirror_packages(root, copy, entry.path, f"{target}/{entry.name}")
        elif real == root or (inside != real and "node_modules" not in inside.split("/")):
            os.symlink(copy + real.removeprefix(root), f"{target}/{entry.name}")
        elif not entry.name.startswith((".cache", ".vite")):
            os.symlink(real, f"{target}/{entry.name}")


def _lend_submodules(git: Git, copy: str) -> None:
    if not os.path.exists(f"{copy}/.gitmodules"):
        return
    for entry in Git(copy).fields("ls-files", "-z", "--stage"):
        details, _, path = entry.partition("\t")
        if details.startswith("160000 ") and os.path.exists(f"{git.root}/{path}/.git"):
            archive = f"{copy}/../submodule.tar"
            Git(f"{git.root}/{path}").run("archive", f"--output={archive}", details.split()[1])
            shutil.unpack_archive(archive, f"{copy}/{path}")


def _variables(root: str, folder: str, copy: str) -> dict[str, str]:
    os.mkdir(f"{folder}/python")
    with open(f"{folder}/python/sitecustomize.py", "wb") as file:
        file.write(resources.files("stepwell").joinpath("templates/sitecustomize.py").read_bytes())
    inherited = child_environment()
    variables = {
        name: os.pathsep.join(_moved(entry, root, copy) for entry in inherited[name].split(os.pathsep))
        for name in ("PATH", "PYTHONPATH", "NODE_PATH")
        if inherited.get(name)
    }
    return variables | {
        "PWD": copy,
        "PYTHONPATH": os.pathsep.join(filter(None, (f"{folder}/python", variables.get("PYTHONPATH")))),
        "STEPWELL_CHECKOUT": root,
        "STEPWELL_CHECKOUT_COPY": copy,
        # Otherwise uv would point the checkout's environment at the copy, and cargo fill a shared cache from it.
        "UV_NO_SYNC": "1",
        "CARGO_TARGET_DIR": f"{folder}/target",
    }


def _moved(path: str, root: str, copy: str) -> str:
    there = copy + path.removeprefix(root)
    return there if f"{path}/".startswith(f"{root}/") and os.path.exists(there) else path
