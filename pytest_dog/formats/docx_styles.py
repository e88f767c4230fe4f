"""The heading marks, bullets and numbers that Word works out from styles and keeps in no text."""

import re

from pytest_dog.formats.package import Element, Part, attribute, find, find_all

_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


class Styles:
    """One document's styles, and how far each of its lists has counted."""

    def __init__(self, document: Part) -> None:
        self._styles = _index(document.first("styles"), "style", "styleId")
        self._lists = _index(document.first("numbering"), "num", "numId")
        self._schemes = _index(document.first("numbering"), "abstractNum", "abstractNumId")
        self._counts: dict[str, dict[int, int]] = {}
        self._started: set[tuple[str, int]] = set()

    def prefix(self, paragraph: Element) -> str:
        """What goes before the paragraph's text. Lists are counted, so ask once and in order."""
        sources = [paragraph]
        style = self._styles.get(attribute(find(paragraph, "pPr/pStyle")))
        while style is not None and style not in sources:
            sources.append(style)
            style = self._styles.get(attribute(find(style, "basedOn")))

        def inherited(path: str) -> str:
            return next(filter(None, (attribute(find(source, path)) for source in sources)), "")

        level = int(inherited("pPr/numPr/ilvl") or 0)
        number = self._number(inherited("pPr/numPr/numId"), level)
        named = re.fullmatch(r"heading (\d)|title", inherited("name").lower())
        depth = int(named[1] or 1) if named else int(inherited("pPr/outlineLvl") or 9) + 1
        if depth < 10:
            return f"{'#' * depth} {number}"
        return number and "  " * min(level, 8) + number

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
        if attribute(find(levels[level], "numFmt")) == "bullet":
            return "- "

        def start(depth: int) -> int:
            return int(attribute(find(levels.get(depth), "start")) or 1)

        counts = {key: n for key, n in self._counts.get(scheme, {}).items() if key <= level}
        counts[level] = counts[level] + 1 if level in counts else start(level)
        override = _by_level(find_all(instance, "lvlOverride")).get(level)
        restart = attribute(find(override, "startOverride"))
        if restart and (list_id, level) not in self._started:
            counts[level] = int(restart)
        self._started.add((list_id, level))
        self._counts[scheme] = counts

        def spell(match: re.Match[str]) -> str:
            depth = int(match[1]) - 1
            style = attribute(find(levels.get(depth), "numFmt"))
            return _spelled(counts.setdefault(depth, start(depth)), style)

        text = re.sub(r"%(\d)", spell, attribute(find(levels[level], "lvlText")))
        return text and f"{text} "


def _index(part: Part | None, name: str, key: str) -> dict[str, Element]:
    return {attribute(entry, key): entry for entry in find_all(part.xml if part else None, name)}


def _by_level(elements: list[Element]) -> dict[int, Element]:
    return {int(attribute(element, "ilvl") or 0): element for element in elements}


def _spelled(number: int, style: str) -> str:
    text = "" if style == "none" else str(number)
    if style.endswith("Letter") and 0 < number < 4000:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif style.endswith("Roman") and 0 < number < 4000:
        text = ""
        for value, letters in _ROMAN:
            times, number = divmod(number, value)
            text += letters * times
    return text.upper() if style.startswith("upper") else text
