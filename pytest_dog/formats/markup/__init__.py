"""The markup languages whose sections and includes are known. Each has a module here.

This module is on the path of every gate, so a language's own is imported only to parse.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from posixpath import splitext
from typing import Protocol, cast

from pytest_dog.core.errors import DogError
from pytest_dog.formats.document import TooLarge
from pytest_dog.formats.markup.model import Directive, Heading

#: Raised whenever a page may be split or shown in another way, so that nothing old is reused.
VERSION = 1

_SUFFIXES = {
    "markdown": ".md .markdown .mdown .mdwn .mkd .mkdn .myst .qmd .rmd",
    "mdx": ".mdx",
    "rst": ".rst .rest",
    "asciidoc": ".adoc .asc .asciidoc",
    "latex": ".tex .ltx .latex",
}
_KINDS = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_INCLUDE = re.compile(
    r"^(?:(?P<rst>[ \t]*\.\. +(?:literal)?include:: )|(?P<asciidoc>include::[^\s\[]+\[))", re.M
)
_MARKDOWN_SIGNS = {
    "<": ("8<-", "<video", "<audio", "<<< ", "@include:", "src=", "SRC=", "img=", "<object"),
    ">": ("</include>",),
    "=": ("file=",),
    "-": ("raw-loader",),
    "{": ("```{", "~~~{", "` {", "~ {", "{%", "{!", "{*", "{{"),
    ":": (":::",),
    "!": ("![", "[!"),
    **dict.fromkeys("'\"", ("import ", "export ", "import{", "export{")),
}
#: Text that holds none of these has no directive, and need not be parsed to find that out. They
#: are filed under a character that such text has, since one character is far quicker to look for.
_SIGNS: dict[str, dict[str, tuple[str, ...]]] = {
    "markdown": _MARKDOWN_SIGNS,
    "mdx": _MARKDOWN_SIGNS,
    "rst": {":": ("::",)},
    "asciidoc": {":": (":",)},
    "latex": {"\\": ("\\",)},
}


class Markup(Protocol):
    """What a language's module has. Lines end in line feeds, and are counted from 0."""

    def headings(self, text: str) -> Iterable[Heading]:
        """The headings, in order."""

    def directives(self, text: str) -> Iterable[Directive]:
        """What the text pulls in, shows or sets. It reads no file."""


def kind_of(name: str) -> str | None:
    """The language of a file of this name: markdown, mdx, rst, asciidoc or latex."""
    return _KINDS.get(splitext(name)[1].lower())


def kind_by_includes(text: str) -> str | None:
    """For a `.txt` file, as some sites name their reStructuredText or AsciiDoc pages."""
    found = _INCLUDE.search(text) if "include::" in text else None
    return found.lastgroup if found else None


def may_have_directives(kind: str, text: str) -> bool:
    return any(sign in text for key, signs in _SIGNS[kind].items() if key in text for sign in signs)


def headings(kind: str, text: str, name: str) -> list[Heading]:
    with within_limits(name):
        return list(_markup(kind).headings(text))


def directives(kind: str, text: str, name: str) -> list[Directive]:
    with within_limits(name):
        return sorted(_markup(kind).directives(text), key=lambda directive: directive.line)


@contextmanager
def within_limits(name: str) -> Iterator[None]:
    """Explains why a parser gave up on the file `name`."""
    try:
        yield
    except RecursionError:
        raise DogError(f"The markup of {name} is nested too deeply. Flatten it.") from None
    except TooLarge as error:
        raise DogError(f"{name} is too large: {error}. Split it.") from None


def _markup(kind: str) -> Markup:
    return cast(Markup, import_module(f"{__name__}.{kind}"))
