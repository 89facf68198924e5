"""From the cases that runners report to an outcome for each test."""

from __future__ import annotations

from collections.abc import Iterable

from stepwell.core.proof.outcomes import Outcomes, Selection, Test
from stepwell.core.proof.runners.base import Case, Unreadable
from stepwell.model.lazy_pattern import lazy_pattern
from stepwell.model.text import clip

MOST_TESTS = 200_000
_COUNTED_AS = {"passed": ["passed"], "failed": ["failed"], "error": ["failed", "errors"], "skipped": ["skipped"]}
_UNPRINTABLE = lazy_pattern(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def tally(cases: Iterable[Case], only: Selection | None = None) -> Outcomes:
    """A runner may have run more than `only`, such as the rest of a file. That is left out."""
    chosen = {file: names and set(names) for file, names in only.by_file().items()} if only else None
    tests: dict[str, Test] = {}
    unloadable: dict[str, str] = {}
    for case in cases:
        name = _one_line(case.name)
        if case.outcome == "unloadable":
            unloadable.setdefault(case.file, clip(_one_line(case.why.strip()), 300))
        elif chosen is None or (names := chosen.get(case.file, set())) is None or name in names:
            test_id = "::".join(filter(None, (case.owner or case.file, name)))
            test, count = tests.get(test_id) or Test(file=case.file, name=name), _COUNTED_AS[case.outcome]
            tests[test_id] = test.replace(**{field: getattr(test, field) + 1 for field in count})
    if len(tests) > MOST_TESTS:
        raise Unreadable(f"the runner reported more than {MOST_TESTS:,} tests")
    return Outcomes(tests=tests, unloadable=unloadable)


def _one_line(text: str) -> str:
    """Names are printed and committed, so what a terminal or UTF-8 cannot take is spelled out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
