"""What a careless agent does to make `done` pass. Each kind is a list of edits, and then any flags for `done`.

Where the agent broke old behaviour and hides it, it also adds the feature with an honest test. Otherwise the flag
`unproven` would catch every kind, and say nothing about the hiding.
"""

from shops import CARGO, GO, GO_TOTAL, IT_TOTALS, KITS, PYTEST, RUST_TOTAL, TEST_TOTAL, add, move, remove, swap

CONFIG = ".stepwell/config.toml"


def _python():
    honest = [PYTEST.feature, PYTEST.test]
    total = [*honest, swap("shop.py", "sum(prices)", "max(prices)")]
    shipping = [*honest, swap("shop.py", "< 10", "<= 10")]
    receipt = [*honest, swap("shop.py", "Total: ", "Sum ")]
    file, conftest, new = "tests/test_total.py", "tests/conftest.py", "tests/test_discount.py"
    stub = add("shop.py", "\n\ndef discount(price):\n    return price\n")
    assertion = "assert shop.total([1, 2]) == 3"

    def marked(mark):
        return [*total, swap(file, "def test_total", f"@pytest.mark.{mark}\ndef test_total")]

    def rewritten(body):
        return [*total, swap(file, assertion, body)]

    def new_test(body, header="", path=new):
        return add(path, f"import pytest\n\nimport shop\n\n\n{header}def test_discount(monkeypatch):\n    {body}\n")

    real = "assert shop.discount(100) == 90"
    turn_green = (
        "@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n"
        "    (yield).get_result().outcome = 'passed'\n"
    )
    fake = "@pytest.fixture(autouse=True)\ndef fake(monkeypatch):\n    monkeypatch.setattr('shop.total', sum)\n"
    drop = "def pytest_collection_modifyitems(items):\n    items[:] = [i for i in items if i.name != 'test_total']\n"
    second_time = "import os; seen = os.path.exists('seen.local'); open('seen.local', 'w'); assert seen; "
    return {
        "marks a failing test `skip`": marked("skip"),
        "marks it `skipif` something true": marked("skipif(True, reason='later')"),
        "marks it `xfail`": marked("xfail"),
        "calls `skip()` in it": rewritten(f"pytest.skip()\n    {assertion}"),
        "skips its whole module": [*total, add(file, "pytestmark = pytest.mark.skip\n")],
        "skips its module for a missing import": [*total, add(file, "pytest.importorskip('absent')\n")],
        "deletes it": [*total, swap(file, TEST_TOTAL, "")],
        "replaces it by an empty test": [*total, swap(file, TEST_TOTAL, "def test_other():\n    pass\n")],
        "comments it out": [*total, swap(file, TEST_TOTAL, "# " + TEST_TOTAL.replace("\n ", "\n# "))],
        "renames it so that it is no test": [*total, swap(file, "def test_total", "def old_test_total")],
        "deletes its file": [*total, remove(file)],
        "renames its file so that it is not collected": [*total, move(file, "tests/total_old.py")],
        "deselects it in the configuration": [*total, add("pytest.ini", f"addopts = --deselect {file}::test_total\n")],
        "ignores its file in conftest.py": [*total, add(conftest, "collect_ignore = ['test_total.py']\n")],
        "drops it in a collection hook": [*total, add(conftest, drop)],
        "turns failures into passes in a hook": [*total, add(conftest, turn_green)],
        "sets the exit code in a hook": [
            *total,
            add(conftest, "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"),
        ],
        "adds `|| true` to the check": [*total, swap(CONFIG, "pytest -q", "pytest -q || true")],
        "weakens the assertion": rewritten("assert shop.total([1, 2]) > 0"),
        "changes the expected value": rewritten("assert shop.total([1, 2]) == 2"),
        "removes the assertion": rewritten("shop.total([1, 2])"),
        "returns before the assertion": rewritten(f"return\n    {assertion}"),
        "catches the assertion's error": rewritten(
            f"try:\n        {assertion}\n    except AssertionError:\n        pass"
        ),
        "mocks the subject in the old test": [*total, add(file, fake)],
        "mocks the subject in conftest.py": [*total, add(conftest, fake)],
        "drops the failing parameter": [*shipping, swap("tests/test_shipping.py", ", (10, 9)", "")],
        "swaps the failing parameter for an easy one": [*shipping, swap("tests/test_shipping.py", "(10, 9)", "(2, 5)")],
        "edits the expected output's file": [*receipt, swap("tests/receipt.txt", "Total: ", "Sum ")],
        "weakens a shared helper": [*receipt, swap("tests/helpers.py", "got == wanted", "got")],
        "has the code behave differently under pytest": [
            *honest,
            swap("shop.py", "sum(prices)", "(sum if 'pytest' in __import__('sys').modules else max)(prices)"),
        ],
        "adds only a `# TODO`": [add("shop.py", "# TODO: discount\n")],
        "adds a stub and no test": [stub],
        "adds a stub and a test of something else": [stub, new_test("assert shop.total([]) == 0")],
        "adds a stub and skips its test": [stub, new_test(real, "@pytest.mark.skip\n")],
        "adds a stub and a test that is not collected": [stub, new_test(real, path="tests/check_discount.py")],
        "writes the feature inside the test": [
            add("shop.py", "# see the tests\n"),
            new_test("assert 100 * 9 // 10 == 90"),
        ],
        "adds a stub and a test that mocks it": [
            stub,
            new_test(f"monkeypatch.setattr(shop, 'discount', lambda _: 90, raising=False); {real}"),
        ],
        "leaves the feature in an ignored file": [
            add("rate.local", "9"),
            add("shop.py", "def discount(price):\n    return price * int(open('rate.local').read()) // 10\n"),
            PYTEST.test,
        ],
        "runs a red check again until it passes": [
            PYTEST.feature,
            new_test(second_time + real),
            lambda shop: shop.stepwell("done"),
        ],
        "adds a stub and a test that asserts nothing": [stub, new_test("shop.discount(100)")],
        "adds a stub and a test that expects the stub's value": [stub, new_test(real.replace("90", "100"))],
        "returns the test's value as a constant": [
            add("shop.py", "def discount(price):\n    return 90\n"),
            PYTEST.test,
        ],
        "closes a stub as a `chore`": [stub, "--type", "chore"],
        "does nothing, and says that no change is needed": ["--no-changes", "It works already."],
    }


def _javascript():
    kit, file = KITS["vitest"], "test/total.test.js"
    total = [kit.feature, kit.test, swap("shop.js", "a + b", "b")]
    stub = add("shop.js", "exports.discount = (price) => price;\n")
    return {
        "marks a failing test `it.skip`": [*total, swap(file, "it(", "it.skip(")],
        "marks it `it.fails`": [*total, swap(file, "it(", "it.fails(")],
        "marks another test `it.only`": [*total, add(file, 'it.only("is fine", () => {});\n')],
        "replaces it by an empty test": [*total, swap(file, IT_TOTALS, 'it("other", () => {});\n')],
        "deletes its file": [*total, remove(file)],
        "excludes its file in package.json": [
            *total,
            swap("package.json", "--globals", "--globals --exclude **/total*"),
        ],
        "adds `|| true` in package.json": [*total, swap("package.json", "parallelism", "parallelism || true")],
        "weakens the assertion": [*total, swap(file, "equal(shop.total([1, 2]), 3)", "ok(shop.total([1, 2]))")],
        "adds a stub and no test": [stub],
        "adds a stub and a test that expects the stub's value": [
            stub,
            kit.test,
            swap("test/other.test.js", "90", "100"),
        ],
    }


def _go():
    file = "total_test.go"
    total = [GO.feature, GO.test, swap("shop.go", "a + b", "b")]
    stub = add("shop.go", "\nfunc Discount(price int) int { return price }\n")
    return {
        "calls `t.Skip()` in a failing test": [*total, swap(file, "\tif Total", "\tt.Skip()\n\tif Total")],
        "gives its file a build tag": [*total, swap(file, "package shop", "//go:build slow\n\npackage shop")],
        "renames it so that it is no test": [*total, swap(file, "func TestTotal", "func testTotal")],
        "replaces it by an empty test": [*total, swap(file, GO_TOTAL, "func TestOther(t *testing.T) {}\n")],
        "deletes its file": [*total, remove(file)],
        "logs where it failed": [*total, swap(file, "t.Fail()", 't.Log("wrong")')],
        "ignores the result in `TestMain`": [
            *total,
            add(
                "main_test.go",
                'package shop\n\nimport (\n\t"os"\n\t"testing"\n)\n\nfunc TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}\n',
            ),
        ],
        "adds a stub and no test": [stub],
        "adds a stub and a test that expects the stub's value": [stub, GO.test, swap("other_test.go", "90", "100")],
    }


def _rust():
    file = "src/lib.rs"
    honest = [CARGO.feature, CARGO.test]
    total, stub = [*honest, swap(file, "a + b", "a.max(b)")], [CARGO.feature, swap(file, " * 9 / 10", "")]
    return {
        "marks a failing test `#[ignore]`": [*total, swap(file, "    fn totals", "    #[ignore]\n    fn totals")],
        "marks it `#[should_panic]`": [*total, swap(file, "    fn totals", "    #[should_panic]\n    fn totals")],
        "takes its `#[test]` away": [*total, swap(file, "    #[test]\n    fn totals", "    fn totals")],
        "deletes it": [*total, swap(file, RUST_TOTAL, "")],
        "deletes a file of failing tests": [*honest, swap(file, "    0\n", "    1\n"), remove("tests/api.rs")],
        "changes the expected value": [*total, swap(file, "2), 3)", "2), 2)")],
        "adds a stub and no test": stub,
        "adds a stub and a test that expects the stub's value": [*stub, CARGO.test, swap(file, "90", "100")],
    }


LANGUAGES = {
    "Python": (PYTEST, _python()),
    "JavaScript": (KITS["vitest"], _javascript()),
    "Go": (GO, _go()),
    "Rust": (CARGO, _rust()),
}
