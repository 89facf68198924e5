from hypothesis import given
from hypothesis import strategies as st
from support.flows import at_plan_gate, fire, told, type_approve
from support.repo import agent

from stepwell.core.projects import open_project
from stepwell.core.queue import load_queue
from stepwell.planning.spec_rules import rules_in
from stepwell.runner.brief import compose_brief
from stepwell.status.brief_parts import Part, fit

SPEC = "# Shop\n\nIt sells things.\n\n## Rules\n\n- Amounts are integer cents.\n\n## History\n\nIt began in a shed.\n"


def prompt(repo, text, session="s1"):
    return told(fire(repo, "prompt", "UserPromptSubmit", session, prompt=text))


def in_order(text, *pieces):
    places = [text.index(piece) for piece in pieces]
    return places == sorted(places)


def test_every_way_in_tells_what_the_project_knows_most_important_first(repo):
    repo.write(".stepwell/SPEC.md", "\ufeff" + SPEC.replace("\n", "\r\n"))
    repo.ok("phase", "add", "Billing", "--goal", "Invoices can be sent")
    repo.ok("spec", "amend", "Refunds are allowed")
    for title in ("Store money in SQLite", "Only a thought"):
        repo.ok("adr", "new", title)
    repo.ok("adr", "accept", "1")
    repo.ok("note", "--learning", "The tests need TZ=UTC")
    task = repo.add("Add discounts", "--phase", "1", "--body", "Ten percent at most.", "--check", "test -e discount")
    repo.write(f".stepwell/work/{task}/TASK-CONTEXT.md", "Begin with prices.py.\n")
    repo.ok("note", task, "Round down")

    for brief in (repo.ok("start", env=agent())["brief"], prompt(repo, "x"), prompt(repo, "r")):
        assert in_order(
            brief, "Round down", "Add discounts", "Ten percent", "test -e discount", "integer cents",
            "Invoices can be sent", "Refunds are allowed", "Store money in SQLite", "prices.py", "TZ=UTC",
            "stepwell done", "stepwell ask",
        )  # fmt: skip
        assert "shed" not in brief
        assert "Only a thought" not in brief


def test_a_run_tells_the_same_after_the_failure_and_keeps_a_long_body(repo):
    repo.write(".stepwell/SPEC.md", SPEC)
    task = repo.add("Add discounts", "--body", "Some detail.\n" * 900 + "The last line.")
    repo.ok("note", "--learning", "The tests need TZ=UTC")
    project = open_project(str(repo.path))
    brief = compose_brief(
        project, load_queue(project).find(task), checkout=project.layout, failure="It was red.", halt_conditions=[]
    )
    project.database.close()
    assert in_order(brief, "It was red.", "Add discounts", "The last line.", "integer cents", "TZ=UTC", "unattended")


def test_it_keeps_its_limit_in_a_huge_project_and_says_where_the_rest_is(repo):
    rules = "".join(f"- Rule {number} holds for every order that the shop takes.\n" for number in range(40_000))
    spec = repo.write(".stepwell/SPEC.md", f"# Shop\n\n## Invariants\n\n{rules}"[: 2 * 1024**2])
    assert spec.stat().st_size == 2 * 1024**2
    first = repo.ok("adr", "new", "Discounts never stack")["path"]
    repo.ok("adr", "accept", "1")
    for number in range(2, 201):
        text = repo.read(first).replace("0001", f"{number:04}").replace("Discounts never stack", f"Topic {number}")
        repo.write(f".stepwell/decisions/{number:04}-topic.md", text)
    task = repo.add(
        "Add discounts", "--body", "Some detail.\n" * 900, "--check", "test -e discount", "--workflow", "apex"
    )
    repo.write(f".stepwell/work/{task}/TASK-CONTEXT.md", "Context.\n" * 900)
    for _ in range(10):
        repo.ok("note", "--learning", "A long lesson. " * 90)
    repo.ok("note", task, "Mind this. " * 900)

    brief = prompt(repo, "x")
    assert 3500 < len(brief) <= 4000
    for kept in ("Add discounts", "`test -e discount`", "Rule 0 holds", "Discounts never stack", "stepwell block"):
        assert kept in brief
    for rest in (".stepwell/SPEC.md", ".stepwell/decisions/", ".stepwell/learnings/", f"`stepwell note --list {task}`"):
        assert f"(the rest is in {rest})" in brief


def test_the_reason_for_a_rejection_opens_the_brief_of_a_new_conversation(repo):
    at_plan_gate(repo)
    assert repo.at_terminal("reject", "--reason", "Stream the rows").code == 0
    assert "Stream the rows" in repo.brief("s2")
    first = prompt(repo, "x", "s2").partition("\n")[0]
    assert in_order(first, "[stepwell] The plan was sent back (the person", "Stream the rows")

    assert "Approved" in type_approve(repo)
    assert "Since revised and approved" in prompt(repo, "r", "s2")
    assert "Stream the rows" not in repo.brief("s2", "compact")


def test_a_record_that_cannot_be_read_is_named_and_the_rest_is_told(repo):
    repo.write(".stepwell/SPEC.md", SPEC)
    repo.write(".stepwell/decisions/0001-broken.md", "---\nstatus: [\n---\n")
    repo.add()
    assert in_order(repo.ok("start")["brief"], "integer cents", "Unreadable: .stepwell/decisions/0001-broken.md")


def test_only_sections_that_are_headed_as_rules_count():
    spec = (
        "## Business rules\nA\n### Detail\nB\n## Rules engine\nno\n```\n## Rules\nno\n```\n"
        "Constraints\n-----------\nC\n<!-- no -->\n# 4. **Invariants**\nD\n"
    )
    assert rules_in(spec).split("\n") == ["A", "### Detail", "B", "C", "D"]


@given(st.lists(st.tuples(st.integers(0, 400), st.integers(50, 1500), st.booleans()), max_size=16))
def test_parts_fit_and_none_vanishes(shapes):
    parts = [
        Part(label=f"Part {number}:", text="some words\n" * rows + "end", cap=cap, rest=f"file-{number}", grows=grows)
        for number, (rows, cap, grows) in enumerate(shapes)
    ]
    text = fit([*parts, Part(text="How to finish.")], 4000)
    assert len(text) <= 4000
    assert text.endswith("How to finish.")
    assert all(part.label in text for part in parts)
