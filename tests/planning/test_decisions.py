import pytest
from support.planning import fields, refused_unchanged

from stepwell.planning.decision_files import decision_of
from stepwell.store.records.frontmatter import Page


@pytest.fixture
def accepted(repo):
    path = repo.ok("adr", "new", "Use SQLite", "--decision", "One file, and no server.")["path"]
    repo.ok("adr", "accept", "ADR-0001", "--commit")
    return path


def test_a_rewrite_is_noticed_and_can_be_undone(repo, accepted):
    original = repo.read(accepted)
    repo.write(accepted, original.replace(", and", ",\nand").replace("\n", "\r\n"))
    assert not repo.ok("adr", "list")["decisions"][0]["rewritten"]
    repo.write(accepted, original.replace("no server", "a server"))
    repo.commit_all()
    assert repo.ok("adr", "list")["decisions"][0]["rewritten"]
    for verb in ("accept", "supersede"):
        assert "stepwell adr restore 1" in refused_unchanged(repo, "adr", verb, "1")["hint"]
    assert "a server" in repo.read(repo.ok("adr", "restore", "1")["saved"])
    assert repo.read(accepted) == original


def test_removing_the_seal_does_not_allow_a_second_acceptance(repo, accepted):
    repo.write(accepted, "---\ntitle: Use SQLite\nstatus: proposed\n---\nA server after all.\n")
    assert refused_unchanged(repo, "adr", "accept", "1")["code"] == "adr-rewritten"
    assert repo.ok("adr", "restore", "1")["status"] == "accepted"


def test_superseding_links_both_ways_and_keeps_the_text(repo, accepted):
    assert refused_unchanged(repo, "adr", "supersede", "1", "--by", "1")["code"] == "bad-successor"
    second = repo.ok("adr", "supersede", "1", "Use Postgres")
    assert fields(repo, second["path"])["supersedes"] == [1]
    repo.ok("adr", "accept", str(repo.ok("adr", "new", "Use files")["number"]))
    repo.ok("adr", "supersede", "2", "--by", "3", "--commit")
    listed = [
        (each["status"], each["superseded_by"], each["rewritten"]) for each in repo.ok("adr", "list")["decisions"]
    ]
    assert listed == [("superseded", 2, False), ("superseded", 3, False), ("accepted", None, False)]
    assert "supersede 2" in refused_unchanged(repo, "adr", "supersede", "1")["hint"]


def test_a_number_that_two_branches_took_is_refused_and_never_reused(repo, accepted):
    repo.write(".stepwell/decisions/0001-other.md", repo.read(accepted))
    repo.write(".stepwell/decisions/0002-broken.md", "no frontmatter\n")
    assert "validate --fix" in refused_unchanged(repo, "adr", "accept", "1")["hint"]
    assert "0002-broken.md:1" in refused_unchanged(repo, "adr", "accept", "2")["message"]
    assert repo.ok("adr", "new", "Next")["number"] == 3


@pytest.mark.parametrize(
    ("text", "status", "successor"),
    [
        ("# 0001 \u2014 Use SQLite\n\n- **Status:** Accepted\n", "accepted", None),
        ("# 1. Use SQLite\r\n\r\n## Status\r\n\r\nSuperseded by [ADR-0004](0004-x.md)\r\n", "superseded", 4),
        ("---\nstatus: proposed\n---\n# ADR-0001: Use SQLite\n", "proposed", None),
    ],
)
def test_a_decision_in_another_common_form(text, status, successor):
    decision = decision_of(Page(text, ".stepwell/decisions/0001-a.md"))
    assert (decision.title, decision.status, decision.superseded_by) == ("Use SQLite", status, successor)


def test_an_amendment_needs_no_title_and_no_frontmatter(repo):
    repo.write(".stepwell/amendments/2020-01-01-mine.md", "# By hand\n")
    repo.ok("spec", "amend")
    (repo.path / ".stepwell/amendments/lost.md").symlink_to("nowhere")
    assert [each["title"] for each in repo.ok("spec", "show")["amendments"]] == ["By hand", "Amendment"]
    assert ".stepwell/amendments/lost.md:1: error" in repo.run("validate").out


def test_amendments_are_dated_files_in_order(repo):
    repo.write(".stepwell/SPEC.md", "# Spec\n")
    first = repo.ok("spec", "amend", "Cache", "--kind", "pivot", "--scope", "Storage", "--summary", "Add one.")
    second = repo.ok("spec", "amend", "Cache", "--kind", "constraint", "--content", "At most 1 GB.", "--commit")
    assert first["path"] != second["path"] and first["at"][:10] in first["path"]
    shown = repo.run("spec", "show").out
    assert shown.index("# Spec") < shown.index("Add one.") < shown.index("At most 1 GB.")
    assert repo.git("show", "--name-only", "--format=%s").split("\n\n") == ["docs(spec): Cache", second["path"]]
    assert repo.run("spec", "amend", "X", "--kind", "whim").code == 2
