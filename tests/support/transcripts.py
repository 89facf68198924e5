"""Follows a page of the manual as its reader would, and compares what it prints. CONTRIBUTING.md has the notation."""

import difflib
import os
import pty
import random
import re
import string
import subprocess
import uuid

from support.repo import Repo, agent

CUT = "..."
_STEP = re.compile(
    r"^<!-- \$ (?P<hidden>.*?) -->$|^```(?P<language>\w+)(?: file=(?P<file>\S+))?\n(?P<text>.*?)^```$", re.M | re.S
)
_PROMPT = re.compile(r"^((?:\$|agent\$|you>) .*)\n", re.M)
_VARYING = re.compile(
    r"\d{4}-?\d\d-?\d\d(?:T[\d:]+Z)?"
    r"|\b[0-9a-f]{6,40}\b"
    r"|\b\d+(?:\.\d+)? ?(?:s|seconds?)\b"
)


class Reader:
    """One person with one agent. The page gives each task a fixed id, which stands for the random one."""

    def __init__(self, repo):
        self.repo, self.page_ids, self.session = repo, {}, None

    def follow(self, page):
        """The page with today's output. Output that still fits is left as it is written."""
        return _STEP.sub(self._step, page)

    def _step(self, step):
        if step["hidden"]:
            code, output = self._shell(step["hidden"])
            assert code == 0, f"{step['hidden']}\n{output}"
        elif step["file"]:
            self._edit(step["file"], step["language"], step["text"])
        elif step["language"] == "console":
            before, *parts = _PROMPT.split(step["text"])
            assert not before, f"A console block must begin with a command: {before}"
            pairs = zip(parts[::2], parts[1::2], strict=True)
            return f"```console\n{''.join(self._example(line, shown) for line, shown in pairs)}```"
        return step[0]

    def _example(self, line, shown):
        prompt, command = line.split(" ", 1)
        if prompt != "$" and not self.session:
            self._open_session("startup")
        if prompt == "you>":
            output = self._typed(command)
        else:
            _, output = self._shell(command, agent(self.session) if prompt == "agent$" else {})
        gap = shown[len(shown.rstrip("\n")) + 1 :] if shown.strip() else shown
        lines = updated(shown.rstrip("\n").splitlines(), self._as_on_page(output))
        return "\n".join([line, *lines]) + "\n" + gap

    def _edit(self, name, language, text):
        if language != "diff":
            self.repo.write(name, text)
            return
        old, new = ("".join(x[1:] + "\n" for x in text.splitlines() if x[:1] != other) for other in "+-")
        if old:
            self.repo.replace(name, old, new)
        else:
            self.repo.write(name, self.repo.read(name) + new)

    def _open_session(self, source):
        self.session = str(uuid.uuid5(uuid.NAMESPACE_URL, self.session or "first"))
        return self.repo.brief(self.session, source=source)

    def _typed(self, text):
        if text == "/clear":
            self.repo.hook("SessionEnd", self.session, reason="clear")
            return self._open_session("clear")
        answer = self.repo.prompt(text, self.session)
        return answer.get("stopReason") or answer["hookSpecificOutput"]["additionalContext"]

    def _shell(self, command, variables=None):
        if command.startswith("cd "):
            self.repo = Repo((self.repo.path / command[3:]).resolve(), self.repo.env)
            return 0, ""
        for real, on_page in self.page_ids.items():
            command = command.replace(on_page, real)
        keyboard, terminal = pty.openpty()
        try:
            os.write(keyboard, b"y\n")
            ran = subprocess.run(
                ["/bin/sh", "-c", command],
                cwd=self.repo.path,
                env={**self.repo.env, **(variables or {})},
                stdin=subprocess.DEVNULL if variables else terminal,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                timeout=300,
            )
        finally:
            os.close(keyboard)
            os.close(terminal)
        self._note_ids()
        return ran.returncode, ran.stdout.replace("[y/N]: ", "[y/N]: y\n")

    def _note_ids(self):
        for path in self.repo.path.glob(".stepwell/tasks/*.md"):
            named = re.fullmatch(r"([a-z][a-z0-9]{5})-(.+)", path.stem)
            if named and "imported:" not in path.read_text("utf-8"):
                letters = random.Random(named[2]).choices(sorted(set(string.ascii_lowercase) - set("aeilou")), k=6)
                self.page_ids.setdefault(named[1], "".join(letters))

    def _as_on_page(self, output):
        self._note_ids()
        for real, on_page in {**self.page_ids, self.repo.env["HOME"]: "/home/you"}.items():
            output = output.replace(real, on_page)
        return [line.rstrip() for line in output.strip("\n").splitlines()]


def _steady(lines):
    return [_VARYING.sub("#", line) for line in lines]


def fits(shown, printed):
    pattern = "".join(r"(?:.*\n)*?" if line.strip() == CUT else re.escape(line) + "\n" for line in _steady(shown))
    return bool(re.fullmatch(pattern, "".join(f"{line}\n" for line in _steady(printed))))


def updated(shown, printed):
    """What was printed, with the page's cuts where they were."""
    if fits(shown, printed):
        return shown
    lines = []
    matcher = difflib.SequenceMatcher(None, _steady(shown), _steady(printed), autojunk=False)
    for change, start, end, new_start, new_end in matcher.get_opcodes():
        old, new = shown[start:end], printed[new_start:new_end]
        cuts = [at for at, line in enumerate(old) if line.strip() == CUT]
        if change == "equal":
            lines += old
        elif len(cuts) == 1 and len(new) >= len(old):
            after = len(old) - cuts[0] - 1
            lines += [*new[: cuts[0]], old[cuts[0]], *new[len(new) - after :]]
        else:
            lines += new
    return lines if fits(lines, printed) else printed
