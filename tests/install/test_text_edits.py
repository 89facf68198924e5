"""Stepwell's part of a user's file goes in and comes out without touching the rest."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepwell.install.blocks import MARKDOWN_MARKERS as MARKERS
from stepwell.install.blocks import with_block, without_block
from stepwell.install.hosts import hook_entries
from stepwell.install.json_text import removed, without_comments
from stepwell.install.settings import parse_settings, registered, with_hooks, without_stepwell
from stepwell.model.errors import BadFile

PATH, GEMINI = ".claude/settings.json", ".gemini/settings.json"
OURS = hook_entries("claude")
USERS = {"type": "command", "command": "./scripts/my-stepwell-hooks.sh // not a comment"}
WORDS = st.text('ab"\\/*,:]} é\n', max_size=5)
VALUES = st.recursive(
    st.none() | st.integers(-9, 9) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=5,
)
USERS_HOOKS = st.dictionaries(
    st.sampled_from(["Stop", "PreToolUse", "Notification"]),
    st.lists(st.sampled_from([USERS, {"matcher": "Bash", "hooks": [USERS]}]), min_size=1, max_size=2),
)


@settings(max_examples=60)
@given(
    st.dictionaries(WORDS, VALUES, min_size=1, max_size=3), USERS_HOOKS, st.sampled_from([None, 2, "\t"]), st.booleans()
)
def test_any_settings_come_back_byte_for_byte(others, hooks, indent, from_windows):
    original = json.dumps({**({"hooks": hooks} if hooks else {}), **others}, indent=indent, ensure_ascii=False) + "\n"
    original = "\ufeff" + original.replace("\n", "\r\n") if from_windows else original
    merged = with_hooks(original, PATH, OURS)
    expected = {
        event: [*hooks.get(event, []), *([OURS[event]] if event in OURS else [])] for event in {**hooks, **OURS}
    }
    assert json.loads(merged.removeprefix("\ufeff")) == {**others, "hooks": expected}
    assert merged.count("\r\n") == merged.count("\n") * from_windows
    assert with_hooks(merged, PATH, OURS) == merged
    assert without_stepwell(merged, PATH) == original


@pytest.mark.parametrize(
    "original",
    [
        '// mine\n{\n  "a": "http://x", // why\n  /* old, } */ "b": [1, 2] // last\n}\n',
        '{\n  "hooks": {\n    "BeforeTool": [\n      {"hooks": []} // none yet\n    ] // tools\n  }\n}',
        "{\n  // nothing yet\n}\n",
    ],
)
def test_comments_survive_where_the_host_allows_them(original):
    merged = with_hooks(original, GEMINI, hook_entries("gemini"))
    assert len(registered(parse_settings(merged, GEMINI))) == len(hook_entries("gemini"))
    assert without_stepwell(merged, GEMINI) == original


@pytest.mark.parametrize("text", ['{"a": 1, // c\n "b": 2}', '{"a": 1, // c\n "b": 2, "c": 3}', '{ // c\n"b": 2}'])
def test_removing_a_member_never_pulls_text_into_a_comment(text):
    expected = {key: value for key, value in json.loads(without_comments(text)).items() if key != "b"}
    assert json.loads(without_comments(removed(text, ("b",)))) == expected


def test_older_spellings_and_twins_give_way_to_one_entry():
    old = {"type": "command", "command": "/opt/bin/stepwell-hook claude stop"}
    hooks = {"Stop": [old, {"hooks": [USERS, old]}, OURS["Stop"], OURS["Stop"]], "Retired": [{"hooks": [old]}]}
    merged = json.loads(with_hooks(json.dumps({"hooks": hooks}), PATH, OURS))["hooks"]
    assert merged["Stop"] == [{"hooks": [USERS]}, OURS["Stop"]]
    assert "Retired" not in merged


def test_a_time_limit_that_the_user_tuned_is_kept():
    tuned = with_hooks("", PATH, OURS).replace('"timeout": 30', '"timeout": 90')
    assert with_hooks(tuned, PATH, OURS) == tuned


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('{\n"a": 1,\n"b"\n}', 4, "not valid JSON"),
        ('{\n// mine\n"a": 1}', 2, "no comments"),
        ('{\n"a": NaN}', 2, "NaN"),
        ('{"hooks": {},\n"hooks": {}}', 2, "twice"),
        ("[]", 1, "object"),
        ('{\n"hooks": []}', 2, "must be an object"),
        ('{"hooks": {\n"Stop": {}}}', 2, "must be a list"),
        pytest.param("[" * 100_000, 1, "nested", id="deep"),
    ],
)
def test_broken_settings_are_named_with_their_line(text, line, cause):
    with pytest.raises(BadFile, match=f"{PATH}:{line}: .*{cause}"):
        with_hooks(text, PATH, OURS)


@given(st.lists(st.sampled_from(["", "# Title", "é "]), max_size=4), st.sampled_from(["\n", "\r\n"]))
def test_a_block_comes_out_as_it_went_in(lines, end):
    original = end.join(lines)
    marked = with_block(original, "f", MARKERS, "one\ntwo")
    assert marked.startswith(original)
    assert with_block(with_block(marked, "f", MARKERS, "other"), "f", MARKERS, "one\ntwo") == marked
    assert without_block(marked, "f", MARKERS) == original


def test_text_after_the_block_stays():
    assert without_block(with_block("a\n", "f", MARKERS, "x") + "\nb\n", "f", MARKERS) == "a\n\nb\n"


@pytest.mark.parametrize("order", [(0,), (1,), (1, 0), (0, 1, 0, 1)])
def test_broken_markers_are_refused(order):
    with pytest.raises(BadFile, match=f"f:{len(order)}: .*broken pair"):
        with_block("\n".join(MARKERS[index] for index in order), "f", MARKERS, "x")
