"""The formatting, heading marks and list marks that Word works out from styles."""

import re
from functools import cache

from pytest_dog.formats import marks
from pytest_dog.formats.docx_numbers import WordLists
from pytest_dog.formats.drawing import YES
from pytest_dog.formats.package import Element, Part, attribute, find, find_all, index, is_on, local

_EXPONENT = re.compile(r"[-−+\d.,]+")
# This also ends a circle of styles.
_MOST_BASES = 64


class WordStyles:
    """One document's styles."""

    def __init__(self, document: Part) -> None:
        self._styles = index(document.first("styles"), "style", "styleId")
        defaults = (
            key
            for key, style in self._styles.items()
            if attribute(style, "type") == "paragraph" and attribute(style, "default") in YES
        )
        self._default = next(defaults, "")
        self._lists = WordLists(document.first("numbering"), self._styles)
        self._run_settings = cache(self._read_run_settings)

    def style_of(self, paragraph: Element) -> str:
        return attribute(find(paragraph, "pPr/pStyle")) or self._default

    def format_of(self, run: Element, paragraph_style: str) -> tuple[marks.Look, str]:
        """How a run looks, and its font."""
        own = {local(setting): setting for setting in find_all(run, "rPr/*")}
        of_paragraph = self._run_settings(paragraph_style)
        of_characters = self._run_settings(attribute(own.get("rStyle")))
        found = of_paragraph | of_characters | own

        def is_toggled(name: str) -> bool:
            """A style does not set these but switches them over, so two styles cancel out."""
            if name in own:
                return is_on(own[name])
            return is_on(of_paragraph.get(name)) != is_on(of_characters.get(name))

        alignment = attribute(found.get("vertAlign"))
        raised, lowered = alignment == "superscript", alignment == "subscript"
        # Whole lines are moved to align them, so only a number that is moved is taken for a script.
        moved = re.match(r"-?\d+", attribute(own.get("position")))
        if moved and _EXPONENT.fullmatch(run.findtext("{*}t", "")):
            raised, lowered = raised or int(moved[0]) > 3, lowered or int(moved[0]) < -3
        look = marks.Look(
            position="^" if raised else "_" if lowered else "",
            struck=is_toggled("strike") or is_on(found.get("dstrike")),
            hidden=is_toggled("vanish"),
        )
        return look, attribute(found.get("rFonts"), "ascii")

    def prefix(self, paragraph: Element) -> str:
        """What goes before the paragraph's text. Lists are counted, so ask once and in order."""
        sources = [paragraph, *self._lineage(self.style_of(paragraph))]

        def inherited(path: str) -> str:
            return next(filter(None, (attribute(find(source, path)) for source in sources)), "")

        given = inherited("pPr/numPr/ilvl")
        level, number = self._lists.next_item(
            inherited("pPr/numPr/numId"),
            int(given) if given else None,
            [attribute(style, "styleId") for style in sources[1:]],
        )
        named = re.fullmatch(r"heading (\d)|title", inherited("name").lower())
        depth = int(named[1] or 1) if named else int(inherited("pPr/outlineLvl") or 9) + 1
        if depth < 10:
            return f"{'#' * depth} {number}"
        return number and "  " * min(level, 8) + number

    def _lineage(self, style_id: str) -> list[Element]:
        """A style, and those that it is based on."""
        lineage: list[Element] = []
        while (style := self._styles.get(style_id)) is not None and len(lineage) < _MOST_BASES:
            lineage.append(style)
            style_id = attribute(find(style, "basedOn"))
        return lineage

    def _read_run_settings(self, style_id: str) -> dict[str, Element]:
        styles = reversed(self._lineage(style_id))
        return {local(setting): setting for style in styles for setting in find_all(style, "rPr/*")}
