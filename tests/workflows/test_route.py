import tomllib
from importlib import resources

import pytest

from stepwell.core.workflows.routing import route
from stepwell.store.records.workflow_files import load_workflows

RULES = tomllib.loads(resources.files("stepwell").joinpath("templates/routing.toml").read_text("utf-8"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("fix typo in the README", "oneshot simple fix haiku"),
        ("Quick rename of the helper", "oneshot simple fix haiku"),
        ("fix a minor thing in the footer", "oneshot simple fix haiku"),
        ("TypeError at export.py:42", "oneshot simple fix haiku"),
        ("Error on line 12 of the parser", "oneshot simple fix haiku"),
        ("Add a CSV export feature", "apex moderate plan sonnet"),
        ("Add an error page", "apex moderate plan sonnet"),
        ("Implement a simple cache", "apex moderate plan sonnet"),
        ("Add the missing import", "apex simple implement haiku"),
        ("Rewrite the importer, about 12 files", "apex complex analyze sonnet"),
        ("Implement the database migration", "apex complex analyze opus"),
        ("Login is broken", "debug moderate troubleshoot sonnet"),
        ("The upload doesn\u2019t work", "debug moderate troubleshoot sonnet"),
        ("how does the session expire? trace it", "debug moderate troubleshoot sonnet"),
        ("It crashes randomly, with no error", "debug complex troubleshoot sonnet"),
        ("Quick fix for the outage", "debug complex troubleshoot opus"),
        ("Should we use Postgres? Compare the options", "brainstorm moderate research sonnet"),
    ],
)
def test_requests_are_routed(text, expected):
    found = route(text, RULES)
    assert f"{found.workflow} {found.complexity} {found.stage} {found.model}" == expected
    assert not found.ask


@pytest.mark.parametrize("text", ["the address in the terrace", "the new design has a bug"])
def test_without_a_clear_signal_it_says_to_ask(text):
    assert route(text, RULES).ask


def test_every_route_leads_to_an_entry():
    workflows = load_workflows(None)[0]
    for name, each in RULES["routes"].items():
        assert set(each["stages"].values()) <= set(workflows[name].beginnings)


def test_it_needs_no_project_and_shows_its_signals(plain):
    found = plain.ok("route", "intermittent", "failures")
    assert (found["workflow"], found["team"]) == ("debug", "Debug Team (3 agents)")
    assert found["signals"] == ["intermittent", "failure"]
    assert "ask the person" in plain.run("route", "hello").out
    assert plain.run("route", " ").code == 2
