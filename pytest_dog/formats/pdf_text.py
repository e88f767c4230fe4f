"""A PDF page's text layer, with the raised, lowered and struck text that only its layout tells."""

import ctypes
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby, pairwise
from math import hypot
from operator import attrgetter
from typing import Literal

import pypdfium2 as pdfium
from msgspec import Struct
from pypdfium2 import raw

from pytest_dog.formats import marks
from pytest_dog.formats.draft import Draft

#: Left, bottom, right and top.
Box = tuple[float, float, float, float]

_GARBLED = "Some of the page's text layer may be garbled; its picture is reliable."
# Fewer unknown characters in a row are a bullet or part of a formula, and no lost words.
_DOUBTFUL_WORDS = re.compile(r"(?:[?!] *){6,}")
_THICKEST_LINE = 2.5
#: How far outside the page a character can start, and still reach into it.
_OVERHANG = 20
# Each is compared with all the text at its height.
_MOST_LINES = 5000
_LONGEST_SCRIPT = 24
_BULLETS = "-–•·▪■●○◦*"


class _Character(Struct):
    """A character with its index in the text layer, and the point at which it is set."""

    index: int
    text: str
    x: float
    y: float
    position: Literal["", "^", "_"] = ""
    struck: bool = False
    hidden: bool = False


def read(page: pdfium.PdfPage, strikes: list[Box], draft: Draft) -> str:
    """The page's text. `strikes` are the areas that annotations strike out."""
    with closing(page.get_textpage()) as layer:
        characters = list(_characters(layer))
        doubts = "".join(_doubt(layer, character) for character in characters)
        if any("!" in words for words in _DOUBTFUL_WORDS.findall(doubts)):
            draft.miss(_GARBLED)
        elif doubts.strip(". "):
            draft.gaps.append(_GARBLED)
        _find_scripts(layer, characters)
        if len(lines := set(_lines(page))) + len(strikes) <= _MOST_LINES:
            _find_strikes(layer, characters, lines, strikes)
        elif characters:
            draft.gaps.append("The page has so many lines that only its picture shows struck text.")
    _find_cropped(characters, page.get_bbox())
    runs = groupby(characters, attrgetter("position", "struck", "hidden"))
    return marks.styled(
        (marks.Look(*look), _whole("".join(character.text for character in run)))
        for look, run in runs
    )


def _characters(layer: pdfium.PdfTextPage) -> Iterator[_Character]:
    x, y = ctypes.c_double(), ctypes.c_double()
    for index in range(layer.count_chars()):
        code = raw.FPDFText_GetUnicode(layer.raw, index)
        if code in (2, 0xFFFE) and raw.FPDFText_IsHyphen(layer.raw, index):
            text = "-\n"  # PDFium drops the line break after a hyphen.
        else:
            text = "" if code == 13 else chr(code) if 0 < code <= 0x10FFFF else "\ufffd"
        raw.FPDFText_GetCharOrigin(layer.raw, index, x, y)
        yield _Character(index, text, x.value, y.value)


def _whole(text: str) -> str:
    """With the halves of each surrogate pair joined."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _doubt(layer: pdfium.PdfTextPage, character: _Character) -> str:
    """`!` for an unknown character, `?` for one that is guessed, and else a space or a dot."""
    if not (text := character.text.strip()):
        return " "
    if text == "\ufffd" or unicodedata.category(text[0]) in ("Cc", "Co"):
        return "!"
    if not raw.FPDFText_HasUnicodeMapError(layer.raw, character.index):
        return "."
    # PDFium takes the code for the character. That is mostly right in a Type 3 font, as plotting
    # programs and old TeX make them, and such a font has no font program.
    font = raw.FPDFTextObj_GetFont(raw.FPDFText_GetTextObject(layer.raw, character.index))
    raw.FPDFFont_GetFontData(font, None, 0, size := ctypes.c_size_t())
    return "!" if size.value else "?"


def _frame(layer: pdfium.PdfTextPage, character: _Character) -> tuple[float, float, float]:
    """A character's size on the page, and the direction of its baseline."""
    raw.FPDFText_GetMatrix(layer.raw, character.index, matrix := raw.FS_MATRIX())
    size = abs(raw.FPDFText_GetFontSize(layer.raw, character.index)) * hypot(matrix.c, matrix.d)
    length = hypot(matrix.a, matrix.b) or 1
    return size, matrix.a / length, matrix.b / length


def _find_scripts(layer: pdfium.PdfTextPage, characters: list[_Character]) -> None:
    """Mark the short runs that are smaller than the text just before them, and off its baseline."""
    visible = [character for character in characters if character.text.strip()]
    at = 1
    while at < len(visible):
        base, start = visible[at - 1], at
        if visible[at].y != base.y and base.text not in _BULLETS:
            frame = _frame(layer, base)
            while at < len(visible) and (
                position := _position(layer, visible[at], visible[at - 1], base, frame)
            ):
                visible[at].position = position
                at += 1
            if at - start > _LONGEST_SCRIPT:
                for character in visible[start:at]:
                    character.position = ""
            elif at > start:
                _rejoin(layer, characters, visible[start - 1 : at + 1])
        at += 1


def _position(
    layer: pdfium.PdfTextPage,
    character: _Character,
    previous: _Character,
    base: _Character,
    frame: tuple[float, float, float],
) -> Literal["", "^", "_"]:
    size, across, up = frame
    rise = (character.y - base.y) * across - (character.x - base.x) * up
    advance = (character.x - previous.x) * across + (character.y - previous.y) * up
    if not (0.08 * size < abs(rise) and -0.4 * size < rise < 0.65 * size):
        return ""
    is_beside = -2 * size < advance < 1.3 * size and (advance > 0 or previous is not base)
    is_script = is_beside and _frame(layer, character)[0] < 0.88 * size
    return "" if not is_script else "^" if rise > 0 else "_"


def _rejoin(layer: pdfium.PdfTextPage, characters: list[_Character], run: list[_Character]) -> None:
    """Mend the white space in a script and its neighbours. PDFium takes a script for a new line."""
    size = _frame(layer, run[0])[0]
    for before, after in pairwise(run):
        on_this_line = abs(after.y - run[0].y) < 0.65 * size
        for space in characters[before.index + 1 : after.index]:
            if space.text == "\n" and on_this_line:
                reach = layer.get_charbox(before.index, loose=True)[2]
                space.text = " " if after.x - reach > 0.15 * size else ""
            space.position = before.position if before.position == after.position else ""


def _find_cropped(characters: list[_Character], page: Box) -> None:
    """Mark the text that is well outside the page. White space goes with what is before it."""
    left, bottom, right, top = page
    is_outside = False
    for each in characters:
        if each.text.strip():
            is_outside = (
                max(left - each.x, bottom - each.y, each.x - right, each.y - top) > _OVERHANG
            )
        each.hidden = is_outside


def _lines(page: pdfium.PdfPage) -> Iterator[Box]:
    """The thin, level lines that the page draws."""
    for path in page.get_objects(filter=[raw.FPDF_PAGEOBJ_PATH], max_depth=1):
        left, bottom, right, top = path.get_bounds()
        if top - bottom < _THICKEST_LINE < right - left:
            yield left, bottom, right, top


def _find_strikes(
    layer: pdfium.PdfTextPage, characters: list[_Character], lines: set[Box], strikes: list[Box]
) -> None:
    """Mark the text under an annotation, and that through which a line of its own length runs."""
    if not lines and not strikes:
        return
    visible = sorted((each for each in characters if each.text.strip()), key=lambda each: each.y)
    heights = [character.y for character in visible]

    def within(left: float, bottom: float, right: float, top: float) -> list[_Character]:
        level = visible[bisect_left(heights, bottom) : bisect_right(heights, top)]
        return [character for character in level if left - 1 <= character.x < right - 1.5]

    struck = [character for area in strikes for character in within(*area)]
    for left, bottom, right, top in lines:
        middle = (bottom + top) / 2
        crossed = [
            character
            for character in within(left, middle - 14, right, middle - 1)
            if 0.18 < (middle - character.y) / (_frame(layer, character)[0] or 1) < 0.42
        ]
        boxes = [layer.get_charbox(character.index, loose=True) for character in crossed]
        if sum(box[2] - box[0] for box in boxes) > 0.65 * (right - left):
            struck += crossed
    for character in struck:
        character.struck = True
    # The spaces between struck words belong to them.
    indexes = sorted(character.index for character in struck)
    for before, after in pairwise(indexes):
        between = characters[before + 1 : after]
        if not any(character.text.strip() for character in between):
            for space in between:
                space.struck = True
