"""An output flag replaces only an empty file or its command's earlier output, unless it is forced."""

import os

import pytest


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("board --html calc.py", "calc.py"),
        ("export json -o out", "out"),
        ("export mermaid -o out", "out"),
        ("export session-md -o out", "out"),
        ("export ralf -o out", "out/queue.yaml"),
        ("export ralf -o out", "out/events.yaml"),
        ("skills compile src --host claude --out out", "out/demo/SKILL.md"),
        ("skills compile src --host claude --out out", "out/registry.json"),
        ("skills plugin --out out", "out/hooks/hooks.json"),
    ],
)
def test_what_an_output_flag_replaces(repo, command, name):
    words = command.split()
    repo.write("src/demo/SKILL.md", "---\nname: demo\ndescription: Shows a thing.\n---\nText\n")
    repo.write(name, "Mine\n")
    before = repo.files()
    assert "--force" in repo.refused(*words)["hint"]
    assert repo.files() == before
    repo.ok(*words, "--force")
    assert repo.read(name) != "Mine\n"
    repo.add("Another", "--body", "One\n\n## Two")
    repo.ok(*words)
    repo.ok(*words)
    repo.write(name, "")
    repo.ok(*words)
    assert repo.read(name)


@pytest.mark.parametrize(
    ("form", "name", "addition"),
    [
        ("session-md", "out", "- [ ] **Mine**\n"),
        ("session-md", "out", "## Blockers\n"),
        ("ralf", "out/queue.yaml", "  - id: mine\n"),
        ("ralf", "out/events.yaml", "  - type: mine\n"),
    ],
)
def test_an_export_that_somebody_added_to_is_theirs(repo, form, name, addition):
    repo.add()
    repo.ok("export", form, "-o", "out")
    repo.write(name, repo.read(name) + addition)
    assert repo.refused("export", form, "-o", "out")["code"] == "exists"


def test_a_folder_or_a_pipe_is_never_replaced(repo):
    os.mkfifo(repo.path / "pipe")
    for target in (".stepwell", "pipe"):
        assert "regular file" in repo.refused("export", "json", "-o", target, "--force")["message"]
