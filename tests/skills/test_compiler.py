import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skills_ref import read_properties, validate
from support.repo import Repo

from stepwell.hosts.table import HOSTS
from stepwell.skills.mapping import load_mapping
from stepwell.skills.markers import Body
from stepwell.skills.prose import Names, Writer

HEADER = "---\nname: demo\ndescription: Ships a parcel\n---\n"
GATE = """\
<workflow-gate type="choice" id="ship">
  <question>Ship it?</question>
  <header>Shipping</header>
  <option key="go" recommended="true"><label>Ship now</label><description>By air</description></option>
  <!-- <option key="sea"><label>By sea</label></option> -->
  <option key="wait"><label>Hold</label></option>
</workflow-gate>
<workflow-chain on="go" skill="x-release" args='{"parcel": "$ID"}' />
<workflow-chain on="wait" action="end" />
"""
ALL_NINE = f"""\
{GATE}
<agent-delegate role="codebase explorer"><prompt>Find the printer</prompt><context>Depot</context></agent-delegate>
<deep-think trigger="routes differ"><purpose>Pick a route</purpose></deep-think>
<doc-query library="postal" topic="rates">Mind the version.</doc-query>
<web-research trigger="strike"><strategy>Read the news</strategy></web-research>
<state-checkpoint phase="plan" status="completed">
  <file path=".claude/workflow-state.json">Mark it</file>
</state-checkpoint>
<state-cleanup phase="terminal"><delete path="labels.tmp" /></state-cleanup>
<plan-mode phase="exploration"><enter>At once</enter><scope>The depot</scope><exit>With a route</exit></plan-mode>
"""
SAID = (
    "Ship it?", "Ship now (Recommended)", "By air", "Hold", "x-release", '{"parcel": "$ID"}', "Find the printer",
    "Depot", "routes differ", "Pick a route", "postal", "rates", "Mind the version.", "Read the news",
    "stepwell flow advance", "labels.tmp", "At once", "The depot", "With a route",
)  # fmt: skip
CLAUDE = load_mapping("claude")


@pytest.fixture
def folder(tmp_path, env):
    """No repository: the compiler needs none."""
    return Repo(tmp_path, env)


def build(folder, body, host="claude", *flags, header=HEADER):
    folder.write("src/demo/SKILL.md", header + body)
    reply = folder.ok("skills", "compile", "src", "--host", host, "--out", "out", *flags)
    return folder.read("out/demo/SKILL.md"), [(each["line"], each["message"]) for each in reply["warnings"]]


@pytest.mark.parametrize("host", HOSTS)
def test_every_marker_is_written_out_and_loses_nothing(folder, host):
    text, warnings = build(folder, ALL_NINE, host)
    assert warnings == []
    assert [words for words in SAID if words not in text] == []
    assert not {"<", ">"} & set(text)
    assert "By sea" not in text
    assert "workflow-state.json" not in text
    tools = ("`AskUserQuestion`", "`Skill`", "`Agent`", "`WebSearch`", "`EnterPlanMode`", "`ExitPlanMode`")
    assert {tool in text for tool in tools} == {host == "claude"}
    assert validate(folder.path / "out/demo") == []


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ('role="codebase explorer"', "`x-explorer`, model `haiku`"),
        ('role="Deep  Debugger"', "`x-debugger-deep`, model `opus`"),
        ('role="test runner" subagent="mine" model="opus"', "`mine`, model `opus`"),
        ('subagent="designer"', "`x-designer`, model `opus`"),
        ('subagent="x-tester-fast"', "`x-tester-fast`, model `haiku`"),
    ],
)
def test_a_role_names_its_agent_and_model(folder, attributes, expected):
    text, warnings = build(folder, f"<agent-delegate {attributes}>Look</agent-delegate>")
    assert expected in text
    assert warnings == []


@pytest.mark.parametrize(
    "body",
    [
        f"```xml\n{GATE}```\n",
        f"<instructions>\n~~~\n{GATE}~~~\n</instructions>\n",
        f"1. Like this:\n\n   ````\n   ```\n   {GATE.splitlines()[-1]}\n   ```\n   ````\n",
        f"<!--\n{GATE.splitlines()[-1]}\n\n<plan-mode>\n-->\nThen /demo.\n",
        "Write `<workflow-gate>` or ``<deep-think a=`b`>``, and \\<plan-mode> for <pr-number>.\n",
        '<chaining-instruction>\n<details open="true">a < b</details>\n</chaining-instruction>\n',
    ],
)
def test_code_comments_and_wrappers_are_left_as_they_are(folder, body):
    assert build(folder, body) == (HEADER + body, [])


def test_a_marker_keeps_its_place_in_a_list_and_the_code_inside_it(folder):
    body = "A stray ` tick.\n\n1. First\n\n    <deep-think>\n      Is `<b>` <name>?\n    </deep-think>\n2. Second\n"
    text, _ = build(folder, body)
    assert "\n    Think this through" in text
    assert "\n    Is `<b>` <name>?\n2. Second\n" in text


@pytest.mark.parametrize(
    ("body", "words", "kept"),
    [
        (GATE.partition("<workflow-chain")[0], "has no chain", "Ship it?"),
        ('<workflow-gate prompt="Sure?"></workflow-gate><workflow-chain action="end"/>', "has 0 options", "Sure?"),
        ('<workflow-gate options="a,b,c,d,e" default="b"/><workflow-chain action="end"/>', "5 options", "b (Recomm"),
        ('<workflow-chain on="go" skill="x-fix" />', "no gate before this chain", "x-fix"),
        ('<workflow-chain id="n">Go to billing</workflow-chain>', "needs `skill`", "Go to billing"),
        ('<agent-delegate role="code reviwer">Read</agent-delegate>', "Did you mean `code reviewer`", "Read"),
        ('<agent-delegate id="t">Run it</agent-delegate>', "names no role", "Run it"),
        ('<team name="a"><teammate role="scout" /></team>', "unknown marker <team>", "only if they agree"),
        ("<secret-door>Knock</secret-door>", "unknown marker <secret-door>", "<secret-door>Knock"),
        ('<deep-think trigger="x">\nAbout it', "never closed", "About it"),
        ("<deep-think trigger=“x”>", "cannot be read", "“x”"),
        ("<!-- <deep-think />", "comment is never closed", "<deep-think />"),
        ("See !`git log $ARGUMENTS`", "unquoted", "git log"),
    ],
)
def test_bent_grammar_compiles_with_a_warning_and_fails_lint(folder, body, words, kept):
    text, [(line, message)] = build(folder, f"Intro\n{body}\n")
    assert (line, words in message, kept in text) == (6, True, True)
    linted = folder.run("skills", "lint", "src")
    assert linted.code == 1
    assert f"src/demo/SKILL.md:6: {message}" in linted.out


def test_lint_passes_a_clean_skill_by_file_or_folder(folder):
    folder.write("src/demo/SKILL.md", HEADER + ALL_NINE)
    for path in ("src", "src/demo", "src/demo/SKILL.md"):
        assert folder.ok("skills", "lint", path) == {"checked": 1, "problems": []}


def test_lint_refuses_a_hosts_own_name_and_a_folder_with_no_skill(folder):
    folder.write("src/review/SKILL.md", HEADER.replace("demo", "review"))
    assert "the host's own command" in folder.run("skills", "lint", "src").out
    assert folder.refused("skills", "lint", "home")["code"] == "no-skills"


def test_the_portable_header_holds_only_standard_keys(folder):
    header = (
        "---\nname: other\ndescription: >\n  Ships: fast --- and\n  far\nallowed-tools: [Read, Bash]\nversion: 2\n"
        "disable-model-invocation: true\nchains-to:\n  - skill: x-fix\nmetadata: {team: post}\n---\n"
    )
    text, warnings = build(folder, "Ship $ARGUMENTS\n", "portable", header=header)
    assert validate(folder.path / "out/demo") == []
    read = read_properties(folder.path / "out/demo")
    assert (read.description, read.allowed_tools) == ("Ships: fast --- and far", "Read Bash")
    assert (read.metadata["team"], json.loads(read.metadata["chains-to"])) == ("post", [{"skill": "x-fix"}])
    assert "only when the user asks" in text
    assert "$ARGUMENTS" not in text
    assert warnings == [(2, "`name` differs from the folder's name, so `demo` is used")]


def test_a_build_is_repeatable_and_leaves_its_sources_alone(folder):
    folder.write("src/demo/scripts/go.sh", b"\xff").chmod(0o755)
    folder.write("src/old/SKILL.md", HEADER.replace("demo", "old"))
    clean, _ = build(folder, ALL_NINE)
    before = folder.files()
    assert build(folder, ALL_NINE)[0] == clean
    assert folder.files() == before
    assert os.access(folder.path / "out/demo/scripts/go.sh", os.X_OK)

    (folder.path / "src/old/SKILL.md").unlink()
    assert build(folder, ALL_NINE.replace("\n", "\r\n"), header="\ufeff" + HEADER.replace("\n", "\r\n"))[0] == clean
    registry = json.loads(folder.read("out/registry.json"))
    assert [(each["name"], len(each["markers"])) for each in registry["skills"]] == [("demo", 9)]
    assert sorted(os.listdir(folder.path / "out")) == ["demo", "registry.json"]


@pytest.mark.parametrize(
    ("out", "code"), [("src", "out-is-source"), ("src/demo/x", "out-is-source"), ("mine", "not-a-build")]
)
def test_a_build_overwrites_neither_sources_nor_other_files(folder, out, code):
    folder.write("src/demo/SKILL.md", HEADER + GATE)
    folder.write("mine/demo/SKILL.md", "My own")
    before = folder.files()
    assert folder.refused("skills", "compile", "src", "--host", "claude", "--out", out)["code"] == code
    assert folder.files() == before


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("No header", "1: has no frontmatter"),
        ("---\nname: demo\ndescription: Use when: x\n---\n", "3: not valid YAML"),
        (HEADER.encode() + b"caf\xe9", "5: is not UTF-8"),
        (HEADER + "<deep-think>" * 99 + "</deep-think>" * 99, "5: tags are nested deeper"),
    ],
    ids=["header", "yaml", "encoding", "depth"],
)
def test_a_source_that_cannot_be_read_stops_the_build(folder, content, words):
    folder.write("src/demo/SKILL.md", content)
    error = folder.refused("skills", "compile", "src", "--host", "claude", "--out", "out")
    assert f"src/demo/SKILL.md:{words}" in error["message"]
    assert not (folder.path / "out").exists()


def test_a_mapping_overrides_roles_and_adds_markers(folder):
    folder.write(
        "mine.toml", '[roles]\nScout = { agent = "owl", model = "haiku" }\n[markers]\nring-bell = "Ring {who}."\n'
    )
    body = '<agent-delegate role="scout" />\n<ring-bell who="{twice}" />\n<agent-delegate role="debugger" />\n'
    text, warnings = build(folder, body, "claude", "--mapping", "mine.toml")
    assert warnings == []
    assert all(words in text for words in ("`owl`, model `haiku`", "Ring {twice}.", "`x-debugger`"))

    folder.write("mine.toml", '# Mine\n[rolls]\nscout = { agent = "owl" }\n')
    assert "mine.toml:2: " in folder.refused("skills", "lint", "src", "--mapping", "mine.toml")["message"]


PIECES = [
    *GATE.splitlines(),
    "<deep-think>",
    "</deep-think>",
    "<agent-delegate",
    ">",
    "`",
    "```",
    "<!--",
    "-->",
    "\n",
    " ",
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_jumble_compiles_and_text_without_markers_is_unchanged(text):
    body = Body(text, "SKILL.md", 1, CLAUDE.marker_names)
    written = Writer(CLAUDE, Names()).write(body.parts)
    assert (written == text) == (not body.markers())
    assert all(1 <= warning.line <= text.count("\n") + 1 for warning in body.warnings)
