"""Every link and picture in the manual leads to a file, and every anchor to a heading."""

import functools
import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


@functools.cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def links(page):
    for token in (each for block in tokens(page) for each in (block, *(block.children or ()))):
        if token.type.startswith("html"):
            yield from re.findall(r'(?:href|src)="([^"]*)"', token.content)
        elif target := token.attrGet("href") or token.attrGet("src"):
            yield target


def anchors(page):
    """As GitHub makes them: lower case, without punctuation, and numbered when they repeat."""
    seen = Counter()
    for opening, heading in zip(tokens(page), tokens(page)[1:], strict=False):
        if opening.type == "heading_open":
            slug = re.sub(r"[^\w -]", "", "".join(each.content for each in heading.children).lower()).replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1


def dead_links(page):
    for link in links(page):
        url = urlsplit(link)
        if not url.scheme:
            target = page.parent / unquote(url.path) if url.path else page
            needs_heading = url.fragment and target.suffix == ".md"
            if not target.exists() or (needs_heading and unquote(url.fragment) not in anchors(target)):
                yield link


def test_no_link_is_dead():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
    assert len(pages) > 20
    assert [f"{page.relative_to(ROOT)}: {link}" for page in pages for link in dead_links(page)] == []


def test_the_index_lists_every_reference_page():
    folder = ROOT / "docs/reference"
    assert {page.name for page in folder.glob("*.md")} - set(links(folder / "README.md")) == {"README.md"}


def test_the_search_finds_what_is_dead(tmp_path):
    (tmp_path / "other.md").write_text("# Your team's `rule`\n## Twice\n## Twice\n```\n# Code\n```\n")
    page = tmp_path / "page.md"
    page.write_text(
        "# Top\n[a](#top) [b](other.md#your-teams-rule) [c](other.md#twice-1) [d](https://example.com)\n"
        "`[e](code.md)`\n\n"
        '| [f](gone.md) | ![g](gone.png) |\n|---|---|\n| [h](other.md#code) | [i](#low) <img src="no.png"> |\n'
    )
    assert list(dead_links(page)) == ["gone.md", "gone.png", "other.md#code", "#low", "no.png"]
