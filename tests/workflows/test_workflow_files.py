import re
from pathlib import Path

import pytest
from support.flows import type_approve, write_denial

from stepwell.core.workflows.diagram import mermaid
from stepwell.model.errors import BadFile
from stepwell.model.workflow import Chart, missing_approvals
from stepwell.store.layout import Layout
from stepwell.store.records.workflow_files import load_workflow, load_workflows

SHIPPED = load_workflows(None)[0]
DOCS = (Path(__file__).parents[2] / "docs/reference/workflows.md").read_text("utf-8")
EXAMPLE = re.search(r"```toml\n(.*?)```", DOCS, re.S)[1]
GOOD = "[stages.draft]\nnext.publish = {}\n\n[stages.publish]\nend = true\n"


def load(tmp_path, text, name="own.toml"):
    path = tmp_path / ".stepwell/workflows" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return load_workflow(Layout(str(tmp_path), str(tmp_path / ".git")), "own")["own"]


@pytest.mark.parametrize("name", SHIPPED)
def test_the_docs_draw_each_workflow_as_it_is(name):
    assert f"```mermaid\n{mermaid(SHIPPED[name])}\n```" in DOCS, f"paste the output of `stepwell flow draw {name}`"


def test_the_shipped_gates():
    stages = Chart(SHIPPED).stages
    gates = {f"{place} {way.to}" for place in stages for way in stages[place].next if way.mode == "approval"}
    assert gates == {
        "apex.plan apex.implement", "apex.review apex.release", "brainstorm.design apex.plan",
        "oneshot.fix oneshot.commit", "oneshot.verify oneshot.commit", "debug.fix debug.commit",
        "debug.verify debug.commit", "debug.troubleshoot apex.implement", "debug.fix apex.implement",
    }  # fmt: skip


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (GOOD.replace("next.publish", "next.publsh"), 2, "unknown stage `publsh`. Did you mean `publish`?"),
        (GOOD.replace("{}", '{ workflow = "nope" }'), 2, "unknown workflow `nope`"),
        (GOOD.replace("{}", '{ mode = "auto" }'), 2, "`mode` takes automatic, ask, approval"),
        (GOOD + "\n[stages.lost]\nend = true\n", 7, "`lost` is unreachable"),
        (GOOD.replace("end = true", ""), 4, "`publish` leads to no end"),
        (GOOD.replace("end =", "ends ="), 5, "unknown key `ends`. Did you mean `end`?"),
        (GOOD + 'needs = "green"\n', 6, "Expected `array`"),
        (GOOD + "next.publish = {}\n", 6, "leads to itself"),
        ('entries = ["x"]\n' + GOOD, 1, "unknown stage `x`"),
        (GOOD + "<<<<<<< HEAD\n", 6, "not valid TOML"),
        ("", 1, "1 to 100 stages"),
    ],
)
def test_a_bad_workflow_is_refused_with_its_place(tmp_path, text, line, message):
    with pytest.raises(BadFile) as caught:
        load(tmp_path, text)
    assert caught.value.message.startswith(f".stepwell/workflows/own.toml:{line}: ")
    assert message in caught.value.message


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    assert load(tmp_path / "a", "\ufeff" + EXAMPLE.replace("\n", "\r\n"), "Own.TOML") == load(tmp_path / "b", EXAMPLE)


def test_the_documented_example_runs_and_editing_it_opens_no_gate(repo):
    repo.write(".stepwell/workflows/tdd.toml", EXAMPLE)
    repo.write(".stepwell/workflows/bad.toml", "nonsense")
    assert [each["path"] for each in repo.run("flow", "list", "--json").json["problems"]] == [
        ".stepwell/workflows/bad.toml"
    ]
    repo.ok("flow", "start", "tdd")
    assert write_denial(repo, "app.txt")
    assert write_denial(repo, "tests/test_app.py") == write_denial(repo, "src/app.test.ts") == ""
    assert repo.refused("flow", "advance")["code"] == "nothing-changed"
    repo.write("tests/test_app.py", "")
    repo.replace(".stepwell/workflows/tdd.toml", '"approval"', '"automatic"')
    assert repo.refused("flow", "advance")["gate"]["kind"] == "red-to-green"
    type_approve(repo)
    repo.write("app.txt", "two\n")
    assert repo.ok("done")["closed"]["stages"] == ["red", "green"]


@pytest.mark.parametrize(
    ("closed", "lacks"),
    [
        ({}, "no stage of workflow apex"),
        ({"stages": ["analyze", "plan", "implement", "verify", "review", "commit"]}, "plan-to-implement"),
        ({"stages": ["implement", "commit"]}, "skip-implement-to-commit"),
        ({"stages": ["commit"]}, "does not begin at stage commit"),
        ({"stages": ["analyze"], "approvals": "yes"}, "before the workflow's end"),
    ],
)
def test_a_closing_that_lacks_something(closed, lacks):
    (found,) = missing_approvals("apex", closed, SHIPPED)
    assert lacks in found
