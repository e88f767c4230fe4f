"""The text of Word's paragraphs and tables, with their notes, comments and drawings."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pytest_dog.formats import drawing, marks, omml, symbols
from pytest_dog.formats.docx_fields import DATE, PAGE_NUMBER, Fields
from pytest_dog.formats.docx_styles import WordStyles
from pytest_dog.formats.draft import Draft
from pytest_dog.formats.package import (
    Element,
    Part,
    attribute,
    children,
    find,
    find_all,
    first_within,
    is_on,
    local,
)

_CHARACTERS = {
    **dict.fromkeys(("tab", "ptab"), "\t"),
    **dict.fromkeys(("br", "cr"), "\n"),
    "noBreakHyphen": "-",
    **dict.fromkeys(("dayShort", "monthShort", "yearShort"), DATE),
    **dict.fromkeys(("dayLong", "monthLong", "yearLong"), DATE),
    "pgNum": PAGE_NUMBER,
}
_NOTES = {f"{kind}Reference": kind for kind in ("footnote", "endnote", "comment")}
_DRAWINGS = ("pic", "wsp", "wpc", "wgp", "lockedCanvas")
# Word allows 63 cells in a row. The grid has more columns where rows' borders do not line up.
_WIDEST_CELL = 256


class WordReader:
    """Reads a document once, in order. Pictures and gaps go to whichever `draft` is set."""

    def __init__(self, document: Part, *, rendered: bool) -> None:
        self.draft = Draft()
        self._rendered = rendered
        self._styles = WordStyles(document)
        self._notes = {
            (kind, attribute(note, "id")): (part, note)
            for kind in _NOTES.values()
            for part in document.all(f"{kind}s")
            for note in part.xml
        }
        self._prompts = {
            attribute(find(entry, "docPartPr/name")): "".join(
                text.text or "" for text in entry.iter("{*}t")
            )
            for glossary in document.all("glossaryDocument")
            for entry in find_all(glossary.xml, "docParts/docPart")
        }
        self._counts = Counter[str]()
        self._labels: dict[tuple[str, str], str] = {}
        self._fields = Fields()
        self._paragraph_style = ""
        #: Notes and text boxes, which wait for the end of their paragraph or row.
        self._asides: list[str] = []

    def block(self, part: Part, block: Element) -> str:
        """The text of one of the elements that `blocks` gives."""
        if local(block) == "altChunk":
            self.draft.miss("A part that was inserted in another format is not shown.")
            return marks.figure("inserted file")
        if local(block) == "sdt":
            return self._prompt(block)
        outer = self._asides, self._paragraph_style
        self._asides, self._paragraph_style = [], self._styles.style_of(block)
        if local(block) == "tr":
            text = marks.row(self._cells(part, block))
            if find(block, "trPr/del") is not None:
                text = _deleted(text)
        else:
            prefix, text = self._styles.prefix(block), self._inline(part, block).strip()
            text = text and marks.mark("label", prefix) + _in_control(_control_of(block), text)
        asides = self._asides
        self._asides, self._paragraph_style = outer
        return marks.lines([text, *asides])

    def story(self, part: Part, container: Element) -> str:
        return marks.lines(self.block(part, block) for block in blocks(container))

    def _cells(self, part: Part, row: Element) -> Iterator[str]:
        """A text for each column of the table's grid."""
        yield from [""] * _columns(find(row, "trPr/gridBefore"))
        for cell in _within(row, "tc"):
            across, down = find(cell, "tcPr/hMerge"), find(cell, "tcPr/vMerge")
            if across is not None and attribute(across) != "restart":
                yield marks.MERGED_LEFT
            elif down is not None and attribute(down) != "restart":
                yield marks.MERGED_UP
            else:
                yield self.story(part, cell)
            yield from [marks.MERGED_LEFT] * (_columns(find(cell, "tcPr/gridSpan")) - 1)

    def _inline(self, part: Part, element: Element) -> str:
        return marks.styled(self._run(part, child) for child in children(element))

    def _run(self, part: Part, element: Element) -> tuple[marks.Look, str]:
        if local(element) != "r":
            return marks.Look(), self._around_runs(part, element)
        look, font = self._styles.format_of(element, self._paragraph_style)
        with self._marking_asides(_hidden if look.hidden else str):
            text = "".join(self._in_run(part, child, font) for child in children(element))
        # A note's mark is raised, and its label says as much.
        is_note = any(local(child) in _NOTES for child in element)
        return marks.Look(hidden=look.hidden) if is_note else look, text

    def _around_runs(self, part: Part, element: Element) -> str:
        match name := local(element):
            case "fldSimple":
                self._fields.begin(attribute(element, "instr"))
                self._fields.separate()
                return self._inline(part, element) + self._fields.end(self.draft)
            case "oMath" | "oMathPara":
                return omml.equation(element)
            case "sdt":
                text = self._inline(part, element)
                return _in_control(element, text) if text else self._prompt(element)
            case "del" | "moveFrom":
                with self._marking_asides(_deleted):
                    return _deleted(self._inline(part, element))
            case "subDoc":
                self.draft.miss("A linked subdocument is not shown.")
        return "" if name.endswith("Pr") else _wrapped(part, element, self._inline(part, element))

    def _in_run(self, part: Part, element: Element, font: str) -> str:
        match name := local(element):
            case "t" | "delText":
                return self._fields.shown(symbols.as_drawn(element.text or "", font, self.draft))
            case "sym" | "symEx":
                character = chr(int(attribute(element, "char") or "20", 16))
                character = character.encode(errors="replace").decode()
                font = attribute(element, "font")
                return self._fields.shown(symbols.as_drawn(character, font, self.draft))
            case "drawing" | "pict" | "object":
                return self._drawing(part, element)
            case "fldChar" | "instrText" | "delInstrText":
                return self._fields.step(element, self.draft)
            case "ruby":
                base, reading = (
                    "".join(self._inline(part, side) for side in find_all(element, key))
                    for key in ("rubyBase", "rt")
                )
                return base + marks.mark("markup", f"({reading})")
            case "contentPart":
                self.draft.gaps.append("Handwriting is not read.")
        if name in _NOTES:
            return self._note(_NOTES[name], element)
        return _CHARACTERS.get(name) or self._around_runs(part, element)

    @contextmanager
    def _marking_asides(self, mark: Callable[[str], str]) -> Iterator[None]:
        """A note or a text box is hidden or deleted with the place that it belongs to."""
        earlier = len(self._asides)
        yield
        self._asides[earlier:] = map(mark, self._asides[earlier:])

    def _prompt(self, control: Element) -> str:
        """What Word shows in a content control that is empty."""
        name = attribute(find(control, "sdtPr/placeholder/docPart"))
        return marks.bracketed("placeholder", self._prompts.get(name, ""))

    def _note(self, kind: str, reference: Element) -> str:
        key = kind, attribute(reference, "id")
        # Taking the note out also stops one that refers to itself.
        if found := self._notes.pop(key, None):
            # A note with a mark of its own, such as an asterisk, takes no number.
            has_mark = attribute(reference, "customMarkFollows") in drawing.YES
            self._counts[kind] += not has_mark
            self._labels[key] = kind if has_mark else f"{kind} {self._counts[kind]}"
            text = self._aside(self._labels[key], *found)
            # A comment is about the document, and no part of its prose.
            self._asides.append(marks.mark("label", text) if kind == "comment" else text)
        if kind == "comment" or key not in self._labels:
            return ""
        return marks.label(self._labels[key], role="markup")

    def _aside(self, label: str, part: Part, container: Element) -> str:
        outer, self._fields = self._fields, Fields()
        text = self.story(part, container)
        self._fields = outer
        return text and f"{marks.label(label)} {text}"

    def _drawing(self, part: Part, element: Element) -> str:
        frame = find(element, "*/docPr")
        is_hidden = attribute(frame, "hidden") in drawing.YES
        with self._marking_asides(_hidden if is_hidden else str):
            text = self._drawn(part, element, drawing.alt_text(frame))
        look = marks.Look(hidden=is_hidden, address=drawing.address(part, frame))
        return marks.styled([(look, text)])

    def _drawn(self, part: Part, element: Element, alt: str) -> str:
        name = local(element)
        if name in ("pic", "wsp"):
            alt = drawing.alt_text(first_within(element, "cNvPr")) or alt
        alt = element.get("alt") or alt
        if name == "txbxContent":
            self._asides.append(self._aside("text box", part, element))
        elif name == "txBody":
            if text := drawing.paragraphs(self.draft, part, element):
                self._asides.append(f"{marks.label('text box')} {text}")
        elif name == "blip" or (name == "imagedata" and attribute(element, "id")):
            return drawing.picture(part, element, alt, self.draft, rendered=self._rendered)
        elif name in ("OLEObject", "objectEmbed", "objectLink", "control", "movie"):
            return drawing.embedded_object(alt, self.draft)
        elif name == "textpath":
            return marks.bracketed("drawn text", element.get("string", ""))
        elif name == "graphicData" and first_within(element, *_DRAWINGS) is None:
            self._asides.append(drawing.graphic(part, element, alt, self.draft))
        else:
            text = "".join(self._drawn(part, child, alt) for child in children(element))
            return text or (marks.figure("shape", alt) if name == "wsp" and alt else "")
        return ""


def blocks(container: Element) -> Iterator[Element]:
    """The paragraphs, table rows, inserted files and empty controls, out of whatever wraps them."""
    for child in children(container):
        is_empty_control = local(child) == "sdt" and find(child, "sdtContent/*") is None
        if is_empty_control or local(child) in ("p", "tr", "altChunk"):
            yield child
        else:
            yield from blocks(child)


def _within(container: Element, name: str) -> Iterator[Element]:
    for child in children(container):
        yield from [child] if local(child) == name else _within(child, name)


def _columns(count: Element | None) -> int:
    return min(int(attribute(count) or 0), _WIDEST_CELL)


def _control_of(paragraph: Element) -> Element | None:
    return next(paragraph.iterancestors("{*}sdt"), None)


def _in_control(control: Element | None, text: str) -> str:
    """The text of a content control, marked if nobody has filled it in."""
    is_prompt = is_on(find(control, "sdtPr/showingPlcHdr"))
    return marks.bracketed("placeholder", text) if is_prompt else text


def _deleted(text: str) -> str:
    return text if marks.is_blank(text) else marks.mark("markup", f"[deleted: {text}]")


def _hidden(text: str) -> str:
    return marks.styled([(marks.Look(hidden=True), text)])


def _wrapped(part: Part, element: Element, text: str) -> str:
    """`text`, with what the element around it means."""
    match "" if marks.is_blank(text) else local(element):
        case "ins" | "moveTo":
            return marks.bracketed("inserted", text, "markup")
        case "hyperlink" if address := part.address(attribute(element, "id")):
            anchor = attribute(element, "anchor")
            return marks.linked(text, f"{address}{anchor and '#'}{anchor}")
    return text
