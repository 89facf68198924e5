"""A range of commits, with the task and phase files as they were at each, for `audit` to check."""

from __future__ import annotations

from functools import cached_property

from stepwell.audit import commit_reader
from stepwell.audit.commit_reader import PastCommit
from stepwell.model.config import Config
from stepwell.model.errors import BadFile
from stepwell.model.phase import Phase
from stepwell.model.record import Record
from stepwell.model.task import Task
from stepwell.store.layout import CONFIG, PHASES, RECORDS, TASKS, Layout, is_under
from stepwell.store.project import Project
from stepwell.store.records.config import config_in
from stepwell.store.records.phase_files import phase_of
from stepwell.store.records.task_files import task_of
from stepwell.system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from stepwell.model.workflow import Workflow
    from stepwell.planning.decision_files import Decision


class Version(Record):
    """A task's or a phase's file at one commit."""

    record: Task | Phase
    closing: Any  # its `closed`, whatever was typed there

    @property
    def key(self) -> str:
        """It stays the same when the file is renamed."""
        return self.record.id if isinstance(self.record, Task) else f"phase {self.record.number}"

    @property
    def is_closed(self) -> bool:
        return self.record.status == "done" if isinstance(self.record, Task) else self.record.closed


class Past:
    def __init__(self, project: Project, tip: str, commits: list[PastCommit]) -> None:
        self.project, self.tip, self.commits = project, tip, commits
        self._blobs = commit_reader.Blobs(project.git)
        self._versions: dict[tuple[str, str], Version | None] = {}
        self._tasks: dict[str, list[Task]] = {}
        self._works: dict[str, str] = {}
        self._work_paths: dict[str, list[str]] = {}
        self._configs: dict[str, Config | None] = {}
        self._workflows: dict[str, dict[str, Workflow]] = {}
        changes = (change for commit in commits for change in commit.changes if is_closable(change.path))
        self._blobs.fetch(blob for change in changes for blob in (*change.before, change.after))

    def files(self, folder: str) -> dict[str, str]:
        """Path to blob, at the range's tip."""
        return {path: blob for path, blob in self._tip_files.items() if is_under(path, folder)}

    def stands(self, path: str, blob: str) -> bool:
        return (self._newest[path] if path in self._newest else self._tip_files.get(path)) == blob

    def work_of(self, commit: PastCommit) -> str:
        """The work hash of a commit that changes a task or a phase."""
        if commit.hash not in self._works:
            folders, git = self._outside_work(commit), self.project.git
            if "/" in "".join(folders):
                from stepwell.system.trees import tree_without

                self._works[commit.hash] = tree_without(git, commit.hash, folders)
            else:
                closers = (each for each in self.commits if any(is_closable(change.path) for change in each.changes))
                alike = [each.hash for each in closers if self._outside_work(each) == folders]
                self._works |= commit_reader.trees_without(git, alike, folders)
        return self._works[commit.hash]

    def work_in(self, commit: PastCommit) -> list[str]:
        """The files that a commit changes, less records and documents."""
        if commit.hash not in self._work_paths:
            folders, paths = self._outside_work(commit), (change.path for change in commit.changes)
            self._work_paths[commit.hash] = [
                path for path in paths if not any(is_under(path, each) for each in folders)
            ]
        return self._work_paths[commit.hash]

    def blob_at(self, commit: str, path: str) -> str | None:
        return self.project.git.resolve(f"{commit}:{path}")

    def version(self, blob: str, path: str) -> Version | None:
        """None when it cannot be read: `validate` reports those that still stand."""
        if (blob, path) not in self._versions:
            page = self._blobs.page(blob, path)
            try:
                record = page and (task_of(page) if is_under(path, TASKS) else phase_of(page))
            except BadFile:
                record = None
            found = Version(record=record, closing=page.fields.get("closed")) if page and record else None
            self._versions[blob, path] = found
        return self._versions[blob, path]

    def tasks_at(self, commit: str) -> list[Task]:
        if commit not in self._tasks:
            blobs = commit_reader.files_at(self.project.git, commit, TASKS)
            self._blobs.fetch(blobs.values())
            versions = (self.version(blob, path) for path, blob in blobs.items() if is_closable(path))
            self._tasks[commit] = [each.record for each in versions if each and isinstance(each.record, Task)]
        return self._tasks[commit]

    def phases_at(self, commit: str) -> list[Phase]:
        blobs = commit_reader.files_at(self.project.git, commit, PHASES)
        versions = (self.version(blob, path) for path, blob in blobs.items() if is_closable(path))
        return [each.record for each in versions if each and isinstance(each.record, Phase)]

    def workflows_before(self, commit: PastCommit) -> dict[str, Workflow]:
        """The shipped workflows, and the project's own as they stood: a gate added later was not passed."""
        from tempfile import TemporaryDirectory

        from stepwell.store.records.workflow_files import WORKFLOWS, load_workflows

        tree = self._workflow_trees[commit.parents[0]] or ""
        if tree not in self._workflows:
            with TemporaryDirectory(prefix="stepwell-") as folder:
                own = commit_reader.files_at(self.project.git, commit.parents[0], WORKFLOWS) if tree else {}
                for path, blob in own.items():
                    if path.rpartition("/")[0] == WORKFLOWS:
                        files.write(f"{folder}/{path}", self._blobs.text(blob), durable=False)
                self._workflows[tree] = load_workflows(Layout(folder, folder))[0]
        return self._workflows[tree]

    def decision(self, blob: str, path: str) -> Decision | None:
        from stepwell.planning.decision_files import decision_of

        page = self._blobs.page(blob, path)
        try:
            return decision_of(page) if page else None
        except BadFile:
            return None

    def config_before(self, commit: PastCommit) -> Config | None:
        """The rules that a commit was made under, so that it cannot loosen its own. None before Stepwell was set up."""
        return self.config_at(commit.parents[0]) if commit.parents else None

    def config_at(self, commit: str) -> Config | None:
        blob = self._config_blobs[commit]
        if blob and blob not in self._configs:
            try:
                self._configs[blob] = config_in(self.project.layout, self._blobs.text(blob))
            except BadFile:
                self._configs[blob] = None
        return self._configs[blob] if blob else None

    def names_task(self, ref: str) -> bool:
        """Whether a task had this id or step number at any time in the range."""
        return ref in self._refs

    @cached_property
    def open_tasks(self) -> list[Task]:
        return [task for task in self.tasks_at(self.tip) if task.is_open]

    @cached_property
    def _refs(self) -> set[str]:
        changes = [change for commit in self.commits for change in commit.changes if is_closable(change.path)]
        versions = (self.version(blob, change.path) for change in changes for blob in change.before)
        tasks = [
            *self.tasks_at(self.tip),
            *(each.record for each in versions if each and isinstance(each.record, Task)),
        ]
        return {ref for task in tasks for ref in (task.id, task.ref)}

    def _outside_work(self, commit: PastCommit) -> list[str]:
        return [RECORDS, (self.config_before(commit) or self.project.config).documents.folder]

    @cached_property
    def _newest(self) -> dict[str, str | None]:
        """What the commits since the last merge leave in each file that they change. That spares listing the tip."""
        found: dict[str, str | None] = {}
        expected = self.tip
        for commit in self.commits:
            if commit.hash != expected or len(commit.parents) != 1:
                break
            for change in commit.changes:
                found.setdefault(change.path, change.after)
            expected = commit.parents[0]
        return found

    @cached_property
    def _tip_files(self) -> dict[str, str]:
        return commit_reader.files_at(self.project.git, self.tip, RECORDS)

    @cached_property
    def _workflow_trees(self) -> dict[str, str | None]:
        from stepwell.store.records.workflow_files import WORKFLOWS

        parents = [parent for commit in self.commits for parent in commit.parents[:1]]
        return commit_reader.blobs_of(self.project.git, parents, WORKFLOWS)

    @cached_property
    def _config_blobs(self) -> dict[str, str | None]:
        commits = dict.fromkeys(each for commit in self.commits for each in (commit.hash, *commit.parents[:1]))
        return commit_reader.blobs_of(self.project.git, list(commits), CONFIG)


def is_closable(path: str) -> bool:
    """Whether this is a task's or a phase's file."""
    folder, _, name = path.rpartition("/")
    return folder in (TASKS, PHASES) and name.lower().endswith(".md") and not name.startswith(".")
