import json

import pytest

from stepwell.install.detect import detect_checks

SCRIPTS = '{"scripts": {"test": "vitest run", "lint": "eslint ."}}'


def package(**scripts):
    return {"package.json": json.dumps({"scripts": scripts})}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"README.md": "pytest"}, {}),
        ({"tests/unit/test_a.py": ""}, {"test": "pytest"}),
        ({"pyproject.toml": "[tool.pytest]\n[tool.ruff]", "uv.lock": ""},
         {"test": "uv run python -m pytest", "lint": "uv run ruff check ."}),
        ({"conftest.py": "", ".venv/bin/python": ""}, {"test": ".venv/bin/python -m pytest"}),
        ({"package.json": "\ufeff" + SCRIPTS}, {"test": "npm test", "lint": "npm run lint"}),
        ({"package.json": SCRIPTS, "pnpm-lock.yaml": ""}, {"test": "pnpm test", "lint": "pnpm run lint"}),
        ({"package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}'}, {}),
        ({"package.json": '{"scripts": {"test": "vitest --coverage"}}'}, {"test": "CI=true npm test"}),
        ({"package.json": '{"scripts": {"test": "react-scripts test"}}'}, {"test": "CI=true npm test"}),
        ({"package.json": "{broken"}, {}),
        ({"ruff.toml": "fix = true"}, {"lint": "ruff check --no-fix ."}),
        ({"ruff.toml": "fix-only=true"}, {"lint": "ruff check --no-fix --no-fix-only ."}),
        ({"ruff.toml": "fix = true", "Makefile": "lint:\n\truff check\n"}, {"lint": "ruff check --no-fix ."}),
        (package(lint="eslint --fix ."), {}),
        (package(lint="eslint .", prelint="prettier -w ."), {}),
        (package(lint="run-s lint:*", **{"lint:css": "stylelint --fix"}), {}),
        (package(lint='concurrently "npm:tidy"', tidy="biome check --write"), {}),
        (package(lint="eslint --fix", **{"lint:check": "eslint"}), {"lint": "npm run lint:check"}),
        (package(lint="eslint --fix-dry-run && prettier -c .", fix="npm run lint -- --fix"), {"lint": "npm run lint"}),
        ({"Makefile": "lint:\n\t@pre-commit run -a\n"}, {}),
        ({"Makefile": "F = black\nlint: tidy\n\tmypy\n\ntidy:\n\t$(F) \\\n\t  src\n"}, {}),
        ({"Makefile": "lint:\n\t$(MAKE) tidy\ntidy:\n\tcargo fmt\n"}, {}),
        ({"Makefile": "lint:\n\tnpm run x\n", **package(x="eslint --fix")}, {}),
        ({"Makefile": "lint: ## no --fix\n\tblack --check .\n\nfix:\n\tblack .\n"}, {"lint": "make lint"}),
        ({"Cargo.toml": ""}, {"test": "cargo test"}),
        ({"go.mod": ""}, {"test": "go test -v ./...", "lint": "go vet ./..."}),
        ({"Makefile": "lint := x\r\ntest: build\r\n", "go.mod": ""}, {"test": "make test", "lint": "go vet ./..."}),
        ({"Makefile": ".PHONY: test\ncheck test: all\nlint::=x\n"}, {"test": "make test"}),
        ({"pytest.ini": "", "Cargo.toml": ""}, {"test": "pytest", "test-rust": "cargo test"}),
    ],
)  # fmt: skip
def test_commands_are_told_from_the_files(tmp_path, monkeypatch, files, expected):
    monkeypatch.setenv("PATH", "")
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    checks = detect_checks(str(tmp_path))
    assert {check.name: check.command for check in checks} == expected
    assert all(check.needs_tests for check in checks if check.name.startswith("test"))
