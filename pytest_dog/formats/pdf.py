"""PDF: the text and a picture of each page."""

import ctypes
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from pytest_dog.core.errors import DogError
from pytest_dog.formats import image, marks, pdf_text
from pytest_dog.formats.document import Document, Page, Picture, TooLarge
from pytest_dog.formats.draft import Draft
from pytest_dog.formats.pdf_layers import has_hidden_layer

MAX_PAGES = 1000
MAX_PICTURE_BYTES = 256 * 1024 * 1024
_LONGEST_EDGE = 1400
# A scanner or an archive may stamp a few words of real text on a scan.
_WORDS_OF_A_STAMP = 8
_XFA = "The PDF is an XFA form, whose real content is not shown."
_HIDDEN_LAYER = "The PDF has a hidden layer: only the picture tells which text a reader sees."
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_UNSHOWN = {
    raw.FPDF_ANNOT_FILEATTACHMENT: "An attached file is not shown.",
    raw.FPDF_ANNOT_SOUND: "A sound is not played.",
    raw.FPDF_ANNOT_THREED: "A 3D model is not shown.",
    **dict.fromkeys(
        (raw.FPDF_ANNOT_MOVIE, raw.FPDF_ANNOT_SCREEN, raw.FPDF_ANNOT_RICHMEDIA),
        "A video or sound is not played.",
    ),
}

# PDFium allows one call at a time, even on different documents. So every object is also closed
# under this lock, and none is left to the garbage collector.
_LOCK = threading.Lock()


def convert(name: str, data: bytes) -> Document:
    with opened(name, data) as pdf:
        gaps = document_gaps(pdf) + [_HIDDEN_LAYER] * has_hidden_layer(data)
        pictures = render(pdf, "the page")
        pages = tuple(_read(pdf, index, picture, gaps) for index, picture in enumerate(pictures))
    return Document(pages, "page")


@contextmanager
def opened(name: str, data: bytes) -> Iterator[pdfium.PdfDocument]:
    with _LOCK:
        try:
            pdf = pdfium.PdfDocument(data)
        except pdfium.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise DogError(f"{name} is encrypted. Save a copy without a password.") from None
            raise
        with closing(pdf):
            check_length(len(pdf))
            pdf.init_forms()
            yield pdf


def check_length(pages: int) -> None:
    if pages > MAX_PAGES:
        raise TooLarge(f"it has {pages:,} pages, and the limit is {MAX_PAGES:,}")


def render(pdf: pdfium.PdfDocument, label: str) -> list[Picture]:
    pictures = []
    total = 0
    for index in range(len(pdf)):
        with closing(pdf[index]) as page:
            scale = (_LONGEST_EDGE - 0.5) / max(page.get_size())
            # Pillow takes this layout of pixels as it is, and converts any other.
            with closing(page.render(scale=scale, rev_byteorder=True, prefer_bgrx=True)) as bitmap:
                pictures.append(image.encode(label, bitmap.to_pil(), lossless=False))
        total += len(pictures[-1].data)
        if total > MAX_PICTURE_BYTES:
            raise TooLarge(f"the pictures of its pages take over {MAX_PICTURE_BYTES >> 20} MiB")
    return pictures


def document_gaps(pdf: pdfium.PdfDocument) -> list[str]:
    """The gaps of every page. They are in the pages' digests, so their wording must not change."""
    gaps = []
    if pdf.count_attachments():
        gaps.append("Files attached to the PDF are not shown.")
    if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
        gaps.append(_XFA)
    return gaps


def fonts(pdf: pdfium.PdfDocument, index: int) -> set[str]:
    """The names of the fonts that a page is set in."""
    with closing(pdf[index]) as page:
        texts = page.get_objects(filter=[raw.FPDF_PAGEOBJ_TEXT])
        names = {_fetch(_font_name, raw.FPDFTextObj_GetFont(text)) for text in texts}
    return {name.rstrip(b"\0").decode(errors="replace") for name in names} - {""}


def _font_name(font: object, buffer: Any, size: int) -> int:
    return int(raw.FPDFFont_GetBaseFontName(font, ctypes.cast(buffer, ctypes.c_char_p), size))


def destinations(pdf: pdfium.PdfDocument) -> dict[str, int]:
    """The index of the page that each named destination is on."""
    found = {}
    for index in range(raw.FPDF_CountNamedDests(pdf)):
        name, size = ctypes.create_string_buffer(256), ctypes.c_long(256)
        if (place := raw.FPDF_GetNamedDest(pdf, index, name, size)) and size.value > 0:
            found[_utf16(name.raw[: size.value])] = raw.FPDFDest_GetDestPageIndex(pdf, place)
    return found


def _read(pdf: pdfium.PdfDocument, index: int, picture: Picture, gaps: list[str]) -> Page:
    draft = Draft([picture], gaps)
    if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
        draft.miss(_XFA)
    with closing(pdf[index]) as page:
        notes = []
        strikes: list[pdf_text.Box] = []
        for number in range(raw.FPDFPage_GetAnnotCount(page)):
            if annotation := raw.FPDFPage_GetAnnot(page, number):
                if gap := _UNSHOWN.get(raw.FPDFAnnot_GetSubtype(annotation)):
                    draft.gaps.append(gap)
                look = marks.Look(hidden=bool(raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN))
                notes.append(marks.styled([(look, _note(pdf, annotation))]))
                strikes += _struck_areas(annotation)
                raw.FPDFPage_CloseAnnot(annotation)
        draft.write(text := pdf_text.read(page, strikes, draft))
        if marks.is_blank(text):
            if raw.FPDFPage_CountObjects(page) and not image.is_white(picture):
                draft.miss("The page has no text layer, so only its picture shows what it says.")
        elif len(text.split()) <= _WORDS_OF_A_STAMP and _is_one_image(page):
            draft.miss("The page may be a scan, so only its picture shows all that it says.")
        draft.write(marks.lines(dict.fromkeys(notes)))
    return draft.page()


def _is_one_image(page: pdfium.PdfPage) -> bool:
    width, height = page.get_size()
    boxes = (each.get_bounds() for each in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(area > 0.75 * width * height)


def _struck_areas(annotation: Any) -> Iterator[pdf_text.Box]:
    if raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_STRIKEOUT:
        for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
            raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad := raw.FS_QUADPOINTSF())
            xs, ys = ([getattr(quad, f"{axis}{corner}") for corner in "1234"] for axis in "xy")
            yield min(xs), min(ys), max(xs), max(ys)


def _note(pdf: pdfium.PdfDocument, annotation: Any) -> str:
    """What a link, form field or comment holds, which is in no text layer."""
    match raw.FPDFAnnot_GetSubtype(annotation):
        case raw.FPDF_ANNOT_LINK:
            action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
            address = _fetch(raw.FPDFAction_GetURIPath, pdf, action).rstrip(b"\0")
            return marks.label("link", address.decode(errors="replace")) if address else ""
        case raw.FPDF_ANNOT_WIDGET if pdf.formenv:
            field = _utf16(_fetch(raw.FPDFAnnot_GetFormFieldName, pdf.formenv, annotation))
            value = _utf16(_fetch(raw.FPDFAnnot_GetFormFieldValue, pdf.formenv, annotation))
            name = marks.mark("label", f"{field} = ")
            return marks.bracketed("form field", name + " ".join(value.split()))
        case raw.FPDF_ANNOT_POPUP:
            return ""
    comment = _utf16(_fetch(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"))
    if raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_FREETEXT:
        return marks.bracketed("text box", " ".join(comment.split()))
    return marks.label("comment", comment) if comment else ""


def _fetch(function: Callable[..., int], *arguments: object) -> bytes:
    """Call a PDFium function once for the size of its answer, and again for the answer."""
    size = function(*arguments, None, 0)
    buffer = (raw.FPDF_WCHAR * (size // 2 + 1))()
    function(*arguments, buffer, size)
    return bytes(buffer)[:size]


def _utf16(data: bytes) -> str:
    return data.decode("utf-16-le", "replace").rstrip("\0")
