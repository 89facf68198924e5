"""The reference's table of error codes follows the source. `generate_docs.py --check` applies it to the real one."""

import ast
import runpy
from pathlib import Path

import pytest

SCRIPT = runpy.run_path(Path(__file__).parents[2] / "scripts/error_codes.py")
SOURCE = """
class Fixed(Refused):
    def __init__(self, message): super().__init__("fixed", message)
class Open(Refused): pass
def write(*, code="by-default"): raise Refused(code, "message")
write(code="by-argument")
Refused("one" if x else "other", "message"); Fixed("message", "hint"); Open("open", "message")
print({"error": {"code": "plain"}})
"""


def test_each_way_to_give_a_code_is_found():
    expected = {"fixed", "by-default", "by-argument", "one", "other", "open", "plain"}
    assert SCRIPT["codes_in"]([ast.parse(SOURCE)]) == expected
    with pytest.raises(SystemExit, match="computed by `kind`"):
        SCRIPT["codes_in"]([ast.parse("Refused(kind, 'message')")])


@pytest.mark.parametrize(
    ("meanings", "complaint"),
    [
        ({}, "need a meaning.*busy"),
        ({"busy": ""}, "need a meaning.*busy"),
        ({"busy": "B.", "old": "O."}, "unused.*old"),
    ],
)
def test_codes_and_meanings_must_match(meanings, complaint):
    with pytest.raises(SystemExit, match=complaint):
        list(SCRIPT["tables"]({"busy"}, {"Tasks": meanings}))
