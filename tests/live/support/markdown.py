"""Reads the project's Markdown pages: their sections, blocks of code, links and anchors."""

import re
from typing import NamedTuple

from support.harness import PROJECT

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


class Block(NamedTuple):
    language: str
    text: str


def blocks(markdown):
    return [Block(*found) for found in FENCED.findall(markdown)]


def prose(markdown):
    """The page without its blocks of code, in which a comment looks like a heading."""
    return FENCED.sub("", markdown)


def sections(markdown):
    """The text under each second-level heading, by that heading."""
    _introduction, *parts = re.split(r"^## (.*)\n", markdown, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def links(markdown):
    return re.findall(r"\]\(([^)\s]+)\)", prose(markdown))


def anchors(markdown):
    """The anchors that GitHub gives the headings."""
    headings = re.findall(r"^#+ (.*)", prose(markdown), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
