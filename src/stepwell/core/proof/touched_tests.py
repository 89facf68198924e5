"""Which tests a change touches: by their own text, or through something that they rest on."""

from __future__ import annotations

import posixpath

from stepwell.core.proof import test_source
from stepwell.core.proof.outcomes import Outcomes
from stepwell.core.proof.suite import Suite
from stepwell.core.proof.test_files import is_test_file
from stepwell.core.proof.test_source import Edit, own_name
from stepwell.store.layout import is_under

_COMMON_WORDS = ("", "test", "tests", "index", "main")
_MOST_SEARCHES = 20


class Touched:
    """The ids of a suite's tests, old or new, in two rings."""

    def __init__(self, suite: Suite) -> None:
        self.suite, self.change = suite, suite.change
        self.start, self.now = suite.start or Outcomes(), suite.now or Outcomes()
        self.tests = self.start.tests | self.now.tests
        self.by_file: dict[str, list[str]] = {}
        for name, test in self.tests.items():
            self.by_file.setdefault(test.file, []).append(name)
        self.directly: set[str] = set()  # written, rewritten, moved or removed
        self.indirectly: set[str] = set()  # a helper, a fixture or a data file of theirs was changed
        self.by_additions: set[str] = set()  # they may read a new data file, which no old version can have needed
        self.moved: set[str] = set()  # Rust's unit tests that went to another source file, and were edited
        self._mentions: dict[str, list[str]] = {}
        for path in self.change.old:
            if path in self.by_file:
                self._in_file(path)
            elif suite.is_test(path) and not self._holds_no_test_of_ours(path):
                is_harmless = self.change.is_added(path) and posixpath.basename(path) != "conftest.py"
                (self.by_additions if is_harmless else self.indirectly).update(self._users_of(path))
        self._follow_inline_tests()
        if any(map(suite.is_test, self.change.old)):
            self.directly.update(name for name in self.by_file.get("", ()) if self._is_on_one_side(name))
            self.indirectly.update(self.by_file.get("", ()))  # the runner does not say where these are

    def _in_file(self, path: str) -> None:
        names = self.by_file[path]
        edit = self._edit(path, {own_name(self.tests[name].name) for name in names})
        if edit is None:
            return
        for name in names:
            if own_name(self.tests[name].name) in edit.changed or self._is_on_one_side(name):
                self.directly.add(name)
            elif edit.surroundings:
                self.indirectly.add(name)

    def _follow_inline_tests(self) -> None:
        """A test that moves with its code is not new, and one that moves unedited has not changed."""
        left = self._inline_only_in(self.start, self.now, self.change.start)
        arrived = self._inline_only_in(self.now, self.start, self.change.end)
        for these, those in ((left, arrived), (arrived, left)):
            names, bodies = {own for own, _ in those.values()}, {body for _, body in those.values()}
            for name, (own, body) in these.items():
                if body in bodies and (body or own in names):
                    self.directly.discard(name)
                elif own in names:
                    self.moved.add(name)

    def _inline_only_in(self, side: Outcomes, other: Outcomes, tree: str) -> dict[str, tuple[str, str]]:
        """The own name and the body of each."""
        sources = {path for path in self.change.old if path.endswith(".rs") and not self.suite.is_test(path)}
        by_file: dict[str, dict[str, str]] = {}
        for name, test in side.tests.items():
            if test.file in sources and name not in other.tests:
                by_file.setdefault(test.file, {})[name] = own_name(test.name)
        found = {}
        for path, own_names in by_file.items():
            written = test_source.written_tests(self.change.text(tree, path), set(own_names.values()))
            for name, own in own_names.items():
                found[name] = own, " ".join(map(test_source.body_of, written.get(own, ())))
        return found

    def _is_on_one_side(self, name: str) -> bool:
        return self.suite.start is not None and (name in self.start.tests) != (name in self.now.tests)

    def _edit(self, path: str, names: set[str]) -> Edit | None:
        """None for doctests: they cannot be run apart from the code that they are written in."""
        old, new = (self.change.text(tree, path) for tree in (self.change.start, self.change.end))
        if self.suite.is_test(path) or not new:
            return test_source.compare(old, new, names)
        if not path.endswith(".rs"):
            return None
        old, new = (test_source.split_inline_tests(text)[1] for text in (old, new))
        written = {*test_source.written_tests(old, names), *test_source.written_tests(new, names)}
        self.by_file[path][:] = [name for name in self.by_file[path] if own_name(self.tests[name].name) in written]
        return test_source.compare(old, new, names)

    def _holds_no_test_of_ours(self, path: str) -> bool:
        """Another check's test file, one that did not load, or one that only makes a folder a package."""
        if posixpath.basename(path) == "__init__.py":
            return not any(self.change.text(tree, path).strip() for tree in (self.change.start, self.change.end))
        return is_test_file(path) and not self._mentioning(posixpath.basename(path).partition(".")[0])

    def _users_of(self, path: str) -> list[str]:
        """The tests that name a file or its folder. Failing that, those of the nearest folder that has any."""
        folder, base = posixpath.split(path)
        files = [file for file in self.by_file if posixpath.basename(file) == base.removesuffix(".snap")]
        if base not in ("conftest.py", "__init__.py"):
            files = files or self._mentioning(base.partition(".")[0] or base)
            if not files and not any(posixpath.dirname(file) == folder for file in self.by_file):
                files = self._mentioning(posixpath.basename(folder))
        while not files:
            files = [file for file in self.by_file if not folder or is_under(file, folder)]
            if not folder:
                break
            folder = posixpath.dirname(folder)
        return [name for file in files for name in self.by_file[file]]

    def _mentioning(self, word: str) -> list[str]:
        """Past a number of searches, running more tests is the cheaper way."""
        if word not in self._mentions and word not in _COMMON_WORDS and len(self._mentions) < _MOST_SEARCHES:
            self._mentions[word] = self.change.files_that_mention(word, [file for file in self.by_file if file])
        return self._mentions.get(word, [])
