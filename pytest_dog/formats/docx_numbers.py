"""The bullets and numbers of Word's lists, which a file does not hold but Word counts."""

import re
from collections.abc import Mapping, Sequence

from pytest_dog.formats import symbols
from pytest_dog.formats.numerals import numeral
from pytest_dog.formats.package import Element, Part, attribute, find, find_all, index, is_on

_TELLING_BULLETS = frozenset("✓✔✗✘☐☑☒")


class _List:
    """One list: a scheme of levels, which lists may share, with its own changes to that."""

    def __init__(self, instance: Element | None, scheme: Element | None) -> None:
        self.scheme = scheme
        self._shared = _by_level(find_all(scheme, "lvl"))
        self.levels = self._shared | _by_level(find_all(instance, "lvlOverride/lvl"))
        self._overrides = _by_level(find_all(instance, "lvlOverride"))

    def setting(self, level: int, name: str) -> str:
        return attribute(find(self.levels.get(level), name))

    def level_of(self, styles: Sequence[str]) -> int:
        """The level that is tied to the first of these styles that has one."""
        tied = {self.setting(level, "pStyle"): level for level in self.levels}
        return next((tied[style] for style in styles if style in tied), 0)

    def own_start(self, level: int) -> str:
        return attribute(find(self._overrides.get(level), "startOverride"))

    def start(self, level: int) -> int:
        return int(self.own_start(level) or self.setting(level, "start") or 0)

    def restarts(self, level: int, after: int) -> bool:
        """Whether a level starts again after an item of another. No list can change that."""
        lowest = attribute(find(self._shared.get(level), "lvlRestart"))
        return after < min(level, int(lowest or level))

    def bullet(self, level: int) -> str:
        """A dash, and the bullet too if it is a tick, a cross or a box."""
        character = self.setting(level, "lvlText")
        font = attribute(find(self.levels[level], "rPr/rFonts"), "ascii")
        drawn = (character and symbols.glyph(font, ord(character[0]))) or character
        return f"- {drawn} " if drawn in _TELLING_BULLETS else "- "

    def number(self, level: int, counts: dict[int, int]) -> str:
        """A level that it shows, and that has had no item, is added to `counts`."""
        is_legal = is_on(find(self.levels[level], "isLgl"))

        def spell(match: re.Match[str]) -> str:
            shown = int(match[1]) - 1
            style = "decimal" if is_legal else self.setting(shown, "numFmt")
            count = counts.setdefault(shown, self.start(shown))
            return "" if style == "none" else numeral(count, style)

        text = re.sub(r"%(\d)", spell, self.setting(level, "lvlText"))
        return text and f"{text} "


class WordLists:
    """One document's lists, and how far each has counted."""

    def __init__(self, numbering: Part | None, styles: Mapping[str, Element]) -> None:
        self._styles = styles
        self._instances = index(numbering, "num", "numId")
        self._schemes = index(numbering, "abstractNum", "abstractNumId")
        self._lists: dict[str, _List] = {}
        #: Lists of one scheme count on from each other.
        self._counts: dict[Element | None, dict[int, int]] = {}
        self._started: set[tuple[_List, int]] = set()

    def next_item(self, list_id: str, level: int | None, styles: Sequence[str]) -> tuple[int, str]:
        """An item's level and mark. Without a `level`, its paragraph's `styles` decide that."""
        if list_id not in self._lists:
            self._lists[list_id] = _List(self._instances.get(list_id), self._scheme_of(list_id))
        items = self._lists[list_id]
        level = items.level_of(styles) if level is None else level
        if level not in items.levels:
            return level, ""
        counts = self._count(items, level)
        is_bullet = items.setting(level, "numFmt") == "bullet"
        return level, items.bullet(level) if is_bullet else items.number(level, counts)

    def _count(self, items: _List, level: int) -> dict[int, int]:
        counts = self._counts[items.scheme] = {
            other: count
            for other, count in self._counts.get(items.scheme, {}).items()
            if not items.restarts(other, after=level)
        }
        starts_anew = items.own_start(level) and (items, level) not in self._started
        self._started.add((items, level))
        goes_on = level in counts and not starts_anew
        counts[level] = counts[level] + 1 if goes_on else items.start(level)
        return counts

    def _scheme_of(self, list_id: str) -> Element | None:
        """A scheme may only name a style, whose list has the real one."""
        scheme = self._direct_scheme(list_id)
        if link := attribute(find(scheme, "numStyleLink")):
            return self._direct_scheme(attribute(find(self._styles.get(link), "pPr/numPr/numId")))
        return scheme

    def _direct_scheme(self, list_id: str) -> Element | None:
        return self._schemes.get(attribute(find(self._instances.get(list_id), "abstractNumId")))


def _by_level(elements: list[Element]) -> dict[int, Element]:
    return {int(attribute(element, "ilvl") or 0): element for element in elements}
