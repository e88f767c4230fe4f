"""The text of Word's paragraphs and tables, with their notes, comments and drawings."""

import re
from collections.abc import Iterator

from msgspec import Struct

from pytest_dog.formats import drawing
from pytest_dog.formats.docx_styles import Styles
from pytest_dog.formats.draft import Draft, row, tag
from pytest_dog.formats.package import (
    Element,
    Part,
    attribute,
    children,
    find,
    find_all,
    first_within,
    local,
)

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_CHANGES = {"ins": "inserted", "moveTo": "inserted", "del": "deleted", "moveFrom": "deleted"}
_NOTES = {f"{kind}Reference": kind for kind in ("footnote", "endnote", "comment")}
_PAGE_FIELD = re.compile(r"\s*PAGE\b")
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s+"([^"]+)"')
_PAGE_NUMBER = "‹page number›"


class _Field(Struct):
    """A field whose end has not been reached."""

    code: str = ""
    has_result: bool = False


class WordReader:
    """Reads a document once, in order. Pictures and gaps go to whichever `draft` is set."""

    def __init__(self, document: Part, *, rendered: bool) -> None:
        self.draft = Draft()
        self._rendered = rendered
        self._styles = Styles(document)
        self._notes = {
            (kind, attribute(note, "id")): (part, note)
            for kind in _NOTES.values()
            for part in document.all(f"{kind}s")
            for note in part.xml
        }
        self._numbers = dict.fromkeys(_NOTES.values(), 0)
        self._fields: list[_Field] = []
        #: Notes and text boxes, which wait for the end of their paragraph or row.
        self._asides: list[str] = []

    def block(self, part: Part, block: Element) -> str:
        """The text of one of the elements that `blocks` gives."""
        if local(block) == "altChunk":
            self.draft.gaps.append("A part that was inserted in another format is not shown.")
            return tag("inserted file")
        outer, self._asides = self._asides, []
        if local(block) == "tr":
            text = row([self.story(part, cell) for cell in _within(block, "tc")])
        else:
            prefix, text = self._styles.prefix(block), self._inline(part, block).strip()
            text = text and prefix + text
        asides, self._asides = self._asides, outer
        return "\n".join(filter(None, [text, *asides]))

    def story(self, part: Part, container: Element) -> str:
        return "\n".join(filter(None, (self.block(part, block) for block in blocks(container))))

    def _inline(self, part: Part, element: Element) -> str:
        return "".join(self._piece(part, child) for child in children(element))

    def _piece(self, part: Part, element: Element) -> str:
        name = local(element)
        if name.endswith("Pr"):
            return ""
        if name in ("t", "delText"):
            # The result of a field within another's code is not shown, nor a saved page number.
            shown = (f.has_result and not _PAGE_FIELD.match(f.code) for f in self._fields)
            return (element.text or "") if all(shown) else ""
        if name in _CHARACTERS:
            return _CHARACTERS[name]
        if name in _NOTES:
            return self._note(_NOTES[name], attribute(element, "id"))
        if name in ("drawing", "pict", "object"):
            return self._drawn(part, element, "")
        if name in ("fldChar", "instrText"):
            return self._field(element)
        if name == "oMath":
            return tag("equation", drawing.equation(element))
        if name == "sym":
            return tag("symbol")
        if name == "subDoc":
            self.draft.gaps.append("A linked subdocument is not shown.")
        return _marked(part, element, self._inline(part, element))

    def _field(self, element: Element) -> str:
        step = attribute(element, "fldCharType")
        if step == "begin":
            self._fields.append(_Field())
            if (box := find(element, "ffData/checkBox")) is not None:
                state = find(box, "default" if find(box, "checked") is None else "checked")
                return "☒" if _is_on(state) else "☐"
        elif self._fields and step == "end":
            code = self._fields.pop().code
            if link := _LINK_FIELD.match(code):
                return " " + tag("link", link[1])
            return _PAGE_NUMBER if _PAGE_FIELD.match(code) else ""
        elif self._fields and step == "separate":
            self._fields[-1].has_result = True
        elif self._fields:
            self._fields[-1].code += element.text or ""
        return ""

    def _note(self, kind: str, note_id: str) -> str:
        # Taking the note out also stops one that refers to itself.
        if not (found := self._notes.pop((kind, note_id), None)):
            return ""
        self._numbers[kind] += 1
        label = f"{kind} {self._numbers[kind]}"
        self._aside(label, *found)
        return "" if kind == "comment" else tag(label)

    def _aside(self, label: str, part: Part, container: Element) -> None:
        outer, self._fields = self._fields, []
        if text := self.story(part, container):
            self._asides.append(f"{tag(label)} {text}")
        self._fields = outer

    def _drawn(self, part: Part, element: Element, alt: str) -> str:
        name = local(element)
        if name in ("inline", "anchor"):
            alt = drawing.alt_text(find(element, "docPr"))
        elif name in ("pic", "wsp"):
            alt = drawing.alt_text(first_within(element, "cNvPr")) or alt
        alt = element.get("alt") or alt
        if name == "txbxContent":
            self._aside("text box", part, element)
        elif name == "txBody":
            self._asides.append(f"{tag('text box')} {drawing.paragraphs(part, element)}")
        elif name == "blip" or (name == "imagedata" and attribute(element, "id")):
            return drawing.picture(part, element, alt, self.draft, rendered=self._rendered)
        elif name == "OLEObject":
            return drawing.embedded_object(alt, self.draft)
        elif name == "textpath" and element.get("string"):
            return tag("drawn text", element.get("string"))
        elif name == "graphicData" and first_within(element, "pic", "wsp", "wpc", "wgp") is None:
            self._asides.append(drawing.graphic(part, element, alt, self.draft))
        else:
            text = "".join(self._drawn(part, child, alt) for child in children(element))
            return text or (tag("shape", alt) if name == "wsp" and alt else "")
        return ""


def blocks(container: Element) -> Iterator[Element]:
    """The paragraphs, table rows and inserted files, out of whatever wraps them."""
    return _within(container, "p", "tr", "altChunk")


def _within(container: Element, *names: str) -> Iterator[Element]:
    for child in children(container):
        if local(child) in names:
            yield child
        else:
            yield from _within(child, *names)


def _marked(part: Part, element: Element, text: str) -> str:
    """`text`, with what the element around it means."""
    name = local(element)
    if name == "fldSimple" and _PAGE_FIELD.match(attribute(element, "instr")):
        return _PAGE_NUMBER
    if not text.strip():
        return text
    if name in _CHANGES:
        return f"[{_CHANGES[name]}: {text}]"
    if name == "hyperlink" and (address := part.address(attribute(element, "id"))):
        anchor = attribute(element, "anchor")
        return f"[{text}]({address}{anchor and '#'}{anchor})"
    if name == "rt":
        return f"({text})"
    for style in find_all(element, "rPr"):
        if _is_on(find(style, "vanish")):
            return f"[hidden: {text}]"
        if _is_on(find(style, "strike")):
            return f"~~{text}~~"
        if attribute(find(style, "vertAlign")) == "superscript" and text.isdecimal():
            return f"^{text}"
    return text


def _is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch) not in ("0", "false", "off")
