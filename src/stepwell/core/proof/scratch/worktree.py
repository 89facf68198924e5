"""The one way to make a scratch worktree fit for checks and commits, and to remove it."""

from __future__ import annotations

import fcntl
import json
import os
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import sha256
from pathlib import Path

from stepwell.core.proof.scratch import lending, python, submodules
from stepwell.core.proof.scratch.git_hooks import lend_hooks
from stepwell.core.proof.scratch.ignored import ignored_paths, is_dependency_folder, is_virtual_environment
from stepwell.core.proof.scratch.place import Unfit, delete_folder, is_inside, support_of
from stepwell.core.proof.scratch.unsaved import mark_as_copy, unsaved_in
from stepwell.model.text import some_of
from stepwell.store.layout import find_repository
from stepwell.system import files, process
from stepwell.system.git import Git, child_environment
from stepwell.system.spawn import meanwhile

Variables = dict[str, str]
_MARK = "STEPWELL_WORKTREE"  # every process that is started for a worktree inherits it
_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH")
_ENVIRONMENTS = ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT")
_IDENTITY = {f"GIT_{who}_{what}": "stepwell" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


@contextmanager
def scratch_worktree(
    git: Git,
    tree: str,
    ignored: Collection[str] | None = None,
    *,
    setup: Callable[[str, Variables], None] | None = None,
) -> Iterator[tuple[str, Variables]]:
    """A temporary worktree of `tree`: its folder, and the variables for commands in it. Several may exist at once.

    It borrows dependency folders, and the files and small folders among `ignored`, an earlier result of
    `lendable_paths`. Without that, it borrows the single files that are ignored now.
    """
    prefix = f"stepwell-proof-{sha256(os.fsencode(git.root)).hexdigest()[:8]}-"
    parent = ("-p", head) if (head := git.head()) else ()
    commit = Git(git.root, **_IDENTITY).run("commit-tree", "--no-gpg-sign", "-m", "proof", *parent, tree)
    _remove_abandoned(git, prefix)
    folder = os.path.realpath(tempfile.mkdtemp(prefix=prefix))
    worktree = f"{folder}/work"
    with open(f"{folder}/in-use", "wb") as in_use:
        fcntl.flock(in_use, fcntl.LOCK_EX)
        try:
            add_worktree(git, worktree, commit, "--detach", hooks=False)
            variables = prepare_worktree(
                git,
                worktree,
                lends_file=lambda path: ignored is None or path in ignored,
                for_work=bool(setup),
                setup=setup and partial(setup, worktree),
            )
            lending.lend_data(git.root, worktree, ignored or ())
            # Cargo would fill a shared cache from this code, and uv install again what has been lent.
            variables["CARGO_TARGET_DIR"] = f"{folder}/target"
            if os.path.isdir(f"{worktree}/.venv"):
                variables["UV_NO_SYNC"] = "1"
            yield worktree, variables
        finally:
            remove_worktree(git, worktree)
            delete_folder(folder)


def add_worktree(git: Git, worktree: str, commit: str, *options: str, hooks: bool = True) -> None:
    mark_as_copy(worktree)
    settings = ("-c", "submodule.recurse=false", *(() if hooks else ("-c", f"core.hooksPath={os.devnull}")))
    marked = Git(git.root, **{**git.variables, _MARK: worktree})
    with _list_lock(git):
        marked.run(*settings, "worktree", "add", "--quiet", "--force", *options, worktree, commit)


def prepare_worktree(
    git: Git,
    worktree: str,
    *,
    lends_file: Callable[[str], bool],
    for_work: bool = False,
    setup: Callable[[Variables], None] | None = None,
) -> Variables:
    """Give a worktree what the checkout of `git` has besides its commits. Returns the variables for commands in it.

    `for_work` says that commits are made and packages installed there, so it needs the hooks, and copies instead of
    links. `setup` comes first, and what it makes is not lent. Where a check or a commit there could not be trusted,
    this raises a refusal that says what helps.
    """
    inherited = child_environment(**git.variables)
    checkouts = _checkouts(git, inherited)
    listing = meanwhile(partial(ignored_paths, git))
    submodules.check_out(git.root, worktree)
    submodules.fill_large_files(worktree)
    redirect = python.redirect_imports(worktree, checkouts)
    ignored = listing()
    layers = _layer_active_environments(git.root, worktree, inherited, ignored)
    if setup:
        setup(_variables(git.root, worktree, inherited, redirect, layers))
    lent = [path for path in ignored if is_dependency_folder(f"{git.root}/{path}") or lends_file(path)]
    lending.lend(git.root, worktree, lent, may_install=for_work)
    try:
        lend_hooks(checkouts, worktree)
    except Unfit:
        if for_work:  # elsewhere nothing is committed, so no hook is missed
            raise
    _require_own_packages(git.root, worktree, lent)
    if for_work and not setup:
        _require_no_build(worktree, ignored)
    variables = _variables(git.root, worktree, inherited, redirect, layers)
    files.write(str(support_of(worktree) / "variables.json"), json.dumps(variables), durable=False)
    return variables


def variables_of(worktree: str) -> Variables:
    """What `prepare_worktree` returned, perhaps in an earlier process. Any other folder has none."""
    path = support_of(worktree) / "variables.json"
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def end_processes(worktree: str) -> None:
    """End what was started for this worktree and still runs there, as after a kill."""
    process.end_strays(worktree, _MARK, worktree)


def remove_worktree(git: Git, worktree: str, *, held: str | None = None) -> bool:
    """False when it stays, because it has content that is held nowhere else. `held` is as for `unsaved_in`."""
    end_processes(worktree)
    if not unsaved_in(worktree, held=held).is_empty:
        return False
    mark_as_copy(worktree)  # or one that was half removed would look like work
    delete_folder(worktree)
    with _list_lock(git):
        git.call("worktree", "remove", "--force", "--force", worktree)
    delete_folder(support_of(worktree))
    with suppress(OSError):
        support_of(worktree).parent.rmdir()
    return True


def list_worktrees(git: Git) -> list[dict[str, str]]:
    """Every worktree of the clone, with the keys `worktree`, `HEAD` and, unless detached, `branch`."""
    with _list_lock(git):
        blocks = git.run("worktree", "list", "--porcelain").strip().split("\n\n")
    return [dict(line.partition(" ")[::2] for line in block.split("\n")) for block in blocks]


@contextmanager
def _list_lock(git: Git) -> Iterator[None]:
    """A git command that lists worktrees fails when it meets one that is half made."""
    folder = os.open(_common_dir(git), os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _common_dir(git: Git) -> str:
    if (layout := find_repository(git.root)) and layout.root == git.root:
        return os.path.realpath(layout.common_dir)
    return os.path.realpath(os.path.join(git.root, git.run("rev-parse", "--git-common-dir")))


def _remove_abandoned(git: Git, prefix: str) -> None:
    for worktree in (entry["worktree"] for entry in list_worktrees(git)):
        folder = os.path.dirname(worktree)
        if not os.path.basename(folder).startswith(prefix):
            continue
        os.makedirs(folder, mode=0o700, exist_ok=True)
        with suppress(BlockingIOError, FileNotFoundError), open(f"{folder}/in-use", "wb") as in_use:
            fcntl.flock(in_use, fcntl.LOCK_EX | fcntl.LOCK_NB)
            mark_as_copy(worktree)
            remove_worktree(git, worktree)
            delete_folder(folder)


def _checkouts(git: Git, inherited: Variables) -> list[str]:
    """Where an install may point: this checkout, the one that it is itself a scratch worktree of, and the main one."""
    common = _common_dir(git)
    outer = inherited.get("STEPWELL_CHECKOUT") if inherited.get(_MARK) == git.root else None
    main = os.path.dirname(common) if os.path.basename(common) == ".git" else None
    return list(dict.fromkeys(filter(None, (git.root, outer, main))))


def _layer_active_environments(root: str, worktree: str, inherited: Variables, ignored: list[str]) -> dict[str, str]:
    """Each virtual environment that a plain `python`, `pip` or `uv` would use, with the one that stands in for it."""
    on_path = [os.path.dirname(entry.rstrip("/")) for entry in inherited.get("PATH", "").split(os.pathsep)]
    layers = {}
    for source in dict.fromkeys([*on_path, *(inherited.get(name, "") for name in _ENVIRONMENTS)]):
        if not (os.path.isabs(source) and is_virtual_environment(source)):
            continue
        real = os.path.realpath(source)
        if (inside := os.path.relpath(real, root)) in ignored:
            target = f"{worktree}/{inside}"
        else:
            target = f"{support_of(worktree)}/env-{sha256(os.fsencode(real)).hexdigest()[:6]}"
        if not os.path.lexists(target):
            with lending.whole_or_absent(target, worktree):
                python.layer_environment(source, target, worktree)
        layers[source] = target
    return layers


def _variables(root: str, worktree: str, inherited: Variables, redirect: str, layers: dict[str, str]) -> Variables:
    def moved(path: str) -> str:
        for source, target in layers.items():
            if path.rstrip("/") in (source, f"{source}/bin"):
                return target + path.removeprefix(source)
        real = os.path.realpath(path) if os.path.isabs(path) else ""
        there = worktree + real.removeprefix(root)
        return there if is_inside(real, root) and os.path.exists(there) else path

    variables = {
        name: os.pathsep.join(map(moved, inherited[name].split(os.pathsep)))
        for name in (*_SEARCH_PATHS, *_ENVIRONMENTS)
        if inherited.get(name)
    }
    # Where sitecustomize has pip put the programs of an editable install. Debian's Python adds `local`.
    installed = (f"{redirect}/installed/bin", f"{redirect}/installed/local/bin")
    variables["PATH"] = os.pathsep.join((*installed, variables.get("PATH", os.defpath)))
    if inherited.get("CARGO_TARGET_DIR"):
        variables["CARGO_TARGET_DIR"] = f"{support_of(worktree)}/target"
    if f"{worktree}/.venv" in layers.values():
        variables["UV_VENV_CLEAR"] = "1"  # `uv venv` expects to find none
    return variables | {
        "PWD": worktree,
        "PYTHONPATH": os.pathsep.join(filter(None, (redirect, variables.get("PYTHONPATH")))),
        "STEPWELL_CHECKOUT": root,
        _MARK: worktree,
    }


def _require_own_packages(root: str, worktree: str, lent: list[str]) -> None:
    for path in lent:
        if not is_inside(worktree, root) and (names := lending.own_packages(root, f"{worktree}/{path}")):
            message = f"In a worktree, {path} leads back to your checkout, so checks would test its {some_of(names)}."
            raise Unfit(message, f"Do not link {path} in `[run] setup`. Stepwell provides it, or `npm ci` installs it.")


def _require_no_build(worktree: str, ignored: list[str]) -> None:
    built = [path for path in ignored if Path(path).match("*.cpython-*.so") or path.endswith(".abi3.so")]
    if missing := [p for p in built if Path(worktree, p).parent.is_dir() and not Path(worktree, p).exists()]:
        message = f"A worktree lacks the compiled {some_of(missing, 3)}, and your checkout's hold other code."
        raise Unfit(message, "Set `[run] setup` to a command that builds them, such as `pip install -e .`.")
