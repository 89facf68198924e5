"""`init --skills`, `init --strict`, and what Claude Code may run without a prompt."""

import json
import tomllib

import click
import pytest
from support.setup import lean_init

from stepwell.cli.main import stepwell
from stepwell.install.choices import with_choices
from stepwell.install.permissions import ALLOWED, with_rules, without_rules

SETTINGS, CONFIG = ".claude/settings.json", ".stepwell/config.toml"
LISTED = ("status", "next", "list", "show", "log", "review", "report", "flow status", "note", "ask", "handoff")
RULES = sorted(f"Bash(stepwell {command}:*)" for command in LISTED)
STRICT = ["unproven", "expectation-changed", "unreviewed", "tests-unknown"]
HARMLESS = """--all --as --changes --commit --json --kind --learning --limit --list --loop --next --notes --phase
--remove --session --since --status --summary --tag --take-over --task --timeline --verbose"""


def skills(repo):
    return {path.parent.name for path in repo.path.glob(".claude/skills/*/SKILL.md")}


def allowed(repo):
    return json.loads(repo.read(SETTINGS)).get("permissions", {}).get("allow", [])


def test_the_choice_of_packs_is_named_kept_and_can_be_changed_in_a_clone(plain):
    assert "contradicts" in plain.run("init", "--skills", "none", "--skills", "core").text
    said = plain.run("init", "--skills", "none", "--strict").out
    assert "Skill packs: none. Left out: core, verbs, roles, cdocs." in said
    assert tomllib.loads(plain.read(CONFIG))["proof"]["require"] == STRICT
    assert plain.ok("upgrade")["files"] == plain.ok("init")["files"] == []
    assert (skills(plain), len(plain.git("show", "--name-only", "--format=").split())) == ({"approve"}, 5)

    clone = plain.clone()
    assert clone.ok("init", "--skills", "Verbs")["packs"] == ["verbs"]
    assert ("x-plan" in skills(clone), "bootstrap" in skills(clone)) == (True, False)
    clone.ok("init", "--skills", "core")
    assert ("x-plan" in skills(clone), "bootstrap" in skills(clone)) == (False, True)
    assert clone.git("status", "--porcelain") == ""


def test_choices_keep_the_rest_of_the_config():
    text = 'skills.exclude = ["Verbs", "x-team"] # ours\n[proof]\nrequire = ["flaky"]\n'
    changed = with_choices(text, [], ["core", "verbs"], strict=True)
    assert tomllib.loads(changed) == {
        "skills": {"exclude": ["roles", "cdocs", "x-team"]},
        "proof": {"require": ["flaky", *STRICT]},
    }
    assert "# ours" in changed
    assert with_choices(changed, [], ["verbs", "core"], strict=True) == changed


def test_only_wiring_claude_code_adds_permissions(plain):
    lean_init(plain)
    assert allowed(plain) == RULES
    settings = json.loads(plain.read(SETTINGS))
    plain.write(SETTINGS, json.dumps({"hooks": settings["hooks"]}))
    plain.ok("upgrade")
    plain.ok("init")
    assert allowed(plain) == []
    assert sorted(plain.ok("init", "--host", "claude")["allowed"]) == sorted(LISTED)
    assert allowed(plain) == RULES


def test_an_allowed_command_gains_no_option_unnoticed():
    """Before you add one here, see that it stores no command, runs none, and writes to no path that it is given."""
    seen = set()
    for words in ALLOWED:
        command = stepwell
        for word in words.split():
            command = command.get_command(click.Context(command), word)
        seen |= {max(param.opts, key=len) for param in command.params if isinstance(param, click.Option)}
    assert "--commit" in seen
    assert seen <= set(HARMLESS.split())


@pytest.mark.parametrize(
    "permissions",
    [
        {"deny": ["Bash(rm:*)"]},
        {"allow": ["Bash(stepwell status:*)", "Bash(ls)", {"odd": 1}]},
        {"allow": ["Bash(stepwell ask:*)"]},
        {"allow": ["Bash(stepwell log *)", "Bash(stepwell log:*)", "Bash(stepwell done:*)"]},
        {"allow": "not a list"},
        None,
    ],
)
def test_the_users_own_rules_outlast_ours(permissions):
    text = json.dumps({"permissions": permissions}, indent=2)
    assert without_rules(text, json.loads(text)) == text
    added = with_rules(text, json.loads(text))
    assert with_rules(added, json.loads(added)) == added
    assert all(added.count(rule) <= 1 for rule in RULES)
    assert without_rules(added, json.loads(added)) == text


def test_a_rule_that_was_taken_out_stays_out_and_the_rest_are_still_ours():
    settings = {"permissions": {"allow": [*RULES[:2], "Bash(ls)", *RULES[3:], RULES[0].replace(":", " ")]}}
    text = json.dumps(settings)
    assert with_rules(text, settings) == text
    assert json.loads(without_rules(text, settings))["permissions"]["allow"] == ["Bash(ls)", "Bash(stepwell ask *)"]
