"""`stepwell check --proof`: what `done` would find, with nothing closed and nobody asked."""

from __future__ import annotations

from stepwell.core import approvals, baselines, checks, claiming
from stepwell.core.checks import Progress
from stepwell.core.closing import conditions
from stepwell.core.closing.request import DoneRequest
from stepwell.core.closing.task import DoneClosing
from stepwell.core.queue import load_queue
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused
from stepwell.model.evidence import Evidence
from stepwell.model.gate import Gate
from stepwell.model.proof import Flag, Proof
from stepwell.model.record import Record
from stepwell.store.project import Project


class Preview(Record):
    results: list[Evidence]
    work: str
    proof: Proof | None = None  # None while a check is red
    gates: list[Gate] = []  # what `done` would put to a person
    refusal: Refused | None = None  # why it would refuse an issue


def preview(project: Project, actor: Actor, request: DoneRequest, progress: Progress, *, fresh: bool) -> Preview:
    request.require_valid(project.config)
    task = claiming.named_or_active(load_queue(project), None)
    closing = DoneClosing(project, actor, progress, task, baselines.current(project, actor, task), request)
    closing.runs.fresh = fresh
    closing.results, closing.content = checks.verify(project, actor, closing.checks, fresh=fresh, progress=progress)
    if not all(result.green for result in closing.results):
        return Preview(results=closing.results, work=closing.content.work)
    gates, refusal = [], None
    with closing.resources:
        for condition in conditions.OF_A_PREVIEW:
            try:
                verdict = condition(closing)
            except Refused as refused:
                refusal, closing.regression.is_due = refused, False
                continue
            if isinstance(verdict, Gate):
                answer = approvals.answered(project, verdict)
                gates += [] if answer and answer.verdict == "approved" else [verdict]
            elif isinstance(verdict, list):
                closing.flags += verdict
    proof = closing.proof()
    if refusal:
        others = [flag for flag in proof.flags if flag.kind != "unproven"]
        cause = Flag(kind="unproven", detail=refusal.message.partition("\n")[0])
        proof = proof.replace(proven=False, by=[], flags=[cause, *others])
    return Preview(results=closing.results, work=closing.content.work, proof=proof, gates=gates, refusal=refusal)
