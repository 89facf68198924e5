import shutil

from skills_ref import validate

COMMIT, PLAN = ".claude/skills/commit/SKILL.md", ".claude/skills/x-plan/SKILL.md"
OWN = "---\nname: {0}\ndescription: Mine\n---\nMy own {0}.\n"


def states(repo, *flags):
    listed = repo.ok("skills", "list", *flags)
    return {each["name"]: each["state"] for each in (*listed["skills"], *listed["agents"])}


def test_init_installs_and_commits_the_library_once(repo):
    assert set(states(repo).values()) == {"current"}
    assert {"approve", "work-next", "cdocs:triage", "x-reviewer"} <= set(states(repo))
    assert "name: cdocs-review\n" in repo.read(".claude/commands/cdocs/review.md")
    assert repo.git("status", "--porcelain") == ""
    assert repo.ok("init")["files"] == []


def test_the_users_own_are_never_overwritten_or_hidden(plain):
    own = {COMMIT: OWN.format("commit"), ".claude/commands/next.md": "Mine", ".claude/agents/x-tester.md": b"caf\xe9"}
    for path, content in own.items():
        plain.write(path, content)
    before = plain.files()
    assert any("commit, next, x-tester" in warning for warning in plain.ok("init")["warnings"])
    assert {path: plain.files()[path] for path in own} == {path: before[path] for path in own}
    assert not (plain.path / ".claude/skills/next").exists()


def test_a_clone_refreshes_untouched_files_and_keeps_edited_ones(repo):
    repo.write(COMMIT, repo.read(COMMIT) + "Sign every commit.\n")
    repo.write(".stepwell/skills/claude.toml", '[markers]\ndeep-think = "Sleep on it."\n')
    repo.write(".stepwell/skills/commit/SKILL.md", OWN.format("commit"))
    repo.commit_all()
    clone = repo.clone()
    clone.write(PLAN, clone.read(PLAN).replace("\n", "\r\n"))
    assert {name: state for name, state in states(clone).items() if state != "current"} == {
        "commit": "edited",
        "x-plan": "outdated",
    }
    clone.ok("upgrade")
    assert "Sleep on it." in clone.read(PLAN)
    assert clone.read(COMMIT) == repo.read(COMMIT)


def test_an_edited_skill_keeps_its_reference_file_on_uninstall(repo):
    repo.write(PLAN, repo.read(PLAN) + "Plan in French.\n")
    said = repo.run("uninstall", "--force").out
    left = {path.name for path in repo.path.glob(".claude/skills/**/*.md")}
    assert left == {"SKILL.md", "acceptance-commands.md"}
    assert [line for line in said.splitlines() if "edited" in line] == [f"Kept, because you edited it: {PLAN}"]


def test_a_prefix_renames_every_skill_agent_and_mention(repo):
    repo.configure('[skills]\nprefix = "sw-"')
    repo.ok("upgrade")
    assert all(name.startswith("sw-") for name in states(repo))
    assert not (repo.path / PLAN).exists()
    text = repo.read(".claude/skills/sw-x-analyze/SKILL.md")
    assert all(name in text for name in ("name: sw-x-analyze", "/sw-interview", "`sw-x-plan`", "`sw-x-explorer`"))
    assert "`/sw-approve`" in repo.read(".claude/skills/sw-phase-close/SKILL.md")

    repo.replace(".stepwell/config.toml", '"sw-"', '"../"')
    assert repo.refused("upgrade")["code"] == "bad-prefix"


def test_packs_can_be_left_out_but_never_approve(plain):
    plain.write(
        ".stepwell/config.toml", 'format = 1\n[skills]\nexclude = ["Core", "roles", "cdocs", "x-team", "verb"]\n'
    )
    assert any("Did you mean `verbs`?" in warning for warning in plain.ok("init")["warnings"])
    assert {name for name in states(plain) if not name.startswith("x-")} == {"approve", "interview"}
    assert "x-team" not in states(plain)
    assert not (plain.path / ".claude/agents").exists()
    assert "`general-purpose`, model `haiku`" in plain.read(".claude/skills/x-analyze/SKILL.md")


def test_the_projects_own_skills_are_installed_unless_named_like_the_hosts(plain):
    plain.write(".stepwell/skills/deploy/SKILL.md", OWN.format("deploy") + "Then /x-verify.\n```\ncd /deploy\n```\n")
    plain.write(".stepwell/skills/deploy/hosts.txt", "a")
    plain.write(".stepwell/skills/review/SKILL.md", OWN.format("review"))
    plain.write(".stepwell/skills/torn/SKILL.md", "No header")
    warnings = "\n".join(plain.ok("init", "--host", "claude", "--host", "cline")["warnings"])
    assert "Did not install review" in warnings
    assert ".stepwell/skills/torn/SKILL.md:1" in warnings
    assert "`.stepwell/skills/deploy/`" in plain.read(".claude/skills/deploy/SKILL.md")
    assert "Then x-verify.\n```\ncd /deploy\n" in plain.read(".agents/skills/deploy/SKILL.md")
    assert validate(plain.path / ".agents/skills/deploy") == []
    assert not list(plain.path.glob(".[ac]*/skills/review"))


def test_nothing_is_written_through_a_link_that_leaves_the_repository(repo, tmp_path):
    shutil.rmtree(repo.path / ".claude/skills")
    (tmp_path / "dotfiles").mkdir()
    (repo.path / ".claude/skills").symlink_to(tmp_path / "dotfiles")
    assert any("leads out of the repository" in warning for warning in repo.ok("upgrade")["warnings"])
    assert not list((tmp_path / "dotfiles").iterdir())
