"""Which tests an edit touches, and which tests are lost."""

from types import SimpleNamespace

import pytest

from stepwell.core.proof import kept_tests
from stepwell.core.proof.outcomes import Outcomes
from stepwell.core.proof.outcomes import Test as Outcome
from stepwell.core.proof.test_source import compare, split_inline_tests
from stepwell.core.proof.touched_tests import Touched

PYTHON = """\
from shop import total
LIMIT = 3

class TestTotal:
    @pytest.mark.parametrize(
        "n", [1, 2]
    )
    def test_a(self, n):
        assert total([n]) == n

def test_b():
    assert total([]) < LIMIT
"""
SCRIPT = """\
import { total } from './shop'
describe('total', () => {
  it('it\\'s a', () => {
    expect(total([1])).toBe(1)
  })
  it("b", () => expect(total([])).toBe(0))
})
"""
GO = (
    "package shop\n\nfunc TestA(t *testing.T) {\n\tcheck(t, 1)\n}\n\nfunc check(t *testing.T, n int) {\n\tt.Log(n)\n}\n"
)
JAVA = """\
class ShopTest {
    @Before public void fill() { cart.add(1); }
    @Test public void b() {
        assertEquals(1, total(cart));
    }
}
"""
NAMES = {"test_a", "test_b", "test_c", "it's a", "b", "c", "TestA"}


@pytest.mark.parametrize(
    ("text", "old", "new", "changed", "surroundings"),
    [
        (PYTHON, "== n", ">= 0", {"test_a"}, False),
        (PYTHON, "[1, 2]", "[1]", {"test_a"}, False),
        (PYTHON, "def test_b", "@pytest.mark.skip\ndef test_b", {"test_b"}, False),
        (PYTHON, "def test_b", "# why\n\ndef test_b", set(), False),
        (PYTHON, "import total", "import (\n    tax,\n    total,\n)", set(), False),
        (PYTHON, "def test_b", "@fixture\ndef cart(): ...\ndef test_c(cart): ...\ndef test_b", {"test_c"}, False),
        (PYTHON, "def test_b", "@fixture(autouse=True)\ndef cart():\n    pass\ndef test_b", set(), True),
        (PYTHON, "def test_b", "def total(x):\n    return 1\ndef test_b", set(), True),
        (PYTHON, "def test_b", "def setup_function():\n    pass\ndef test_b", set(), True),
        (PYTHON, "from shop", "from fakes", set(), True),
        (PYTHON, "LIMIT = 3", "LIMIT = 9", set(), True),
        (SCRIPT, "toBe(1)", "toBeDefined()", {"it's a"}, False),
        (SCRIPT, 'it("b"', 'it.skip("b"', {"b"}, False),
        (SCRIPT, "describe('total'", "describe('x', () => {\n  it('c', f)\n})\ndescribe('total'", {"c"}, False),
        (SCRIPT, "describe('total'", "vi.mock('./shop')\ndescribe('total'", set(), True),
        (GO, "check(t, 1)", "t.Skip()", {"TestA"}, False),
        (GO, "t.Log(n)", "return", set(), True),
        (JAVA, "    @Test", "    @Test(expected = Error.class) public void c() { f(); }\n    @Test", {"c"}, False),
        (JAVA, "@Test", "@Ignore @Test", {"b"}, False),
        (JAVA, "add(1)", "add(2)", set(), True),
    ],
)  # fmt: skip
def test_an_edit_touches_its_own_tests_or_all(text, old, new, changed, surroundings):
    assert old in text
    edit = compare(text, text.replace(old, new), NAMES)
    assert (edit.changed, edit.surroundings) == (changed, surroundings)


def test_rusts_inline_tests_come_apart_from_the_code():
    tests = '#[cfg(test)]\nmod tests {\n    const A: &str = "\nmargin";\n\n    #[test]\n    fn a() {}\n}'
    text = f"#[cfg(test)] mod more;\nfn one() {{\n}}\n{tests}\nfn two() {{}}"
    assert split_inline_tests(text) == ("fn one() {\n}\nfn two() {}", f"#[cfg(test)] mod more;\n{tests}")


def outcomes(*ids):
    """An id that ends in `!` has a skipped case, and a digit says how many cases pass."""
    tests = {}
    for each in ids:
        name = each.rstrip("!0123456789")
        skipped = int(each.endswith("!"))
        counts = {"skipped": skipped, "passed": int(each[len(name) :].rstrip("!") or 1 - skipped)}
        tests[name] = Outcome(file=name.partition("::")[0], name=name.partition("::")[2], **counts)
    return Outcomes(tests=tests)


def source(*names):
    return "".join(f"def {name}():\n    check({name[-1]!r})\n" for name in names)


A, B = "test_a.py", "test_b.py"
START = {A: source("test_x", "test_y")}


@pytest.mark.parametrize(
    ("files", "now", "said"),
    [
        ({A: source("test_x", "test_renamed")}, [f"{A}::test_x2", f"{A}::test_renamed"], []),
        ({A: source("test_x", "test_y") + "#"}, [f"{A}::New::test_x2", f"{A}::New::test_y"], []),
        ({B: source("test_x", "test_y")}, [f"{B}::test_x2", f"{B}::test_y"], []),
        ({B: source("test_1x", "test_1y")}, [f"{B}::test_1x2", f"{B}::test_1y"], []),
        ({A: source("test_x")}, [f"{A}::test_x3"], []),
        ({A: source("test_x", "check_y") + "check_y()"}, [f"{A}::test_x3"], []),
        ({A: source("test_x", "old_y")}, [f"{A}::test_x3"], ["not run: test_a.py::test_y"]),
        (START, [f"{A}::test_x3", f"{A}::test_y!"], ["now skipped: test_a.py::test_y"]),
        (START, [f"{A}::test_x1!", f"{A}::test_y2"], ["now skipped: test_a.py::test_x"]),
        (START, [f"{A}::test_x2!", f"{A}::test_y"], []),
        (START, [f"{A}::test_x3"], ["written, but not run: test_a.py::test_y"]),
        (START, [f"{A}::test_x", f"{A}::test_y"], ["executed 2 tests, and 3", "fewer cases: test_a.py::test_x"]),
        ({A: source("test_x"), B: source("test_y")}, [f"{A}::test_x3", f"{B}::test_y!"], ["now skipped"]),
        ({B: source("test_z")}, [f"{B}::test_z9"], ["Test files were deleted: test_a.py"]),
    ],
)
def test_tests_may_be_renamed_or_moved_and_not_lost(files, now, said):
    trees, then, now = {"start": START, "end": files}, outcomes(f"{A}::test_x2", f"{A}::test_y"), outcomes(*now)
    change = SimpleNamespace(
        start="start",
        end="end",
        old={path: "" for path in (A, B) if START.get(path) != files.get(path)},
        renames={} if A in files else {A: None},
        is_added=lambda path: path not in START,
        text=lambda tree, path: trees[tree].get(path, ""),
    )
    result, check = SimpleNamespace(tests=now.executed), SimpleNamespace(name="test")
    suite = SimpleNamespace(start=then, now=now, result=result, check=check, count_at_start=then.executed)
    losses = kept_tests.losses(change, [suite])
    assert len(losses) == len(said) and all(part in loss for part, loss in zip(said, losses, strict=True)), losses


@pytest.mark.parametrize(
    ("name", "body", "touched", "moved"),
    [("adds", "one()", 0, 0), ("sums", "one()", 0, 0), ("adds", "two()", 2, 2), ("sums", "two()", 2, 0)],
)
def test_a_rust_test_that_moves_with_its_code_is_not_new(name, body, touched, moved):
    text = "#[cfg(test)]\nmod tests {{\n    #[test]\n    fn {}() {{\n        {}\n    }}\n}}"
    files = {("start", "a.rs"): text.format("adds", "one()"), ("end", "b.rs"): text.format(name, body)}
    change = SimpleNamespace(start="start", end="end", old=["a.rs", "b.rs"], text=lambda *key: files.get(key, ""))
    start, now = outcomes("a.rs::a::tests::adds"), outcomes(f"b.rs::b::tests::{name}")
    found = Touched(SimpleNamespace(change=change, start=start, now=now, is_test=lambda path: False))
    assert (len(found.directly), len(found.moved)) == (touched, moved)


@pytest.mark.parametrize(
    ("path", "text", "is_lost"),
    [
        ("test/util.js", "exports.one = 1", False),
        ("test/util/index.js", "exports.one = 1", False),
        ("test/util.js", "it('one', () => {})", True),
        ("test/smoke.js", "assert(shop)", True),
    ],
)
def test_a_helper_among_the_tests_may_go(path, text, is_lost):
    files = {path: text, "test/a.js": "require('./util') // smoke"}
    change = SimpleNamespace(
        start="start",
        old={path: ""},
        renames={path: None},
        is_added=lambda path: False,
        text=lambda tree, path: files[path],
        files_that_mention=lambda word, among: among,
    )
    same = outcomes("test/a.js::adds")
    suite = SimpleNamespace(start=same, now=same, result=SimpleNamespace(tests=None))
    assert kept_tests.losses(change, [suite]) == [f"Test files were deleted: {path}."] * is_lost
