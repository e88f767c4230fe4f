"""Word: all of the text, on the pages that LibreOffice lays it out on.

A Word file has no pages. So the copy that is rendered gets a bookmark at the start of every
paragraph and table row, and the PDF says which page each one fell on.
"""

from copy import deepcopy

from lxml import etree

from pytest_dog.objects.document import Document
from pytest_dog.objects.formats import libreoffice, rendering
from pytest_dog.objects.formats.docx_text import Reader, blocks
from pytest_dog.objects.formats.draft import Draft
from pytest_dog.objects.formats.package import Element, Package, Part, attribute, local

_FIRST_BOOKMARK_ID = 1_000_000


def convert(name: str, data: bytes) -> Document:
    package = Package(name, data)
    document = package.main("document")
    elements = list(blocks(document.xml))
    if not (program := libreoffice.find()):
        whole = Draft()
        _read(document, [(element, whole) for element in elements], rendered=False)
        whole.gaps.append("Pages and layout are not shown, as LibreOffice is not installed.")
        return Document((whole.page(),), unit=None)

    # Rendering changes the trees, so it gets its own.
    copy = Package(name, data)
    for number, element in enumerate(blocks(copy.main("document").xml)):
        _bookmark(element, number)
    rendered = rendering.render(program, copy, ".docx", "the page")
    drafts = [Draft() for _ in rendered.pictures]
    for draft, picture in zip(drafts, rendered.pictures, strict=True):
        draft.pictures.append(picture)
    placed = []
    page = 0
    for number, element in enumerate(elements):
        page = max(0, rendered.bookmarks.get(f"dog{number}", page))
        placed.append((element, drafts[page]))
    _read(document, placed, rendered=True)
    return Document(tuple(draft.page() for draft in drafts), "page")


def _read(document: Part, placed: list[tuple[Element, Draft]], *, rendered: bool) -> None:
    reader = Reader(document, rendered=rendered)
    margins: set[str] = set()
    section_start = previous = None
    for element, draft in placed:
        reader.draft = draft
        section_start = section_start or draft
        text = reader.block(document, element)
        if local(element) == "tr" and previous == (element.getparent(), draft):
            draft.blocks[-1] += f"\n{text}"
        else:
            draft.write(text)
        previous = (element.getparent(), draft) if local(element) == "tr" else None
        sections = element.findall("{*}pPr/{*}sectPr")
        if element is placed[-1][0]:
            sections += document.xml.findall("{*}body/{*}sectPr")
        for section in sections:
            reader.draft = section_start or draft
            _read_margins(reader, document, section, margins)
            section_start = None


def _read_margins(reader: Reader, document: Part, section: Element, seen: set[str]) -> None:
    """Write each header and footer once, on the first page of the section that brings it in."""
    for reference in section.iterchildren("{*}headerReference", "{*}footerReference"):
        part = document.follow(attribute(reference, "id"))
        if part and part.path not in seen:
            seen.add(part.path)
            label = local(reference).removesuffix("Reference")
            where = {"first": " of the first page", "even": " of even pages"}
            label += where.get(attribute(reference, "type"), "")
            reader.draft.write(reader.story(part, part.xml), label)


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
