"""A person's comments on lines of a plan or a diff, as part of the reason for sending it back."""

from __future__ import annotations

import re

import msgspec

from stepwell.model.text import clip, one_line

_QUOTE = re.compile(r"(?<=[\d)]) \(`.*?(?:`\)(?=: )|$)", re.DOTALL)  # the end of a long reason may have been cut off


class Comment(msgspec.Struct):
    place: str  # such as `src/calc.py:12`
    quote: str
    text: str


def with_comments(text: str, comments: list[Comment]) -> str:
    """One reason that an agent can act on: the person's own words, then each comment with the line that it is about."""
    rows = [text.strip()]
    for comment in comments:
        quote = f" (`{clip(one_line(comment.quote), 80)}`)" if comment.quote.strip() else ""
        rows.append(f"- {one_line(comment.place)}{quote}: " + comment.text.strip().replace("\n", "\n  "))
    return "\n".join(filter(None, rows))


def without_quotes(text: str) -> str:
    """For readers who may not see the plan or the diff that the comments quote."""
    return _QUOTE.sub("", text)
