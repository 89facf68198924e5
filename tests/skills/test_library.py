import re

from skills_ref import validate
from support.repo import Repo, agent

from stepwell.skills.catalogue import library
from stepwell.skills.mapping import load_mapping
from stepwell.skills.markers import Body
from stepwell.skills.sources import LIBRARY
from stepwell.store.layout import Layout
from stepwell.store.records.workflow_files import load_workflows

CLAUDE = load_mapping("claude")
SKILLS = {source.name: source for source in library() if source.kind == "skill"}


def markers(name):
    found = (Body(skill.page.body, "", 1, CLAUDE.marker_names).markers() for skill in SKILLS.values())
    return [marker.attributes for each in found for marker in each if marker.name == name]


def test_the_library_passes_lint_and_its_portable_build_is_valid(tmp_path, env):
    folder = Repo(tmp_path, env)
    assert folder.ok("skills", "lint", LIBRARY)["problems"] == []
    built = [each["name"] for each in folder.ok("skills", "compile", "--host", "portable", "--out", "out")["skills"]]
    assert set(SKILLS) - set(built) == {"approve"}
    assert [problem for name in built for problem in validate(tmp_path / "out" / name)] == []
    assert "/approve" not in folder.read("out/x-implement/SKILL.md")
    assert "You review a change that someone else wrote" in folder.read("out/x-review/SKILL.md")


def test_every_role_has_its_agent_on_its_model():
    agents = {source.name: source.page.fields["model"] for source in library() if source.pack == "roles"}
    assert agents == {role.agent: role.model for role in CLAUDE.roles.values()}
    assert len(agents) == 11


def test_a_skill_leads_only_to_skills_that_the_model_may_call():
    chained = {chain["skill"] for chain in markers("workflow-chain") if "skill" in chain}
    followed = {name for skill in SKILLS.values() for name in re.findall(r"follow\s+/([\w-]+)", skill.page.body)}
    assert {"x-plan", "interview"} <= chained | followed
    assert [name for name in {*chained, *followed, "work-next"} if SKILLS[name].user_only] == []


def test_every_stage_has_a_skill_and_each_skill_can_begin_its_workflow(tmp_path):
    workflows, _ = load_workflows(Layout(str(tmp_path), str(tmp_path)))
    entered = markers("state-checkpoint")
    assert {each["phase"] for each in entered} == {name for each in workflows.values() for name in each.stage_names}
    assert all(each["phase"] in workflows[each["workflow"]].beginnings for each in entered if "workflow" in each)


def test_a_loop_halts_at_the_cap_of_its_session(repo):
    repo.configure('[run]\nmax_tasks = 2\nhalt_conditions = ["secret_needed"]')
    first, second, _ = (repo.add(title) for title in "abc")
    assert "Halt on: secret needed." in repo.run("next", "--loop", env=agent()).out
    repo.finish(first, env=agent())
    repo.ok("start", second, env=agent())
    assert repo.ok("next", "--loop", env=agent())["loop"]["halt"] is None
    repo.ok("block", "--reason", "no key", env=agent())
    assert "[HALT] iteration_budget_hit" in repo.run("next", "--loop", env=agent()).out
    assert repo.ok("next", "--loop", env=agent("s2"))["loop"]["halt"] is None


def test_a_loop_leaves_planning_manual_commits_and_blind_blockers_to_the_person(repo):
    repo.configure("[commit]\nauto = false")
    assert "[HALT] Nothing is planned" in repo.run("next", "--loop", env=agent()).out
    repo.ok("phase", "add", "Only sketched")
    assert "[HALT] Phase 1 has no steps yet" in repo.run("next", "--loop", env=agent()).out
    repo.add()
    assert "the person commits" in repo.run("next", "--loop", env=agent()).out
    repo.ok("issue", "open", "It crashes", "--severity", "blocker")
    assert "[HALT] blocker_no_hypothesis" in repo.run("next", "--loop", env=agent()).out
