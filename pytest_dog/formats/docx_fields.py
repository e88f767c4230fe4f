"""Word's fields. Most keep the text that they show, and the rest show their code or settings."""

import re

from msgspec import Struct

from pytest_dog.formats import marks, symbols
from pytest_dog.formats.draft import Draft
from pytest_dog.formats.package import Element, attribute, find, find_all, is_on

PAGE_NUMBER = marks.mark("label", "‹page number›")
DATE = marks.mark("label", "‹date›")
#: What stands for a field that was saved without its text, which Word then works out.
_STAND_INS = {
    "PAGE": PAGE_NUMBER,
    **dict.fromkeys(("NUMPAGES", "SECTIONPAGES"), marks.mark("label", "‹page count›")),
    **dict.fromkeys(("DATE", "TIME", "CREATEDATE", "SAVEDATE"), DATE),
    **dict.fromkeys(
        ("AUTONUM", "AUTONUMLGL", "AUTONUMOUT", "LISTNUM", "SEQ", "SECTION", "PAGEREF"),
        marks.mark("label", "‹number›"),
    ),
    "TOC": marks.label("table of contents", "not filled in yet"),
}
_LONGEST_CODE = 10_000
_LINK = re.compile(r'\s*HYPERLINK\s+"?([^\s"\\](?:[^"]*(?=")|\S*))"?(?:\s+\\l\s+"([^"]+)")?', re.I)
_SYMBOL = re.compile(r'\s*SYMBOL\s+(0x[\da-f]{1,4}|\d{1,4})\b(?:.*?\\f\s*"([^"]+)")?', re.I)


class _Field(Struct):
    """A field, as far as it has been read."""

    #: Whether the field around it, if there is one, shows it.
    is_shown: bool
    code: str = ""
    #: A form field's settings.
    form: Element | None = None
    #: Whether what follows is the text that it was saved with, and that is shown.
    in_result: bool = False
    has_text: bool = False

    def kind(self) -> str:
        return "".join(self.code.split(None, 1)[:1]).upper()

    def ending(self, draft: Draft) -> str:
        """What follows the field's saved text, or stands for it if it has none."""
        if link := _LINK.match(self.code):
            address = "#".join(filter(None, link.groups()))
            return marks.mark("markup", " " + marks.label("link", address))
        if self.has_text:
            return ""
        words = self.code.split(None, 2)
        match kind := self.kind():
            case "MACROBUTTON" | "GOTOBUTTON":
                return "".join(words[2:]).strip()
            case "FORMCHECKBOX":
                state = find(self.form, "checkBox/checked")
                state = find(self.form, "checkBox/default") if state is None else state
                return "☒" if is_on(state) else "☐"
            case "FORMDROPDOWN":
                return marks.bracketed("drop-down", self._choice(), "markup")
            case "SYMBOL" if found := _SYMBOL.match(self.code):
                code = int(found[1], 16 if "x" in found[1].lower() else 10)
                character = chr(code) if chr(code).isprintable() or code < 256 else "\ufffd"
                return symbols.as_drawn(character, found[2] or "", draft)
            case "EQ":
                return marks.figure("equation", " ".join(words[1:]))
        return _STAND_INS.get(kind, "")

    def _choice(self) -> str:
        entries = dict(enumerate(map(attribute, find_all(self.form, "ddList/listEntry"))))
        chosen = (attribute(find(self.form, f"ddList/{key}")) for key in ("result", "default"))
        return entries.get(int(next(filter(None, chosen), 0)), "")


class Fields:
    """The fields that are open at the place that is being read."""

    def __init__(self) -> None:
        self._open: list[_Field] = []

    def shown(self, text: str) -> str:
        """`text`, unless it is within a field that does not show it."""
        if not self._open:
            return text
        field = self._open[-1]
        text = text if field.in_result else ""
        field.has_text |= bool(text)
        return text

    def step(self, element: Element, draft: Draft) -> str:
        """Take in the start, the end, or a piece of the code of a field."""
        step = attribute(element, "fldCharType")
        if step == "begin":
            self.begin(form=find(element, "ffData"))
        elif step == "end":
            return self.end(draft)
        elif self._open and step == "separate":
            self.separate()
        elif self._open and len(self._open[-1].code) < _LONGEST_CODE:
            self._open[-1].code += element.text or ""
        return ""

    def begin(self, code: str = "", form: Element | None = None) -> None:
        self._open.append(_Field(not self._open or self._open[-1].in_result, code, form))

    def separate(self) -> None:
        field = self._open[-1]
        # A saved page number is that of any one page.
        field.in_result = field.is_shown and field.kind() != "PAGE"

    def end(self, draft: Draft) -> str:
        if not self._open:
            return ""
        field = self._open.pop()
        if self._open:
            self._open[-1].has_text |= field.has_text
        return self.shown(field.ending(draft))
