import pytest
from support.documents import DEVLOG, FULL, PROPOSAL, document, triaged
from support.repo import agent

from stepwell.store.records.frontmatter import Page


def fields(repo, path=PROPOSAL):
    return Page(repo.read(path), path).fields


def test_new_documents_are_valid_and_overwrite_nothing(repo):
    repo.replace(".stepwell/config.toml", "format = 1", 'format = 1\ndocuments.folder = "docs/notes"')
    made = [repo.ok("doc", "new", kind, "Café: #1\n---", "--tag", "a: b") for kind in ("proposal", "devlog", "report")]
    made.append(repo.ok("doc", "new", "proposal", "Café: #1", "--request", env=agent()))
    made.append(repo.ok("doc", "new", "review", "--of", made[0]["path"], "--by", "some-model"))
    assert made[0]["path"].startswith("docs/notes/proposals/")
    assert made[3]["path"] == made[0]["path"].replace("-cafe-1.md", "-cafe-1-2.md")
    assert (made[0]["title"], made[0]["tags"], made[3]["status"]) == ("Café: #1 ---", ["a: b"], "request_for_proposal")
    assert (made[4]["review_of"], made[4]["task_list"]) == (made[0]["path"], "notes/cafe-1")
    assert [fields(repo, each["path"])["first_authored"]["by"] for each in made[2:]] == [
        "@Test",
        "@agent",
        "@some-model",
    ]
    report = repo.ok("triage", "--all")["documents"]
    assert [(each["action"], each["changes"], each["problems"]) for each in report] == [("NONE", [], [])] * 5
    assert repo.run("doc", "new", "review", "Of nothing").code == 2


def test_list_filters_and_names_what_it_cannot_read(repo):
    repo.write(PROPOSAL, document(status="Review-Ready", tags="[prices, caching]"))
    repo.write(DEVLOG, document(type="devlog", task_list="shopping", state="archived", verdict="approved"))
    repo.write("cdocs/reports/bare.md", "# No frontmatter\n")
    for other in ("cdocs/reports/README.md", "cdocs/_chat/talk.md", "cdocs/glossary.md"):
        repo.write(other, "# Not a document\n")

    def listed(*flags):
        return [each["path"] for each in repo.ok("doc", "list", *flags)["documents"]]

    assert listed() == [DEVLOG, PROPOSAL]
    for flags in (["--status", "review_ready"], ["--tag", "caching"], ["--task-list", "shop"], ["--waiting"]):
        assert listed(*flags) == [PROPOSAL]
    for flags in (["--type", "devlog"], ["--state", "archived"], ["--verdict", "accepted"]):
        assert listed(*flags) == [DEVLOG]
    assert [each["path"] for each in repo.ok("doc", "list")["problems"]] == ["cdocs/reports/bare.md"]


def test_set_changes_one_field_and_no_other_byte(repo):
    text = "\ufeff" + document(
        "status: wip\n", verdict="accepted", status="wip   # for now", guid="'007'", tags="\n  - prices # main"
    ).replace("\n", "\r\n")
    repo.write(PROPOSAL, text)
    repo.ok("doc", "set", PROPOSAL, "status", "review_ready")
    repo.ok("doc", "set", PROPOSAL, "last_reviewed.round=2", cwd="cdocs")
    repo.ok("doc", "set", PROPOSAL, "tags", "prices, caching")
    text = text.replace("wip   #", "review_ready   #").replace("round: 1", "round: 2")
    text = text.replace("# main\r\n", "# main\r\n  - caching\r\n")
    assert repo.read(PROPOSAL) == text
    repo.ok("doc", "set", PROPOSAL, "note", "a: b\nstatus: done")
    assert fields(repo)["note"] == "a: b\nstatus: done"
    repo.ok("doc", "set", PROPOSAL, "note", "--unset")
    for wrong in (
        "status=finished",
        "last_reviewed.round=two",
        "last_reviewed=x",
        "first_authored.at=1/2/26",
        "status",
    ):
        assert repo.run("doc", "set", PROPOSAL, wrong).code == 2
    assert repo.refused("doc", "set", "app.txt", "status", "done")["code"] == "no-document"
    assert repo.read(PROPOSAL) == text


def test_triage_prints_the_report(repo):
    repo.write(PROPOSAL, document(FULL + "## Caching\n\nText.\n", tags="[prices, future_work]"))
    repo.write(DEVLOG, document("## Verification\n", type="devlog", tags="[caching]"))
    assert repo.run("triage").out == (
        "TRIAGE REPORT\n=============\nFiles triaged: 2\n\n"
        f"CHANGES APPLIED:\n- {DEVLOG}:\n  no changes needed\n"
        f"- {PROPOSAL}:\n  tags: added [caching], removed [future_work]\n\n"
        f"RECOMMENDATIONS:\n- {DEVLOG}:\n  status: no change (Verification section empty)\n"
        f"- {PROPOSAL}:\n  status: recommend wip -> review_ready (all sections filled, BLUF present)\n\n"
        f"WORKFLOW RECOMMENDATIONS:\n- [NONE] {DEVLOG}: no action needed.\n"
        f"- [REVIEW] {PROPOSAL}: looks complete. Recommend: set status review_ready, then spawn opus review subagent.\n"
    )
    assert (fields(repo)["tags"], fields(repo)["status"]) == (["prices", "caching"], "wip")


def test_missing_fields_come_from_history_and_a_second_run_changes_nothing(repo):
    old, review = "cdocs/proposals/old name.md", "cdocs/reviews/2026-02-05-review-of-cache-r2.md"
    repo.write(old, f"---\n# keep me\nrelated_to: [ 'x' ]\ntask_list: shop/prices\n---\n{FULL}")
    repo.write(DEVLOG.replace("cache", "work"), document(type="devlog", first_authored="2026-01-05"))
    repo.git("add", "-A")
    repo.git("commit", "-qm", "write", "--author", "Ada Byron <ada@example.com>", "--date", "2026-01-05T08:00:00-05:00")
    repo.git("mv", old, PROPOSAL)
    repo.commit_all()
    repo.write(review, "---\nfirst_authored:\n---\n")
    before = repo.files()
    planned = repo.ok("triage", "cdocs", "--dry-run")["documents"]
    assert repo.files() == before
    assert repo.ok("triage", "cdocs")["documents"] == planned
    authored = {"by": "@Ada-Byron", "at": "2026-01-05T08:00:00-05:00"}
    assert fields(repo)["first_authored"] == fields(repo, DEVLOG.replace("cache", "work"))["first_authored"] == authored
    assert repo.read(PROPOSAL).startswith("---\n# keep me\nrelated_to: [ 'x' ]\ntask_list: shop/prices\n")
    assert repo.read(PROPOSAL).endswith(f"type: proposal\nstate: live\nstatus: wip\ntags: [prices]\n---\n{FULL}")
    assert (fields(repo, review)["review_of"], fields(repo, review)["task_list"]) == (PROPOSAL, "shop/prices")
    assert fields(repo, review)["first_authored"]["at"].startswith("2026-02-05T00:00:00")
    after = repo.files()
    assert [each["changes"] for each in repo.ok("triage", "--all")["documents"]] == [[], [], []]
    assert repo.files() == after


def test_a_shallow_clone_does_not_pass_its_cut_for_the_first_commit(repo):
    repo.write(PROPOSAL, document(first_authored='\n  by: "@ada"'))
    repo.commit_all()
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), "../shallow")
    (change,) = triaged(type(repo)(repo.path.parent / "shallow", repo.env))["changes"]
    assert "2026-02-03T00:00:00" in change


def test_what_cannot_be_read_is_reported_with_its_line_and_left_alone(repo):
    broken = {
        "a": (b"# Only a title\n", 1),
        "b": (document(tags=None, review_of="notes (from: elsewhere)").encode(), 9),
        "c": (b"---\ntype: report\n\n# Title\n", 1),
        "d": (b"---\nstatus: wip\nstatus: done\n---\n", 3),
        "e": (b"---\n<<<<<<< HEAD\nstatus: wip\n=======\nstatus: done\n>>>>>>> b\n---\n", 2),
        "f": (b"---\ntype: report\n---\ncaf\xe9\n", 4),
        "g": (document(first_authored='\n  by: "@ada"\n  at: 01/02/2026').encode(), 2),
    }
    for name, (content, _) in broken.items():
        repo.write(f"cdocs/reports/{name}.md", content)
    before = repo.files()
    report = repo.ok("triage", "--all")["documents"]
    assert [(each["action"], each["problems"][0]["line"]) for each in report] == [
        ("NONE", line) for _, line in broken.values()
    ]
    assert "frontmatter missing or malformed: cdocs/reports/b.md:9:" in repo.run("triage").out
    assert repo.refused("doc", "review", "cdocs/reports/b.md", "accepted")["line"] == 9
    assert repo.files() == before


@pytest.mark.parametrize("path", ["app.txt", ".stepwell/config.toml", "cdocs/nowhere.md"])
def test_triage_refuses_what_is_not_in_the_folder(repo, path):
    assert repo.refused("triage", path)["code"] == "no-document"


def test_status_shows_who_is_waited_for_and_follows_edits(repo):
    assert "Documents" not in repo.run("status").out
    repo.write(DEVLOG, document(type="devlog", status="review_ready"))
    repo.write(PROPOSAL, document(verdict="revision_requested", round=3))
    repo.write("cdocs/proposals/draft.md", document(FULL))
    waiting = f"Documents waiting:\n- [ESCALATE] {PROPOSAL}: revision_requested (round 3)\n- [REVIEW] {DEVLOG}"
    assert waiting in repo.run("status").out
    repo.replace(PROPOSAL, "state: live", "state: done")
    assert [each["path"] for each in repo.ok("status")["documents"]] == [DEVLOG]
