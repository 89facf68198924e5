import pytest

from stepwell.model.errors import BadFile
from stepwell.model.task import Task
from stepwell.store.records.frontmatter import Page, compose
from stepwell.store.records.task_fields import FIELDS
from stepwell.store.records.task_files import task_of

LEAST = {"id": "a", "title": "A", "status": "pending"}


def read(**fields):
    return task_of(Page(compose(LEAST | fields), "a.md"))


def test_the_table_fills_every_attribute_of_a_task_and_no_other():
    filled = {field.attribute or key for key, field in FIELDS.items() if field.read}
    assert filled == set(Task.field_names) - {"path"}


def test_a_task_holds_only_what_its_file_says_so_that_the_index_stays_small():
    assert vars(read()) == LEAST | {"path": "a.md"}


@pytest.mark.parametrize("fields", [{"halt": False}, {"closed": "yesterday"}, {"plan": [1]}, {"imported": 3}])
def test_a_value_that_a_field_ignores_leaves_the_task_readable(fields):
    assert read(**fields) == read()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"title": " "}, "`title` is missing or empty"),
        ({"status": None}, "`status` is missing or empty"),
        ({"id": "a b"}, "`id` may hold only letters, digits, dots, hyphens and underscores"),
        ({"step": "Two"}, "`step` must look like 2.3 or 7b.2, not `two`"),
        ({"restart": "Maybe"}, "`restart` must be one of true, yes, false, no, not `Maybe`"),
        ({"created": "soon"}, "`created` must be a date such as 2026-01-31, not `soon`"),
        ({"model": ["a"]}, "`model` must be plain text; put quotes around it"),
    ],
)
def test_a_wrong_value_is_named(fields, message):
    with pytest.raises(BadFile) as caught:
        read(**fields)
    assert caught.value.problem.message == message
