"""Jupyter notebooks: a page for each cell, with its outputs."""

import re
from base64 import b64decode
from itertools import groupby
from operator import attrgetter
from typing import Any

import msgspec
from msgspec import Struct

from pytest_dog.core.errors import DogError
from pytest_dog.core.text import decode, one_line
from pytest_dog.formats import html_text, marks, markup
from pytest_dog.formats.document import Document, Page
from pytest_dog.formats.draft import Draft
from pytest_dog.formats.markup.model import BUILT, Figure, Gap, Include

_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp")
_RICH_TEXTS = ("text/html", "text/markdown", "text/latex", "image/svg+xml", "application/json")
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;:?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")
_INLINE_PICTURE = re.compile(r"data:image/[\w+.-]+;base64,([A-Za-z0-9+/]+)=*")


class _Output(Struct):
    output_type: str
    name: str = ""
    text: str | list[str] = ""
    data: dict[str, Any] = {}
    ename: str = ""
    evalue: str = ""
    traceback: list[str] = []


class _Cell(Struct):
    cell_type: str
    source: str | list[str] = ""
    outputs: list[_Output] = []
    attachments: dict[str, dict[str, Any]] | None = None


class _Notebook(Struct):
    nbformat: int
    cells: list[_Cell] = []


def convert(name: str, data: bytes) -> Document:
    notebook = msgspec.json.decode(decode(data, name), type=_Notebook)
    if notebook.nbformat != 4:
        raise DogError(
            f"{name} is in notebook format {notebook.nbformat}, not 4. "
            "Convert it with `jupyter nbconvert --to notebook --nbformat 4`."
        )
    return Document(tuple(map(_page, notebook.cells)), "cell")


def _page(cell: _Cell) -> Page:
    draft = Draft()
    source = _joined(cell.source)
    if cell.cell_type == "markdown":
        draft.write(_markdown(draft, source))
    else:
        draft.write(marks.mark("code", source.rstrip()), cell.cell_type)
    for name, bundle in (cell.attachments or {}).items():
        draft.write(_display(draft, bundle), f"attachment:{name}")
    # A kernel sends a stream in chunks, which may end within a line.
    for (kind, name), outputs in groupby(cell.outputs, attrgetter("output_type", "name")):
        if kind == "stream":
            draft.write(_as_printed("".join(_joined(each.text) for each in outputs)), name)
        elif kind == "error":
            for output in outputs:
                draft.write(_traceback(output), "error")
        else:
            for output in outputs:
                draft.write(_display(draft, output.data), "output")
    return draft.page()


def _markdown(draft: Draft, source: str) -> str:
    for found in markup.directives("markdown", source, "a notebook's cell"):
        if isinstance(found, Figure) and not found.target.startswith(("attachment:", "data:")):
            draft.linked.append(found.target)
        elif isinstance(found, Include) and not (found.code and found.search == "snippet"):
            draft.gaps.append(f"Not shown, as {BUILT}: {one_line(found.target, 80)}.")
        elif isinstance(found, Gap):
            draft.gaps.append(f"Not shown, as {found.reason}: {one_line(found.what, 80)}.")
    text = _INLINE_PICTURE.sub(lambda match: _show(draft, match[1]), source)
    return marks.mark("markdown", text.rstrip())


def _traceback(output: _Output) -> str:
    error, trace = f"{output.ename}: {output.evalue}", "\n".join(output.traceback)
    is_named = error in _TERMINAL_CODE.sub("", trace)
    return _as_printed(trace if is_named else f"{trace}\n{error}".lstrip())


def _display(draft: Draft, bundle: dict[str, Any]) -> str:
    """One output, of which a notebook keeps several forms: its picture, and its richest text."""
    texts = (_text(draft, kind, bundle[kind]) for kind in _RICH_TEXTS if kind in bundle)
    for kind in _PICTURES:
        if kind in bundle:
            picture = marks.figure(_show(draft, _joined(bundle[kind])))
            return marks.lines([picture, next(filter(None, texts), "")])
    for kind in bundle:
        if kind not in (*_RICH_TEXTS, "text/plain") and not kind.endswith("dataresource+json"):
            draft.gaps.append(f"An output of type {kind} is not shown.")
    return next(filter(None, texts), "") or _as_printed(_joined(bundle.get("text/plain", "")))


def _text(draft: Draft, kind: str, content: Any) -> str:
    match kind:
        case "application/json":
            return marks.mark("code", msgspec.json.encode(content).decode())
        case "text/markdown":
            return _markdown(draft, _joined(content))
        case "text/latex":
            return _as_printed(_joined(content))
    return marks.mark("code", html_text.fragment(_joined(content), draft))


def _show(draft: Draft, encoded: str) -> str:
    try:
        return draft.show(b64decode(encoded + "=="))
    except ValueError:
        return draft.show(b"")


def _joined(text: str | list[str]) -> str:
    return "".join(text).replace("\r\n", "\n")


def _as_printed(text: str) -> str:
    """Without colours, and with only the last state of a progress bar."""
    lines = _TERMINAL_CODE.sub("", text).split("\n")
    shown = (_backspaced(line.rstrip("\r").rpartition("\r")[2]) for line in lines)
    return marks.mark("code", "\n".join(shown).rstrip())


def _backspaced(line: str) -> str:
    first, *rest = line.split("\b")
    if not rest:
        return line
    kept = list(first)
    for typed in rest:
        kept[-1:] = typed
    return "".join(kept)
