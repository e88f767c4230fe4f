"""What a judge is shown of one file."""

from typing import Literal

from msgspec import Struct

#: What a stretch of converted text is, if it is not the document's running prose.
Role = Literal[
    "markup",  # Not read. What stands on either side is read as one: `~~`, an address, a deletion.
    "label",  # Not read, and it ends a phrase: a list's number, a cell's border, `[footnote 1]`.
    "figure",  # A label that stands for content, such as a picture or an equation.
    "code",
    "aside",  # Prose beside the body: a header, a chart's labels, hidden text.
    "markdown",
]


class TooLarge(ValueError):
    """A file is past a limit. The message says which, as a clause."""


class Span(Struct, frozen=True, array_like=True):
    """The characters `text[start:end]` of a page."""

    start: int
    end: int
    role: Role


class Picture(Struct, frozen=True):
    """An image that a model can be sent: PNG or JPEG, of a modest size."""

    label: str
    media_type: str
    data: bytes


class Page(Struct, frozen=True):
    """A page, slide or cell, or all of a file that has none."""

    text: str
    pictures: tuple[Picture, ...] = ()
    #: What this page holds that could not be shown, as sentences for the judge and the report.
    gaps: tuple[str, ...] = ()
    #: Those of the gaps which mean that `text` lacks words that a reader sees.
    unread: tuple[str, ...] = ()
    #: In order, with no overlap.
    spans: tuple[Span, ...] = ()
    #: The addresses of the pictures that it shows, and does not hold.
    linked: tuple[str, ...] = ()


class Document(Struct, frozen=True):
    """A file's pages, in order."""

    pages: tuple[Page, ...]
    #: How findings are placed: by line of the saved file, by page, slide or cell, or not at all.
    unit: Literal["line", "page", "slide", "cell"] | None = "line"
