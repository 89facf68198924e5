"""How many tests a runner's summary says it executed, where there are no outcomes. Skipped tests did not execute."""

from __future__ import annotations

import re

from stepwell.core.proof.test_files import is_test_file as is_test_file
from stepwell.model.lazy_pattern import lazy_pattern

_COLOUR = lazy_pattern(r"\x1b\[[0-9;?]*[A-Za-z]")
_RAN = lazy_pattern(r"(\d+) (?:passed|failed|xfailed|xpassed)\b")
_PYTEST = lazy_pattern(
    r"^(?:=+ )?(no tests ran|\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?)"
    r"(?:, \d+ [a-z ]+)*) in [\d.]+ ?s",
    re.M,
)
_JEST_OR_VITEST = lazy_pattern(r"^ *Tests:? +(\d+ (?:passed|failed|skipped|todo|total).*|no tests)", re.M)
_CARGO = lazy_pattern(r"^test result: \w+\. (.*)|^ *Summary \[.*\] \d+ tests? run: (.*)", re.M)
_UNITTEST = lazy_pattern(r"^Ran (\d+) tests? in [\d.]+s\s*(?:^(?:OK|FAILED).*?skipped=(\d+))?", re.M)
_NODE = lazy_pattern(r"^[#\u2139] (?:pass|fail) (\d+)$", re.M)
_BUN = lazy_pattern(r"^ (\d+) pass\n(?: \d+ (?:skip|todo|filtered out)\n)* (\d+) fail$", re.M)
_NONE_FOUND = lazy_pattern(r"^No test(?:s| files) found", re.M)
_GO_TEST = lazy_pattern(r"^--- (PASS|FAIL|SKIP): |\"Action\":\"(pass|fail|skip)\".*\"Test\":\"[^/\"]*\"", re.M)
_GO_PACKAGE = lazy_pattern(r"^(?:ok|\?) +\t\S+[ \t]+(.*)", re.M)


def without_colour(output: str) -> str:
    return _COLOUR.sub("", output).replace("\r\n", "\n")


def count_in_output(output: str) -> int | None:
    """The sum over every summary in the output; None when no runner gave a count."""
    if not output:
        return None
    text = without_colour(output)
    summaries = [*_PYTEST.findall(text), *_JEST_OR_VITEST.findall(text), *map("".join, _CARGO.findall(text))]
    counts = [sum(map(int, _RAN.findall(summary))) for summary in summaries]
    counts += [max(int(ran) - int(skipped or 0), 0) for ran, skipped in _UNITTEST.findall(text)]
    counts += [int(passed) + int(failed) for passed, failed in _BUN.findall(text)]
    counts += map(int, _NODE.findall(text))
    counts += [0 for _ in _NONE_FOUND.findall(text)]
    if go_tests := _GO_TEST.findall(text):
        counts.append(sum("".join(outcome).lower() != "skip" for outcome in go_tests))
    elif packages := _GO_PACKAGE.findall(text):
        # Without -v, go names no tests: it only tells which packages had none.
        if any("[no test" not in remark for remark in packages):
            return sum(counts) or None
        counts.append(0)
    return sum(counts) if counts else None
