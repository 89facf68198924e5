import json

import pytest

from stepwell.install.detect import detect_checks

SCRIPTS = '{"scripts": {"test": "vitest run", "lint": "eslint ."}}'
CI = ".github/workflows/ci.yml"
GRADLE = {"settings.gradle": "", "gradlew": "", "gradle/wrapper/gradle-wrapper.properties": "u=gradle-8.5-bin.zip"}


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
        ({"Cargo.toml": "[package]\n[workspace]\nmembers = ['a']"}, {"test": "cargo test --workspace"}),
        ({"go.work": "go 1.22\nuse (\n\t./api // x\n\t.\n\t./gone\n)\n", "api/go.mod": "", "go.mod": ""},
         {"test": "go test -v ./api/... ./...", "lint": "go vet ./api/... ./..."}),
        ({"pom.xml": ""}, {"test": "mvn -B test"}),
        ({"pom.xml": "<modules>", "mvnw": ""}, {"test": "sh mvnw -B verify"}),
        ({"pom.xml": "<modules> maven-gpg-plugin"}, {"test": "mvn -B test"}),
        ({"build.gradle": ""}, {"test": "gradle test"}),
        (GRADLE, {"test": "sh gradlew test --rerun"}),
        (GRADLE | {"app/build.gradle": "id 'com.android.application'"}, {"test": "sh gradlew test"}),
        (GRADLE | {"build.gradle.kts": 'kotlin("multiplatform")'}, {"test": "sh gradlew check"}),
        (package(test="vitest run") | {"bun.lock": ""}, {"test": "bun run test"}),
        ({"bun.lockb": "", "src/a.test.ts": ""}, {"test": "bun test"}),
        ({"package.json": '{"packageManager": "yarn@4", "scripts": {"test": "x"}}'}, {"test": "yarn test"}),
        ({"package.json": '{"workspaces": ["packages/*"]}', "packages/a/package.json": SCRIPTS},
         {"test": "npm test --workspaces --if-present"}),
        ({"pnpm-workspace.yaml": "packages:\n  - 'a/**'\n", "a/b/package.json": SCRIPTS}, {"test": "pnpm -r test"}),
        (package(test="jest --watchAll"), {"test": "npx --no -- jest"}),
        (package(test="jest --watch", **{"test:ci": "jest --ci"}), {"test": "npm run test:ci"}),
        (package(test="jest --watchAll=false"), {"test": "npm test"}),
        (package(test="eslint --fix . && cross-env TZ=UTC jest -u src"), {"test": "TZ=UTC npx --no -- jest src"}),
        (package(test="npm run unit", unit="node --test --watch"), {"test": "node --test"}),
        (package(test="vitest watch"), {"test": "CI=true npx --no -- vitest"}),
        (package(test="npm run unit", unit="vitest"), {"test": "CI=true npm test"}),
        (package(test="ng test"), {"test": "npm test -- --watch=false"}),
        (package(test="nodemon --exec ./t"), {}),
        (package(test='pnpm run "/^t:.*/"', **{"t:a": "prettier --write ."}), {}),
        (package(test="jest", typecheck="tsc"), {"test": "npm test", "types": "npm run typecheck"}),
        (package(test="tsc && jest", typecheck="tsc"), {"test": "npm test"}),
        ({"Makefile": "test:\n\tcargo watch -x test\n", "Cargo.toml": ""}, {"test": "cargo test"}),
        ({"Makefile": "check:\n\t./run\n"}, {"test": "make check"}),
        ({"Makefile": "check:\n\tflake8\n", "pytest.ini": ""}, {"test": "pytest"}),
        ({"Makefile": "test:\n\t./t\ncheck:\n\t./test.sh\n", CI: "run: make check"}, {"test": "make check"}),
        ({"justfile": "[group('a')]\n@test *args='-k a:b':\n  ./t {{args}}\n"}, {"test": "just test"}),
        ({"justfile": "test name:\n  ./t\n"}, {}),
        ({"justfile": "test: (again 't')\nagain x:\n  watchexec {{x}}\n"}, {}),
        ({"justfile": "test:\n  ./t\n", "Cargo.toml": ""}, {"test": "cargo test"}),  # just is not installed
        ({"scripts/test": "#!/bin/bash\npytest\n", "pytest.ini": "", "uv.lock": ""},
         {"test": "uv run bash scripts/test"}),
        ({"scripts/test": "# no --fix\n./t", "scripts/lint": "ruff check --fix", "scripts/check": "ruff check"},
         {"test": "sh scripts/test", "lint": "sh scripts/check"}),
        ({"script/test": "script/tidy\n./t", "script/tidy": "black ."}, {}),
        ({"pyproject.toml": "[tool.mypy]\nstrict = true", "src/a/b.py": ""}, {"types": "mypy src"}),
        ({"mypy.ini": "[mypy]\nfiles = a\n", "uv.lock": ""}, {"types": "uv run mypy"}),
        ({"mypy.ini": "", "shop/__init__.py": "", "tests/__init__.py": "", CI: "mypy"}, {"types": "mypy shop"}),
        ({"mypy.ini": "", CI: "run: pytest"}, {}),
        ({"mypy.ini": "", "Makefile": "lint:\n\tmypy a\n"}, {"lint": "make lint"}),
        ({"pyproject.toml": "[project.optional-dependencies]\nt = ['pytest>=8']", "uv.lock": ""},
         {"test": "uv run --extra t python -m pytest"}),
        ({"pyproject.toml": "[dependency-groups]\nt = ['pytest']\ndev = [{include-group = 't'}]", "uv.lock": ""},
         {"test": "uv run python -m pytest"}),
        ({"tests/test_a.py": "import unittest"}, {"test": "python3 -m unittest discover -s tests"}),
        ({"manage.py": "import django"}, {"test": "python3 manage.py test"}),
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


def test_just_speaks_for_the_project_where_it_is_installed(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "just").touch(0o755)
    (tmp_path / "Cargo.toml").touch()
    (tmp_path / "Justfile").write_text(
        "test:\n  ./t\nlint:\n  just run black --check\nrun *x:\n  uv run {{x}}\nblack:\n  black .\n"
    )
    assert [check.command for check in detect_checks(str(tmp_path))] == ["just test", "just lint"]
