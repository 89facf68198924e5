"""The closing condition that keeps a review's verdict, and flags a change that none approves."""

from __future__ import annotations

from stepwell.core import verdicts
from stepwell.core.closing.operation import Verdict
from stepwell.core.closing.task import TaskClosing
from stepwell.model.proof import Flag


def change_is_reviewed(closing: TaskClosing) -> Verdict:
    verdict, lack = verdicts.standing(closing.project, closing.task.id, closing.baseline, closing.content)
    closing.facts.pop("verdict", None)  # of an earlier try, on other content
    if verdict:
        closing.facts["verdict"] = verdict.as_record()
    return [Flag(kind="unreviewed", detail=lack)] if lack else None
