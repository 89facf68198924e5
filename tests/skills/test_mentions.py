"""Every command and flag that a skill, template, workflow, hint or page of the manual mentions exists."""

import re
from pathlib import Path

import click
import pytest

from stepwell.cli.main import stepwell
from stepwell.model.errors import WrongUsage
from stepwell.skills.sources import LIBRARY

ROOT = Path(__file__).parents[2]
PLACES = (
    "README.md", "CONTRIBUTING.md", ".pre-commit-hooks.yaml", "docs/**/*.md",
    "src/stepwell/**/*.md", "src/stepwell/**/*.toml", "src/stepwell/**/*.py", "src/stepwell/**/*.html",
)  # fmt: skip
IN_SPAN = re.compile(r"`!?(?:[A-Z_]+=\S+ )*stepwell[ \n]([^`]+)`")
ON_LINE = re.compile(r"(?:^[ \t]*(?:\$ |(?:- )?run: |entry: |!)?|&& )(?:[A-Z_]+=\S+ )*stepwell ((?:.*\\\n)*.*)", re.M)
FENCE = re.compile(r"^ *```.*?^ *```", re.M | re.S)
QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'|\{[^{}]*\}")
END_OF_COMMAND = re.compile(r"\s(?:[|#;>]|&&|--\s)|\s{3,}(?!\s*--)")


def mentions(text, *, markdown=True):
    blocks = FENCE.findall(text) if markdown else []
    prose = FENCE.sub("", text) if markdown else text
    spans = [" ".join(each.split()) for part in (prose, *blocks) for each in IN_SPAN.findall(part)]
    return [*spans, *(line.replace("\\\n", " ") for block in blocks for line in ON_LINE.findall(block))]


def faults(mention):
    words = END_OF_COMMAND.split(QUOTED.sub("TEXT", mention.replace('\\"', '"')))[0].split()
    commands, found = [stepwell], []
    for word in (word.strip("[]().,:") for word in words):
        if re.match(r"--?[a-z]", word):
            for flag in re.findall(r"(?:^|[/|])(--?[a-z][\w-]*)", word):
                known = {
                    name for each in commands for param in each.params for name in (*param.opts, *param.secondary_opts)
                }
                found += [] if flag in (*known, "-h", "--help") else [flag]
        elif isinstance(commands[0], click.Group):
            if not re.fullmatch(r"[a-z][a-z/|\\-]*", word):
                break  # a placeholder stands for the command
            inner = {name: _subcommand(commands[0], name) for name in re.split(r"\\?[/|]", word)}
            if None in inner.values():
                return [*found, *(name for name, command in inner.items() if command is None)]
            commands = list(inner.values())
    return found


def _subcommand(group, name):
    try:
        return group.get_command(click.Context(group), name)
    except WrongUsage:
        return None


def test_everything_mentioned_exists():
    checked, wrong = 0, []
    for path in sorted(path for place in PLACES for path in ROOT.glob(place)):
        text = path.read_text("utf-8")
        found = ON_LINE.findall(text) if path.suffix == ".yaml" else mentions(text, markdown=path.suffix == ".md")
        checked += len(found)
        wrong += [f"{path.relative_to(ROOT)}: {fault} in `stepwell {each}`" for each in found for fault in faults(each)]
    assert not wrong, "\n".join(wrong)
    assert checked > 300


def stray_flags(text):
    """Flags that stand alone in a code span, as in "add `--commit`", and belong to no command that the text names."""
    named = [QUOTED.sub("TEXT", each).split(" -")[0] for each in mentions(text)]
    flags = re.findall(r"(?<=\s)`(--[a-z][\w-]*)[^`]*`", FENCE.sub("", text))
    return [flag for flag in flags if all(flag in faults(f"{command} {flag}") for command in named)]


def test_a_flag_that_a_skill_names_by_itself_belongs_to_one_of_its_commands():
    assert stray_flags("Run `stepwell add T`, with `--after ID` and `--urgent`.") == ["--urgent"]
    found = {path.relative_to(LIBRARY): stray_flags(path.read_text("utf-8")) for path in LIBRARY.rglob("*.md")}
    assert {path: flags for path, flags in found.items() if flags} == {}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('Run `stepwell done -m "drop --old" --type fix`.', []),
        ("`stepwell skills list/lint`, `stepwell COMMAND --json`", []),
        ("Run `stepwell finish`.", ["finish"]),
        ("Run `stepwell skills\nbuild`.", ["build"]),
        ("`stepwell skills list/show`", ["show"]),
        ("`stepwell done [--force]`", ["--force"]),
        ("```sh\n$ stepwell list --everything | grep --color x\n```", ["--everything"]),
        ("```sh\ncd app && stepwell add T \\\n  --urgent\n```", ["--urgent"]),
    ],
)
def test_the_search_finds_what_is_wrong(text, expected):
    assert [fault for mention in mentions(text) for fault in faults(mention)] == expected
