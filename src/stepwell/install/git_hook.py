"""Chaining git's commit-msg hook to whatever the repository already runs."""

from __future__ import annotations

import os
import re
from pathlib import Path

from stepwell.install.changes import Change, Plan, with_block
from stepwell.install.launcher import hook_command
from stepwell.model.commit_message import REFUSED_EXIT_CODE
from stepwell.store.layout import is_under
from stepwell.system.git import Git
from stepwell.system.shell import quote

BLOCK = ("# >>> stepwell >>>", "# <<< stepwell <<<")
_COMMAND = hook_command("git", "commit-msg", '"$1"')
_CALL = f"( {_COMMAND} ) || [ $? -ne {REFUSED_EXIT_CODE} ] || exit 1"
_SHELL = re.compile(rb"#! ?\S*/(?:env +)?(?:ba|da)?sh\b[^\r\n]*(?:\n|\Z)")
_USUAL_HOOKS = (
    "applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit", "prepare-commit-msg",
    "commit-msg", "post-commit", "pre-rebase", "post-checkout", "post-merge", "pre-push", "post-rewrite",
)  # fmt: skip
_PURPOSE = "git commit-msg hook"


def plan_git_hook(plan: Plan, *, local: bool) -> None:
    layout, git = plan.layout, Git(plan.layout.root)
    folder = os.path.realpath(layout.at(git.run("rev-parse", "--git-path", "hooks")))
    if is_under(folder, layout.common_dir):
        _chain_in_own_folder(plan, f"{folder}/commit-msg")
        return
    # Husky generates `.husky/_`, whose scripts run the project's own from the folder above with `sh -e`.
    is_husky = os.path.basename(folder) == "_" and os.path.exists(f"{folder}/h")
    hook = f"{os.path.dirname(folder) if is_husky else folder}/commit-msg"
    editable = not os.path.islink(hook) and (is_husky or not os.path.exists(hook) or _is_shell_script(hook))
    if is_under(folder, layout.root) and editable and (not local or BLOCK[0] in (plan.read(hook) or "")):
        _add_block(plan, hook, shared=True, executable=not is_husky)
    else:
        _forward(plan, folder, configured=git.ask("config", "--type=path", "core.hooksPath") or folder)


def _chain_in_own_folder(plan: Plan, hook: str) -> None:
    if not os.path.lexists(hook) or (_is_shell_script(hook) and not os.path.islink(hook)):
        # In place, a script keeps its name and folder, which hook managers depend on.
        _add_block(plan, hook, shared=False, executable=True)
        return
    names = (f"{hook}.before-stepwell{f'-{number}' if number else ''}" for number in range(1000))
    kept = next(name for name in names if not os.path.lexists(name))
    text = with_block(
        _forwarder(f'"$(dirname "$0")"/{os.path.basename(kept)}'), hook, BLOCK, _CALL, after_first_line=True
    )
    plan.want(Change(path=hook, text=text, purpose=_PURPOSE, executable=True, move_old_to=kept))
    plan.git_hook = hook


def _add_block(plan: Plan, hook: str, *, shared: bool, executable: bool) -> None:
    text = plan.read(hook) or "#!/bin/sh\n"
    if text.startswith("#!") or BLOCK[0] in text:
        text = with_block(text, plan.name(hook), BLOCK, _CALL, after_first_line=True)
    else:
        text = with_block("", hook, BLOCK, _CALL) + text
    plan.want(Change(path=hook, text=text, purpose=_PURPOSE, shared=shared, executable=executable))
    plan.git_hook = plan.name(hook) if shared else hook


def _forward(plan: Plan, folder: str, configured: str) -> None:
    """The hooks folder is not ours to write in. Git is pointed at one in this clone that calls its hooks."""
    own = f"{plan.layout.common_dir}/stepwell-hooks"
    present = [path.name for path in Path(folder).glob("*") if re.fullmatch(r"[a-z0-9]+(-[a-z]+)+", path.name)]
    for name in dict.fromkeys([*_USUAL_HOOKS, *present]):
        text = _forwarder(quote(f"{configured}/{name}"))
        if name == "commit-msg":
            text = with_block(text, name, BLOCK, _CALL, after_first_line=True)
        plan.want(
            Change(
                path=f"{own}/{name}", text=text, purpose=f"git hooks that call those in {configured}", executable=True
            )
        )
    plan.hooks_path, plan.git_hook = own, f"{own}/commit-msg"


def _forwarder(quoted_path: str) -> str:
    return f'#!/bin/sh\nhook={quoted_path}\n[ ! -x "$hook" ] || exec "$hook" "$@"\n'


def _is_shell_script(path: str) -> bool:
    return os.access(path, os.X_OK) and bool(_SHELL.match(Path(path).read_bytes()))
