"""Chaining git's commit-msg hook to whatever the repository already runs, and undoing that."""

from __future__ import annotations

import os
import re
from functools import partial
from pathlib import Path

from stepwell.install import forwarders
from stepwell.install.blocks import SHELL_MARKERS, with_block
from stepwell.install.changes import Change, Plan
from stepwell.install.forwarders import ASIDE, OWN_FOLDER, forwarder
from stepwell.install.launcher import hook_command
from stepwell.install.locations import HOOKS_PATH, LEGACY_SUFFIX, holds_hook, hooks_folder, hooks_paths, project_script
from stepwell.model.commit_message import REFUSED_EXIT_CODE
from stepwell.store.layout import is_under
from stepwell.system.shell import quote

_COMMAND = hook_command("git", "commit-msg", '"$1"')
_CALL = f"( {_COMMAND} ) || [ $? -ne {REFUSED_EXIT_CODE} ] || exit 1"
_SHELL = re.compile(r"#! ?\S*/(?:env +)?(?:ba|da)?sh\b[^\r\n]*(?:\n|\Z)")
_PURPOSE = "git commit-msg hook"
_PREVIOUS_PATH = "stepwell.previousHooksPath"


def plan_git_hook(plan: Plan, *, local: bool) -> None:
    """With `local`, no file in the worktree is changed."""
    configured, is_forwarded = _users_hooks_path(plan)
    folder = plan.layout.at(plan.name(configured))
    if is_forwarded:
        _forward(plan, configured)
    elif is_under(folder, plan.layout.common_dir):
        _chain_in_own_folder(plan, f"{folder}/commit-msg")
    else:
        hook, is_husky = project_script(folder)
        editable = not os.path.islink(hook) and (is_husky or not os.path.exists(hook) or _is_shell_script(hook))
        if local and holds_hook(hook):
            return
        if is_under(folder, plan.layout.root) and editable and not local:
            _add_block(plan, hook, shared=True, executable=not is_husky)
        else:
            _forward(plan, configured)


def running_hook(plan: Plan) -> tuple[str, bool]:
    """The script that git runs for a commit message, and whether it leads to Stepwell."""
    folder = hooks_folder(plan.layout)
    return _behind_pre_commit(f"{folder}/commit-msg"), holds_hook(project_script(folder)[0])


def chained_scripts(plan: Plan) -> list[str]:
    """Every script that may hold Stepwell's block, wherever git looks now or once looked."""
    root, common = plan.layout.root, plan.layout.common_dir
    folders = (plan.layout.at(_users_hooks_path(plan)[0]), f"{common}/hooks", f"{root}/.husky", f"{root}/.githooks")
    scripts = [project_script(folder)[0] for folder in folders]
    tracked = plan.git.fields("ls-files", "-z", "--", ":(glob)**/commit-msg")
    names = (plan.name(f"{script}{suffix}") for script in (*scripts, *tracked) for suffix in ("", LEGACY_SUFFIX))
    ours = (name for name in names if not os.path.isabs(name) or is_under(name, common))
    return [name for name in dict.fromkeys(ours) if holds_hook(plan.layout.at(name), or_legacy=False)]


def plan_unforwarding(plan: Plan) -> None:
    forwarders.plan_removal(plan)
    previous = plan.git.ask("config", "--local", _PREVIOUS_PATH)
    if _users_hooks_path(plan)[1]:
        plan.git_config[HOOKS_PATH] = previous
    if previous is not None:
        plan.git_config[_PREVIOUS_PATH] = None


def hook_set_aside(plan: Plan, script: str) -> str | None:
    """The user's hook that this wrapper of Stepwell's stands in for."""
    folder = re.search(rf'^hook="\$\(dirname "\$0"\)"/\'(.*{ASIDE}.*)\'$', plan.read(script) or "", re.M)
    kept = folder and os.path.normpath(os.path.join(os.path.dirname(plan.layout.at(script)), folder[1]))
    return kept if kept and os.path.lexists(kept) else None


def put_back(kept: str, script: str) -> None:
    os.replace(kept, script)
    folder = Path(kept).parent
    for path in folder.iterdir():
        if path.is_symlink():
            path.unlink()
    remove_if_empty(folder)


def tidy_forwarders(plan: Plan) -> None:
    remove_if_empty(Path(plan.layout.common_dir, OWN_FOLDER))


def remove_if_empty(folder: Path) -> None:
    if folder.is_dir() and not any(folder.iterdir()):
        folder.rmdir()


def _users_hooks_path(plan: Plan) -> tuple[str, bool]:
    """Where the user's own hooks are, and whether git reaches them through Stepwell's forwarders."""
    paths = hooks_paths(plan.layout)
    if os.path.basename(paths[-1]) != OWN_FOLDER:
        return paths[-1], False
    return plan.git.ask("config", "--local", "--type=path", _PREVIOUS_PATH) or paths[-2], True


def _behind_pre_commit(hook: str) -> str:
    """Where Stepwell's hook is, if pre-commit has taken its place and calls it."""
    return hook + LEGACY_SUFFIX if holds_hook(hook) and not holds_hook(hook, or_legacy=False) else hook


def _chain_in_own_folder(plan: Plan, hook: str) -> None:
    hook = _behind_pre_commit(hook)
    ours = holds_hook(hook, or_legacy=False)
    if not os.path.lexists(hook) or ((ours or _is_shell_script(hook)) and not os.path.islink(hook)):
        _add_block(plan, hook, shared=False, executable=True)
        return
    folder = os.path.dirname(hook)
    names = (f"{folder}{ASIDE}{f'-{number}' if number else ''}" for number in range(1000))
    aside = next(name for name in names if not os.path.lexists(name))
    wrapper = forwarder(f'"$(dirname "$0")"/{quote(f"../{os.path.basename(aside)}/commit-msg")}')
    text = with_block(wrapper, hook, SHELL_MARKERS, _CALL, at_top=True)
    name = f"{plan.name(folder)}/commit-msg"
    plan.want(
        Change(path=name, text=text, purpose=_PURPOSE, executable=True, make_way=partial(_set_aside, hook, aside))
    )


def _set_aside(hook: str, aside: str) -> None:
    """A hook may act on its own name, or call its neighbours. So it keeps its name, its depth and links to them."""
    folder, name = os.path.split(hook)
    os.mkdir(aside)
    for neighbour in set(os.listdir(folder)) - {name}:
        os.symlink(f"../{os.path.basename(folder)}/{neighbour}", f"{aside}/{neighbour}")
    os.rename(hook, f"{aside}/{name}")


def _add_block(plan: Plan, hook: str, *, shared: bool, executable: bool) -> None:
    text = with_block(plan.read(hook) or "#!/bin/sh\n", plan.name(hook), SHELL_MARKERS, _CALL, at_top=True)
    plan.want(Change(path=hook, text=text, purpose=_PURPOSE, shared=shared, executable=executable))


def _forward(plan: Plan, configured: str) -> None:
    """The hooks folder is not ours to write in. Git is pointed at one in this clone that calls its hooks."""
    own = forwarders.own_folder(plan)
    hook = f"{own}/commit-msg"
    if not os.path.lexists(hook) or forwarders.is_ours(hook):
        text = with_block(forwarder(quote(f"{configured}/commit-msg")), hook, SHELL_MARKERS, _CALL, at_top=True)
        plan.want(Change(path=hook, text=text, purpose=forwarders.purpose(configured), executable=True))
    else:
        _chain_in_own_folder(plan, hook)
    forwarders.plan_forwarders(plan, configured)
    previous = plan.git.ask("config", "--local", HOOKS_PATH)
    if previous is not None and os.path.basename(previous) != OWN_FOLDER:
        plan.git_config[_PREVIOUS_PATH] = previous
    if previous != own:
        plan.git_config[HOOKS_PATH] = own


def _is_shell_script(path: str) -> bool:
    try:
        return os.access(path, os.X_OK) and bool(_SHELL.match(Path(path).read_bytes().decode()))
    except (UnicodeDecodeError, OSError):
        return False
