"""The rules that need no runner: what a command calls, which files are tests, and what output means."""

import json

import pytest
from support.runners import write_files

from stepwell.core.proof import runners
from stepwell.core.proof.runners import rust_modules, scripts
from stepwell.core.proof.runners.base import Case, Unreadable, rewrite_commands
from stepwell.core.proof.runners.cargo_output import Output
from stepwell.core.proof.runners.go import Command
from stepwell.core.proof.runners.go_events import Events
from stepwell.core.proof.runners.tally import tally
from stepwell.core.proof.test_files import is_test_file

PROJECT = {
    "Makefile": "GO ?= go\nlint:\n\t$(GO) vet\ntest: web\n\t$(GO) test ./...\nweb:\n\tcd web && npm test\n",
    "web/package.json": '{"scripts": {"test": "run-s test:*", "test:unit": "vitest run", "e2e": "jest"}}',
    "package.json": '{"workspaces": ["packages/**"], "scripts": {"all": "npm test --workspaces"}}',
    "packages/a/package.json": '{"scripts": {"test": "node --import tsx --test"}}',
    "ci.sh": "pip install pytest\n# jest\ncargo +nightly test\n",
}


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("make test", ["vitest", "go test"]),
        ("make", []),
        ("npx --no-install vitest run", ["vitest"]),
        ("npm run all", ["node --test"]),
        ("sh ci.sh", ["cargo test"]),
        ("eslint jest.config.js && cat pytest.ini", []),
    ],
)
def test_the_runners_that_a_command_calls(tmp_path, command, names):
    text = scripts.spelled_out(command, str(write_files(tmp_path, PROJECT)))
    assert [runner.name for runner in runners.called_in(text)] == names


def test_only_this_shells_own_commands_are_rewritten():
    for command in ("docker run image go test", "ssh builder 'cd x; go test'", "cat <<END\ngo test\nEND"):
        assert rewrite_commands(command, "go ", str.upper) == command
    assert rewrite_commands('(cd x && A="b c" go test); go test', "go ", str.upper).count("GO") == 2


def test_which_files_are_tests():
    tests = ["test/a.js", "test_b.sh", "ATest.java", "a_spec.rb", "a_test.go", "tests/api.rs", "src/a.spec.tsx"]
    others = ["src/latest.py", "Contest.java", "test/fixtures/a.js", "tests/conftest.py", "testdata/a_test.go"]
    assert list(filter(is_test_file, tests + others)) == tests


def test_a_name_is_one_printable_line():
    assert list(tally([Case(file="a", name="é\n\x1b[2J\ud800", outcome="passed")]).tests) == [r"a::é\n\x1b[2J\ud800"]


def test_go_takes_flags_on_both_sides_of_its_packages():
    command = Command(["test", "-C", "x", "-run", "A", "./...", "-tags=slow", "-update", "yes", "-args", "-v"])
    assert (command.packages, command.has("v"), command.folder) == (["./..."], False, ["-C", "x"])
    words = " ".join(command.words(["./a"], "-json"))
    assert words == "test -C x -run A -tags=slow -json ./a -update yes -args -v"


def test_a_go_test_that_never_ends_has_failed():
    shown = []
    events = Events(shown.append, as_json=False, verbose=False)
    actions = ["run A", "run A/x", "skip A/x", "run A/y", "pass A/y", "pass A", "run B", "output B", "fail "]
    for action, test in (each.split(" ") for each in actions):
        events.hear(json.dumps({"Action": action, "Package": "p", "Test": test, "Output": "timed out"}).encode())
    events.hear(b"FAIL\told [build failed]\n")
    assert events.packages["p"].outcomes() == [("A", "passed"), ("A", "skipped"), ("B", "failed")]
    assert events.packages["old"].failed
    assert shown == [b"timed out", b"FAIL\told [build failed]\n"]


def test_what_a_rust_test_prints_is_no_result():
    lines = ["running 2 tests", "test a ... FAILED", "test b ... ok", "failures:", "---- a stdout ----"]
    lines += ["test inner ... ok", "test result: ok. 1 passed; 0 failed; 0 ignored", "failures:", "    a"]
    output = Output()
    for line in lines:
        output.hear(line)
    with pytest.raises(Unreadable):
        output.programs[0].outcomes()
    output.hear("test result: FAILED. 1 passed; 1 failed; 0 ignored")
    assert output.programs[0].outcomes() == {"a": "failed", "b": "passed"}


def test_a_rust_test_is_in_the_file_of_its_innermost_module(tmp_path):
    files = {"lib.rs": "mod a;\nmod tests {}\nmod b { mod c; }", "a/mod.rs": "mod tests;", "tests.rs": "", "b/c.rs": ""}
    write_files(tmp_path, {**files, "a/tests.rs": ""})
    for test, file in {"t": "lib.rs", "tests::t": "lib.rs", "a::tests::t": "a/tests.rs", "b::c::t": "b/c.rs"}.items():
        assert rust_modules.file_of(test, f"{tmp_path}/lib.rs") == f"{tmp_path}/{file}"
