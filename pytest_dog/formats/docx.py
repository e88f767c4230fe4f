"""Word: all of the text, on the pages that LibreOffice lays it out on.

A Word file has no pages. So the copy that is rendered gets a bookmark at the start of every
paragraph and table row, and the PDF says which page each one fell on.
"""

from copy import deepcopy

from lxml import etree

from pytest_dog.formats import libreoffice, marks, rendering
from pytest_dog.formats.document import Document
from pytest_dog.formats.docx_text import WordReader, blocks
from pytest_dog.formats.draft import Draft
from pytest_dog.formats.package import (
    Element,
    Package,
    Part,
    attribute,
    find,
    find_all,
    is_on,
    local,
)

_FIRST_BOOKMARK_ID = 1_000_000


def convert(name: str, data: bytes) -> Document:
    document = Package(name, data).main("document")
    if not (program := libreoffice.find()):
        whole = Draft()
        _read(WordReader(document, rendered=False), document, [whole], {})
        whole.gaps.append("Pages and layout are not shown, as LibreOffice is not installed.")
        return Document((whole.page(),), unit=None)

    # Rendering changes the trees, so it gets its own.
    copy = Package(name, data)
    for number, block in enumerate(blocks(copy.main("document").xml)):
        _bookmark(block, number)
    pages, bookmarks = rendering.render(program, copy, ".docx")
    drafts = [Draft(page.pictures, page.gaps) for page in pages]
    _read(WordReader(document, rendered=True), document, drafts, bookmarks)
    return Document(tuple(draft.page() for draft in drafts), "page")


def _read(reader: WordReader, document: Part, pages: list[Draft], found: dict[str, int]) -> None:
    margins = _unused_margins(document)
    page = 0
    section_start = last_row = None
    for number, block in enumerate(blocks(document.xml)):
        page = max(0, found.get(f"dog{number}", page))
        draft = reader.draft = pages[page]
        section_start = section_start or draft
        text = reader.block(document, block)
        row = (block.getparent(), page) if local(block) == "tr" else None
        draft.write(text, after="\n" if row and row == last_row else "\n\n")
        last_row = row
        for section in find_all(block, "pPr/sectPr"):
            reader.draft, section_start = section_start or draft, None
            _read_margins(reader, document, section, margins)
    reader.draft = section_start or pages[page]
    for section in find_all(document.xml, "body/sectPr"):
        _read_margins(reader, document, section, margins)


def _unused_margins(document: Part) -> set[str]:
    """The headers and footers for first or even pages that Word keeps but does not show."""
    settings = document.first("settings")
    shown = {
        "first": any(map(is_on, document.xml.iter("{*}titlePg"))),
        "even": is_on(find(settings.xml if settings else None, "evenAndOddHeaders")),
    }
    paths: dict[bool, set[str]] = {True: set(), False: set()}
    for reference in document.xml.iter("{*}headerReference", "{*}footerReference"):
        if part := document.follow(attribute(reference, "id")):
            paths[shown.get(attribute(reference, "type"), True)].add(part.path)
    return paths[False] - paths[True]


def _read_margins(reader: WordReader, document: Part, section: Element, seen: set[str]) -> None:
    """Write each header and footer once, on the first page of the section that brings it in."""
    for reference in section.iterchildren("{*}headerReference", "{*}footerReference"):
        part = document.follow(attribute(reference, "id"))
        if part and part.path not in seen:
            seen.add(part.path)
            label = local(reference).removesuffix("Reference")
            where = {"first": " of the first page", "even": " of even pages"}
            label += where.get(attribute(reference, "type"), "")
            reader.draft.write(marks.mark("aside", reader.story(part, part.xml)), label)


def _bookmark(block: Element, number: int) -> None:
    """Mark the block's first content, which may come after a page break."""
    namespace = f"{{{etree.QName(block).namespace}}}"
    names = ("t", "drawing", "pict", "object")
    content = next(block.iter(*(namespace + name for name in names), "{*}oMath"), None)
    if content is None:
        content = next(block.iter(namespace + "r"), None)
    if content is None:
        return
    place = content
    while (parent := place.getparent()) is not None and parent.tag != namespace + "p":
        place = parent
    if place.tag == namespace + "r" and place.find(namespace + "br") is not None:
        earlier = list(content.itersiblings(preceding=True))[::-1]
        if content.getparent() is place and any(local(child) == "br" for child in earlier):
            place.addprevious(before := place.makeelement(place.tag))
            before.extend(deepcopy(child) if local(child) == "rPr" else child for child in earlier)
    identity = {namespace + "id": str(_FIRST_BOOKMARK_ID + number)}
    start = {**identity, namespace + "name": f"dog{number}"}
    place.addprevious(place.makeelement(namespace + "bookmarkStart", start))
    place.addprevious(place.makeelement(namespace + "bookmarkEnd", identity))
