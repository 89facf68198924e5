"""The one commit that takes tasks back, and what is kept of them."""

from __future__ import annotations

from tempfile import TemporaryDirectory

from stepwell.audit.commit_reader import Blobs, files_at
from stepwell.core import commits, notes
from stepwell.model.actor import Actor
from stepwell.model.commit_message import shortened
from stepwell.model.errors import BadFile
from stepwell.model.note import AGENT, PERSON, SENT_BACK, Note
from stepwell.model.text import clip, one_line
from stepwell.planning.phases import commit_type
from stepwell.review import patches
from stepwell.review.finished import TAKES_BACK_TRAILER, Finished
from stepwell.review.moves import commit_tree
from stepwell.review.removal import Removal
from stepwell.store.layout import PHASES, Layout
from stepwell.store.project import Project
from stepwell.store.records import note_files
from stepwell.store.records.frontmatter import Page
from stepwell.store.records.phase_files import phase_of
from stepwell.store.state import events, run_results, sent_back
from stepwell.store.state.sent_back import SentBack
from stepwell.system import files, tree_merge

_KEPT_PREFIX = "stepwell/taken-off/"


class RemovalCommit:
    """`reason` is empty where the person gave none, or where a note has it already."""

    def __init__(self, project: Project, actor: Actor, removal: Removal, reason: str) -> None:
        self.project, self.actor, self.removal, self.reason = project, actor, removal, reason.strip()
        self.cause = " and ".join(each.name for each in removal.named)
        self.notes: dict[str, Note] = {}
        self.phases: list[str] = []
        self.kept: dict[str, str] = {}  # the branch that keeps each task's work
        texts = {**self._reopened_tasks(), **self._reopened_phases(), **self._new_notes()}
        store = ("hash-object", "-w", "--no-filters", "--stdin")
        entries = {path: f"100644 {project.git.run(*store, feed=text)}" for path, text in texts.items()}
        tree = tree_merge.with_entries(project.layout.git_dir, removal.tree, entries)
        self.hash = commit_tree(project.git, tree, [removal.tip], self._message())

    def keep(self) -> None:
        """Call it before a branch moves to the commit: what an interruption then leaves, `run` or `accept` finishes."""
        project, removal = self.project, self.removal
        attempts = {each.task.id: self._keep_attempt(each) for each in removal.tasks}
        with project.writing(touches_tasks=False):
            for each in removal.tasks:
                task_id, (base, commit) = each.task.id, attempts[each.task.id]
                reason, branch = self._reason_for(each), self.kept[task_id]
                if task_id in removal.repairs:
                    run_results.ask_for_repair(project, task_id, commit=commit, reason=reason, branch=branch)
                    continue
                run_results.note_taken_off(project, task_id, reason=reason, branch=branch)
                version = SentBack(task=task_id, about="work", content=commit, base=base, reason=reason)
                closed_at, note = each.key[1] if each in removal.named else None, self.notes.get(task_id)
                sent_back.save(project, version.replace(closed_at=closed_at, note=note and note.as_dict()))

    def log(self, branch: str) -> None:
        for each in self.removal.tasks:
            summary = f"taken off {branch}: {one_line(self._reason_for(each))}"
            events.record(self.project.layout, self.actor, "transition", summary, task=each.task.id, commit=self.hash)

    def lines(self) -> list[str]:
        removal, found = self.removal, []
        for each in removal.tasks:
            if why := removal.repairs.get(each.task.id):
                found.append(f"Also took off {each.name}: {why}. The next run repairs it.")
            elif each not in removal.named:
                found.append(f"Also took off and reopened {each.name}, which waits for it.")
        found += [f"Phase {number} is open again." for number in self.phases]
        return found + [
            f"The work of {removal.finished[key].task.ref} is kept on {on}." for key, on in self.kept.items()
        ]

    def data(self) -> dict[str, object]:
        removal = self.removal
        reopened = [each.task.id for each in removal.tasks if each.task.id in removal.reopened]
        repairs = [each.task.id for each in removal.tasks if each.task.id in removal.repairs]
        return {"reopened": reopened, "repairs": repairs, "phases": self.phases, "kept": self.kept, "commit": self.hash}

    def _reason_for(self, finished: Finished) -> str:
        task_id = finished.task.id
        if why := self.removal.repairs.get(task_id):
            return f"{self.cause} was sent back, and this task's work could not stay without it: {why}."
        if finished in self.removal.named:
            return self.reason or sent_back.closings(self.project).get(finished.key, "")
        cause = f"This task's work was taken off with that of {self.cause}, which it waits for."
        return f"{cause} That was sent back: {self.reason}" if self.reason else cause

    def _keep_attempt(self, finished: Finished) -> tuple[str, str]:
        """A commit of the work alone, so that putting it on a worktree leaves the task open."""
        project, task = self.project, finished.task
        base, tree = patches.own_change(project, finished)
        branch = self.kept[task.id] = f"{_KEPT_PREFIX}{task.id}-{finished.digest[:7]}"
        commit = project.git.resolve(f"refs/heads/{branch}")
        if commit is None:
            message = commits.own_message(project, f"chore({task.ref}): keep the work that was taken off", [])
            commit = commit_tree(project.git, patches.with_records_of(project, tree, base), [base], message)
            project.git.run("update-ref", f"refs/heads/{branch}", commit, "")
        return project.git.run("rev-parse", f"{commit}^"), commit

    def _reopened_tasks(self) -> dict[str, str]:
        paths = (each.task.path for each in self.removal.tasks)
        pages = (Page(self.project.git.show(self.removal.tip, path) or "", path) for path in paths)
        return {page.path: page.edited({"status": "pending", "closed": None}) for page in pages}

    def _reopened_phases(self) -> dict[str, str]:
        git, texts = self.project.git, {}
        numbers = {each.task.phase for each in self.removal.tasks} - {None}
        blobs, found = Blobs(git), files_at(git, self.removal.tip, PHASES) if numbers else {}
        blobs.fetch(found.values())
        for page in filter(None, (blobs.page(blob, path) for path, blob in found.items())):
            try:
                phase = phase_of(page)
            except BadFile:
                continue  # `validate` names it
            if phase.closed and phase.number in numbers:
                texts[page.path] = page.edited({"closed": None})
                self.phases.append(phase.number)
        return texts

    def _new_notes(self) -> dict[str, str]:
        """They go into the commit, so that every worker of a run finds them, and the checkout stays as it is."""
        actor, removal, texts = self.actor, self.removal, {}
        fields = {"writer": AGENT if actor.in_agent else PERSON, "by": self.project.git.author(), "about": "work"}
        with TemporaryDirectory(prefix="stepwell-") as folder:
            for each in removal.tasks:
                if each.task.id in removal.reopened and (self.reason or each not in removal.named):
                    text = clip(self._reason_for(each), notes.MAX_CHARACTERS)
                    note = note_files.write_new(Layout(folder, folder), SENT_BACK, text, each.task.id, **fields)
                    self.notes[each.task.id], texts[note.path] = note, files.read_text(f"{folder}/{note.path}")
        return texts

    def _message(self) -> str:
        first, kind = self.removal.named[0].task, commit_type(self.project, "revert")
        others = [f"- {each.name}" for each in self.removal.tasks if each.task.id != first.id]
        parts = (
            f"{kind}({first.ref}): take back {shortened(first.title)}",
            self.reason and f"Reason: {clip(one_line(self.reason), 2000)}",
            "\n".join(["These go with it:", *others]) if others else "",
        )
        trailers = [(TAKES_BACK_TRAILER, each.task.id) for each in self.removal.tasks]
        return commits.own_message(self.project, "\n\n".join(filter(None, parts)), trailers)
