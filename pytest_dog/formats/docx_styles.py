"""The formatting, heading marks, bullets and numbers that Word works out from styles."""

import re
from functools import cache

from pytest_dog.formats import marks, symbols
from pytest_dog.formats.numerals import numeral
from pytest_dog.formats.package import Element, Part, attribute, find, find_all, is_on, local

_SERIES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_TELLING_BULLETS = frozenset("✓✔✗✘☐☑☒")
_EXPONENT = re.compile(r"[-−+\d.,]+")


class WordStyles:
    """One document's styles, and how far each of its lists has counted."""

    def __init__(self, document: Part) -> None:
        self._styles = _index(document.first("styles"), "style", "styleId")
        self._lists = _index(document.first("numbering"), "num", "numId")
        self._schemes = _index(document.first("numbering"), "abstractNum", "abstractNumId")
        self._counts: dict[str, dict[int, int]] = {}
        self._started: set[tuple[str, int]] = set()
        self._run_settings = cache(self._read_run_settings)

    def format_of(self, run: Element, paragraph_style: str) -> tuple[marks.Look, str]:
        """How a run looks, and its font."""
        own = {local(setting): setting for setting in find_all(run, "rPr/*")}
        found = self._run_settings(paragraph_style) | self._run_settings(
            attribute(own.get("rStyle"))
        )
        found |= own
        alignment = attribute(found.get("vertAlign"))
        raised, lowered = alignment == "superscript", alignment == "subscript"
        # Whole lines are moved to align them, so only a number that is moved is taken for a script.
        moved = re.match(r"-?\d+", attribute(own.get("position")))
        if moved and _EXPONENT.fullmatch(run.findtext("{*}t", "")):
            raised, lowered = raised or int(moved[0]) > 3, lowered or int(moved[0]) < -3
        look = marks.Look(
            position="^" if raised else "_" if lowered else "",
            struck=is_on(found.get("strike")) or is_on(found.get("dstrike")),
            hidden=is_on(found.get("vanish")),
        )
        return look, attribute(found.get("rFonts"), "ascii")

    def prefix(self, paragraph: Element) -> str:
        """What goes before the paragraph's text. Lists are counted, so ask once and in order."""
        sources = [paragraph, *self._lineage(attribute(find(paragraph, "pPr/pStyle")))]

        def inherited(path: str) -> str:
            return next(filter(None, (attribute(find(source, path)) for source in sources)), "")

        level = int(inherited("pPr/numPr/ilvl") or 0)
        number = self._number(inherited("pPr/numPr/numId"), level)
        named = re.fullmatch(r"heading (\d)|title", inherited("name").lower())
        depth = int(named[1] or 1) if named else int(inherited("pPr/outlineLvl") or 9) + 1
        if depth < 10:
            return f"{'#' * depth} {number}"
        return number and "  " * min(level, 8) + number

    def _lineage(self, style_id: str) -> list[Element]:
        """A style, and those that it is based on."""
        lineage = []
        style = self._styles.get(style_id)
        while style is not None and style not in lineage:
            lineage.append(style)
            style = self._styles.get(attribute(find(style, "basedOn")))
        return lineage

    def _read_run_settings(self, style_id: str) -> dict[str, Element]:
        styles = reversed(self._lineage(style_id))
        return {local(setting): setting for style in styles for setting in find_all(style, "rPr/*")}

    def _number(self, list_id: str, level: int) -> str:
        instance = self._lists.get(list_id)
        scheme = attribute(find(instance, "abstractNumId"))
        if link := attribute(find(self._schemes.get(scheme), "numStyleLink")):
            linked = self._lists.get(attribute(find(self._styles.get(link), "pPr/numPr/numId")))
            scheme = attribute(find(linked, "abstractNumId"))
        levels = _by_level(find_all(self._schemes.get(scheme), "lvl"))
        levels |= _by_level(find_all(instance, "lvlOverride/lvl"))
        if level not in levels:
            return ""
        pattern = attribute(find(levels[level], "lvlText"))

        def setting(depth: int, name: str) -> str:
            return attribute(find(levels.get(depth), name))

        def start(depth: int) -> int:
            return int(setting(depth, "start") or 1)

        # An item restarts the levels below it, unless they wait for a higher one.
        counts = self._counts[scheme] = {
            depth: count
            for depth, count in self._counts.get(scheme, {}).items()
            if level >= min(depth, int(setting(depth, "lvlRestart") or depth))
        }
        if setting(level, "numFmt") == "bullet":
            return _bullet(pattern, attribute(find(levels[level], "rPr/rFonts"), "ascii"))
        counts[level] = counts[level] + 1 if level in counts else start(level)
        override = _by_level(find_all(instance, "lvlOverride")).get(level)
        restart = attribute(find(override, "startOverride"))
        if restart and (list_id, level) not in self._started:
            counts[level] = int(restart)
        self._started.add((list_id, level))

        def spell(match: re.Match[str]) -> str:
            depth = int(match[1]) - 1
            style = "decimal" if is_on(find(levels[level], "isLgl")) else setting(depth, "numFmt")
            text = numeral(counts.setdefault(depth, start(depth)), _SERIES.get(style, "1"))
            return "" if style == "none" else text.zfill(2 if style == "decimalZero" else 0)

        text = re.sub(r"%(\d)", spell, pattern)
        return text and f"{text} "


def _bullet(character: str, font: str) -> str:
    """A dash, and the bullet too if it is a tick, a cross or a box."""
    drawn = (character and symbols.glyph(font, ord(character[0]))) or character
    return f"- {drawn} " if drawn in _TELLING_BULLETS else "- "


def _index(part: Part | None, name: str, key: str) -> dict[str, Element]:
    return {attribute(entry, key): entry for entry in find_all(part.xml if part else None, name)}


def _by_level(elements: list[Element]) -> dict[int, Element]:
    return {int(attribute(element, "ilvl") or 0): element for element in elements}
