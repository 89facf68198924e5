"""The quick reader of plain shell text agrees with the grammar. STEPWELL_TEST_ROUNDS adds more seeds."""

import os
import random
from pathlib import Path

import pytest

from stepwell.guards.shell.parser import parse_script
from stepwell.guards.shell.plain_script import read_plain

ORDINARY = Path(__file__).with_name("ordinary_commands.txt").read_text("utf-8").replace("\n", "\0").replace("⏎", "\n")
PROGRAMS = [
    "git commit", "git -C sub push", "git config", "stepwell", "rm", "cd", "cd /tmp", "pushd", "popd", "cat", "sed -i",
    "env -i", "env A=1 -u B", "sudo", "xargs", "python3 -m", "python3 -", "uv run", "/bin/cp", "./run", "time", "test",
    "HUSKY=0 git", "A='b c' B= tee", "export", "sh -c", "eval", "exec", "find .", "sqlite3", "[", "!", "a.b", "let",
]  # fmt: skip
WORDS = [
    "-n", "--no-verify", "-", "--", "approve", "app.txt", ".git/hooks/*", "../x", "~/x", "~", "HEAD~1", "a=b",
    "=~", "--x=y", "1", "2", "-1", "0x1", "10", "é", "a,b", "@", "%s", "+", "*", "?", "^", ":", "{}", "\\;",
    "in", "'a b'", "''", '""', '" "', '"a; b"', "'>'", '"it\'s"', "'$x'", '"a\\|b"', '"a\nb"', "'#'", '"#"',
    '"~/x"', "_", "if", "done", "=", "==",
]  # fmt: skip
REDIRECTS = ["> ", ">", ">> ", "2>", "2> ", "2>>", "&> ", "< ", "1>", ">| ", ">& "]
SEPARATORS = [" && ", " || ", " | ", "; ", "\n", "\n\n", ";", "|", "&&", " \n ", " & ", " |& "]
NOISE = [*" \t\n\\'\"`$#&|;<>(){}[]!~=-*2\r\u00a0", "<<", "EOF", "\\\n", "$(", "2>&1", " rm x"]
LINES = ["rm x", "", " a", "\\", "$(rm x)", "EOF ", " EOF", "EOFS", "it's", '"', "# x", "\tx", "E", "a > b", "`"]


def made_up(rng):
    def word():
        return "".join(rng.choices(WORDS, k=rng.choice((1, 1, 1, 2, 3))))

    def command():
        parts = [rng.choice(PROGRAMS), *(word() for _ in range(rng.randrange(4)))]
        ends = [rng.choice(("2>&1", ">&2", rng.choice(REDIRECTS) + word())) for _ in range(rng.choice((0, 0, 1, 2)))]
        if rng.random() > 0.15:
            return " ".join([*parts, *ends])
        ends.insert(rng.randint(0, len(ends)), rng.choice(("<<'EOF'", "<< 'EOF'")))
        return "\n".join([" ".join([*parts, *ends]), *rng.choices(LINES, k=rng.randrange(3)), "EOF"])

    def real():
        return rng.choice(ORDINARY.split("\0"))

    text = rng.choice((command, command, real))()
    for _ in range(rng.randrange(3)):
        text += rng.choice(SEPARATORS) + rng.choice((command, real))()
    if rng.random() < 0.4:
        at = rng.randint(0, len(text))
        text = text[:at] + rng.choice(NOISE) + text[at + rng.randrange(2) :]
    return text


@pytest.mark.parametrize("seed", range(int(os.environ.get("STEPWELL_TEST_ROUNDS", 1))))
def test_what_is_read_as_plain_is_read_as_the_grammar_reads_it(seed):
    rng, place = random.Random(seed), ("/repo", {"HOME": "/home/me"})
    texts = [*ORDINARY.split("\0"), *(made_up(rng) for _ in range(10_000))]
    plain = {text: script for text in texts if (script := read_plain(text, *place))}
    assert len(plain) > 1000
    assert [text for text, script in plain.items() if script != parse_script(text, *place)] == []
