import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepwell.model.errors import BadFile
from stepwell.store.records.frontmatter import Page, compose
from stepwell.system import fastjson

FILE = "---\n# mine\nid: a  # short\ntitle: 'T'\nmine: {x: 1}\nt: |\n  a\n  b\nstatus: pending\n---\n\nBody\n---\nend"
AWKWARD = [
    "2.10",
    "no",
    "null",
    "~",
    "a: b",
    "# x",
    "- x",
    "---",
    "[x]",
    "'",
    '"',
    "@me",
    "0x1f",
    "1e3",
    " x ",
    "é",
    "a\nb",
    "a\n---\nb",
]
TEXT = st.sampled_from(AWKWARD) | st.text(
    st.characters(exclude_categories=("Cs", "Cc", "Cn", "Cf", "Zl", "Zp")), min_size=1
)
VALUES = (
    TEXT
    | st.booleans()
    | st.lists(TEXT, max_size=3)
    | st.fixed_dictionaries({"at": TEXT, "checks": st.lists(TEXT, max_size=2)})
)


@given(VALUES, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"]))
def test_adding_then_removing_a_key_gives_back_every_byte(value, line_end, mark):
    original = mark + FILE.replace("\n", line_end)
    edited = Page(Page(original, "f").edited({"new": value}), "f")
    assert edited.fields == {**Page(original, "f").fields, "new": value}
    assert edited.edited({"new": None}) == original


@given(VALUES)
def test_changing_a_key_changes_no_other_line(value):
    edited = Page(FILE, "f").edited({"status": value})
    assert Page(edited, "f").fields["status"] == value
    assert edited.startswith(FILE.partition("status:")[0])
    assert edited.endswith("\n---\n\nBody\n---\nend")


@given(VALUES)
def test_a_new_file_reads_back(value):
    assert Page(compose({"key": value, "last": "x"}, "Body"), "f").fields == {"key": value, "last": "x"}


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=8,
    )
)
def test_the_hooks_json_agrees_with_the_standard_module(value):
    assert fastjson.loads(json.dumps(value)) == json.loads(fastjson.dumps(value)) == value


@pytest.mark.parametrize(
    ("yaml", "cause"),
    [
        (f"a: {'[' * 5000}{']' * 5000}", "f:2: .*recursion limit"),
        (f"a:\n{'- ' * 100_000}x", "f:3: is nested deeper"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(12)), "aliases expand"),
    ],
    ids=["brackets", "dashes", "aliases"],
)
def test_yaml_past_the_limits_is_refused(yaml, cause):
    with pytest.raises(BadFile, match=cause):
        Page(f"---\n{yaml}\n---\n", "f")


def test_ordinary_aliases_are_read():
    assert Page("---\na: &x [1]\nb: *x\nc: R&D *now*\n---\n", "f").fields == {"a": [1], "b": [1], "c": "R&D *now*"}
