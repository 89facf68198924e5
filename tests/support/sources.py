"""Small files in other tools' formats."""

import json

SESSION = """\
# Session Handoff: 2026-03-02

**Status:** The parser is in.

## Completed This Session

- Wrote the parser

## Worktree Tasks

- [ ] **Port the cache** → `cache-port` — `/orchestrate cache` (refresh first) | opus | restart | 2.8

## In-tree Tasks

- [ ] **Trim the log** #K3Y9Z — see `a1b2c3`, then restart it | haiku
  - Plan: logs | Status: designed
  - [ ] not a task of its own
- [>] **Fix the index** — `make index` | sonnet
- [x] **Write the parser**
- [!] **Ask legal** — needs an answer
  - Blocked on: counsel
- [\u2013] **Drop XML** — nobody uses it
- [†] **Try the fast path**
- [ ] Rename `old` to
  `new` everywhere

```
- [ ] **An example in a fence**
```

## Blockers / Gotchas

The cache is cold on Mondays.

## Next Steps

Finish the index.
"""

QUEUE = """\
queue:
  - id: TASK-1
    title: Lay the base
    status: completed
    priority: low
  - id: TASK-2
    title: Build the wall
    priority: CRITICAL
    dependencies: ["TASK-3 (must complete first)", TASK-1]
    approach: Brick by brick.
    estimated_minutes: 45
  - id: TASK-3
    title: Order bricks
    status: pending
    priority: medium
    dependencies: [TASK-0]
  - id: TASK-4
    title: Mix mortar
    priority: medium-high
  - id: TEMPLATE
    title: Copy me
    priority: CRITICAL
metadata:
  owner: planner
"""

EVENTS = """\
- {timestamp: "2026-02-01T10:00:00Z", type: started, task_id: TASK-1, agent: executor}
- {timestamp: "2026-02-01T17:00:00+07:00", type: completed, task_id: TASK-1, run_number: 4}
- {timestamp: soon, type: info}
"""

SPECKIT = """\
# Tasks: Login

## Phase 1: Setup

**Purpose**: Get going.

- [x] T001 Create the project's structure
- [ ] T002 [P] [US1] Add the form in
  src/form.ts
- [ ] T003 [US1] Wire it up (depends on T001-T002)

## Notes

- [P] tasks touch different files
- [ ] Somebody reads this
"""

OPENSPEC = """\
## 1. Model

- [x] 1.1 Add the field
- [ ] 1.10 Check the field
  - [ ] also when empty
"""

TASKMASTER = json.dumps(
    {
        "web": {
            "tasks": [
                {"id": 1, "title": "Scaffold", "status": "review", "priority": "high", "dependencies": []},
                {
                    "id": 2,
                    "title": "Pages",
                    "description": "All of them.",
                    "testStrategy": "Click.",
                    "status": "pending",
                    "dependencies": [1],
                    "assignee": "web-team",
                    "subtasks": [
                        {"id": 1, "title": "Home", "status": "done"},
                        {"id": 2, "title": "About", "status": "pending", "dependencies": [1]},
                        {"id": 3, "title": "Help", "status": "deferred", "dependencies": ["2.2"]},
                    ],
                },
            ],
            "metadata": {"description": "The site"},
        }
    },
    indent=2,
)

BEADS = "".join(
    json.dumps(line) + "\n"
    for line in (
        {"id": "bd-a", "title": "An epic", "status": "open", "priority": 0, "issue_type": "epic"},
        {"id": "bd-b", "title": "First part", "status": "closed", "priority": 2},
        {
            "id": "bd-c",
            "title": "Second part",
            "description": "Mind the gap.",
            "status": "open",
            "priority": 4,
            "dependencies": [
                {"issue_id": "bd-c", "depends_on_id": "bd-a", "type": "parent-child"},
                {"issue_id": "bd-c", "depends_on_id": "bd-b", "type": "blocks"},
            ],
        },
        {"_type": "memory", "value": "Tabs, not spaces"},
        {"id": "bd-d", "title": "Gone", "status": "tombstone"},
    )
)

BACKLOG = {
    "backlog/tasks/back-10 - Paint.md": (
        "---\nid: BACK-10\ntitle: Paint\nstatus: To do\nassignee:\n  - @painter\nreporter: @owner\n"
        "dependencies: [task-9, task-1]\n---\n\n- [ ] #1 Two coats\n"
    ),
    "backlog/completed/back-9 - Sand.md": "---\nid: BACK-9\ntitle: Sand\nstatus: Done\n---\n",
    "backlog/drafts/draft-1 - Gild.md": "---\nid: DRAFT-1\ntitle: Gild\nstatus: Draft\n---\n",
    "backlog/archive/tasks/back-2 - Burn.md": "---\nid: BACK-2\ntitle: Burn\nstatus: To Do\n---\n",
    "backlog/docs/doc-1 - Colours.md": "---\nid: doc-1\ntitle: Colours\n---\n",
}

CONTROL = {
    ".control/SPEC.md": "# Shop\n\nIt sells things.\n",
    ".control/config.sh": (
        "# Settings\nCONTROL_MAX_AUTO_ITERATIONS=7  # enough\nCONTROL_ISSUE_JOURNAL_ONLY='minor nit'\n"
        'CONTROL_SNAPSHOT_RETENTION_DAYS="$(touch ran)"\ntouch ran\nCONTROL_HOOK_RUNTIME=bash\n'
    ),
    ".control/progress/STATE.md": (
        "# Project State\n\n**Last updated:** 2026-05-01\n**Current phase:** 2 — till\n\n---\n\n"
        "## Next action\nAsk for the key.\n\n---\n\n## Notes for next session\nDates are <YYYY-MM-DD>.\n"
    ),
    ".control/architecture/phase-plan.md": (
        "# Phase Plan\n\n| # | Name | Depends on | Outcome |\n|---|---|---|---|\n"
        "| 1 | shelves | | Stock |\n| 2 | till | 1 | Sales |\n| 3 | signs | 2 | People find us |\n"
    ),
    ".control/phases/phase-1-shelves/steps.md": (
        "# Phase 1 Steps\n\n- [x] 1.1 — Build them\n- [ ] 1.2 — Dust them\n- [ ] 1.3 — `/phase-close` — tag it\n"
    ),
    ".control/phases/phase-2-till/README.md": (
        "# Phase 2 — till\n\n## Goal\nTake money.\n\n## Done criteria\n- [ ] Tests pass: `true`\n- [ ] It rings\n\n"
        "## Deferred to Tier 3\n\n- Cards — later\n- (filled in as items surface)\n"
    ),
    ".control/phases/phase-2-till/steps.md": (
        "# Phase 2 Steps\n\n- [x] 2.1 Buy a till\n- [ ] 2.x — **[HALT] secret_needed** — Unlock it\n"
        "- [ ] 2.2 [HALT] Somebody must count\n- [ ] 2.last — Open\n\n"
        "## Step detail\n\n### 2.last — Opening\nAt nine.\n\n- [ ] Lights on\n"
    ),
    ".control/issues/OPEN/2026-05-01-drawer-sticks.md": (
        "# ISSUE-2026-05-01-drawer-sticks\n\n**Severity:** major\n**Status:** open\n\n## Symptom\nIt sticks.\n"
    ),
    ".control/issues/RESOLVED/2026-04-01-no-power.md": "# ISSUE-2026-04-01-no-power\n\n**Severity:** blocker\n",
    ".control/architecture/decisions/0001-cash.md": "# ADR-0001: Cash\n\n**Status:** superseded by ADR-0002\n",
    ".control/architecture/decisions/0002-coins.md": "<!-- x -->\n# 0002 — Coins\n\n- **Status:** Accepted\n",
    ".control/templates/adr.md": "# ADR-<NNNN>: <title>\n",
}


def write_all(repo, texts):
    for name, text in texts.items():
        repo.write(name, text)


def bring(repo, name, text, *flags):
    repo.write(name, text)
    return repo.ok("import", name, *flags)


def tasks_of(repo):
    """Each task's frontmatter and body, by id, in order."""
    return {task["id"]: task for task in repo.ok("export", "json")["tasks"]}
