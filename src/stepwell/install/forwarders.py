"""A hooks folder in this clone that stands in for one that is not Stepwell's to write in.

Each of the user's hooks gets a script that calls it, so that it runs under its own path. A usual hook that they lack
gets a link to where it would be. Git passes over such a link and git-lfs finds the place free, and a hook that the
user adds later runs at once.
"""

from __future__ import annotations

import os
import re
from functools import partial
from pathlib import Path

from stepwell.install.changes import Change, Plan
from stepwell.system import files
from stepwell.system.shell import quote

OWN_FOLDER = "stepwell-hooks"
ASIDE = ".before-stepwell"
_FORWARDS = '[ ! -x "$hook" ] || exec "$hook" "$@"\n'
_LINK_MARK = "/./"  # before the name in a link's target, it tells Stepwell's links from anyone else's
_LFS_HOOKS = ("pre-push", "post-checkout", "post-commit", "post-merge")
_USUAL_HOOKS = (
    "applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit", "prepare-commit-msg",
    "pre-rebase", "post-rewrite", *_LFS_HOOKS,
)  # fmt: skip


def own_folder(plan: Plan) -> str:
    return f"{plan.layout.common_dir}/{OWN_FOLDER}"


def purpose(configured: str) -> str:
    return f"git hooks that call those in {configured}"


def forwarder(quoted_path: str) -> str:
    return f"#!/bin/sh\nhook={quoted_path}\n{_FORWARDS}"


def is_ours(path: str) -> bool:
    if os.path.islink(path):
        return os.readlink(path).endswith(_LINK_MARK + os.path.basename(path))
    content = Path(path).read_bytes() if os.path.isfile(path) else b""
    return content.endswith(_FORWARDS.encode()) and ASIDE.encode() not in content


def plan_forwarders(plan: Plan, configured: str) -> None:
    """For every hook but commit-msg. What another tool has put in the folder stays."""
    own, theirs = own_folder(plan), _lasting_place(plan, configured)
    found = (path for folder in (plan.layout.at(configured), theirs) for path in Path(folder).glob("*"))
    present = {path.name: path for path in found if re.fullmatch(r"\w+(-[a-z]+)+", path.name) and path.is_file()}
    has_lfs_files = bool(plan.git.ask("ls-files", "--", ":(attr:filter=lfs)"))
    names = {*_USUAL_HOOKS, *present, *files.names_in(own)}
    for name in sorted(name for name in names if not name.startswith("commit-msg")):
        path = f"{plan.name(own)}/{name}"  # the name of a link would be that of its target
        full = plan.layout.at(path)
        if os.path.lexists(full) and not is_ours(full):
            if name in present and not _is_lfs_hook(present[name]):
                plan.warnings.append(f"{present[name]} does not run here, because {path} has its place.")
        elif name in present and not _is_lfs_hook(present[name]):
            _want_script(plan, path, forwarder(quote(f"{configured}/{name}")), purpose(configured))
        elif name in _LFS_HOOKS and name not in present and (has_lfs_files or not os.path.isdir(theirs)):
            # Git-lfs is to install its hook here: through a link it would fail, or write in a shared folder.
            plan.removals += [path] if os.path.lexists(full) else []
            plan.lfs_lacks_hooks |= has_lfs_files and name == "pre-push"
        else:
            _want_link(plan, path, f"{theirs}{_LINK_MARK}{name}", purpose(configured))


def plan_removal(plan: Plan) -> None:
    own = own_folder(plan)
    names = files.names_in(own)
    plan.removals += [f"{plan.name(own)}/{name}" for name in names if is_ours(f"{own}/{name}")]
    if others := [name for name in names if name != "commit-msg" and not is_ours(f"{own}/{name}")]:
        plan.warnings.append(
            f"Git no longer runs what another tool put in {plan.name(own)}: {', '.join(others)}. "
            "Install those hooks again; for git-lfs, run `git lfs update`."
        )


def restore_lfs_hooks(plan: Plan) -> None:
    """Git-lfs would do this itself, but perhaps only after the next push."""
    if plan.lfs_lacks_hooks:
        plan.git.ask("lfs", "update")
        installed = os.path.exists(f"{own_folder(plan)}/pre-push")
        done = "It is installed now" if installed else "Install it with `git lfs update`"
        plan.warnings.append(
            f"The pre-push hook of git-lfs was missing, so pushes left its files out. {done}, "
            "and `git lfs push --all origin` uploads what earlier pushes left out."
        )


def _lasting_place(plan: Plan, configured: str) -> str:
    """A relative path holds in each worktree, and only the main one is sure to stay."""
    main, name = os.path.split(plan.layout.common_dir)
    return os.path.normpath(os.path.join(main if name == ".git" else plan.layout.root, configured))


def _is_lfs_hook(path: Path) -> bool:
    """Git-lfs reads its hooks back, and objects to a script in their place."""
    content = path.read_bytes() if path.name in _LFS_HOOKS and os.access(path, os.R_OK) else b""
    return b"git lfs " in content and content.strip().count(b"\n") == 2 and b"$0" not in content


def _want_script(plan: Plan, path: str, text: str, why: str) -> None:
    full = plan.layout.at(path)
    make_way = partial(files.remove, full) if os.path.islink(full) else None
    plan.want(Change(path=path, text=text, purpose=why, executable=True, make_way=make_way))


def _want_link(plan: Plan, path: str, target: str, why: str) -> None:
    full = plan.layout.at(path)
    if not (os.path.islink(full) and os.readlink(full) == target):
        plan.want(Change(path=path, text=target, purpose=why, is_link=True, make_way=partial(files.remove, full)))
