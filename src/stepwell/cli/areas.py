"""Which commands there are, where each is defined, and how the help groups them."""

# Heading in the help, then each module with the commands that it defines.
AREAS: dict[str, dict[str, tuple[str, ...]]] = {
    "Tasks": {
        "tasks": ("add", "edit", "split", "block", "drop", "reopen"),
        "queue": ("list", "show", "next"),
        "claims": ("claim", "start", "suspend", "release"),
        "notes": ("note", "ask"),
        "prepare": ("prepare",),
    },
    "Checking and committing": {
        "check": ("check",),
        "done": ("done",),
        "commit": ("commit",),
    },
    "Sessions and history": {
        "continuity": ("status", "handoff"),
        "drift": ("drift", "validate", "audit"),
        "log": ("log",),
        "snapshots": ("snapshot",),
    },
    "Runs and review": {
        "run": ("run",),
        "review": ("review", "accept", "undo", "report"),
        "board": ("board",),
    },
    "Approvals": {
        "gates": ("approve", "reject", "pause", "unpause"),
    },
    "Planning": {
        "plan": ("plan",),
        "phases": ("phase",),
        "issues": ("issue",),
        "decisions": ("adr",),
        "spec": ("spec",),
    },
    "Workflows": {
        "route": ("route",),
        "flows": ("flow",),
    },
    "Documents": {
        "documents": ("doc", "triage"),
    },
    "Import and export": {
        "exchange": ("import", "export"),
    },
    "Skills and hosts": {
        "skills": ("skills",),
        "mcp": ("mcp",),
        "statusline": ("statusline",),
    },
    "Set-up": {
        "init": ("init",),
        "maintenance": ("doctor", "upgrade", "uninstall"),
        "help": ("help",),
    },
}

# The first screen, which a test holds to 40 lines.
DAILY = {
    "Daily work": ("status", "add", "list", "show", "start", "check", "done", "handoff"),
    "Runs and review": ("run", "review", "accept", "reject", "approve", "board"),
    "Set-up": ("init", "doctor"),
}
