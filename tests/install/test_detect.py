import pytest

from stepwell.install.detect import detect_checks

SCRIPTS = '{"scripts": {"test": "vitest run", "lint": "eslint ."}}'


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
