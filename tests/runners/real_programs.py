"""The real runners of JavaScript, Go and Rust. `scripts/test-runners` installs them and runs this file."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from support.runners import one, unwatched, watched, write_files

from stepwell.core.proof import runners
from stepwell.core.proof.outcomes import Selection
from stepwell.model.config import Check

TOOLS = Path(__file__).parents[2] / ".tools/runners"
PASSED, FAILED, SKIPPED = (1, 0, 0), (0, 1, 0), (0, 0, 1)
HOSTILE = "$(touch x) `y` <&> 'é'"
SUITE = f"""
describe("cart", () => {{
  it("adds", () => {{}});
  it("breaks", () => {{ throw new Error("wrong total"); }});
  it.skip("waits", () => {{}});
  describe("odd", () => {{ it("{HOSTILE}", () => {{ console.log("said aloud"); }}); }});
}});
"""
CART = {"cart::adds": PASSED, "cart::breaks": FAILED, "cart::waits": SKIPPED, f"cart::odd::{HOSTILE}": PASSED}
OTHER = 'it("other", () => { require("fs").writeFileSync("ran", ""); });'
JAVASCRIPT = {
    "vitest": "vitest run --globals",
    "jest": "NODE_OPTIONS=--no-warnings jest",
    "mocha": "mocha --reporter dot",
    "node": "node --test --test-reporter=spec",
    "bun": "bun test",
}
each_javascript_runner = pytest.mark.parametrize("runner", JAVASCRIPT)


@pytest.fixture
def env(env, tmp_path):
    found = [shutil.which(program) for program in ("node", "npm", "go", "cargo")]
    assert all(found), "Run scripts/test-runners, which installs the runners."
    (tmp_path / "bin").mkdir()
    for program in ("bun", "pnpm"):  # as if installed for the user, not in the project
        (tmp_path / "bin" / program).symlink_to((TOOLS / "node_modules/.bin" / program).resolve())
    return {
        **env,
        "PATH": os.pathsep.join([str(tmp_path / "bin"), *map(os.path.dirname, found), env["PATH"]]),
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup")),
        "GOCACHE": str(TOOLS / "go-cache"),
        "GOTOOLCHAIN": "local",
        "GOPROXY": "off",
        "DO_NOT_TRACK": "1",
        "NO_COLOR": "1",
        "npm_config_update_notifier": "false",
    }


@pytest.fixture
def project(tmp_path):
    return tmp_path / "my café"


def javascript(folder, runner, tests):
    header = 'const { describe, it, before: beforeAll } = require("node:test");' if runner == "node" else ""
    header += "const beforeAll = before;" * (runner == "mocha")
    files = {f"test/{name}.test.js": header + text for name, text in tests.items()}
    write_files(folder, {**files, "package.json": json.dumps({"scripts": {"test": JAVASCRIPT[runner]}})})
    if runner not in ("node", "bun"):
        (folder / "node_modules/.bin").mkdir(parents=True)
        (folder / "node_modules/.bin" / runner).symlink_to((TOOLS / "node_modules/.bin" / runner).resolve())
    return folder


def within(file, counts):
    return {f"{file}::{name}": count for name, count in counts.items()}


def said(output):
    """Its lines, without times, stack frames, or the order of files that ran side by side."""
    lines = [line for line in output.splitlines() if not re.match(r"\s*(at |Time:|$)", line)]
    return sorted(re.sub(r" *[(\[]?\d[\d.:]* ?(m?s\b)?[)\]]?", "", line) for line in lines)


@each_javascript_runner
def test_behind_make_and_npm_it_reports_each_test_and_prints_the_same(project, env, runner):
    javascript(project, runner, {"cart": SUITE, "other": OTHER})
    write_files(project, {"Makefile": ".PHONY: test\ntest:\n\tnpm test || true\n"})
    assert runners.can_narrow(Check(name="test", command="make test"), str(project))
    ran = watched(project, "make test", env)
    assert ran.counts == {**within("test/cart.test.js", CART), "test/other.test.js::other": PASSED}
    assert (ran.code, ran.outcomes.failure) == (0, "test/cart.test.js::cart::breaks failed")
    assert said(ran.output) == said(unwatched(project, "make test", env).stdout)


@each_javascript_runner
def test_a_narrowed_run_tells_a_crash_while_loading_from_a_failure(project, env, runner):
    tests = {"a": 'require("./missing");', "b": 'it("never", () => {}); null.field;', "cart": SUITE, "other": OTHER}
    only = Selection(files=["test/a.test.js", "test/b.test.js"], tests=[one("test/cart.test.js", "cart::breaks")])
    ran = watched(javascript(project, runner, tests), "npm test", env, only)
    assert ran.counts == {"test/cart.test.js::cart::breaks": FAILED}
    assert sorted(ran.outcomes.unloadable) == ["test/a.test.js", "test/b.test.js"]
    assert "./missing" in ran.outcomes.unloadable["test/a.test.js"]
    assert not (project / "ran").exists()
    whole = watched(project, "npm test", env)
    assert whole.code and "test/a.test.js" in whole.outcomes.unloadable
    elsewhere = watched(project, "npm test", env, Selection(files=["tests/test_shop.py"]))
    assert (elsewhere.code, elsewhere.counts) == (0, {})


@each_javascript_runner
def test_all_skipped_executes_nothing(project, env, runner):
    ran = watched(javascript(project, runner, {"a": 'describe("a", () => { it.skip("b", () => {}); });'}), "npm t", env)
    assert (ran.code, ran.counts) == (0, {"test/a.test.js::a::b": SKIPPED})


@pytest.mark.parametrize("runner", ["vitest", "mocha", "node"])
def test_a_failed_set_up_is_an_error(project, env, runner):
    tests = {"a": 'describe("a", () => { beforeAll(() => { throw new Error("no"); }); it("b", () => {}); });'}
    ran = watched(javascript(project, runner, tests), "npm test", env)
    assert ran.outcomes.tests["test/a.test.js::a::b"].errors == 1


@pytest.mark.parametrize("command", ["npm test --workspaces", "pnpm -r test"])
def test_each_workspace_reports(project, env, command):
    root = {"package.json": '{"workspaces": ["packages/*"]}', "pnpm-workspace.yaml": "packages:\n  - 'packages/*'\n"}
    write_files(project, root)
    for runner in ("mocha", "bun", "jest"):
        javascript(project / "packages" / runner, runner, {"other": OTHER})
    assert runners.can_narrow(Check(name="test", command=command), str(project))
    ids = [f"packages/{runner}/test/other.test.js::other" for runner in ("mocha", "bun", "jest")]
    assert watched(project, command, env).counts == dict.fromkeys(ids, PASSED)


def test_vitest_reports_an_error_that_no_test_handled(project, env):
    leaks = 'it("leaks", async () => { Promise.reject(Error()); await new Promise((go) => setTimeout(go, 50)); });'
    ran = watched(javascript(project, "vitest", {"a": leaks}), "npm test || true", env)
    assert ran.outcomes.failing == ["test/a.test.js::(outside any test)"]


def test_bun_behind_its_own_scripts(project, env):
    ran = watched(javascript(project, "bun", {"cart": SUITE}), "bun run test", env)
    assert ran.counts == within("test/cart.test.js", CART)


@pytest.mark.parametrize("options", ["--parallel --jobs 2", "--expose-gc"])
def test_mocha_in_other_processes(project, env, options):
    ran = watched(javascript(project, "mocha", {"cart": SUITE}), f"npm test -- {options}", env)
    assert ran.counts == within("test/cart.test.js", CART)


@pytest.mark.parametrize(
    ("runner", "command"),
    [("jest", "npx jest --listTests"), ("vitest", "npx vitest list --globals"), ("mocha", "npx mocha --dry-run")],
)
def test_listing_executes_nothing(project, env, runner, command):
    assert watched(javascript(project, runner, {"other": OTHER}), command, env).outcomes.executed == 0


def test_node_scripts_inner_runners_and_early_exits(project, env):
    inner = 'it("outer", () => { require("child_process").spawnSync("node", ["--test", "red.js"]); });'
    javascript(project, "node", {"outer": inner})
    write_files(project, {"red.js": "throw 1", "test/plain.js": 'require("assert").equal(1, 2);'})
    counts = {"test/outer.test.js::outer": PASSED, "test/plain.js::plain.js": FAILED}
    assert watched(project, "node --test", env).counts == counts
    javascript(project, "node", {"outer": 'it("leaves", () => process.exit(0));'})
    assert watched(project, "node --test", env).outcomes == "the runner ended before it had reported its tests"


GO = {
    "go.mod": "module example.com/shop\n\ngo 1.19\n",
    "cart/cart_test.go": """package cart
import ("fmt"; "testing")
func TestAdds(t *testing.T) { fmt.Print("no newline") }
func TestTable(t *testing.T) {
    t.Run("good", func(t *testing.T) {})
    t.Run("bad", func(t *testing.T) { t.Error("wrong total") })
}
func TestWaits(t *testing.T) { t.Run("only", func(t *testing.T) { t.Skip() }) }
""",
    "cart/slow_test.go": '//go:build slow\n\npackage cart_test\nimport "testing"\nfunc TestSlow(t *testing.T) {}\n',
    "other/other_test.go": 'package other\nimport ("os"; "testing")\nfunc TestOther(t *testing.T) { os.Create("ran") }',
    "empty/empty.go": "package empty\n",
    "Makefile": "test:\n\tgo vet ./empty\n\tgo test -count 1 ./... -tags slow\n",
}


def test_go(project, env):
    write_files(project, GO)
    only = Selection(files=["cart/slow_test.go"], tests=[one("cart/cart_test.go", "TestAdds")])
    narrowed = watched(project, "make test", env, only)
    chosen = within("example.com/shop/cart", {"TestAdds": PASSED, "TestSlow": PASSED})
    assert (narrowed.code, narrowed.counts) == (0, chosen)
    assert not (project / "other/ran").exists()
    ran = watched(project, "make test", env)
    assert ran.counts == {
        **chosen,
        **within("example.com/shop/cart", {"TestTable": FAILED, "TestWaits": SKIPPED}),
        "example.com/shop/other::TestOther": PASSED,
    }
    assert ran.outcomes.tests["example.com/shop/cart::TestSlow"].file == "cart/slow_test.go"
    plain = unwatched(project, "make test", env)
    assert ran.code == plain.returncode
    assert "wrong total" in ran.output
    assert "=== RUN" not in ran.output
    assert [line for line in said(ran.output) if "\t" in line] == [line for line in said(plain.stdout) if "\t" in line]
    for command in ("go test -v ./cart", "go test -json ./cart", "cd cart && go test", "go test -C cart ."):
        assert watched(project, command, env).outcomes.failing == ["example.com/shop/cart::TestTable"]
    for command in (f"{shutil.which('go')} test ./other", f"PATH={env['PATH']} go test ./other"):
        assert watched(project, command, env).counts == {"example.com/shop/other::TestOther": PASSED}
    assert watched(project, "go test -list . ./...", env).counts == {}
    assert watched(project, "go test -run Adds ./...", env, Selection(files=["cart/cart_test.go"])).code == 0


def test_go_that_does_not_build_or_vet(project, env):
    unvetted = 'package empty\nimport "fmt"\nfunc F() { fmt.Printf("%d") }\n'
    write_files(project, {**GO, "cart/cart.go": "package cart\nvar x = missing\n", "empty/empty.go": unvetted})
    assert watched(project, "go vet ./empty && go test ./other", env).code == 1
    ran = watched(project, "go test ./cart ./other", env)
    assert ran.counts == {"example.com/shop/other::TestOther": PASSED}
    assert "undefined: missing" in ran.outcomes.unloadable["cart/cart_test.go"]
    assert "undefined: missing" in ran.output


RUST = {
    "Cargo.toml": '[workspace]\nmembers = ["shop"]\nresolver = "2"\n',
    "shop/Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "shop/src/lib.rs": 'pub mod cart;\n#[cfg(test)]\n#[path = "odd_name.rs"]\nmod checks;\n',
    "shop/src/odd_name.rs": "#[test] #[should_panic] fn panics() { panic!() }",
    "shop/src/cart.rs": """/// ```
/// assert_eq!(shop::cart::total(), 1);
/// ```
pub fn total() -> u32 { 1 }
#[cfg(test)]
mod tests {
    #[test] fn adds() { print!("no newline") }
    #[test] #[ignore = "later"] fn waits() {}
}
""",
    "shop/tests/api.rs": '#[test] fn breaks() { println!("said aloud"); panic!("wrong total") }\n#[test] fn holds() {}',
}


def test_cargo(project, env):
    write_files(project, RUST)
    for command in ("cargo test -q", "cd shop && cargo test -v --color always -- --nocapture --test-threads 1"):
        ran = watched(project, command.replace("cargo test", "cargo test --no-fail-fast"), env)
        assert ran.counts == {
            "shop/src/odd_name.rs::checks::panics": PASSED,
            **within("shop/src/cart.rs", {"cart::tests::adds": PASSED, "cart::tests::waits": SKIPPED}),
            "shop/src/cart.rs::cart::total (doctest)": PASSED,
            **within("shop/tests/api.rs", {"breaks": FAILED, "holds": PASSED}),
        }
        assert ran.code == 101
        assert "wrong total" in ran.output
    assert "cargo stopped before it built" in watched(project, "cargo test -p missing", env).outcomes
    assert watched(project, "cargo test --no-run", env).counts == {}
    unit = watched(project, "cargo test", env, Selection(tests=[one("shop/src/cart.rs", "cart::tests::adds")]))
    assert (unit.code, unit.counts) == (0, {"shop/src/cart.rs::cart::tests::adds": PASSED})

    write_files(project, {"shop/tests/new.rs": "#[test] fn new() { shop::missing() }"})
    assert "cannot find function" in watched(project, "cargo test", env).outcomes.unloadable["shop/tests/new.rs"]
    one_file = watched(project, "cargo test", env, Selection(files=["shop/tests/api.rs"]))
    assert one_file.counts == within("shop/tests/api.rs", {"breaks": FAILED, "holds": PASSED})

    write_files(project, {"shop/tests/new.rs": "#[test] fn leaves() { std::process::exit(0) }"})
    assert "ended early" in watched(project, "cargo test --test new", env).outcomes


def test_a_process_that_a_rust_test_leaves_running_holds_nothing_up(repo, env):
    leaves = '#[test] fn serves() { std::process::Command::new("sleep").arg("900").spawn().unwrap(); }'
    write_files(repo.path, {"Cargo.toml": RUST["shop/Cargo.toml"], "src/lib.rs": leaves, ".gitignore": "target\n"})
    repo.write(".stepwell/config.toml", "format = 1\n[checks]\ntest = {command = 'cargo test', timeout = 120}\n")
    assert repo.ok("check")["checks"][0]["tests"] == 1


def shop(runner, folder, total, test=None):
    """A project whose `total` gives this number. `test` is what a second test of it expects, or `crash`."""
    if runner == "go":
        head = 'package shop\nimport "testing"\n'
        files = {"go.mod": GO["go.mod"], "shop.go": f"package shop\nfunc Total() int {{ return {total} }}"}
        files["old_test.go"] = head + "func TestOld(t *testing.T) {}"
        new = {"new_test.go": head + f"func TestNew(t *testing.T) {{ if Total() != {test} {{ t.Fail() }} }}"}
    elif runner == "cargo":
        source = f"pub fn total() -> u32 {{ {total} }}\n#[test] fn old() {{}}\n"
        files = {"Cargo.toml": RUST["shop/Cargo.toml"], "src/lib.rs": source}
        new = {"tests/new.rs": f"#[test] fn new() {{ assert_eq!(shop::total(), {test}) }}"}
    else:
        header = 'const { it } = require("node:test");' * (runner == "node")
        files = {"shop.js": f"exports.total = {total};"}
        check = f'it("new", () => {{ if (total !== {test}) throw new Error("wrong"); }});'
        crash = 'if (total === 1) throw new Error("at load"); it("new", () => {});'
        body = crash if test == "crash" else check
        new = {"test/new.test.js": f'{header} const {{ total }} = require("../shop"); {body}'}
        if not (folder / "package.json").exists():
            javascript(folder, runner, {"old": 'it("old", () => {});'})
    write_files(folder, {**files, **(new if test else {}), ".gitignore": "node_modules\ntarget\nCargo.lock\n"})


@pytest.mark.parametrize("runner", [*JAVASCRIPT, "go", "cargo"])
def test_an_issue_is_proven_by_the_projects_own_command(repo, runner):
    command = {"go": "go test ./...", "cargo": "cargo test"}.get(runner, "npm test")
    repo.write(".stepwell/config.toml", f"format = 1\n[checks]\ntest = '{command}'\n")
    shop(runner, repo.path, total=1)
    repo.commit_all("shop")
    issue = repo.ok("issue", "open", "Wrong total", "--severity", "major")["id"]
    repo.ok("start", issue)
    if runner in ("node", "mocha"):
        shop(runner, repo.path, total=2, test="crash")
        assert "did not load" in repo.refused("issue", "close", issue)["message"]
    shop(runner, repo.path, total=2, test=2)
    proof = repo.ok("done", issue)["proof"]
    assert (proof["proven"], len(proof["by"]), proof["flags"]) == (True, 1, [])
