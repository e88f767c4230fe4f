"""Whether a text or a slide has anything left but its headings."""

import re
from collections import Counter

from pytest_dog import __version__
from pytest_dog.core.cache import Cache
from pytest_dog.formats import markup
from pytest_dog.formats.document import Page
from pytest_dog.formats.markup.model import Variable
from pytest_dog.formats.prose import SKIP, prose


def is_empty(name: str, text: str, cache: Cache) -> bool:
    if kind := markup.kind_of(name):
        key = ("empty", __version__, kind, text)
        return cache.fetch(key, bool, lambda: _has_only_headings(kind, name, text))
    lines = [line for line in text.split("\n") if re.search(r"\w", line)]
    return not lines or (len(lines) == 1 and bool(re.match(r"#+ |=+ ", lines[0])))


def _has_only_headings(kind: str, name: str, text: str) -> bool:
    if kind in ("markdown", "mdx"):
        from pytest_dog.formats.markup.markdown import split_front_matter  # It loads a parser.

        text = split_front_matter(text)[1]
    titles = " ".join(it.title for it in markup.headings(kind, text, name))
    if _words(prose(name, Page(text), code=True, asides=False)) - _words(titles):
        return False
    # A picture or an include is no prose, but a reader sees it.
    return all(isinstance(it, Variable) for it in markup.directives(kind, text, name))


def has_body(name: str, slide: Page) -> bool:
    """Whether there is a figure, or words besides the title, the footer and the template's."""
    titles = " ".join(re.findall(r"(?m)^\[title\](.*)", slide.text))
    has_words = bool(_words(prose(name, slide, code=True, asides=False)) - _words(titles))
    return has_words or any(span.role == "figure" for span in slide.spans)


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text.replace(SKIP, "")))
