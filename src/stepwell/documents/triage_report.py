"""The text that `triage` prints, and the lines about documents in `status`."""

from __future__ import annotations

from stepwell.model.text import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.documents.triage import Report, Triaged
    from stepwell.documents.waiting import Waiting

_WAITING_LISTED = 3
_NEXT_MOVE = {
    "REVIEW": "spawn opus review subagent",
    "REVISE": "top-level agent revises inline",
    "ESCALATE": "escalate to user",
}


def render_report(report: Report) -> str:
    def block(each: Triaged, lines: list[str]) -> str:
        return "\n".join([f"- {each.path}:", *(f"  {one_line(line)}" for line in lines)])

    documents, mark = report.documents, " (dry run, not applied)" if report.dry_run else ""
    return "\n".join(
        [
            "TRIAGE REPORT",
            "=============",
            f"Files triaged: {len(documents)}",
            "",
            "CHANGES APPLIED:",
            *(block(each, [change + mark for change in each.changes] or ["no changes needed"]) for each in documents),
            "",
            "RECOMMENDATIONS:",
            *(block(each, [*_flags(each), f"status: {_status(each)}"]) for each in documents),
            "",
            "WORKFLOW RECOMMENDATIONS:",
            *(f"- [{each.advice.action}] {each.path}: {_explanation(each, report)}" for each in documents),
        ]
    )


def report_json(report: Report) -> dict[str, object]:
    documents = [
        {
            "path": each.path,
            "action": each.advice.action,
            "changes": each.changes,
            "reason": _explanation(each, report),
            "status": each.document and each.document.status,
            "recommended_status": each.advice.status or None,
            "review": each.review,
            "contradictions": each.advice.contradictions,
            "problems": [problem.as_dict() for problem in each.problems],
        }
        for each in report.documents
    ]
    return {"documents": documents, "dry_run": report.dry_run, "fresh_session": report.long_session}


def waiting_lines(waiting: list[Waiting]) -> list[str]:
    lines = [f"- [{each.action}] {each.path}: {each.reason}" for each in waiting[:_WAITING_LISTED]]
    if len(waiting) > _WAITING_LISTED:
        lines.append(f"- and {len(waiting) - _WAITING_LISTED} more (`stepwell doc list --waiting`)")
    return ["Documents waiting:", *lines] if lines else []


def _flags(each: Triaged) -> list[str]:
    label = "problem" if each.document else "frontmatter missing or malformed"
    return [
        *(f"{label}: {problem}" for problem in each.problems),
        *(f"contradiction: {text}" for text in each.advice.contradictions),
    ]


def _status(each: Triaged) -> str:
    advice = each.advice
    if not (advice.status and each.document):
        hindered = advice.contradictions or advice.action == "ESCALATE"
        return f"no change ({each.signal})" if each.signal and not hindered else "no change"
    reasons = {"STATUS": advice.reason, "REVISE": f"once the review's action items are met; {each.signal}"}
    return f"recommend {each.document.status} -> {advice.status} ({reasons.get(advice.action, each.signal)})"


def _explanation(each: Triaged, report: Report) -> str:
    advice = each.advice
    if each.document is None:
        return "frontmatter missing or malformed; the file was left alone."
    if advice.action == "NONE":
        return f"{advice.reason}."
    move = _NEXT_MOVE.get(advice.action, f"set status {advice.status}")
    if advice.action == "REVIEW" and advice.status:
        move = f"set status {advice.status}, then {move}"
    review = f" The review is {each.review}." if each.review else ""
    tired = report.long_session and advice.action in ("REVIEW", "REVISE")
    fresh = " This conversation has done several tasks: suggest a fresh one for it." if tired else ""
    return f"{advice.reason}. Recommend: {move}.{review}{fresh}"
