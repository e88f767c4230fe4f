"""What a judge is shown of one file."""

from typing import Literal

from msgspec import Struct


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


class Document(Struct, frozen=True):
    """A file's pages, in order."""

    pages: tuple[Page, ...]
    #: How findings are placed: by line of the saved file, by page, slide or cell, or not at all.
    unit: Literal["line", "page", "slide", "cell"] | None = "line"
