"""The skills that teach a method: their shape, their examples, and what their commands do to a task."""

import re
import shlex

import pytest
from support.repo import agent

from stepwell.model.proof import FLAG_KINDS
from stepwell.planning.plan_file import parse_plan
from stepwell.skills.catalogue import library

SKILLS = {source.name: source for source in library() if source.kind == "skill"}
JOINING = ("x-brainstorm", "x-research", "x-design", "x-plan", "x-troubleshoot", "x-review", "x-refactor")
METHODS = (*JOINING, "x-implement", "bootstrap", "cdocs-propose")


@pytest.mark.parametrize("name", METHODS)
def test_a_method_gives_steps_an_example_mistakes_and_an_end(name):
    body = SKILLS[name].page.body
    headings = {"Steps", "What good output looks like", "Usual mistakes", "When to stop"}
    assert headings <= set(re.findall(r"^## (.+)", body, re.M))
    assert len(body.split()) <= 1700, "long material belongs in a reference file"


def test_a_skill_that_the_model_may_pick_says_when_to_use_it():
    offered = [skill for skill in SKILLS.values() if not skill.user_only]
    says_when = re.compile(r"Use (when|before|after|to|for) ").match
    assert [skill.name for skill in offered if not says_when(skill.description)] == []


def test_implement_says_how_to_clear_every_flag():
    assert re.findall(r"^\| `([\w-]+)` \|", SKILLS["x-implement"].page.body, re.M) == list(FLAG_KINDS)


@pytest.mark.parametrize(("name", "commands"), [("x-plan", [1, 1]), ("bootstrap", [1, 1, 0])])
def test_the_example_plans_are_read_as_they_are_meant(name, commands):
    example = re.search(r"```markdown\n(.*?)```", SKILLS[name].page.body, re.S)[1]
    phase = parse_plan(example, "PLAN.md", ["secret_needed"]).phases[0]
    assert [len(step.checks.commands) for step in phase.steps] == commands
    assert not any(step.checks.unclear for step in phase.steps)
    assert phase.text.criteria[0].command.startswith("pytest ")


def test_reference_files_are_named_by_their_skill_and_installed_beside_it(repo):
    for name, skill in SKILLS.items():
        files = skill.side_files()
        assert set(re.findall(r"`(references/[^`]+)`", skill.page.body)) == set(files)
        for path, file in files.items():
            text = file.read_text("utf-8")
            assert repo.read(f".claude/skills/{name}/{path}").startswith(text)
            # They are not compiled, so a skill's name in one would miss the project's prefix.
            assert not [each for each in SKILLS if re.search(rf"(?<![\w.])/{each}\b", text)]


def enter(repo, name):
    """Runs the command with which the installed skill opens."""
    text = repo.read(f".claude/skills/{name}/SKILL.md")
    assert "flow start" not in text
    return repo.ok(*shlex.split(re.search(r"`stepwell ([^`]+)`", text)[1]), env=agent())


def test_a_method_locks_nothing_alone_and_leaves_a_task_as_it_is(repo):
    for name in JOINING:
        enter(repo, name)
    assert (repo.ok("list", "--all")["tasks"], repo.ok("flow", "status")["workflow"]) == ([], None)

    task = repo.add()
    repo.ok("start", task, env=agent())
    for name in JOINING:
        enter(repo, name)
    assert repo.ok("flow", "status")["workflow"] is None

    repo.ok("flow", "start", "apex", "--stage", "implement", env=agent())
    for name in JOINING:
        enter(repo, name)
    status = repo.ok("flow", "status")
    assert (status["workflow"], status["stage"], status["gate"]) == ("apex", "implement", None)


def test_methods_carry_their_own_workflow_forward(repo):
    repo.ok("flow", "start", "brainstorm", env=agent())
    for stage in ("brainstorm", "research", "design"):
        enter(repo, f"x-{stage}")
        assert repo.ok("flow", "status")["stage"] == stage
