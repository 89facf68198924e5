"""The first screen of help is short, and every command's help has examples that the command accepts."""

import json
import shlex

import click
import pytest

from stepwell.cli.main import run, stepwell

ROOT = click.Context(stepwell, info_name="stepwell")


def commands(group=stepwell, path=()):
    for name in group.list_commands(ROOT):
        found = group.get_command(ROOT, name)
        yield from commands(found, (*path, name)) if isinstance(found, click.Group) else [((*path, name), found)]


@pytest.fixture
def printed(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)  # help needs no project
    monkeypatch.setenv("COLUMNS", "80")

    def output(*arguments, code=0):
        assert run(list(arguments)) == code
        return "".join(capsys.readouterr())

    return output


def test_the_first_screen_is_short_and_leads_to_the_rest(printed):
    first = printed("--help")
    assert first == printed()
    assert len(first.splitlines()) <= 40
    assert first.index("\n  done ") < first.index("\n  init ") < first.index("`stepwell help`")
    everything = printed("help")
    assert [name for name in stepwell.list_commands(ROOT) if f"\n  {name} " not in everything] == []


def test_help_takes_a_command(printed):
    assert printed("help", "phase", "close") == printed("phase", "close", "--help")
    assert json.loads(printed("help", "done", "--json"))["help"].startswith("Usage: stepwell done")
    assert "Did you mean `done`?" in printed("help", "doen", code=2)
    assert "shut" in printed("help", "phase", "shut", code=2)


def test_a_group_shows_an_example_of_each_of_its_commands(printed):
    for path in (path for path, _ in commands() if len(path) > 1):
        assert f"stepwell {' '.join(path)}" in printed(path[0], "--help").partition("Examples:")[2]
    assert "...\n" not in printed("flow", "--help").partition("Commands:")[2]


def test_every_command_has_examples_that_it_accepts(printed, monkeypatch):
    monkeypatch.setattr(click.Path, "convert", lambda self, value, *_: value)  # an example's files need not exist
    for path, command in commands():
        examples = printed(*path, "--help").partition("Examples:\n")[2].splitlines()
        assert examples, f"`stepwell {' '.join(path)}` has no example"
        for example in examples:
            words = shlex.split(example.partition(" > ")[0])
            assert tuple(words[: len(path) + 1]) == ("stepwell", *path), example
            command.make_context(example, words[len(path) + 1 :])  # parses, and runs nothing
