"""The paths that a stage may write. The before-tool hook needs this rule without the rest of workflows."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

TESTS = "{tests}"  # in `writes`: tests and their fixtures, wherever the project keeps them


def may_write(writes: list[str] | None, path: str, is_test: Callable[[str], bool]) -> bool:
    """Whether a stage's `writes` take in a path: as a folder that holds it, as a test, or as a pattern."""
    if writes is None or any(f"{path}/".startswith(f"{each.rstrip('/')}/") for each in writes):
        return True
    if TESTS in writes and is_test(path):
        return True
    patterns = [each for each in writes if "*" in each or "?" in each]
    if not patterns:
        return False
    from fnmatch import fnmatchcase

    return any(fnmatchcase(path, pattern) for pattern in patterns)
