"""Documents for tests, written as an author would."""

PROPOSAL = "cdocs/proposals/2026-02-03-cache.md"
DEVLOG = "cdocs/devlogs/2026-02-04-cache.md"
SECTIONS = (
    "Objective", "Background", "Proposed Solution", "Important Design Decisions",
    "Edge Cases / Challenging Scenarios", "Test Plan", "Implementation Phases",
)  # fmt: skip
FULL = "# Keep prices\n\n> BLUF: Keep prices for a minute.\n\n" + "".join(
    f"## {name}\n\nA real sentence.\n\n" for name in SECTIONS
)
PARTIAL = "# Keep prices\n\n## Objective\n\nFewer look-ups.\n\n## Background\n"
VERIFIED = "# Work on prices\n\n## Verification\n\n```\n$ pytest\n12 passed in 0.4s\n```\n"


def document(body=PARTIAL, *, verdict=None, round=1, **fields):
    """A field given as None is left out."""
    usual = {
        "first_authored": '\n  by: "@ada"\n  at: 2026-02-03T10:00:00+01:00',
        "last_reviewed": verdict
        and f'\n  status: {verdict}\n  by: "@bo"\n  at: 2026-02-05T10:00:00Z\n  round: {round}',
        "task_list": "shop/prices",
        "type": "proposal",
        "state": "live",
        "status": "wip",
        "tags": "[prices]",
    }
    given = {key: value for key, value in {**usual, **fields}.items() if value is not None}
    head = "".join(f"{key}: {value}\n".replace(": \n", ":\n") for key, value in given.items())
    return f"---\n{head}---\n\n{body}"


def triaged(repo, path=PROPOSAL, **options):
    (entry,) = repo.ok("triage", path, **options)["documents"]
    return entry


def edit(repo, path, text, session="s1"):
    """An agent's Write. Returns what the after-tool hook tells it."""
    arguments = {"file_path": str(repo.write(path, text)), "content": text}
    answer = repo.hook("PostToolUse", session, tool_name="Write", tool_input=arguments)
    return answer["hookSpecificOutput"]["additionalContext"] if answer else ""
