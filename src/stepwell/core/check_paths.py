"""The part of the content that a check covers, and the key of its evidence that follows from it."""

from __future__ import annotations

from stepwell.model.errors import Refused
from stepwell.store.layout import CONFIG, RECORDS, is_under
from stepwell.store.state import evidence
from stepwell.system.git import Git, GitFailed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.config import Check
    from stepwell.model.evidence import Evidence
    from stepwell.store.project import Project

_HINT = (
    f"Correct `paths` in {CONFIG}. They are git pathspecs from the repository's root, such as `api`, `*.py`, "
    "`packages/*/src/*` or `:!api/docs`. Ignored files, records and documents never match."
)


def key_of(project: Project, paths: list[str], work: str, commit: str | None = None) -> str:
    """What a check's evidence is kept under: the work hash, or with `paths` a digest of that part of it.

    A work hash that was worked out from a commit, and never stored as a tree, needs that `commit` too.
    """
    return _covered(project, paths, work, commit)[0] if paths else work


def latest(project: Project, check: Check, work: str, commit: str | None = None) -> Evidence | None:
    """The last run of a check that holds for this content, in any worktree."""
    last = evidence.latest_for(project, check.command, key_of(project, check.paths, work, commit))
    return last and last.replace(paths=check.paths)


def require_matches(project: Project, check: Check, work: str) -> None:
    """A mistyped pattern would leave a check green whatever became of the files that it was meant for."""
    if check.paths and (unmatched := _covered(project, check.paths, work)[1]):
        patterns = ", ".join(f"`{pattern}`" for pattern in unmatched)
        raise Refused("check-paths", f"In the `paths` of check `{check.name}`, no file matches {patterns}.", _HINT)


def uncovered(project: Project, checks: list[Check], old: str, new: str) -> list[str]:
    """The files that differ between two trees, and that the `paths` of none of these checks cover."""
    from stepwell.core.content import is_work
    from stepwell.system import trees

    git, left = project.git, set(trees.differences(project.git, old, new))
    links = _submodules(git, new)[0]
    for check in checks:
        wanted, excluded = _split(check.paths)
        pathspecs = [each for pattern in wanted for each in (*_readings(pattern), *_reached(pattern, links))]
        left -= trees.differences(git, old, new, paths=[*pathspecs, *excluded]).keys()
    return sorted(path for path in left if is_work(project, path))


def _covered(project: Project, paths: list[str], work: str, commit: str | None = None) -> tuple[str, list[str]]:
    """A digest of the paths and of all that they match, and the patterns that match no file."""
    from stepwell.core.subjects import digest

    known = project.covered_parts
    if (question := (work, *paths)) not in known:
        try:
            entries, unmatched = _match(project, paths, commit or work)
        except GitFailed:  # a pathspec that git cannot read, or a tree that it has pruned
            entries, unmatched = [], paths
        # What a pattern without a match was meant for is not known, so then any change counts.
        known[question] = digest(*sorted(set(paths)), "", work if unmatched else ascii(sorted(entries))), unmatched
    return known[question]


def _match(project: Project, paths: list[str], work: str) -> tuple[list[str], list[str]]:
    """Each file that counts, with its content, and the patterns that match none.

    Git matches nothing inside a submodule of a tree, so one that a pattern could reach into counts as a whole.
    """
    from stepwell.core.content import is_work, nested_in
    from stepwell.system import trees

    git, (wanted, excluded) = project.git, _split(paths)
    empty, (links, has_records) = trees.empty_tree(git), _submodules(git, work)
    nested = nested_in(project, work) if has_records else {}

    def matching(pathspecs: list[str]) -> dict[str, str]:
        found = trees.differences(git, empty, work, paths=[*pathspecs, *excluded]) if pathspecs else {}
        return {path: entry for path, entry in found.items() if is_work(project, path)}

    entries: dict[str, str] = {}
    unmatched = []
    for pattern in wanted:
        own, whole = matching(_readings(pattern)), matching(_reached(pattern, links))
        inner = {path: digest for path, digest in nested.items() if path.endswith("/") and _reaches(pattern, path)}
        entries |= own | whole | inner
        is_named = any(is_under(_stem(pattern), path.rstrip("/")) for path in inner)
        if not (own or is_named or (whole and _matches_in_submodules(git, [*_readings(pattern), *excluded]))):
            unmatched.append(pattern)
    counted = [link for link in links if link in entries]
    changes = {path: digest for path, digest in nested.items() if any(is_under(path, link) for link in counted)}
    return [f"{path}\0{content}" for path, content in (*entries.items(), *changes.items())], unmatched


def _submodules(git: Git, tree: str) -> tuple[list[str], bool]:
    """Their paths, and whether the tree has the folder in which a work hash keeps nested content."""
    folders = dict(entry.split("\t", 1)[::-1] for entry in git.fields("ls-tree", "-r", "-d", "-z", tree))
    return [path for path, details in folders.items() if details.startswith("160000")], RECORDS in folders


def _matches_in_submodules(git: Git, pathspecs: list[str]) -> bool:
    return bool(git.ask("ls-files", "--recurse-submodules", "--", *pathspecs))


def _split(paths: list[str]) -> tuple[list[str], list[str]]:
    """The patterns that include, and those that exclude. As in git, exclusions alone start from everything."""
    excluded = [pattern for pattern in paths if "exclude" in _parts(pattern)[0]]
    return [pattern for pattern in paths if pattern not in excluded] or ["."], excluded


def _readings(pattern: str) -> list[str]:
    """To git, `src/**/*.py` leaves out `src/a.py`, which nobody who writes it means."""
    return [pattern, f":(glob){pattern}"] if "**/" in pattern and not pattern.startswith(":") else [pattern]


def _reached(pattern: str, links: list[str]) -> list[str]:
    return [f":(literal){link}" for link in links if _reaches(pattern, f"{link}/")]


def _reaches(pattern: str, folder: str) -> bool:
    """Whether it could match something in this folder, which ends in a slash."""
    stem = _stem(pattern)
    if "icase" in _parts(pattern)[0]:
        stem, folder = stem.lower(), folder.lower()
    return folder.startswith(stem) or stem.startswith(folder)


def _stem(pattern: str) -> str:
    """What every path that it matches starts with. A plain name counts as a folder's."""
    from posixpath import normpath

    magic, text = _parts(pattern)
    text = normpath(text)
    wild = [] if "literal" in magic else [at for at, letter in enumerate(text) if letter in "*?[\\"]
    return text[: wild[0]] if wild else "" if text == "." else f"{text}/"


def _parts(pattern: str) -> tuple[list[str], str]:
    """A pathspec's magic words, and the rest."""
    if pattern.startswith(":("):
        words, _, text = pattern[2:].partition(")")
        return words.split(","), text
    if not pattern.startswith(":"):
        return [], pattern
    text = pattern[1:].lstrip("/!^")
    return ["exclude"] * bool({"!", "^"} & {*pattern.removesuffix(text)}), text.removeprefix(":")
