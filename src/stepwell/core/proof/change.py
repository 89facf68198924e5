"""A task's own change: the code that it started from, and the mixtures of old and new on which tests are tried."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from stepwell.core.content import Content, is_work
from stepwell.core.proof.test_files import is_test_file
from stepwell.model.claim import Baseline
from stepwell.store.layout import RECORDS, is_under
from stepwell.store.project import Project
from stepwell.system import trees
from stepwell.system.git import GitFailed
from stepwell.system.spawn import meanwhile

IsTest = Callable[[str], bool]


class Change:
    """Between two work hashes."""

    def __init__(self, project: Project, start: str, end: str, undo: dict[str, str] | None = None) -> None:
        self.project, self.start, self.end = project, start, end
        self.old = self._between(end, start) if undo is None else undo  # each changed path's entry at the start
        self._texts: dict[tuple[str, str], str] = {}

    @cached_property
    def new(self) -> dict[str, str]:
        return self._between(self.start, self.end)

    def is_added(self, path: str) -> bool:
        return self.old.get(path) == trees.DELETED

    def text(self, tree: str, path: str) -> str:
        if (tree, path) not in self._texts:
            self._texts[tree, path] = self.project.git.show(tree, path) or ""
        return self._texts[tree, path]

    def holds_tests(self, path: str) -> bool:
        """Whether a changed file is a test file, or a Rust source file whose own tests changed."""
        if is_test_file(path) or not path.endswith(".rs"):
            return is_test_file(path)
        from stepwell.core.proof.test_source import split_inline_tests

        old, new = (split_inline_tests(self.text(tree, path))[1] for tree in (self.start, self.end))
        return bool(new) and new != old

    def files_that_mention(self, word: str, among: list[str]) -> list[str]:
        """Those of these files that hold the word, before the change or after it."""
        folders = {f":(literal){path.partition('/')[0]}" for path in among}
        options = ("-l", "-z", "-w", "-F", "-e", word)
        found = self.project.git.ask("grep", *options, self.start, self.end, "--", *sorted(folders)) or ""
        paths = {entry.partition(":")[2] for entry in found.split("\0")}
        return [path for path in among if path in paths]

    @cached_property
    def renames(self) -> dict[str, str | None]:
        """Each path that has gone, with the one that git takes for its new name."""
        options = ("-r", "-z", "-M", "--name-status", "--diff-filter=DR")
        fields = iter(self.project.git.fields("diff-tree", *options, self.start, self.end))
        return {next(fields): next(fields) if status[0] == "R" else None for status in fields}

    def new_tests_on_old_code(self, is_test: IsTest) -> str:
        return self._mixed(self.start, self.end, self.old, self.new, is_test)

    def old_tests_on_new_code(self, is_test: IsTest) -> str:
        return self._mixed(self.end, self.start, self.new, self.old, is_test)

    def _mixed(self, code: str, tests: str, of_code: dict[str, str], of_tests: dict[str, str], is_test: IsTest) -> str:
        changes = {path: entry for path, entry in of_tests.items() if is_test(path)}
        for path, entry in of_code.items():
            if path.endswith(".rs") and path not in changes and trees.DELETED not in (entry, of_tests[path]):
                changes[path] = self._with_inline_tests(path, code, tests) or entry
        if changes == of_tests:
            return tests
        return trees.with_changes(self.project.git, code, changes)

    def _with_inline_tests(self, path: str, code: str, tests: str) -> str | None:
        from stepwell.core.proof.test_source import split_inline_tests

        source, own = split_inline_tests(self.text(code, path))
        other_source, wanted = split_inline_tests(self.text(tests, path))
        if wanted == own:
            return None
        text = self.text(tests, path) if source.strip() == other_source.strip() else f"{source}\n{wanted}\n"
        return f"100644 {self.project.git.run('hash-object', '-w', '--stdin', feed=text)}"

    def _between(self, old: str | None, new: str) -> dict[str, str]:
        return _work_between(self.project, old, new)


def change_of(project: Project, baseline: Baseline, content: Content, include: list[str]) -> Change:
    """What was dirty before the start belongs to the starting code, unless it is included."""
    git, end = project.git, content.work
    origin = baseline.origin
    if origin and origin != content.head and not git.resolve(f"{origin}^{{tree}}"):
        origin = content.head  # git has pruned it
    to_start = meanwhile(lambda: _work_between(project, end, baseline.work))
    undo = _work_between(project, end, origin or trees.empty_tree(git))
    for path, entry in baseline.dirty.items():
        if is_work(project, path) and not any(is_under(path, each) for each in include):
            if content.dirty.get(path) == entry:
                undo.pop(path, None)
            else:
                undo[path] = entry
    if not undo:
        return Change(project, end, end, {})
    if _is_at_start(to_start, undo):
        return Change(project, baseline.work, end, undo)
    return Change(project, trees.with_changes(git, end, undo), end)


def _is_at_start(to_start: Callable[[], dict[str, str]], undo: dict[str, str]) -> bool:
    """The usual case, which needs no new tree. Git may have pruned the old one."""
    try:
        return to_start() == undo
    except GitFailed:
        return False


def _work_between(project: Project, old: str | None, new: str) -> dict[str, str]:
    differing = trees.differences(project.git, old, new, besides=RECORDS)
    return {path: entry for path, entry in differing.items() if is_work(project, path)}
