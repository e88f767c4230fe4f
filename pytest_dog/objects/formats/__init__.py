"""Turning files that are not plain text into what a judge is shown.

This module is on the path of every gate, so each format's module is imported only to convert.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import PurePath

from pytest_dog.errors import DogError
from pytest_dog.objects.document import Document


class _Format:
    def __init__(
        self, module: str, version: int, noun: str, suffixes: str, libraries: str, *, office: bool
    ) -> None:
        self.module = module
        #: Raised whenever the module's output changes, so that verdicts on the old are not reused.
        self.version = version
        self.noun = noun
        self.suffixes = suffixes.split()
        self.libraries = libraries.split()
        self.office = office


_OFFICE = "lxml pillow pypdfium2"
_PDF = _Format("pdf", 1, "a PDF file", ".pdf", "pillow pypdfium2", office=False)
_PPTX = _Format("pptx", 1, "a PowerPoint file", ".pptx .pptm .ppsx .potx", _OFFICE, office=True)
_FORMATS = (
    _PDF,
    _PPTX,
    _Format("docx", 1, "a Word file", ".docx .docm .dotx", _OFFICE, office=True),
    _Format("html", 1, "HTML", ".html .htm .xhtml", "pillow", office=False),
    _Format("notebook", 1, "a notebook", ".ipynb", "pillow", office=False),
    _Format(
        "image", 1, "an image", ".png .jpg .jpeg .gif .webp .avif .bmp .tif .tiff .ico", "pillow",
        office=False,
    ),
)  # fmt: skip
_BY_SUFFIX = {suffix: format for format in _FORMATS for suffix in format.suffixes}


def is_converted(name: str) -> bool:
    """Whether a file of this name needs a converter. Any other is plain text."""
    return _suffix(name) in _BY_SUFFIX


def converter(name: str) -> str:
    """The identity of all that decides what `convert` makes of a file of this name."""
    return _identity(_BY_SUFFIX[_suffix(name)], os.environ.get("PATH"))


def convert(name: str, data: bytes) -> Document:
    """What a judge is shown of the file. Safe to call from many threads.

    `name` picks the format and is named in errors; the result does not hold it.
    """
    format = _BY_SUFFIX[_suffix(name)]
    with _reading(name, data, format):
        document: Document = import_module(f"{__name__}.{format.module}").convert(name, data)
    return document


def page_digests(name: str, data: bytes) -> list[str]:
    """A SHA-256 for each page or slide, of all that it shows but not of its position."""
    format = _BY_SUFFIX.get(_suffix(name))
    if format is not _PDF and format is not _PPTX:
        raise DogError(
            f"`per: page` splits PDF and PowerPoint files, and {name} is neither. "
            "Export it as PDF, use `per: section` for Markdown, or leave out `per`."
        )
    with _reading(name, data, format):
        module = import_module(f"{__name__}.{format.module}_digests")
        digests: list[str] = module.page_digests(name, data)
    return digests


@cache
def _suffix(name: str) -> str:
    return PurePath(name).suffix.lower()


@cache
def _identity(format: _Format, search_path: str | None) -> str:
    parts = [f"{format.module} {format.version}", *map(_library, format.libraries)]
    if format.office:
        from pytest_dog.objects.formats import libreoffice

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
def _reading(name: str, data: bytes, format: _Format) -> Iterator[None]:
    if data.startswith(b"version https://git-lfs"):
        raise DogError(f"{name} is a Git LFS pointer, not {format.noun}. Run `git lfs pull`.")
    try:
        yield
    except DogError:
        raise
    except ImportError as error:
        raise DogError(
            f"Reading {name} needs the `documents` extra ({error}). "
            "Install pytest-dog again with it, as pytest-dog[documents]."
        ) from error
    except Exception as error:
        # On a damaged file, parsers raise errors of every type.
        from pytest_dog.text import one_line

        raise DogError(
            f"{name} is damaged, or is not {format.noun} ({one_line(str(error), 160)}). "
            "Save or export it again."
        ) from error
