"""The cases of budgets.py. Each leaves its project with no task in progress and nothing uncommitted."""

import json
import re
import uuid

from scratch import STEPWELL, Scratch, agent
from timing import peak_mebibytes

_MEMORY_BUDGET = 100


def budget(project, small, large):
    """For up to 100 tasks and for up to 10,000. Past that, and in a large repository, figures are only reported."""
    return None if project.tasks > 10_000 or project.is_clone else small if project.tasks <= 100 else large


def named(case, project):
    return case + {"steps": "", "pending": ", all tasks pending", "done": ", all but ten tasks done"}[project.shape]


def _new_sessions(results, project, case, limit, before=lambda: None, most_pairs=None):
    start = project.hook("SessionStart", source="startup")

    def prepare():
        start.stdin = project.hook("SessionStart", session=str(uuid.uuid4()), source="startup").stdin
        before()

    results.time(named(case, project), limit, start, expect="Next: start", before=prepare, most_pairs=most_pairs)


def session_start(results, project):
    _new_sessions(results, project, "Session start", budget(project, 3.5, 6))


def after_pull(results, project):
    """Each pull brings a task that a teammate has closed."""
    teammate = Scratch(project.path.parent / "teammate", clone_of=project.path)
    teammate.run(STEPWELL, "init")

    def pull():
        teammate.begin_task()
        teammate.run(STEPWELL, "done")
        project.run("git", "pull", "--quiet", "--ff-only", teammate.path, "main")

    _new_sessions(results, project, "Session start, just after a pull", budget(project, 6, 12), pull, most_pairs=5)


def next_task(results, project):
    command = project.command(STEPWELL, "next")
    results.time(named("`next`", project), budget(project, 7, 10), command, expect="stepwell start")


def no_index(results, project):
    command, index = project.command(STEPWELL, "next"), project.path / ".git/stepwell/tasks.index"
    results.time("`next`, no index yet", None, command, expect="stepwell start", before=index.unlink, most_pairs=1)


def status(results, project):
    results.time("`status`", budget(project, 7, 12), project.command(STEPWELL, "status"), expect="Pending:")


def start(results, project):
    def release():
        project.run("sh", "-c", '"$0" release; true', STEPWELL, **agent())

    command = project.command(STEPWELL, "start", **agent())
    results.time("`start`, by an agent", None, command, expect="Started", before=release, most_pairs=5)
    release()


def done(results, project):
    """A series of tasks, each of which changes one source file."""
    for who, variables in (("a person", {}), ("an agent", agent())):
        results.time(
            f"`done`, by {who}",
            budget(project, 15, 30),
            project.command(STEPWELL, "done", **variables),
            expect="is done: verified",
            before=lambda variables=variables: project.begin_task(**variables),
            most_pairs=9,
        )


def dry_run(results, project):
    command = project.command(STEPWELL, "run", "--dry-run", "-j", "4")
    results.time("`run --dry-run`", budget(project, 12, 30), command, expect="Round 1:", most_pairs=9)


def files(results, project):
    results.note("Files in the repository", project.run("git", "ls-files", "-z").count("\0"), digits=0)


def memory(results, project):
    """The first command has to build the index."""
    (project.path / ".git/stepwell/tasks.index").unlink()
    commands = ["next", "status --json", "list --all --json", "drift", "validate", "run --dry-run --json", "report"]
    peaks = {words: peak_mebibytes(project.command(STEPWELL, *words.split())) for words in commands}
    project.begin_task()
    peaks["done"] = peak_mebibytes(project.command(STEPWELL, "done"))
    for words, peak in peaks.items():
        results.note(f"Peak MiB of `{words}`", peak, budget(project, _MEMORY_BUDGET, _MEMORY_BUDGET), 0)


def hooks(results, project):
    """With a task in progress, so that its guards are on."""
    project.run(STEPWELL, "start", **agent())
    path = str(project.path / "src/part1/module1.py")
    edit = {"tool_name": "Edit", "tool_input": {"file_path": path, "old_string": "1", "new_string": "2"}}
    shell = {"tool_name": "Bash", "tool_input": {"command": "python -m pytest -q tests/ 2>&1 | tail -20"}}
    git = {"tool_name": "Bash", "tool_input": {"command": "git status --short && git diff src/"}}
    large = {"tool_name": "Write", "tool_input": {"file_path": path, "content": ("x" * 79 + "\n") * 65536}}
    results.time("Prompt hook, ordinary prompt", 1.4, project.hook("UserPromptSubmit", prompt="Why is it slow?"))
    results.time("Before an edit", 1.4, project.hook("PreToolUse", **edit))
    results.time("Before a shell command", 1.4, project.hook("PreToolUse", **shell))
    results.time("Before `git status`", 1.4, project.hook("PreToolUse", **git))
    results.time("Before writing a 5 MB file", None, project.hook("PreToolUse", **large))
    results.time("After an edit", 1.4, project.hook("PostToolUse", **edit, tool_response={"filePath": path}))
    results.time("After a shell command", 1.4, project.hook("PostToolUse", **shell, tool_response={"stdout": "ok"}))
    results.time("Stop", 1.4, project.hook("Stop", stop_hook_active=False, background_tasks=[]))
    log = project.command(STEPWELL, "log", "--kind", "claim")
    results.time("`log --kind claim`", None, log, expect="claimed")
    project.run(STEPWELL, "release", **agent())


def context(results, project):
    """The instructions, the brief, and the name and description of each skill and agent that the model is shown."""
    start = project.hook("SessionStart", source="startup")
    brief = json.loads(project.run(*start.argv, stdin=start.stdin))["hookSpecificOutput"]["additionalContext"]
    total = len(brief) + len((project.path / "CLAUDE.md").read_text())
    for path in (project.path / ".claude").rglob("*.md"):
        text = path.read_text()
        head = text.partition("\n---")[0]
        if path.parent.name == "rules" and not re.search(r"^paths:", head, re.M):
            total += len(text)
        elif text.startswith("---") and not re.search(r"^disable-model-invocation: true", head, re.M):
            total += sum(map(len, re.findall(r"^(?:name|description|when_to_use): (.*(?:\n .*)*)", head, re.M)))
    results.note("Always-on context, characters", total, 6000, 0)
