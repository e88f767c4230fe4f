"""Word's fields. Most keep the text that they show, and the rest show their code or settings."""

import re

from msgspec import Struct

from pytest_dog.formats import marks, symbols
from pytest_dog.formats.draft import Draft
from pytest_dog.formats.package import Element, attribute, find, find_all, is_on

PAGE_NUMBER = marks.mark("label", "‹page number›")
_LINK = re.compile(r'\s*HYPERLINK\s+"([^"]+)"(?:\s+\\l\s+"([^"]+)")?', re.IGNORECASE)
_SYMBOL = re.compile(r'\s*SYMBOL\s+(0x[\da-f]{1,4}|\d{1,4})\b(?:.*?\\f\s*"([^"]+)")?', re.I)


class Field(Struct):
    """A field, as far as it has been read."""

    code: str = ""
    #: A form field's settings.
    form: Element | None = None
    #: Whether its code has ended, so that what follows is the text that it was saved with.
    in_result: bool = False
    has_text: bool = False

    @property
    def kind(self) -> str:
        return "".join(self.code.split(None, 1)[:1]).upper()

    def shows_result(self) -> bool:
        """A saved page number is that of any one page."""
        return self.in_result and self.kind != "PAGE"

    def ending(self, draft: Draft) -> str:
        """What follows the field's saved text, or stands for it if it has none."""
        if link := _LINK.match(self.code):
            return marks.mark(
                "markup", " " + marks.label("link", "#".join(filter(None, link.groups())))
            )
        if self.has_text:
            return ""
        words = self.code.split(None, 2)
        match self.kind:
            case "PAGE":
                return PAGE_NUMBER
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
            case "AUTONUM" | "AUTONUMLGL" | "AUTONUMOUT" | "LISTNUM":
                return marks.mark("label", "‹number›")
            case "DATE" | "TIME" | "NUMPAGES":
                return marks.mark("label", "‹page count›" if self.kind == "NUMPAGES" else "‹date›")
        return ""

    def _choice(self) -> str:
        entries = dict(enumerate(map(attribute, find_all(self.form, "ddList/listEntry"))))
        chosen = (attribute(find(self.form, f"ddList/{key}")) for key in ("result", "default"))
        return entries.get(int(next(filter(None, chosen), 0)), "")
