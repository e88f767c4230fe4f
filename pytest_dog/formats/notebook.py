"""Jupyter notebooks: a page for each cell, with its outputs."""

import re
from base64 import b64decode
from typing import Any

import msgspec
from msgspec import Struct

from pytest_dog.core.errors import DogError
from pytest_dog.core.text import decode
from pytest_dog.formats import html
from pytest_dog.formats.document import Document, Page
from pytest_dog.formats.draft import Draft, tag

_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_TEXTS = ("text/markdown", "text/latex", "text/html", "text/plain")
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_INLINE_PICTURE = re.compile(r"data:image/[\w+.-]+;base64,([A-Za-z0-9+/]+)=*")
_LINKED_PICTURE = re.compile(r"(?:!\[[^\[\]]*\]\(|<img\s[^<>]*src=[\"'])(?!attachment:|data:)")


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
        draft.write(_INLINE_PICTURE.sub(lambda match: _show(draft, match[1]), source))
        if _LINKED_PICTURE.search(source):
            draft.gaps.append("Pictures that the cell links to are not shown with it.")
    else:
        draft.write(source, cell.cell_type)
    for name, bundle in (cell.attachments or {}).items():
        draft.write(_display(draft, bundle), f"attachment:{name}")
    for output in cell.outputs:
        if output.output_type == "stream":
            draft.write(_as_printed(_joined(output.text)), output.name)
        elif output.output_type == "error":
            error, trace = f"{output.ename}: {output.evalue}", "\n".join(output.traceback)
            trace = _as_printed(trace)
            draft.write(trace if error in trace else f"{trace}\n{error}".lstrip(), "error")
        else:
            draft.write(_display(draft, output.data), "output")
    return draft.page()


def _display(draft: Draft, bundle: dict[str, Any]) -> str:
    """The richest form that can be shown of one output, of which a notebook keeps several."""
    for kind in _PICTURES:
        if kind in bundle:
            return tag(_show(draft, _joined(bundle[kind])))
    for kind in bundle:
        if kind not in _TEXTS and not kind.endswith(("/json", "dataresource+json")):
            draft.gaps.append(f"An output of type {kind} is not shown.")
    if "application/json" in bundle:
        return msgspec.json.encode(bundle["application/json"]).decode()
    for kind in _TEXTS:
        text = _joined(bundle.get(kind, ""))
        if text := html.text_of(text, draft) if kind == "text/html" else _as_printed(text):
            return text
    return ""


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
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)
