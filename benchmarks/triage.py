"""Triage, `status` and the hooks in a project with 1,000 documents. Exits 1 if a case is over its budget."""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from scratch import BIN, stepwell_project
from timing import measure, table

DOCUMENTS = 1000
SECTIONS = {
    "proposal": "Objective;Background;Proposed Solution;Important Design Decisions;Edge Cases;Test Plan;"
    "Implementation Phases",
    "devlog": "Objective;Plan;Testing Approach;Implementation Notes;Changes Made;Verification",
    "review": "Summary Assessment;Section-by-Section Findings;Verdict;Action Items",
    "report": "Context;Key Findings;Analysis;Recommendations",
}
STANDINGS = (
    ("live", "wip", None),
    ("live", "wip", "revision_requested"),
    ("live", "review_ready", None),
    ("live", "done", "accepted"),
    ("archived", "done", "accepted"),
)
TOPICS = [f"topic{number}" for number in range(400)]
PARAGRAPH = "The export reads each row once, and keeps nothing of it after the row has been written out.\n" * 6


def document(number, chance):
    """About 9 kB. Three in five are in work; one in ten lacks a field, a proper timestamp or a tag."""
    kind = list(SECTIONS)[number % 4]
    state, status, verdict = chance.choice(STANDINGS)
    fault = chance.choice(("author", "time", "tag")) if chance.random() < 0.1 else None
    topic, *tags = chance.sample(TOPICS, 5)
    at = "2026-01-05 10:00" if fault == "time" else "2026-01-05T10:00:00+01:00"
    head = [] if fault == "author" else ["first_authored:", '  by: "@bench"', f"  at: {at}"]
    head += [f"task_list: bench/{topic}", f"type: {kind}", f"state: {state}", f"status: {status}"]
    head.append(f"tags: [{', '.join(tags if fault == 'tag' else [topic, *tags])}]")
    if kind == "review":
        head.append(f"review_of: cdocs/proposals/2026-01-05-case-{number - 2}.md")
    elif verdict:
        head += ["last_reviewed:", f"  status: {verdict}", "  at: 2026-01-06T10:00:00+01:00", "  round: 1"]
    body = [f"# Case {number} of {topic}", "> BLUF: Stream the rows."]
    for section in SECTIONS[kind].split(";"):
        body += [f"## {section}", PARAGRAPH, f"### Rows of batch {chance.randrange(10**6)}", PARAGRAPH * 2]
        body.append("```\n$ pytest\n# rows\n12 passed\n```")
    text = "\n".join(["---", *head, "---", "", "\n\n".join(body), ""])
    return f"cdocs/{kind}s/2026-01-05-case-{number}.md", text


def cases(scratch):
    """Name, budget, command, what to do before each run, and what the output must hold."""
    documents = dict(document(number, random.Random(number)) for number in range(DOCUMENTS))
    for path, text in documents.items():
        scratch.write(path, text)
    scratch.commit()

    def afresh():
        scratch.run("git", "checkout", "-q", "--", "cdocs")

    def written(path):
        return scratch.hook("PostToolUse", tool_name="Edit", tool_input={"file_path": str(scratch.path / path)})

    stepwell, one = BIN / "stepwell", next(iter(documents))
    everything, counted = scratch.command(stepwell, "triage", "--all"), f"Files triaged: {DOCUMENTS}"
    return [
        ("`triage --all`, a tenth of them fixed", 40, everything, afresh, "from git history"),
        ("`triage --all`, nothing to fix", 40, everything, None, counted),
        ("`triage` of one document", None, scratch.command(stepwell, "triage", one), None, "Files triaged: 1"),
        ("`status`", None, scratch.command(stepwell, "status"), None, "Documents waiting"),
        ("Session start", None, scratch.hook("SessionStart", source="startup"), None, "Next"),
        ("After an edit to code", 1.4, written("src/part1/module1.py"), None, ""),
        ("Stop, no document changed", 1.4, scratch.hook("Stop"), None, ""),
        ("After an edit to a document", None, written(one), None, ""),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=11)
    parser.add_argument("--clock", choices=("wall", "cpu"), default="wall")
    options = parser.parse_args()
    rows, over = [], False
    with tempfile.TemporaryDirectory() as folder:
        for name, budget, command, before, expected in cases(stepwell_project(Path(folder), tasks=100)):
            figure = measure(command, pairs=options.pairs, clock=options.clock, before=before or (lambda: None))
            assert expected in figure.output, figure.output[:2000]
            over |= budget is not None and figure.multiple > budget
            rows.append((name, f"{figure.multiple:.1f}", budget or "", f"{figure.seconds * 1000:.0f}"))
    print(table(("Case", "Bare starts", "Budget", "ms"), rows))
    return int(over)


if __name__ == "__main__":
    sys.exit(main())
