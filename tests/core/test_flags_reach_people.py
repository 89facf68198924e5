"""A closing's flags are shown wherever a person looks, fail nothing, and do not nag for ever."""

import time
from unittest import mock

import pytest
from support.prepared import copied

from stepwell.core.closing.task import DoneClosing
from stepwell.model.proof import FLAG_KINDS, Flag, Proof, proof_of
from stepwell.status.proof_text import proof_lines

PROOF = Proof(flags=[Flag(kind="unproven", detail="No test is new."), Flag(kind="flaky", detail="Once red.")])


@pytest.fixture
def repo(light, tmp_path, env):
    return copied(light, tmp_path, env)


def test_a_flagged_closing_is_seen_in_every_place(repo):
    task, record = repo.add("Round totals"), DoneClosing.record
    repo.ok("start")
    repo.write("work.txt", "x")
    with mock.patch.object(DoneClosing, "record", lambda self: record(self) | {"proof": PROOF.as_dict()}):
        said = repo.run("done").out
    clone = repo.clone()
    for text in (said, clone.run("show", task).out, clone.run("audit").out):
        assert "No test is new." in text and FLAG_KINDS["unproven"] in text and f"stepwell reopen {task}" in text
    for reply in (repo.ok("done"), clone.ok("show", task)):
        assert (reply["proof"], reply["to_clear"]["flaky"]) == (PROOF.as_dict(), FLAG_KINDS["flaky"])
    audited = clone.ok("audit", "--strict")
    assert audited["findings"] == []
    assert [(each["level"], each["kind"]) for each in audited["flags"]] == [("notice", "unproven"), ("notice", "flaky")]
    assert f"Flagged unproven, flaky: Round totals (`stepwell show {task}`)." in clone.run("status").out
    assert [each["id"] for each in clone.ok("status")["flagged"]] == [task]
    with mock.patch("time.time", return_value=time.time() + 4 * 24 * 3600):
        assert "Flagged" not in clone.run("status").out
    repo.ok("reopen", task)
    assert "Flagged" not in repo.run("status").out
    assert repo.ok("show", task)["proof"] is None


def test_status_names_the_newest_few_and_takes_any_shape(repo):
    proofs = ["{flags: [{kind: flaky}]}"] * 5 + ["yes", "{flags: flaky}", "{flags: [3]}"]
    for number, proof in enumerate(proofs):
        closed = f"{{result: imported, at: '2999-01-0{number + 1}', proof: {proof}}}"
        repo.write(
            f".stepwell/tasks/t{number}.md", f"---\nid: t{number}\ntitle: T\nstatus: done\nclosed: {closed}\n---\n"
        )
    said = [line for line in repo.run("status").out.split("\n") if "lagged" in line]
    named = [f"Flagged flaky: T (`stepwell show t{number}`)." for number in (4, 3, 2)]
    assert said == [*named, "And 2 more flagged tasks (`stepwell report`)."]


def test_a_kind_is_explained_once_and_its_detail_stays_on_its_line():
    flags = [{"kind": "flaky", "detail": "a\nb"}, {"kind": "novel"}, {"kind": "flaky", "detail": "c"}]
    assert proof_lines(proof_of({"proof": {"proven": True, "by": ["accept-1"], "flags": flags}})) == [
        "Flag `flaky`: a b",
        "Flag `flaky`: c",
        f"  To clear it: {FLAG_KINDS['flaky']}",
        "Flag `novel`",
        "Proven, by failing before the change and passing after it: accept-1.",
    ]
