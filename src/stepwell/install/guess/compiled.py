"""Cargo, Go, Maven and Gradle projects."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from stepwell.install.guess.offer import Offer
from stepwell.install.guess.project_files import as_command, has_any, text_of

_GO_MODULE = re.compile(r"""^(?:use)?[ \t("]*(?:\./)?(\.|\w[\w./-]*?)/?[ \t)"]*(?://.*)?$""", re.M)
_GRADLE_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")


def cargo(root: Path) -> Iterator[Offer]:
    if not has_any(root, "Cargo.toml"):
        return
    # Without the flag, cargo tests only the root package or the default members.
    scope = " --workspace" if re.search(r"^\s*\[workspace\b", text_of(root, "Cargo.toml"), re.M) else ""
    yield Offer(check="test", command=f"cargo test{scope}")
    if shutil.which("cargo-clippy"):
        yield Offer(check="lint", command=f"cargo clippy{scope}")


def go(root: Path) -> Iterator[Offer]:
    # `./...` stops at the edge of a module, so each of a workspace's is named.
    used = re.findall(
        r"""^(?:use)?[ \t("]*(?:\./)?(\.|\w[\w./-]*?)/?[ \t)"]*(?://.*)?$""", text_of(root, "go.work"), re.M
    )
    modules = [each for each in dict.fromkeys([*used, "."]) if (root / each / "go.mod").exists()]
    if packages := " ".join("./..." if each == "." else f"./{each}/..." for each in modules):
        yield Offer(check="test", command=f"go test -v {packages}")  # only with -v does go name the tests that it ran
        yield Offer(check="lint", command=f"go vet {packages}")


def maven(root: Path) -> Iterator[Offer]:
    if not has_any(root, "pom.xml"):
        return
    pom = text_of(root, "pom.xml")
    # Integration tests, and modules that need each other's jars, come after the phase `test`. So does signing.
    signs = "maven-gpg-plugin" in re.sub(r"<(profiles|pluginManagement)>.*?</\1>", "", pom, flags=re.S)
    goal = "verify" if ("<modules>" in pom or "maven-failsafe-plugin" in pom) and not signs else "test"
    program = as_command(root, "mvnw") if has_any(root, "mvnw") else "mvn"
    yield Offer(check="test", command=f"{program} -B {goal}", junit="**/target/*-reports/TEST-*.xml")


def gradle(root: Path) -> Iterator[Offer]:
    if not has_any(root, *_GRADLE_FILES):
        return
    modules = (str(path) for path in root.glob("*/build.gradle*"))
    builds = text_of(root, *_GRADLE_FILES, "gradle/libs.versions.toml", *modules)
    program = as_command(root, "gradlew") if has_any(root, "gradlew") else "gradle"
    version = re.search(r"gradle-([0-9]+)\.([0-9]+)", text_of(root, "gradle/wrapper/gradle-wrapper.properties"))
    can_rerun = version and (int(version[1]), int(version[2])) >= (7, 6)
    if re.search(r"""kotlin[.("']+multiplatform""", builds):
        yield Offer(check="test", command=f"{program} check")  # it has no task `test`
    elif can_rerun and not re.search(r"com\.android\.(?!tools:)", builds):  # there, `test` only calls other tasks
        # Without `--rerun`, a module that is up to date writes no report, and its tests would seem to be gone.
        yield Offer(check="test", command=f"{program} test --rerun", junit="**/build/test-results/**/TEST-*.xml")
    else:
        yield Offer(check="test", command=f"{program} test")
