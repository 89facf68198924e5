"""Python in a scratch worktree: it sees the user's packages, imports the worktree's code, and installs beside it."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

from stepwell.core.proof.scratch.place import is_inside, support_of
from stepwell.system.shell import quote

_LARGEST_SCRIPT = 1024 * 1024
# Large, common, and known not to care where it lies. Most, such as python, node and ty, find their environment so.
_RUN_IN_PLACE = ("ruff",)
_PLACES = "stepwell-places"


def redirect_imports(worktree: str, checkouts: list[str]) -> str:
    """Returns the folder to put first on PYTHONPATH."""
    folder = support_of(worktree) / "python"
    folder.mkdir(parents=True, exist_ok=True)
    innermost_first = sorted(checkouts, key=len, reverse=True)
    (folder / _PLACES).write_bytes(os.fsencode("\0".join([worktree, *innermost_first])))
    template = resources.files("stepwell").joinpath("templates/sitecustomize.py")
    (folder / "sitecustomize.py").write_bytes(template.read_bytes())
    return str(folder)


def layer_environment(source: str, target: str, worktree: str) -> None:
    """Make an empty virtual environment that falls back on `source`. Installers change only the new one."""
    os.makedirs(f"{target}/bin")
    Path(target, ".gitignore").write_text("*\n", encoding="ascii")
    real = os.path.realpath(source)
    for entry in os.scandir(f"{source}/bin"):
        _copy_program(entry, source, real, target)
    for name in ("etc", "share"):
        if os.path.isdir(f"{source}/{name}"):
            shutil.copytree(f"{source}/{name}", f"{target}/{name}", symlinks=True)
    for packages in Path(source).glob("lib*/*/site-packages"):
        library = packages.parent.parent
        if library.is_symlink():
            os.symlink("lib", f"{target}/{library.name}")
            continue
        own = target / packages.relative_to(source)
        own.mkdir(parents=True)
        # Last by name, so that what is installed here comes first. It works where PYTHONPATH is dropped, too.
        redirect = str(support_of(worktree) / "python")
        line = f"import site, sys; site.addsitedir({str(packages)!a}); sys.path.insert(0, {redirect!a})\n"
        # Type checkers run no such line, and follow only plain paths. Python may read the file as ASCII.
        plain = (f"{path}\n" for path in _import_paths(packages, real, worktree) if path.isascii())
        (own / "zz-stepwell.pth").write_text(line + "".join(plain), encoding="ascii")
    shutil.copyfile(f"{source}/pyvenv.cfg", f"{target}/pyvenv.cfg")


def _import_paths(packages: Path, environment: str, worktree: str) -> Iterator[str]:
    """This folder and those that its .pth files name, with the worktree in place of a checkout."""
    checkouts = os.fsdecode((support_of(worktree) / "python" / _PLACES).read_bytes()).split("\0")[1:]
    readable = (file for file in sorted(packages.glob("[!.]*.pth")) if file.is_file() and os.access(file, os.R_OK))
    lines = (line for file in readable for line in os.fsdecode(file.read_bytes()).splitlines())
    for line in (".", *lines):
        if line.strip() and line.isprintable() and not line.startswith(("#", "import ")):
            path = os.path.realpath(packages / line.rstrip())
            is_installed = is_inside(path, environment) or "-packages/" in f"{path}/"
            checkout = None if is_installed else next((each for each in checkouts if is_inside(path, each)), None)
            yield worktree + path.removeprefix(checkout) if checkout else path


def _copy_program(program: os.DirEntry[str], source: str, real: str, target: str) -> None:
    """Scripts name their environment, in the first line or, like `activate`, further down."""
    copy = f"{target}/bin/{program.name}"
    if program.is_symlink():
        link = os.path.normpath(os.path.join(real, "bin", os.readlink(program)))
        os.symlink(os.path.basename(link) if is_inside(link, f"{real}/bin") else link, copy)
    elif program.is_file():
        if program.stat().st_size <= _LARGEST_SCRIPT and b"\0" not in (text := Path(program).read_bytes()):
            Path(copy).write_bytes(_moved_script(text, source, real, target))
        elif program.name in _RUN_IN_PLACE:  # not by a link, through which it could be overwritten
            Path(copy).write_bytes(os.fsencode(f'#!/bin/sh\nexec {quote(f"{real}/bin/{program.name}")} "$@"\n'))
        else:
            shutil.copyfile(program, copy)
        os.chmod(copy, program.stat().st_mode | 0o200)


def _moved_script(text: bytes, source: str, real: str, target: str) -> bytes:
    first, _, rest = text.partition(b"\n")
    folder, _, python = os.fsdecode(first.removeprefix(b"#!").strip()).rpartition("/bin/")
    if python.startswith(("python", "pypy")) and (folder == real or os.path.realpath(folder) == real):
        # A first line can hold neither a space nor a long path, so sh starts Python, as in pip's own scripts.
        start = f"#!/bin/sh\n'''exec' \"$(dirname -- \"$0\")\"/{python} \"$0\" \"$@\"\n' '''\n"
        direct = f"#!{target}/bin/{python}\n"
        return os.fsencode(direct if len(direct) < 128 and " " not in target else start) + rest
    old = source if os.fsencode(source) in text else real
    return text.replace(os.fsencode(old), os.fsencode(target))
