import pytest

from stepwell.model.taskline import TaskLine, parse_task_line


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("add CSV export", TaskLine(title="add CSV export")),
        ("restart the server on a crash", TaskLine(title="restart the server on a crash")),
        ("support A - B ranges", TaskLine(title="support A - B ranges")),
        ("quote `a | b` properly", TaskLine(title="quote `a | b` properly")),
        ("Ship it | Opus", TaskLine(title="Ship it", model="opus")),
        ("Ship it - `make ship` | restart", TaskLine(title="Ship it", command="make ship", restart=True)),
        (
            "- [ ] **Ship it** — `/design a.md` | haiku | restart",
            TaskLine(title="Ship it", command="/design a.md", model="haiku", restart=True),
        ),
        (
            "**Ship it** - `ls | wc` | restart | opus",
            TaskLine(title="Ship it", command="ls | wc", model="opus", restart=True),
        ),
        (
            "**Ship it** — see `a1b2c3` first | sonnet",
            TaskLine(title="Ship it", model="sonnet", remarks=["see `a1b2c3` first"]),
        ),
        (
            "**Ship it** — `/plan x` (refresh first)",
            TaskLine(title="Ship it", command="/plan x", remarks=["(refresh first)"]),
        ),
    ],
)
def test_fields_are_known_by_their_content(line, expected):
    assert parse_task_line(line) == expected
