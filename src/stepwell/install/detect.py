"""Guessing a project's checks from its files: the first fit command that it offers for each."""

from __future__ import annotations

import re
import shutil
from collections.abc import Callable, Container, Iterable
from pathlib import Path

from stepwell.install.guess import compiled, javascript, python, task_runners
from stepwell.install.guess.offer import NAMES, Offer
from stepwell.install.guess.unfit_commands import edits_files, watches
from stepwell.model.config import Check

_LANGUAGES = {
    "python": python.offers,
    "js": javascript.offers,
    "rust": compiled.cargo,
    "go": compiled.go,
    "maven": compiled.maven,
    "gradle": compiled.gradle,
}


def detect_checks(root: str, passed_over: Callable[[str, str], None] = lambda _command, _why: None) -> list[Check]:
    """Make, just and `scripts/test` speak for the whole project. Otherwise each language adds its own."""
    folder = Path(root).absolute()
    ruff_fixes = bool(python.ruff_flags(folder))

    def first_fit(offers: Iterable[Offer], settled: Container[str]) -> dict[str, Offer]:
        chosen: dict[str, Offer] = {}
        for offer in offers:
            if offer.check in chosen or offer.check in settled:
                continue
            if edits_files(offer.runs, ruff_fixes=ruff_fixes):
                passed_over(offer.command, "edits files")
            elif watches(offer.runs):
                passed_over(offer.command, "waits for changes")
            else:
                chosen[offer.check] = offer
        return chosen

    recipes = list(task_runners.just_recipes(folder))
    usable, last_resort = (recipes, []) if shutil.which("just") else ([], recipes)
    checks = first_fit([*task_runners.make_targets(folder), *usable, *task_runners.scripts(folder)], ())
    whole = set(checks)
    for language, offers in _LANGUAGES.items():
        for name, offer in first_fit(offers(folder), whole).items():
            checks[f"{name}-{language}" if name in checks else name] = offer
    if "test" not in checks:
        checks |= first_fit([*last_resort, *task_runners.make_check(folder)], checks)
    return [
        Check(name=name, command=offer.command, tests=offer.check == "test" and name != "test", junit=offer.junit)
        for name, offer in sorted(checks.items(), key=lambda each: list(NAMES).index(each[1].check))
        if not _is_run_by_another(offer, checks.values())
    ]


def _is_run_by_another(offer: Offer, chosen: Iterable[Offer]) -> bool:
    """A project's `lint` or `test` often checks the types too, and may know better on which files."""
    if offer.check != "types":
        return False
    others = " ".join(each.runs for each in chosen if each.check != "types")
    checkers = re.findall(r"\b(?:mypy|tsc)\b", offer.runs or offer.command)
    return any(re.search(rf"\b{name}\b", others) for name in checkers)
