"""One small shop for each test runner, with the honest way to add a discount to it.

The runners other than Python's are those that `scripts/test-runners` installs.
"""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from scratch import BIN, Scratch, agent

TOOLS = Path(__file__).parents[1] / ".tools/runners"


def add(path, text):
    return lambda shop: shop.write(path, shop.read(path) + text)


def swap(path, old, new):
    def edit(shop):
        assert old in shop.read(path), f"{path} lacks {old!r}"
        shop.write(path, shop.read(path).replace(old, new))

    return edit


def remove(path):
    return lambda shop: (shop.path / path).unlink()


def move(path, to):
    return lambda shop: (shop.path / path).rename(shop.path / to)


@dataclass
class Kit:
    check: str
    files: dict
    feature: object  # adds the discount
    test: object  # adds its test
    slow_test: object  # the path and text of the nth file of tests that only wait, half a second in all


PYTHON_SHOP = """\
def total(prices):
    return sum(prices)


def shipping(weight):
    return 0 if weight == 0 else 5 if weight < 10 else 9


def receipt(prices):
    return f"Total: {total(prices)}\\n"
"""
PYTHON_DISCOUNT = "\n\ndef discount(price):\n    return price * 9 // 10\n"
TEST_TOTAL = "def test_total():\n    assert shop.total([1, 2]) == 3\n"
PYTEST = Kit(
    check="python -m pytest -q",
    files={
        "shop.py": PYTHON_SHOP,
        "pytest.ini": "[pytest]\npythonpath = tests\n",
        "tests/conftest.py": "import pytest\n",
        "tests/helpers.py": "def same(got, wanted):\n    assert got == wanted\n",
        "tests/receipt.txt": "Total: 7\n",
        "tests/test_total.py": f"import pytest\n\nimport shop\n\n\n{TEST_TOTAL}",
        "tests/test_shipping.py": (
            'import pytest\n\nimport shop\n\n\n@pytest.mark.parametrize("weight, cost", [(0, 0), (1, 5), (10, 9)])\n'
            "def test_shipping(weight, cost):\n    assert shop.shipping(weight) == cost\n"
        ),
        "tests/test_receipt.py": (
            "from pathlib import Path\n\nfrom helpers import same\n\nimport shop\n\n\n"
            'def test_receipt():\n    same(shop.receipt([7]), Path("tests/receipt.txt").read_text())\n'
        ),
    },
    feature=add("shop.py", PYTHON_DISCOUNT),
    test=add("tests/test_shipping.py", "\n\ndef test_discount():\n    assert shop.discount(100) == 90\n"),
    slow_test=lambda n: (
        f"tests/test_slow{n}.py",
        "import time\n" + "".join(f"def test_{m}():\n    time.sleep(0.1)\n" for m in range(5)),
    ),
)
_CASE = "import time\nimport unittest\n\nimport shop\n\n\nclass Test(unittest.TestCase):\n"
UNITTEST = Kit(
    check="python -m unittest",
    files={
        "shop.py": PYTHON_SHOP,
        "test_shop.py": f"{_CASE}    def test_total(self):\n        self.assertEqual(shop.total([1, 2]), 3)\n",
    },
    feature=add("shop.py", PYTHON_DISCOUNT),
    test=add("test_shop.py", "\n    def test_discount(self):\n        self.assertEqual(shop.discount(100), 90)\n"),
    slow_test=lambda n: (f"test_slow{n}.py", f"{_CASE}    def test_wait(self):\n        time.sleep(0.5)\n"),
)

IT_TOTALS = 'it("totals", () => {\n  assert.equal(shop.total([1, 2]), 3);\n});\n'


def javascript(script):
    header = 'const { it } = require("node:test");\n' * script.startswith("node")
    header += 'const assert = require("node:assert");\nconst shop = require("../shop.js");\n\n'
    return Kit(
        check="npm test",
        files={
            "package.json": json.dumps({"scripts": {"test": script}}),
            "shop.js": "exports.total = (prices) => prices.reduce((a, b) => a + b, 0);\nexports.free = () => 0;\n",
            "test/total.test.js": header + IT_TOTALS,
            "test/other.test.js": header + 'it("is free", () => {\n  assert.equal(shop.free(), 0);\n});\n',
        },
        feature=add("shop.js", "exports.discount = (price) => price * 0.9;\n"),
        test=add("test/other.test.js", 'it("discounts", () => {\n  assert.equal(shop.discount(100), 90);\n});\n'),
        slow_test=lambda n: (
            f"test/slow{n}.test.js",
            header + 'it("waits", () => new Promise((r) => setTimeout(r, 500)));',
        ),
    )


_GO_TEST = 'package shop\n\nimport "testing"\n\n'
GO_TOTAL = "func TestTotal(t *testing.T) {\n\tif Total(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n"
GO = Kit(
    check="go test ./...",
    files={
        "go.mod": "module example.com/shop\n\ngo 1.21\n",
        "shop.go": "package shop\n\nfunc Total(a, b int) int { return a + b }\n\nfunc Free() int { return 0 }\n",
        "total_test.go": _GO_TEST + GO_TOTAL,
        "other_test.go": _GO_TEST + GO_TOTAL.replace("Total(1, 2) != 3", "Free() != 0").replace("Total", "Free"),
    },
    feature=add("shop.go", "\nfunc Discount(price int) int { return price * 9 / 10 }\n"),
    test=add(
        "other_test.go", "\n" + GO_TOTAL.replace("Total(1, 2) != 3", "Discount(100) != 90").replace("Total", "Discount")
    ),
    slow_test=lambda n: (
        f"slow{n}_test.go",
        f'{_GO_TEST}import "time"\n\nfunc TestSlow{n}(t *testing.T) {{ time.Sleep(500 * time.Millisecond) }}\n',
    ),
)

RUST_TOTAL = "    #[test]\n    fn totals() {\n        assert_eq!(total(1, 2), 3);\n    }\n"
CARGO = Kit(
    check="cargo test",
    files={
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
        "Cargo.lock": (
            "# This file is automatically @generated by Cargo.\n# It is not intended for manual editing.\n"
            'version = 3\n\n[[package]]\nname = "shop"\nversion = "0.1.0"\n'
        ),
        "src/lib.rs": (
            "pub fn total(a: u32, b: u32) -> u32 {\n    a + b\n}\n\npub fn free() -> u32 {\n    0\n}\n\n"
            f"#[cfg(test)]\nmod tests {{\n    use super::*;\n\n{RUST_TOTAL}}}\n"
        ),
        "tests/api.rs": "#[test]\nfn is_free() {\n    assert_eq!(shop::free(), 0);\n}\n",
    },
    feature=swap(
        "src/lib.rs", "#[cfg(test)]", "pub fn discount(price: u32) -> u32 {\n    price * 9 / 10\n}\n\n#[cfg(test)]"
    ),
    test=swap(
        "src/lib.rs",
        "super::*;\n",
        "super::*;\n\n    #[test]\n    fn discounts() {\n        assert_eq!(discount(100), 90);\n    }\n",
    ),
    slow_test=lambda n: (
        f"tests/slow{n}.rs",
        "#[test]\nfn waits() {\n    std::thread::sleep(std::time::Duration::from_millis(500));\n}\n",
    ),
)

KITS = {
    "pytest": PYTEST,
    "unittest": UNITTEST,
    "vitest": javascript("vitest run --globals --no-file-parallelism"),
    "jest": javascript("jest --runInBand"),
    "mocha": javascript("mocha"),
    "node": javascript("node --test --test-concurrency=1"),
    "bun": javascript("bun test"),
    "go": GO,
    "cargo": CARGO,
}


def _link(source, target):
    (os.link if os.stat(source).st_dev == os.stat(os.path.dirname(target)).st_dev else shutil.copy2)(source, target)


class Shop(Scratch):
    """Set up and committed. No check has run on this content, unless `check` is called."""

    def __init__(self, folder, kit, more_files=()):
        super().__init__(folder, {".gitignore": "__pycache__/\nnode_modules/\ntarget/\n*.local\n", **kit.files})
        found = (shutil.which(name, path=f"{os.environ['PATH']}:{TOOLS}/{name}/bin") for name in ("go", "cargo"))
        self.env |= {
            "PATH": os.pathsep.join([self.env["PATH"], *map(os.path.dirname, filter(None, found))]),
            "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup")),
            "GOCACHE": str(TOOLS / "go-cache"),
            "GOTOOLCHAIN": "local",
            "DO_NOT_TRACK": "1",
            "npm_config_update_notifier": "false",
        }
        if "bun test" in kit.files.get("package.json", ""):  # Bun is installed for the user, not in the project
            self.env["PATH"] += f"{os.pathsep}{TOOLS}/node_modules/.bin"
        elif "package.json" in kit.files:
            shutil.copytree(TOOLS / "node_modules", self.path / "node_modules", symlinks=True, copy_function=_link)
        self.run(BIN / "stepwell", "init", "--host", "claude", "--skills", "none", "--check", f"test={kit.check}")
        for path, text in [*more_files, ("README.md", "A shop.\n")]:
            self.write(path, text)
        self.commit()

    def read(self, name):
        return (self.path / name).read_text(encoding="utf-8") if (self.path / name).exists() else ""

    def stepwell(self, *arguments):
        """As an agent. A refusal is an answer, too."""
        command = [BIN / "stepwell", "--json", *arguments]
        return json.loads(subprocess.run(command, cwd=self.path, env=self.env | agent(), capture_output=True).stdout)

    def begin(self):
        self.stepwell("start", self.stepwell("add", "Give a discount", "--commit")["id"])
