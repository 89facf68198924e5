import doctest
import re
from pathlib import Path

from support.day import python_project

ROOT = Path(__file__).parents[2]


def examples(page):
    for block in re.findall(r"^```console\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S):
        for example in re.split(r"^\$ ", block, flags=re.M)[1:]:
            yield example.split("\n", 1)


def test_the_examples_print_what_the_page_says(tmp_path, env):
    repo = python_project(tmp_path / "project", env)
    commands = list(examples("docs/first-day.md"))
    assert len(commands) > 5
    for command, expected in commands:
        output = repo.sh("/bin/sh", "-c", f"{{ {command}; }} 2>&1").out
        assert doctest.OutputChecker().check_output(expected, output, doctest.ELLIPSIS), f"$ {command}\n{output}"
