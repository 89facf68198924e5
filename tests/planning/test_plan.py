from unittest import mock

import pytest
from support.planning import refused_unchanged, steps
from support.repo import agent

from stepwell.model.errors import BadFile
from stepwell.planning.plan_file import parse_plan
from stepwell.system import files

PLAN = """\
# Ledger

Keeps accounts.

```
## Phase 9: Only an example
```

## Phase 1: Storage

Rows survive a restart.

### Steps

- Write the schema
  - priority: high
  - Money is in cents.
- Load old data
- [HALT] secret_needed: Connect to staging
  - after: 1.1

### Done criteria

- It builds: `true`

## Phase 2 \u2014 Web

1. Serve the pages

## Out of scope

Tax.
"""


def parse(text):
    return parse_plan(text, "PLAN.md", ["secret_needed"])


def apply(repo, text, *flags, **options):
    repo.write("../PLAN.md", text)
    return repo.ok("plan", "apply", "../PLAN.md", *flags, **options)


def titles(repo):
    return {step: title for step, (title, status) in steps(repo).items() if status != "dropped"}


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ("- [ ] 1.2 \u2014 Do it", ("1.2", "Do it", None)),
        ("* **1.10** Do it", ("1.10", "Do it", None)),
        ("- [ ] 1.2 [HALT] ask the owner", ("1.2", "ask the owner", "ask the owner")),
        ("- [x] 1.2 \u2014 **[HALT] secret_needed** \u2014 Get a key", ("1.2", "Get a key", "secret_needed")),
        ("- Drop the table [HALT] no way back", (None, "Drop the table", "no way back")),
        ("- [HALT: costs money] Rent a\n  server", (None, "Rent a server", "costs money")),
        ("- 1.2.3 is released", (None, "1.2.3 is released", None)),
    ],
)
def test_a_steps_number_title_and_halt(item, expected):
    [step] = parse(f"## Phase 1: A\n{item}\n").phases[0].steps
    assert (step.number, step.title, step.settings.get("halt")) == expected


@pytest.mark.parametrize(
    "variant",
    [
        "\ufeff" + PLAN.replace("\n", "\r\n"),
        PLAN.replace("\n", "\r"),
        PLAN.replace("### Steps", "**Steps:**").replace("### Done criteria", "Done criteria:"),
        PLAN.replace("\n- ", "\n* [ ] ").replace("Phase 1:", "PHASE 1 -"),
    ],
)
def test_a_plan_as_people_type_it_reads_the_same(variant):
    assert parse(variant).phases == parse(PLAN).phases


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("# Only a spec\n", 1, "no heading like"),
        ("## Phase 1: A\n\n## Phase 1: B\n", 3, "on line 1 too"),
        ("## Phase 1: A\n- One\n- 2.1 Two\n", 3, "stands in phase 1"),
        ("## Phase 1: A\n### Steps\n- One\n  - priority: urgent\n", 3, "must be one of"),
        ("## Phase 1: A\n## Steps\n- One\n", 2, "in no phase"),
        ("## Phase 1: A\n### 1.1 One\n", 2, "list item"),
        ("## Phase 1: A\n### Steps\n#### 1.1 One\n", 3, "list item"),
        ("## Phase 1: A\n<<<<<<< HEAD\n", 2, "merge conflict"),
    ],
)
def test_a_fault_is_named_with_its_line(text, line, cause):
    with pytest.raises(BadFile, match=f"PLAN.md:{line}: .*{cause}"):
        parse(text)


def test_a_plan_makes_the_spec_phases_and_steps(repo):
    before = repo.files()
    assert len(apply(repo, PLAN, "--dry-run")["changes"]) == 7
    assert repo.files() == before
    schema, _, staging, pages = apply(repo, PLAN, "--commit")["tasks"]
    assert (schema["priority"], pages["step"]) == ("high", "2.1")
    assert "Money is in cents." in repo.read(schema["path"])
    assert (staging["title"], staging["halt"], staging["after"]) == (
        "Connect to staging",
        "secret_needed",
        [schema["id"]],
    )
    first, _ = repo.ok("phase", "list")["phases"]
    assert (first["goal"], first["criteria"][0]["command"]) == ("Rows survive a restart.", "true")
    spec = repo.ok("spec", "show")["spec"]
    assert "Tax." in spec and "Only an example" in spec and "schema" not in spec
    assert repo.git("status", "--porcelain") == ""
    assert apply(repo, PLAN) | {"tasks": None} == {"changes": [], "notes": [], "phases": ["1", "2"], "tasks": None}


def test_an_edited_plan_keeps_ids_finished_work_and_what_was_added_by_hand(repo):
    ids = {task["title"]: task["id"] for task in apply(repo, PLAN)["tasks"]}
    repo.finish("1.1")
    repo.add("By hand", "--phase", "1")
    repo.ok("phase", "defer", "Later")
    edited = (
        PLAN.replace("pages", "page")
        .replace("- Load old data\n", "- Back up\n- Load old data\n- Check it\n")
        .replace("`true`", "`false`")
    )
    tasks = apply(repo, edited)["tasks"]
    assert list(titles(repo).items()).count(("1.6", "By hand")) == 1
    assert [(task["step"], task["id"] in ids.values()) for task in tasks] == [
        ("1.1", True), ("1.2", False), ("1.3", True), ("1.4", False), ("1.5", True), ("2.1", True),
    ]  # fmt: skip
    first = repo.ok("phase", "list")["phases"][0]
    assert (first["deferred"], first["criteria"][0]["command"], tasks[0]["status"]) == (["Later"], "false", "done")

    apply(
        repo,
        edited.replace("- Load old data\n", "").replace("- Back up\n", "").replace("1. Serve", "1. Back up\n1. Serve"),
    )
    assert repo.ok("show", ids["Load old data"])["status"] == "dropped"
    assert repo.ok("show", "2.1")["id"] == tasks[1]["id"]
    assert [task["id"] for task in apply(repo, edited)["tasks"]] == [task["id"] for task in tasks]
    assert titles(repo)["1.3"] == "Load old data"


def test_text_edited_in_the_records_is_not_overwritten(repo):
    path = apply(repo, PLAN)["tasks"][0]["path"]
    repo.write(path, repo.read(path) + "My note.\n")
    repo.replace(".stepwell/SPEC.md", "Tax.", "Tax and payroll.")
    assert apply(repo, PLAN)["notes"] == []
    edited = PLAN.replace("cents", "pence").replace("accounts", "books")
    assert len(apply(repo, edited)["notes"]) == 2
    assert "My note." in repo.read(path) and "payroll" in repo.read(".stepwell/SPEC.md")
    apply(repo, edited, "--force")
    assert "pence" in repo.read(path) and "books" in repo.read(".stepwell/SPEC.md")


def test_a_plan_is_applied_whole_or_not_at_all(repo):
    def refusal(text, **options):
        repo.write("../PLAN.md", text)
        return refused_unchanged(repo, "plan", "apply", "../PLAN.md", **options)["message"]

    assert "1.1 -> 1.3 -> 1.1" in refusal(PLAN.replace("priority: high", "after: 1.3"))
    assert "PLAN.md:19" in refusal(PLAN.replace("after: 1.1", "after: 7.7"))
    assert "cannot begin" in refusal(PLAN.replace("after: 1.1", "after: Serve the pages"))

    def full_disk(path, *rest, write=files.write, **options):
        if "serve" in path:
            raise OSError(28, "No space left on device")
        write(path, *rest, **options)

    with mock.patch.object(files, "write", full_disk):
        assert "No space" in refusal(PLAN)
    apply(repo, PLAN)
    assert "halt" in refusal(PLAN.replace("[HALT] secret_needed: ", ""), env=agent())
    assert "halt" in refusal(PLAN.replace("[HALT] secret_needed: Connect to staging", "Log in"), env=agent())
    repo.ok("start", "1.1")
    assert "someone holds" in refusal(PLAN.replace("Write the schema", "Something else"))
