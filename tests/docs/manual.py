"""The README and the manual, as pages and blocks."""

import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from click.testing import CliRunner
from markdown_it import MarkdownIt

from pytest_dog.cli import main

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))}
assert len(PAGES) == 1 + len([*ROOT.glob("docs/**/*.md")]), "two pages have one name"
TEXTS = {name: page.read_text("utf-8") for name, page in PAGES.items()}
TOKENS = {name: MarkdownIt().enable("table").parse(text) for name, text in TEXTS.items()}
MANUAL = "\n".join(TEXTS.values())


@dataclass
class Block:
    page: str
    heading: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def commands(self):
        lines = self.text.splitlines()
        if self.language == "console":
            return [line.removeprefix("$ ") for line in lines if line.startswith("$ ")]
        return lines if self.language == "sh" else []

    @property
    def steps(self):
        """Each command of a console block, with the output that is shown for it."""
        return [step.partition("\n")[::2] for step in re.split(r"(?m)^\$ ", self.text)[1:]]


def blocks_of(page):
    heading = ""
    for before, token in pairwise(TOKENS[page]):
        if before.type == "heading_open":
            heading = token.content
        elif token.type == "fence":
            yield Block(page, heading, token.map[0] + 1, token.info, token.content)


def spans_of(page):
    return [span for token in TOKENS[page] for span in token.children or ()]


BLOCKS = [block for page in PAGES for block in blocks_of(page)]


def blocks(language, page=None, heading=None):
    found = [
        block
        for block in BLOCKS
        if block.language == language
        and page in (None, block.page)
        and heading in (None, block.heading)
    ]
    assert found, f"{page} has no {language} block under {heading}"
    return found


def dog(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def assert_shows(output, shown):
    """Its lines come in order, and `[...]` stands for the lines that are left out."""
    parts = (re.escape(part) for part in shown.split("[...]\n"))
    assert re.search("(?m)^" + r"(?:.*\n)*?".join(parts), output), output
