"""What git may store in any way, or anywhere, is asked of git."""

from support.drifting import alarms, kinds
from support.flows import shell_denial, write_denial


def test_a_tag_in_a_nested_folder_is_seen_to_come_and_go(project):
    project.configure('[phases]\ntag_format = "phase-{n}/{name}"')
    project.ok("commit", "--records")
    project.git("tag", "phase-1/other")
    project.brief()
    assert alarms(project) == []
    project.git("tag", "phase-1/core")
    assert "tag-mismatch" in project.brief()
    project.git("tag", "-d", "phase-1/core")
    assert "tag-mismatch" not in project.brief()


def test_a_bisection_under_a_task_is_no_switch_of_branch(project):
    project.ok("start", "1.1")
    project.git("bisect", "start", "HEAD", "HEAD~2")
    assert alarms(project) == []
    project.git("bisect", "reset", "HEAD")
    assert ("cursor-missing", "alarm") in kinds(project)


def test_the_git_hook_is_guarded_wherever_git_looks_for_it(project):
    project.write("tools/hooks/commit-msg", project.read(".git/hooks/commit-msg"))
    project.ok("start", "1.1")
    assert shell_denial(project, "rm tools/hooks/commit-msg") == ""
    project.git("config", "core.hooksPath", "tools/hooks")
    assert shell_denial(project, "rm tools/hooks/commit-msg")
    assert write_denial(project, "tools/hooks/commit-msg", "exit 0\n")
