"""Which tags a document clearly lacks, and which no longer apply."""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Iterable

from stepwell.documents.sections import Outline
from stepwell.store.records.markdown_lines import Heading

MAX_TAGS = 8
_WORDS_BESIDE = 2  # a heading with more words than this beside the topic is about something else
_MENTIONS_NEEDED = 3
_WORD = re.compile(r"[^\W_]+[+#]*")
# These say how far along a document is, not what it is about.
_PROVISIONAL = ("wip", "draft", "stub", "future work")
# Words of the templates and of the process head sections everywhere, whatever the topic.
_GENERIC = (
    "proposal", "devlog", "review", "report", "objective", "background", "context", "summary", "overview", "scope",
    "plan", "phase", "solution", "design", "decision", "design decision", "edge case", "test", "testing", "test plan",
    "implementation", "note", "change", "verification", "analysis", "finding", "recommendation", "verdict", "status",
    "question", "open question", "action item", "assessment", "approach", "issue", "fix", "self",
)  # fmt: skip


@functools.lru_cache(maxsize=4096)
def topic_of(text: str) -> str:
    """`Git-Hooks`, `git_hook` and "git hooks" are one topic."""
    words = _WORD.findall(text.lower())
    return " ".join([word[:-1] if word[-1] == "s" and len(word) > 3 else word for word in words])


class Vocabulary:
    """The tags that a project uses, each in its most common spelling."""

    def __init__(self, tags: Iterable[str]) -> None:
        unusable = {"", *map(topic_of, (*_PROVISIONAL, *_GENERIC))}
        self._spelling: dict[str, str] = {}
        self._by_first_word: dict[str, list[str]] = {}
        for tag, _ in sorted(Counter(tags).items(), key=lambda use: (-use[1], use[0])):
            topic = topic_of(tag)
            if topic not in unusable and topic not in self._spelling and len(topic) > 2 and not topic.isdigit():
                self._spelling[topic] = tag
                self._by_first_word.setdefault(topic.partition(" ")[0], []).append(topic)

    def lacking(self, tags: list[str], outline: Outline) -> list[str]:
        """Known tags that the title names, or two headings, or a short heading and then the text."""
        had = [f" {topic_of(tag)} " for tag in tags]
        named: dict[str, list[Heading]] = {}
        for heading in outline.headings:
            words = topic_of(heading.text)
            for first in self._by_first_word.keys() & words.split():
                for topic in self._by_first_word[first]:
                    if f" {topic} " in f" {words} " and not any(f" {topic} " in each for each in had):
                        named.setdefault(topic, []).append(heading)
        ranked = sorted(named, key=lambda topic: (min(each.level for each in named[topic]), -len(named[topic]), topic))
        sure_ones = [topic for topic in ranked if _is_subject(topic, named[topic], outline)]
        return [self._spelling[topic] for topic in sure_ones[: max(MAX_TAGS - len(tags), 0)]]


def outgrown(tags: list[str], outline: Outline) -> list[str]:
    """For a document that is ready for review: tags that call it unfinished, unless that is its subject."""
    return [tag for tag in tags if topic_of(tag) in _PROVISIONAL and not _mentions(topic_of(tag), outline)]


def _is_subject(topic: str, headings: list[Heading], outline: Outline) -> bool:
    words = topic_of(headings[0].text)
    if len(headings) > 1 or headings[0].level == 1 or words == topic:
        return True
    return len(words.split()) - len(topic.split()) <= _WORDS_BESIDE and _mentions(topic, outline) >= _MENTIONS_NEEDED


def _mentions(topic: str, outline: Outline) -> int:
    text = outline.text.lower()
    found = re.finditer("s?[ _-]".join(map(re.escape, topic.split())) + r"s?\b", text)
    return sum(not text[each.start() - 1].isalnum() for each in found)
