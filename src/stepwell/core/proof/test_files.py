"""Which files are tests, in any language."""

from __future__ import annotations

import re

from stepwell.model.lazy_pattern import lazy_pattern

_SCRIPT = r"[cm]?[jt]sx?"
_NAMED_AS_A_TEST = lazy_pattern(
    rf"""(?:^|/)(?:
        test_[^/]*\.(?:py|rb|lua|c|cc|cpp) | tests\.(?:py|rs) | test[_-][^/]*\.(?:sh|bash|[rR]|{_SCRIPT})
      | test\.{_SCRIPT} | [^/]*[._-](?:test|spec)\.{_SCRIPT} | [^/]*[._-]test\.(?:sh|bash) | [^/]*\.bats
      | [^/]*_(?:unit)?test\.(?:py|go|rb|rs|exs|dart|clj[cs]?|c|cc|cpp|zig) | [^/]*_spec\.(?:rb|lua|cr)
      | [^/]*(?:Tests?|TestCase)\.(?:java|kt|scala|groovy|cs|fs|php|swift)
      | src/test/(?:.*/)?(?:Test[A-Z][^/]*|[^/]*(?:IT|Spec|Suite))\.(?:java|kt|scala|groovy)
    )$""",
    re.X,
)
# Runners take these for tests because of where they are.
_PLACED_AS_A_TEST = lazy_pattern(
    rf"(?:^|/)(?:(?:test|__tests__)/(?:.*/)?[^/]*(?<!\.d)\.{_SCRIPT}|tests/[^/]*(?:/main)?\.rs|t/[^/]*\.t)$"
)
_DATA_FOLDER = lazy_pattern(r"(?:^|/)(?:node_modules|testdata|__fixtures__|__mocks__|__snapshots__)/")
_HELPER = lazy_pattern(
    r"(?:^|/)(?:test|tests|__tests__)/(?:.*/)?(?:_[^/]*$|(?:fixtures?|helpers?|support|mocks?|setup)(?:/|\.\w+$))"
)
_SUPPORT = lazy_pattern(
    r"^specs?/|\.snap$|(?:^|/)(?:(?:tests?|__tests__|__mocks__|__snapshots__|__fixtures__|testdata)/|conftest\.py$)"
)


def is_test_file(path: str) -> bool:
    """A file that is there to hold tests. A source file with doctests, or with Rust's unit tests, is not."""
    if _DATA_FOLDER.search(path):
        return False
    return is_named_as_a_test(path) or bool(_PLACED_AS_A_TEST.search(path) and not _HELPER.search(path))


def is_named_as_a_test(path: str) -> bool:
    return bool(_NAMED_AS_A_TEST.search(path))


def belongs_to_tests(path: str) -> bool:
    """A test, or a fixture or helper of one."""
    return is_test_file(path) or bool(_SUPPORT.search(path))
