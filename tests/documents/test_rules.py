from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.documents import FULL, PARTIAL

from stepwell.documents import tags, timestamps
from stepwell.documents.document import STATES, STATUSES, TYPES, VERDICTS, Document, advise, may_be_document
from stepwell.documents.document_files import DocumentFile, compose_document
from stepwell.documents.sections import Outline, judge_completeness


def advice(kind="proposal", status="wip", verdict=None, round=1, state="live", complete=False):
    document = Document(path="d.md", type=kind, state=state, status=status, verdict=verdict, round=round)
    return advise(document, complete=complete)


@pytest.mark.parametrize(
    ("kind", "status", "verdict", "round", "action", "recommended"),
    [
        ("proposal", "wip", None, 0, "NONE", ""),
        ("proposal", "request_for_proposal", None, 0, "NONE", ""),
        ("proposal", "review_ready", None, 0, "REVIEW", ""),
        ("devlog", "review_ready", "revision_requested", 2, "REVIEW", ""),
        ("proposal", "wip", "revision_requested", 2, "REVISE", ""),
        ("proposal", "wip", "revision_requested", 3, "ESCALATE", ""),
        ("proposal", "review_ready", "revision_requested", 8, "ESCALATE", ""),
        ("proposal", "review_ready", "accepted", 3, "STATUS", "implementation_ready"),
        ("report", "wip", "accepted", 1, "STATUS", "done"),
        ("analysis", "draft", "accepted", 1, "STATUS", "done"),
        ("proposal", "implementation_ready", "accepted", 1, "NONE", ""),
        ("proposal", "implementation_accepted", "accepted", 1, "NONE", ""),
        ("proposal", "evolved", "accepted", 2, "NONE", ""),
        ("proposal", "superseded", "revision_requested", 3, "NONE", ""),
        ("devlog", "completed", "accepted", 1, "NONE", ""),
        ("proposal", "wip", "rejected", 1, "NONE", ""),
        ("review", "review_ready", None, 0, "NONE", ""),
    ],
)
def test_the_rules(kind, status, verdict, round, action, recommended):
    found = advice(kind, status, verdict, round)
    assert (found.action, found.status, found.contradictions) == (action, recommended, [])


@pytest.mark.parametrize(
    ("fields", "flag"),
    [
        ({"status": "implementation_ready", "verdict": "revision_requested", "round": 3}, "last review (round 3)"),
        ({"status": "review_ready", "verdict": "rejected"}, "says rejected"),
        ({"status": "reveiw_ready"}, "Did you mean `review_ready`?"),
        ({"status": "review_ready", "state": "alive"}, "not a known state"),
        ({"kind": "review", "verdict": "accepted"}, "a review carries no last_reviewed"),
        ({"kind": "devlog", "status": "implementation_ready"}, "is for proposals"),
        ({"verdict": "fine"}, "last_reviewed.status"),
        ({"verdict": "revision_requested", "round": None}, "whole number"),
    ],
)
def test_a_contradiction_is_flagged_and_gets_no_action(fields, flag):
    found = advice(**fields, complete=True)
    assert (found.action, found.status) == ("NONE", "")
    assert flag in found.contradictions[0]


@given(*map(st.sampled_from, (TYPES, STATUSES, (None, *VERDICTS), range(1, 5), STATES, (True, False))))
def test_advice_that_is_followed_is_not_given_again(kind, status, verdict, round, state, complete):
    first = advice(kind, status, verdict, round, state, complete)
    assert state in ("live", "active") or first.action == "NONE"
    if first.status:
        second = advice(kind, first.status, verdict, round, state, complete)
        assert (second.status, second.contradictions) == ("", [])


@pytest.mark.parametrize("kind", ["proposal", "devlog", "report"])
def test_template_text_is_not_content(kind):
    file = DocumentFile(compose_document(kind, "A title", {"type": kind}), "d.md")
    complete, signal = judge_completeness(kind, file.outline)
    assert not complete
    assert signal.endswith("section empty")


@pytest.mark.parametrize(
    "filler",
    ["", "TODO", "- TBD: ask", "_To be written._", "[Describe it]", "{plan}", "...", "<!-- a\n\nb -->", "### Phase 1",
     "| A | B |\n|---|---|", "1.\n2.", "- [ ]", "```\n```"],
)  # fmt: skip
def test_a_section_of_filler_is_empty(filler):
    body = FULL.replace("## Test Plan\n\nA real sentence.", f"## Test Plan\n\n{filler}")
    assert judge_completeness("proposal", Outline(body)) == (False, "Test Plan section empty")


@pytest.mark.parametrize(
    ("kind", "body", "complete"),
    [
        ("proposal", FULL, True),
        ("proposal", FULL.replace("\n", "\r\n"), True),
        ("proposal", FULL.replace(" ", "\xa0"), True),
        ("proposal", FULL.replace("BLUF:", "BLUF(ada/shop):\n>"), True),
        ("proposal", FULL.replace("BLUF:", "**BLUF:**").replace("## Test", "## 6. test"), True),
        ("proposal", FULL.replace("A real sentence.", "### Part\n\n| A |\n|---|\n| b |"), True),
        ("proposal", FULL + "```sh\n## not a heading\n```\n", True),
        ("proposal", FULL.replace("Keep prices for a minute.", "TODO"), False),
        ("proposal", FULL + "## Risks\n", False),
        ("proposal", f"````\n{FULL}````\n", False),
        ("proposal", f"<!--\n{FULL}-->\n", False),
        ("proposal", PARTIAL, False),
        ("report", "> BLUF: Slow.\n\n## Key Findings\n\nSlow.\n\n## Analysis\n\nThe disk.\n", True),
        ("report", "## Key Findings\n\nSlow.\n\n## Analysis\n\nThe disk.\n", False),
        ("devlog", "## Verification\n\n```\n$ make\n# built\nok\n```\n", True),
        ("devlog", "## Verification\n\nAll 14 tests passed.\n", True),
        ("devlog", "## Verification\n\nIt works.\n", False),
        ("devlog", "## Verification\n\n```\n$ make\n```\n", False),
        ("devlog", "## Verification\n\nAll 14 tests should pass.\n", False),
        ("devlog", "## Verification\n\n3 passed\n\n- [ ] Try it on a phone\n", False),
    ],
)
def test_completeness(kind, body, complete):
    assert judge_completeness(kind, Outline(body))[0] is complete


@pytest.mark.parametrize(
    ("body", "added"),
    [
        ("# Faster git hooks\n", ["git-hooks"]),
        ("## Caching\n", ["caching"]),
        ("## Caching reads\n## Caching of what is written\n", ["caching"]),
        ("## Caching reads\n\nCaching helps, and caching is cheap.\n", ["caching"]),
        ("## Caching reads\n\nIt helps.\n", []),
        ("## Step 4: turn off caching\n\ncaching, caching\n", []),
        ("Caching, caching, caching.\n```\n# caching\n```\n", []),
        ("# Precaching and testing the database\n", []),
        ("# Price\n", []),
    ],
)
def test_tags_come_from_the_vocabulary_and_the_headings(body, added):
    vocabulary = tags.Vocabulary(["caching", "git_hook", "git-hooks", "git-hooks", "testing", "price"])
    assert vocabulary.lacking(["prices"], Outline(body)) == added


def test_no_tag_is_added_past_the_eighth():
    assert tags.Vocabulary(["apple", "pear"]).lacking([*"abcdefg"], Outline("## Apple\n# Pear\n")) == ["pear"]


@pytest.mark.parametrize(
    ("typed", "proper"),
    [
        ("2026-02-03", "2026-02-03T17:45:00+01:00"),
        ("2026-02-01", "2026-02-01T00:00:00+01:00"),
        ("2026-02-03 9:30", "2026-02-03T09:30:00+01:00"),
        ("2026/2/3 09:30:00 -0800", "2026-02-03T09:30:00-08:00"),
        ("2026-02-03T09:30:00 PST", "2026-02-03T09:30:00-08:00"),
        ("2026-02-03 2:30 pm", "2026-02-03T14:30:00+01:00"),
        ("Feb 1, 2026", "2026-02-01T00:00:00+01:00"),
        ("Tue Feb 3 09:30:00 2026 +0530", "2026-02-03T09:30:00+05:30"),
        ("01/02/2026", None),
        ("2026-02-30T10:00:00Z", None),
        ("yesterday", None),
    ],
)
def test_timestamps(typed, proper):
    assert not timestamps.is_proper(typed)
    assert timestamps.repaired(typed, datetime.fromisoformat("2026-02-03T17:45:00+01:00")) == proper


def test_which_paths_are_documents():
    paths = ["cdocs/reports/a.md", "cdocs/reports/README.md", "cdocs/_chat/a.md", "cdocs/a.png", "cdocs2/a.md"]
    assert [path for path in paths if may_be_document(path, "cdocs")] == ["cdocs/reports/a.md"]
