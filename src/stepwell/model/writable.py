"""The paths that a stage may write. The before-tool hook needs this rule without the rest of workflows."""

from __future__ import annotations


def may_write(writes: list[str] | None, path: str) -> bool:
    """Whether a stage's `writes` take in a path: as a folder that holds it, or as a pattern."""
    if writes is None or any(f"{path}/".startswith(f"{each.rstrip('/')}/") for each in writes):
        return True
    patterns = [each for each in writes if "*" in each or "?" in each]
    if not patterns:
        return False
    from fnmatch import fnmatchcase

    return any(fnmatchcase(path, pattern) for pattern in patterns)
