import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepwell.board import code, diffs, prose
from stepwell.board.comments import Comment, with_comments, without_quotes


def shown_diff(repo):
    repo.git("add", "-A")
    return diffs.diff_data(repo.sh("git", "diff", "--cached", "-M").out)


def rows_of(file):
    return [row for hunk in file["hunks"] for row in hunk["rows"]]


def flat(nodes):
    """Every tag and all text of a tree."""
    tags, text = [], ""
    for node in nodes:
        inner = ([], node) if isinstance(node, str) else flat(node[2:])
        tags += [*([] if isinstance(node, str) else [node[:2]]), *inner[0]]
        text += inner[1]
    return tags, text


def test_every_kind_of_change_that_git_prints_is_shown_or_summarised(plain):
    plain.write("calc.py", "def total(prices):\n    return sum(prices)\n")
    plain.write("old name.txt", "kept\n" * 9)
    plain.write("crème.sh", "echo a\n")
    plain.commit_all()
    plain.write("calc.py", "def total(prices):\n    return max(prices)")
    plain.git("mv", "old name.txt", "new name.txt")
    plain.git("rm", "-q", "app.txt")
    (plain.path / "crème.sh").chmod(0o755)
    plain.write("logo.png", b"\x89PNG\0\0")
    plain.write("lock.json", "{}\n" * 2000)
    plain.write("min.js", "x" * 5000 + "\n")
    plain.write("tricky.md", "diff --git a/x b/x\n-- y\nif admin \u202e {\n")

    shown = shown_diff(plain)

    files = {file["path"]: file for file in shown["files"]}
    assert {path: (file["facts"], file["added"], file["removed"]) for path, file in files.items()} == {
        "app.txt": (["deleted"], 0, 1),
        "calc.py": ([], 1, 1),
        "crème.sh": (["mode 100644 to 100755"], 0, 0),
        "lock.json": (["new"], 2000, 0),
        "logo.png": (["new", "binary"], 0, 0),
        "min.js": (["new"], 1, 0),
        "new name.txt": (["renamed from old name.txt"], 0, 0),
        "tricky.md": (["new"], 3, 0),
    }
    assert [path for path, file in files.items() if file["left_out"]] == ["lock.json", "min.js"]
    assert (shown["whole"], files["lock.json"]["hunks"]) == (False, [])
    kept, removed, added, no_line_end = rows_of(files["calc.py"])
    assert kept["pieces"][0] == ("keyword", "def")
    assert (removed["old"], added["new"], no_line_end["sign"]) == (2, 2, "\\")
    assert [text for colours, text in added["pieces"] if "changed" in colours] == ["max"]
    assert code.text_of(rows_of(files["tricky.md"])[2]["pieces"]) == "if admin <U+202E> {"


@pytest.mark.parametrize(("old", "shown"), [("a\r", ["a", "b"]), ("a", ["a", "b<U+000D>"])])
def test_line_ends_are_shown_only_where_they_differ(old, shown):
    [file] = diffs.diff_data(f"diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-{old}\n+b\r\n")["files"]
    assert [code.text_of(row["pieces"]) for row in rows_of(file)] == shown


def test_a_diff_that_is_cut_short_or_has_too_many_files_says_so():
    one = "diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n-a\n+b\n"
    assert "cut short" in diffs.diff_data(one)["files"][0]["left_out"]
    many = diffs.diff_data(f"{one} c\n" * (diffs.MAX_FILES + 7))
    assert (len(many["files"]), many["more_files"], many["whole"]) == (diffs.MAX_FILES, 7, False)


@settings(max_examples=40)
@given(st.lists(st.text("\"'#\\ a\t{$é", max_size=8), max_size=5), st.sampled_from(["python", "bash", "pycon"]))
def test_colouring_never_changes_the_text(lines, language):
    assert [code.text_of(row) for row in code.coloured(lines, code.lexer_for(language=language))] == lines


def test_a_plans_html_images_and_odd_links_stay_text_and_nothing_is_hidden():
    plan = (
        "\ufeff# Plan\r\n\r\n- [x] <script>alert(1)</script>\r\n\r\n![chart](https://example.com/a.png)\n"
        "[run](javascript:alert(1)) [near](../a.md) [docs](https://example.com)\n\n<!-- unseen -->\n\n"
        "[//]: # (also unseen)\n\n```python\nimport os\n```\n"
    )
    tags, text = flat(json.loads(json.dumps(prose.prose_tree(plan))))

    assert {tag for tag, _ in tags} == {"block", "h4", "ul", "li", "p", "span", "a", "pre"}
    assert [attributes["href"] for tag, attributes in tags if tag == "a"] == ["https://example.com"]
    assert [attributes["line"] for tag, attributes in tags if tag == "block"] == [1, 3, 5, 8, 10, 12]
    assert ["span", {"class": "keyword"}] in tags
    for part in ("☑ <script>alert(1)</script>", "a.png", "javascript:", "../a.md", "<!-- unseen -->", "also unseen"):
        assert part in text


@pytest.mark.parametrize(
    "text", ["> " * 40 + "the end", "- " * 15 + "the end", "*" * 2000 + "the end" + "*" * 2000], ids=len
)
def test_deep_nesting_loses_no_text(text):
    assert "the end" in flat(prose.prose_tree(text))[1]


def test_comments_lose_the_lines_that_they_quote_for_readers_without_the_secret():
    comments = [Comment("a.py:2", "key = `x` (`y`)", "Hide it"), Comment("a.py:7 (removed)", "old()", "Keep (`it`)")]
    reason = with_comments("Nearly.", comments)
    assert without_quotes(reason) == "Nearly.\n- a.py:2: Hide it\n- a.py:7 (removed): Keep (`it`)"
    assert without_quotes(reason[:25]) == "Nearly.\n- a.py:2"
