"""What the commands that write records share: `--commit`, and an option for each section."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import click

from stepwell.cli.base import Call
from stepwell.model.errors import Refused
from stepwell.work.commits import Commit, commit_records

Function = TypeVar("Function", bound=Callable[..., Any])


def section_options(titles: tuple[str, ...]) -> Callable[[Function], Function]:
    """An option for each section of a record, named by the title's first word."""

    def decorate(function: Function) -> Function:
        for title in reversed(titles):
            name = f"--{title.split()[0].lower()}"
            function = click.option(name, default="", metavar="TEXT", help=f"The section {title}.")(function)
        return function

    return decorate


def sections_given(titles: tuple[str, ...], options: dict[str, str]) -> dict[str, str]:
    return {title: options[title.split()[0].lower()] for title in titles}


def commit_if_asked(call: Call, asked: bool, subject: str, paths: list[str] | None) -> str | None:
    """The line to show, if any."""
    return describe_commit(commit_written(call, subject, paths)) if asked else None


def commit_written(call: Call, subject: str, paths: list[str] | None) -> Commit | None:
    try:
        return commit_records(call.project, subject, paths)
    except Refused as refusal:  # the same command again would write a second record
        refusal.hint = "The record is written. Mend the cause, then run `stepwell commit --records`."
        raise


def describe_commit(commit: Commit | None) -> str:
    return f"Committed: {commit.subject}" if commit else "Nothing to commit."
