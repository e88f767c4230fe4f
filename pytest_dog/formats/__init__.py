"""Turning files that are not plain text into what a judge is shown.

This module is on the path of every gate, so each format's module is imported only to convert.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import PurePath

from msgspec import Struct

from pytest_dog.core.errors import DogError
from pytest_dog.core.text import NotText, decode, one_line
from pytest_dog.formats.document import Document, Page, TooLarge


class _Format(Struct, frozen=True):
    """A kind of file, and the module of this package that converts it."""

    module: str
    #: Raised whenever the module's output changes, so that verdicts on the old are not reused.
    version: int
    noun: str
    suffixes: str
    libraries: str = "pillow"


_OFFICE = "lxml pillow pypdfium2"
_WEB = "pillow turbohtml"
_PDF = _Format("pdf", 2, "a PDF file", ".pdf", "pillow pypdfium2")
_PPTX = _Format("pptx", 2, "a PowerPoint file", ".pptx .pptm .ppsx .potx", _OFFICE)
_DOCX = _Format("docx", 2, "a Word file", ".docx .docm .dotx", _OFFICE)
_IMAGE = _Format("image", 1, "an image", ".png .jpg .jpeg .gif .webp .avif .bmp .tif .tiff .ico")
_HTML = _Format("html", 2, "HTML", ".html .htm .xhtml", _WEB)
_NOTEBOOK = _Format("notebook", 2, "a notebook", ".ipynb", _WEB)
_FORMATS = (_PDF, _PPTX, _DOCX, _IMAGE, _HTML, _NOTEBOOK)
_BY_SUFFIX = {suffix: format for format in _FORMATS for suffix in format.suffixes.split()}
_SAVE_AS = {
    **dict.fromkeys((".doc", ".odt", ".pages", ".rtf"), ".docx or PDF"),
    **dict.fromkeys((".ppt", ".odp"), ".pptx or PDF"),
    **dict.fromkeys((".xls", ".xlsx", ".ods", ".numbers"), "CSV or PDF"),
}


def is_converted(name: str) -> bool:
    """Whether a file of this name needs a converter. Any other is plain text."""
    return _suffix(name) in _BY_SUFFIX


def is_image(name: str) -> bool:
    return _BY_SUFFIX.get(_suffix(name)) is _IMAGE


def is_html(name: str) -> bool:
    return _BY_SUFFIX.get(_suffix(name)) is _HTML


def may_link_pictures(name: str, data: bytes) -> bool:
    """Whether converting it may give a `Page.linked`. A zero byte means UTF-16."""
    is_web = _BY_SUFFIX.get(_suffix(name)) in (_HTML, _NOTEBOOK)
    return is_web and re.search(rb"(?i)im(?:g|age)[\s/\\]|!\[|\0", data) is not None


def is_foreign(name: str) -> bool:
    """Whether it is a document of a format that no converter reads."""
    return _suffix(name) in _SAVE_AS


def not_read(name: str) -> DogError:
    """For a file that `is_foreign`."""
    return DogError(
        f"{name} is in a format that is not read. Save it as {_SAVE_AS[_suffix(name)]}."
    )


def converter(name: str) -> str:
    """The identity of all that decides what `convert` makes of a file of this name."""
    return _identity(_BY_SUFFIX[_suffix(name)], os.environ.get("PATH"))


def without_libraries(identity: str) -> str:
    """The part of a converter's identity that is our own code's."""
    ours = (f"{format.module} {format.version}" for format in _BY_SUFFIX.values())
    return next(filter(identity.startswith, ours), identity)


def parsers() -> str:
    """The versions of the libraries that find the prose in a text file."""
    return _library("markdown-it-py")


def convert(name: str, data: bytes) -> Document:
    """What a judge is shown of the file. Safe to call from many threads.

    `name` picks the format and is named in errors; the result does not hold it.
    """
    format = _BY_SUFFIX[_suffix(name)]
    with _explaining_errors(name, data, format):
        document: Document = import_module(f"{__name__}.{format.module}").convert(name, data)
    return document


def as_text(name: str, data: bytes) -> Document:
    """What a judge is shown of a file that needs no converter."""
    try:
        return Document((Page(decode(data, name)),))
    except NotText as error:
        if is_foreign(name):
            raise not_read(name) from None
        raise DogError(f"{error} If it is not, leave it out with '!pattern'.") from None


def page_digests(name: str, data: bytes) -> list[str]:
    """A SHA-256 for each page or slide, of all that it shows but not of its position."""
    format = _BY_SUFFIX.get(_suffix(name))
    if format is not _PDF and format is not _PPTX:
        raise DogError(
            f"'per: page' splits PDF and PowerPoint files, and {name} is neither. "
            "Export it as PDF, use 'per: section' for a page of text, or leave out 'per'."
        )
    with _explaining_errors(name, data, format):
        module = import_module(f"{__name__}.{format.module}_digests")
        digests: list[str] = module.page_digests(name, data)
    return digests


@cache
def _suffix(name: str) -> str:
    return PurePath(name).suffix.lower()


@cache
def _identity(format: _Format, search_path: str | None) -> str:
    parts = [f"{format.module} {format.version}", *map(_library, format.libraries.split())]
    if format in (_PPTX, _DOCX):
        from pytest_dog.formats import libreoffice

        parts.append(libreoffice.identity())
    return ", ".join(parts)


@cache
def _library(name: str) -> str:
    from importlib import metadata

    try:
        return f"{name} {metadata.version(name)}"
    except metadata.PackageNotFoundError:
        return f"no {name}"


@contextmanager
def _explaining_errors(name: str, data: bytes, format: _Format) -> Iterator[None]:
    if format in (_PPTX, _DOCX) and PurePath(name).name[:2] == "~$" and data[:2] != b"PK":
        raise DogError(
            f"{name} is what Office keeps beside an open file. Close that, or have git ignore ~$*."
        )
    try:
        yield
    except DogError:
        raise
    except TooLarge as error:
        mend = "Scale it down" if format is _IMAGE else "Split it"
        raise DogError(f"{name} is too large: {error}. {mend}.") from None
    except ImportError as error:
        raise DogError(
            f"Reading {name} needs the `documents` extra ({error}). "
            "Install pytest-dog again with it, as pytest-dog[documents]."
        ) from error
    except Exception as error:
        # On a damaged file, parsers raise errors of every type.
        raise DogError(
            f"{name} is damaged, or is not {format.noun} ({one_line(str(error), 160)}). "
            "Save or export it again."
        ) from error
