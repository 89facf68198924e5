"""The options that name an issue's regression test, for `done` and `issue close`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import click

from stepwell.cli.base import Call

Function = TypeVar("Function", bound=Callable[..., Any])


def regression_options(function: Function) -> Function:
    how = click.option("--test-command", metavar="CMD", help="How to run that test, from the repository's root.")
    which = "An issue's regression test. Repeatable. The default is the test files that changed with the fix."
    return click.option("--test", "tests", multiple=True, metavar="PATH", help=which)(how(function))


def tests_given(call: Call, tests: tuple[str, ...]) -> list[str]:
    """Paths from the root. A test's name after the path is kept."""
    if not tests:
        return []
    from stepwell.core.proof.regression_rules import file_of

    return [call.path(file_of(test)) + test[len(file_of(test)) :] for test in tests]
