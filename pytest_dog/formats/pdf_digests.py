"""A digest for each page of a PDF, taken from what the page draws.

Pixels would differ with the machine's fonts. The page's bytes would differ after an edit to
another page, as exporters then renumber objects and cut each font down anew. So resources count
by their content, and glyphs by their font's name, their character and their width.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from io import BytesIO
from typing import Any

from pdfminer.pdfdocument import PDFDocument
from pdfminer.pdffont import PDFFont
from pdfminer.pdfinterp import PDFContentParser, PDFResourceManager
from pdfminer.pdfpage import PDFPage
from pdfminer.pdfparser import PDFParser
from pdfminer.pdftypes import PDFObjRef, PDFStream, dict_value, resolve1
from pdfminer.psexceptions import PSEOF
from pdfminer.psparser import PSKeyword, PSLiteral

from pytest_dog.formats import pdf
from pytest_dog.formats.pdf_layers import layer_settings

# Keys that lead to other pages, tell a position or a time, or say how bytes are stored.
_UNSEEN = {
    *("Parent", "P", "Kids", "Dest", "D", "Popup", "IRT", "StructParent", "StructParents"),
    *("Metadata", "PieceInfo", "LastModified", "M", "CreationDate", "NM", "Name", "Length", "DL"),
}
_RESOURCE_OF = {
    b"Do": "XObject",
    b"gs": "ExtGState",
    b"sh": "Shading",
    **dict.fromkeys((b"cs", b"CS"), "ColorSpace"),
    **dict.fromkeys((b"scn", b"SCN"), "Pattern"),
    **dict.fromkeys((b"BDC", b"DP"), "Properties"),
}
_SUBSET_TAG = re.compile(r"^[A-Z]{6}\+")


def page_digests(name: str, data: bytes) -> list[str]:
    with pdf.opened(name, data) as opened:
        count, gaps = len(opened), pdf.document_gaps(opened)
    # PDFium shows files that pdfminer cannot follow. Any edit to one changes all its digests.
    with suppress(Exception):
        document = PDFDocument(PDFParser(BytesIO(data)))
        digests = _PageDigests(document)
        found = [_hash([gaps, digests.of_page(page)]) for page in PDFPage.create_pages(document)]
        if len(found) == count:
            return found
    whole = sha256(data).hexdigest()
    return [_hash([whole, index]) for index in range(count)]


def _hash(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()


class _PageDigests:
    """Hashes the pages of one file, and each object that they share only once."""

    def __init__(self, document: PDFDocument) -> None:
        self._known: dict[int, str] = {}
        self._fonts = PDFResourceManager()
        self._glyphs: dict[tuple[PDFFont, int], object] = {}
        layers = layer_settings(document)
        self._layers = {
            reference.objid: state
            for state in ("ON", "OFF")
            for reference in resolve1(layers.get(state, []))
        }
        self._base_state = self._of(layers.get("BaseState"))

    def of_page(self, page: PDFPage) -> str:
        frame = [page.mediabox, page.cropbox, page.rotate, page.attrs.get("UserUnit")]
        extras = [page.attrs.get("Group"), page.annots]
        drawn = self._of_content(page.contents, page.resources)
        return _hash([self._of(frame), self._of(extras), self._base_state, drawn])

    def _of(self, value: Any, resources: Any = None) -> object:
        if isinstance(value, PDFObjRef):
            if value.objid not in self._known:
                self._known[value.objid] = "cycle"
                content = self._of(value.resolve(), resources)
                self._known[value.objid] = _hash([content, self._layers.get(value.objid)])
            return self._known[value.objid]
        if isinstance(value, PDFStream):
            own = value.attrs.get("Resources", resources)
            if "BBox" in value.attrs:
                facts = {k: v for k, v in value.attrs.items() if k not in ("Resources", "Filter")}
                return self._of(facts), self._of_content([value], own)
            return self._of(value.attrs), sha256(_stored(value)).hexdigest()
        if isinstance(value, dict):
            return self._of_dictionary(value)
        if isinstance(value, list | tuple):
            return [self._of(item) for item in value]
        return value.name if isinstance(value, PSLiteral | PSKeyword) else value

    def _of_dictionary(self, value: dict[str, Any]) -> object:
        if self._of(value.get("Type")) in ("Page", "Pages", "Catalog"):
            return "page"
        # `D` is a destination in an action, but a dash pattern or a setting anywhere else.
        is_action = self._of(value.get("S")) == "GoTo"
        unseen = _UNSEEN if is_action else _UNSEEN - {"D"}
        if self._of(value.get("Subtype")) in ("Text", "Stamp"):
            unseen -= {"Name"}
        facts = [(key, self._of(value[key])) for key in sorted(value) if key not in unseen]
        if "Parent" in value and (self._of(value.get("Subtype")) == "Widget" or "T" in value):
            facts.append(("field", self._of(value["Parent"])))
        return facts

    def _of_content(self, streams: list[Any], resources: Any) -> str:
        resources = dict_value(resources or {})
        digest = sha256()
        font: Any = None
        saved: list[Any] = []
        for operator, operands in _operations(streams):
            facts: object
            if operator == b"q":
                saved.append(font)
            elif operator == b"Q" and saved:
                font = saved.pop()
            if operator == b"Tf":
                font = dict_value(resources.get("Font", {})).get(operands[0].name)
                facts = self._font_name(font), operands[1:]
            elif operator in (b"Tj", b"TJ", b"'", b'"'):
                facts = self._of_text(font, operands)
            elif kind := _RESOURCE_OF.get(operator):
                named = dict_value(resources.get(kind, {}))
                facts = [self._of_operand(operand, named, resources) for operand in operands]
            else:
                facts = self._of(operands)
            digest.update(ascii((operator, facts)).encode())
        return digest.hexdigest()

    def _of_operand(self, operand: Any, named: dict[Any, Any], resources: Any) -> object:
        if isinstance(operand, PSLiteral):
            return self._of(named.get(operand.name, operand), resources)
        if isinstance(operand, dict):
            return self._of({key: value for key, value in operand.items() if key != "MCID"})
        return self._of(operand)

    def _font_name(self, reference: Any) -> object:
        font = dict_value(reference or {})
        if "CharProcs" in font:
            return self._of(font.get("FontMatrix"))
        if name := resolve1(font.get("BaseFont")):
            return _SUBSET_TAG.sub("", str(name.name))
        return self._of(reference)

    def _of_text(self, reference: Any, operand: Any) -> object:
        if isinstance(operand, list):
            return [self._of_text(reference, item) for item in operand]
        if not isinstance(operand, bytes):
            return self._of(operand)
        if not isinstance(reference, PDFObjRef):
            return operand, self._of(reference)
        font = self._fonts.get_font(reference.objid, dict_value(reference))
        return [self._of_glyph(reference, font, code) for code in font.decode(operand)]

    def _of_glyph(self, reference: PDFObjRef, font: PDFFont, code: int) -> object:
        if (font, code) not in self._glyphs:
            shape = self._shape(reference, font, code)
            self._glyphs[font, code] = shape, round(font.char_width(code), 5)
        return self._glyphs[font, code]

    def _shape(self, reference: PDFObjRef, font: PDFFont, code: int) -> object:
        """What tells this glyph from the font's others. Failing all else, the whole font."""
        facts = dict_value(reference)
        encoding, name = _encoding(facts, code)
        character = None
        if "ToUnicode" in facts and (characters := getattr(font, "unicode_map", None)):
            with suppress(KeyError):
                character = characters.get_unichr(code)
        if "CharProcs" in facts:
            drawing = dict_value(facts["CharProcs"]).get(name)
            return character, self._of_content([drawing] if drawing else [], facts.get("Resources"))
        if character and character.strip("\0\ufffd"):
            return character
        is_cut_down = "FontFile2" in font.descriptor or "FontFile3" in font.descriptor
        is_named = encoding and self._of(facts.get("Subtype")) == "Type1"
        if is_named or not (is_cut_down or font.is_multibyte()):
            return name or (code, encoding)
        return code, self._of(reference)


def _encoding(font: dict[str, Any], code: int) -> tuple[object, object]:
    """The name of a font's encoding, and the name that the font itself gives to `code`."""
    encoding = resolve1(font.get("Encoding"))
    if not isinstance(encoding, dict):
        return getattr(encoding, "name", None), None
    name, position = None, 0
    for entry in resolve1(encoding.get("Differences", [])):
        if isinstance(entry, PSLiteral):
            name = entry.name if position == code else name
            position += 1
        else:
            position = entry
    return getattr(resolve1(encoding.get("BaseEncoding")), "name", "own"), name


def _stored(stream: PDFStream) -> bytes:
    """The stream's bytes, still compressed if possible: a scan is a hundred times larger open."""
    if stream.rawdata is None or stream.decipher:
        return stream.get_data()
    return stream.rawdata


def _operations(streams: list[Any]) -> Iterator[tuple[bytes, list[Any]]]:
    operands: list[Any] = []
    with suppress(PSEOF):
        parser = PDFContentParser(streams)
        while True:
            _, token = parser.nextobject()
            if isinstance(token, PSKeyword):
                yield token.name, operands
                operands = []
            else:
                operands.append(token)
