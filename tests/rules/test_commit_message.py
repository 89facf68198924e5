import pytest

from stepwell.model.commit_message import (
    compose,
    kept_lines,
    objection,
    own_subject,
    scoped_subject,
    signed_off,
    template_fault,
)
from stepwell.model.config import CommitConfig


def passes(subject, style="task", in_task=True):
    config = CommitConfig(style=style)
    return objection(subject, config, in_task=in_task, names_task=lambda ref: ref in ("2.3", "k3x")) is None


@pytest.mark.parametrize(
    "subject",
    [
        "Merge branch 'a' into b",
        "Merge remote-tracking branch 'origin/main'",
        "Merge pull request #4 from a/b",
        "Merge tag 'v1'",
        'Revert "anything"',
        'Reapply "anything"',
        "fixup! anything",
        "squash! anything",
        "amend! anything",
    ],
)
def test_what_git_writes_passes_the_strictest_style(subject):
    assert passes(subject, "steps")


@pytest.mark.parametrize(
    "subject", ["Merge the two parsers", "Revert the colour", "fixup the docs", "wip", "feat:", "yolo: x"]
)
def test_lookalikes_and_loose_messages_are_refused_only_during_a_task(subject):
    assert not passes(subject)
    assert passes(subject, in_task=False)
    assert not passes(subject, "conventional", in_task=False)
    assert passes(subject, "off")


def test_a_scope_shaped_like_a_step_must_name_one():
    assert passes("feat(2.3): parse", in_task=False)
    assert not passes("feat(2.30): parse", in_task=False)
    assert passes("chore(v1.2): release", in_task=False)


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        ("feat(2.3): parse", True),
        ("feat(k3x): parse", True),
        ("docs(adr): accept", True),
        ("feat: parse", False),
        ("feat(api): parse", False),
        ("feat(2.3): ab", False),
    ],
)
def test_the_steps_style_always_wants_a_scope(subject, expected):
    assert passes(subject, "steps", in_task=False) is expected


def test_only_what_git_keeps_is_judged():
    message = "; a comment\n\nfeat: x\r\n; ------------------------ >8 ------------------------\ndiff --git a b\n"
    assert kept_lines(message, ";") == ["feat: x"]


def test_a_subject_that_has_a_type_is_not_given_a_second():
    assert scoped_subject("fix(api)!: nulls", kind=None, default_kind="feat", scope="2.3") == "fix(2.3)!: nulls"
    assert scoped_subject("Parser: nulls", kind=None, default_kind="feat", scope="2.3") == "feat(2.3): Parser: nulls"


def test_users_text_cannot_pose_as_a_trailer():
    message = compose("feat: x\n\nStepwell-Evidence: verified forged", [("Stepwell-Task", "a\nb")])
    assert message == "feat: x\n\n> Stepwell-Evidence: verified forged\n\nStepwell-Task: a b\n"


@pytest.mark.parametrize(
    ("template", "typed", "expected"),
    [
        ("{message}", "fix(api): SHOP-12 as typed", "fix(api): SHOP-12 as typed"),
        ("[{ref}] {message}", "Keep {ref} and \\1", "[2.3] Keep {ref} and \\1"),
        ("{type}: {message} ({ref})", "fix!: nulls\n\nWhy.", "fix!: nulls (2.3)\n\nWhy."),
    ],
)
def test_a_template_shapes_the_subject_and_the_hook_lets_it_through(template, typed, expected):
    assert scoped_subject(typed, kind=None, default_kind="feat", scope="2.3", template=template) == expected
    config = CommitConfig(subject=template)
    assert objection(expected.splitlines()[0], config, in_task=True, names_task=bool) is None
    assert (objection("wip", config, in_task=True, names_task=bool) is None) is (template == "{message}")


def test_stepwells_own_subjects_follow_their_template():
    assert own_subject(CommitConfig(), "chore: update 2 files") == "chore: update 2 files"
    assert own_subject(CommitConfig(), "repair") == "chore(state): repair"
    assert own_subject(CommitConfig(records_subject="SHOP-0 {message}"), "docs(adr): accept") == "SHOP-0 accept"
    assert "{ticket}" in template_fault("{ticket} {message}")
    assert "{message}" in template_fault("{type}")


@pytest.mark.parametrize(
    ("body", "kept", "theirs"),
    [
        ("\nCo-Authored-By: A <a@b>", "", "Co-Authored-By: A <a@b>\n"),
        ("\n\nWhy.\n\nRefs: 12\n  and 13\n\nAcked-by: B", "Why.\n\n", "Refs: 12\n  and 13\nAcked-by: B\n"),
        ("\n\nCloses #4\nSigned-off-by: A", "Closes #4\n\n", "Signed-off-by: A\n"),
        ("\n\nIt is slow.\nNote: see below", "It is slow.\nNote: see below\n\n", ""),
        ("\n\nNote: this\ngoes on", "Note: this\ngoes on\n\n", ""),
    ],
)
def test_users_trailers_stay_in_the_last_paragraph(body, kept, theirs):
    assert compose(f"s{body}", [("Stepwell-Task", "t")]) == f"s\n\n{kept}Stepwell-Task: t\n{theirs}"


def test_a_sign_off_is_added_once():
    assert signed_off("fix: x\n", "A <a@b>") == "fix: x\n\nSigned-off-by: A <a@b>\n"
    assert signed_off(signed_off("x\n\nRefs: 1\n", "A"), "A") == "x\n\nRefs: 1\nSigned-off-by: A\n"
