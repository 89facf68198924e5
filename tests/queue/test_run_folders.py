import os

import yaml12
from support.repo import agent

RUNS = ".stepwell/local/runs"


def names(folder):
    return {path.name for path in folder.iterdir()}


def test_session_start_makes_the_folder_and_tells_the_shell(repo, tmp_path):
    exports = tmp_path / "exports.sh"
    brief = repo.brief("it's/odd", env={"CLAUDE_ENV_FILE": str(exports), "STEPWELL_ROLE": "Planner"})
    script = f'. "{exports}"; echo "$STEPWELL_RUN_ID $STEPWELL_ROLE $STEPWELL_PROJECT_DIR"; ls "$STEPWELL_RUN_DIR"'
    first, *listed = repo.sh("/bin/sh", "-c", script).out.splitlines()
    assert first == f"it's/odd planner {repo.path}"
    assert set(listed) == {"THOUGHTS.md", "RESULTS.md", "DECISIONS.md", "metadata.yaml"}
    (folder,) = (repo.path / RUNS).iterdir()
    facts = yaml12.parse_yaml((folder / "metadata.yaml").read_text())
    assert (facts["session"], facts["role"], facts["learnings"]) == ("it's/odd", "planner", [])
    assert folder.name in brief and repo.git("status", "--porcelain") == ""


def test_a_handoff_keeps_what_was_written_with_the_sessions_facts(repo):
    task = repo.add()
    repo.brief()
    repo.write(f"{RUNS}/s1/THOUGHTS.md", repo.read(f"{RUNS}/s1/THOUGHTS.md") + "Tried a cache.\n")
    repo.replace(f"{RUNS}/s1/metadata.yaml", "learnings: []", "learnings: [Dates are UTC]  # mine")
    repo.write(f"{RUNS}/s1/dump.log", "private")
    repo.brief(source="compact")
    repo.finish(task, env=agent())
    closing = repo.git("rev-parse", "HEAD")[:12]
    repo.hook("PostToolUse", tool_name="Edit", tool_input={"file_path": str(repo.write("app.txt", "two\n"))})
    entry = (repo.path / repo.ok("handoff", "--commit", env=agent())["path"]).parent
    assert names(entry) == {"HANDOFF.md", "THOUGHTS.md", "metadata.yaml"}
    assert "Tried a cache." in (entry / "THOUGHTS.md").read_text()
    text = (entry / "metadata.yaml").read_text()
    facts = yaml12.parse_yaml(text)
    assert "learnings: [Dates are UTC]  # mine" in text
    assert (facts["task"], facts["commits"][-1]) == (task, closing)
    assert {"app.txt", f"{task}.txt"} <= set(facts["files_changed"])
    assert repo.git("status", "--porcelain") == " M app.txt"


def test_facts_alone_are_not_writing_and_broken_yaml_is_left_alone(repo):
    repo.brief()
    repo.hook("SessionEnd", reason="other")
    assert yaml12.parse_yaml(repo.read(f"{RUNS}/s1/metadata.yaml"))["ended"]
    assert names((repo.path / repo.ok("handoff", env=agent())["path"]).parent) == {"HANDOFF.md"}
    repo.write(f"{RUNS}/s1/metadata.yaml", "learnings: [unclosed\n")
    entry = (repo.path / repo.ok("handoff", env=agent())["path"]).parent
    assert (entry / "metadata.yaml").read_text() == repo.read(f"{RUNS}/s1/metadata.yaml") == "learnings: [unclosed\n"


def test_only_old_untouched_folders_are_pruned(repo):
    for session in ("old", "written", "extra", "recent"):
        repo.brief(session)
    repo.write(f"{RUNS}/written/RESULTS.md", "It works.\n")
    repo.write(f"{RUNS}/extra/sketch.txt", "mine")
    for session in ("old", "written", "extra"):
        os.utime(repo.path / RUNS / session, (0, 0))
    repo.brief("new")
    assert names(repo.path / RUNS) == {"written", "extra", "recent", "new"}


def test_an_unreadable_template_is_named_and_the_brief_still_comes(repo):
    repo.write(".stepwell/templates/run/THOUGHTS.md", b"caf\xe9")
    answer = repo.hook("SessionStart", source="startup")
    assert ".stepwell/templates/run/THOUGHTS.md:1: is not UTF-8" in answer["systemMessage"]
    assert "Next: bootstrap" in answer["hookSpecificOutput"]["additionalContext"]
