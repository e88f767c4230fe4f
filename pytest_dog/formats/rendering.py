"""Pictures of an Office file's pages, made from a copy that refers to nothing outside itself."""

import re
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from lxml import etree

from pytest_dog.formats import libreoffice, pdf
from pytest_dog.formats.document import Page
from pytest_dog.formats.package import Element, Package, attribute, local

_FETCHING_FIELD = re.compile(r"\s*(INCLUDE|IMPORT|DDE|LINK|DATABASE)", re.IGNORECASE)
_OUTWARD_SVG = re.compile(rb"""href\s*=\s*["'](?!#|data:)""")
_FONT_NAME = re.compile(rb'(?: typeface|:ascii|:hAnsi|:eastAsia|:cs)="([^"]+)"')
# LibreOffice's bullets, and the fonts that have the same widths as Office's usual ones.
_STAND_INS = ("opensymbol", "liberation", "carlito", "caladea")
_REPLACED_FONT = (
    "A font that is not installed was replaced, so lines may break elsewhere in Office."
)
# Files within the file, which have links of their own. What a page shows of one is its preview.
_NESTED = ("aFChunk", "package", "oleObject", "vbaProject")


def render(program: Path, package: Package, suffix: str) -> tuple[list[Page], dict[str, int]]:
    """The pages, and the index of each bookmark's page. This changes the package's XML trees."""
    label = "the slide" if suffix == ".pptx" else "the page"
    printed = libreoffice.to_pdf(program, package.name, suffix, _sealed(package))
    wanted = _wanted_fonts(package)
    pages = []
    with pdf.opened(package.name, printed) as opened:
        for index, picture in enumerate(pdf.render(opened, label)):
            is_true = all(_plain(font).startswith(wanted) for font in pdf.fonts(opened, index))
            pages.append(Page("", (picture,), () if is_true else (_REPLACED_FONT,)))
        return pages, pdf.destinations(opened)


def _wanted_fonts(package: Package) -> tuple[str, ...]:
    parts = (package.read(path) for path in package.entries if path.endswith(".xml"))
    names = {name for part in parts for name in _FONT_NAME.findall(part)}
    return (*_STAND_INS, *filter(None, (_plain(name.decode(errors="ignore")) for name in names)))


def _plain(font: str) -> str:
    return re.sub(r"^[a-z]{6}\+|[^a-z]", "", font.lower())


def _sealed(package: Package) -> bytes:
    with ZipFile(copy := BytesIO(), "w") as archive:
        for path, entry in package.entries.items():
            part = package.part(path)
            data = part.data
            if path.endswith(".rels"):
                part.xml[:] = [link for link in part.xml if _is_inward(link)]
            elif path.endswith(".svg") and _OUTWARD_SVG.search(data):
                data = b'<svg xmlns="http://www.w3.org/2000/svg"/>'
            elif path.endswith(".xml") and (b"instrText" in data or b"fldSimple" in data):
                _freeze_fields(part.xml)
            if part.tree is not None:
                data = etree.tostring(part.tree, encoding="UTF-8", xml_declaration=True)
            archive.writestr(entry.filename, data)
    return copy.getvalue()


def _is_inward(link: Element) -> bool:
    kind = link.get("Type", "").rpartition("/")[2]
    is_outside = link.get("TargetMode") == "External" or ":" in link.get("Target", "")
    return kind == "hyperlink" or not (is_outside or kind in _NESTED)


def _freeze_fields(root: Element) -> None:
    """Blank the Word fields that would load something, and so leave their last result."""
    code: list[Element] = []
    for element in root.iter("{*}fldSimple", "{*}fldChar", "{*}instrText"):
        if local(element) == "instrText":
            code.append(element)
        elif local(element) == "fldChar":
            if _FETCHING_FIELD.match("".join(piece.text or "" for piece in code)):
                for piece in code:
                    piece.text = ""
            code = []
        elif _FETCHING_FIELD.match(attribute(element, "instr")):
            element.attrib.update(dict.fromkeys(element.keys(), ""))
