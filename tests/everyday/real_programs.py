"""A team's commit rule, enforced by the real commitlint under the real husky. `scripts/test-hosts` runs this."""

import json
import os
import shutil
from pathlib import Path

from support.drifting import alarms
from support.repo import QUICK_CHECK

MODULES = Path(os.environ.get("HOSTS_MODULES") or Path(__file__).parents[2] / ".tools/hosts/node_modules")
RULES = {
    "extends": ["@commitlint/config-conventional"],
    "parserPreset": {"parserOpts": {"issuePrefixes": ["SHOP-"]}},
    "rules": {"references-empty": [2, "never"], "signed-off-by": [2, "always", "Signed-off-by:"], "subject-case": [0]},
}


def test_commitlint_with_a_ticket_prefix_and_a_sign_off(plain):
    repo = plain
    repo.env["PATH"] += os.pathsep + str(Path(shutil.which("node")).parent)
    (repo.path / "node_modules").symlink_to(MODULES)
    repo.write(".gitignore", "node_modules\n")
    repo.write(".commitlintrc.json", json.dumps(RULES))
    repo.write(".husky/commit-msg", f"'{MODULES}/.bin/commitlint' --edit \"$1\"\n")
    repo.commit_all()
    assert repo.sh("npx", "--offline", "husky").code == 0

    (warning,) = repo.ok("init", "--check", f"test={QUICK_CHECK}")["warnings"]
    assert all(word in warning for word in ("references-empty", "signed-off-by", "`records_subject`"))
    repo.configure('[commit]\nsubject = "{message}"\nrecords_subject = "{type}: {message} SHOP-0"\nsignoff = true')
    assert repo.ok("init")["commit"]
    repo.ok("phase", "add", "Core", "--commit")
    repo.ok("start", repo.add("Add a cart", "--phase", "1"), "--branch")
    repo.write("cart.txt", "begun\n")
    repo.git("add", "cart.txt")
    repo.git("commit", "-qsm", "feat: SHOP-12 begin the cart")
    repo.write("cart.txt", "done\n")
    assert "references-empty" in repo.refused("done", "-m", "feat: add a cart")["message"]
    repo.ok("done", "-m", "feat: SHOP-12 add a cart\n\nCo-Authored-By: Pair <pair@example.com>")
    keys = repo.git("log", "-1", "--format=%(trailers:keyonly)").split()
    assert keys == ["Stepwell-Task", "Stepwell-Evidence", "Co-Authored-By", "Signed-off-by"]
    repo.ok("phase", "close")
    repo.ok("handoff", "--commit")
    assert repo.git("status", "--porcelain") == "" and alarms(repo, "audit") == []

    other = repo.worktree()
    (other.path / "node_modules").symlink_to(MODULES)
    assert "commit-msg hook" in other.run("validate").out
    shutil.rmtree(repo.path / ".husky/_")
    assert "Fix: npx husky" in other.run("validate").out
    assert other.sh("npx", "--offline", "husky").code == 0
    assert other.ok("validate")["problems"] == []
