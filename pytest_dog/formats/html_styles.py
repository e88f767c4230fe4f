"""The few CSS properties that change what an HTML page says."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from turbohtml import Document, Element, SelectorSyntaxError
from turbohtml.cssom import StyleDeclaration, StyleSheet

from pytest_dog.formats import marks
from pytest_dog.formats.document import TooLarge
from pytest_dog.formats.markup.model import brace_pairs

#: Every selector is tried on every element, and each match takes a hundred times as long again.
#: A rule that adds much text counts as several.
MOST_TRIES = 1_000_000_000
MOST_MATCHES = 5_000_000

#: The properties that are read, and the one that each counts as.
_PROPERTIES = {
    **{name: name for name in ("vertical-align", "display", "visibility")},
    **dict.fromkeys(("text-decoration", "text-decoration-line"), "text-decoration"),
    **dict.fromkeys(("list-style", "list-style-type"), "list-style"),
}
# No rule undoes these, as one that resets them mostly shows the same in another way.
_MEANINGS = {
    **{tag: {"text-decoration": "line-through"} for tag in ("del", "s", "strike")},
    "sup": {"vertical-align": "super"},
    "sub": {"vertical-align": "sub"},
}
# Groups of rules that apply on any screen.
_GROUP = re.compile(r"@(?:layer[\w\s.-]*|media\s+(?:only\s+)?(?:screen|all)\s*)\{", re.I)
# What makes a selector specific, the weightiest first.
_RANKS = [re.compile(each) for each in ("#", r"[.\[:]", r"(?:^|[\s>+~(])[A-Za-z]")]
_PSEUDO_ELEMENT = re.compile(r"::?(before|after)\s*$")
_TOP_LEVEL = re.compile(r"(?:[^,(\[]|\([^()]*\)|\[[^\]]*\]|[(\[])+")
_CONTENT = re.compile(r"""(?<!\\)(?:"((?:[^"\\]|\\.)*)"?|'((?:[^'\\]|\\.)*)'?)|attr\(([\w-]+)\)""")
_URL = re.compile(r"url\([^)]*\)?")
_ESCAPE = re.compile(r"\\(?:([\da-fA-F]{1,6})\s?|(.))", re.DOTALL)


class PageStyles:
    """Reads `style` attributes and the page's own `<style>` rules."""

    def __init__(self, page: Document) -> None:
        self._ruled: defaultdict[Element, dict[str, str]] = defaultdict(dict)
        rules = sorted(_rules(page), key=lambda rule: _specificity(rule[0]))
        if rules and len(rules) * len(page.select("*")) > MOST_TRIES:
            raise TooLarge(f"its style rules times its elements pass {MOST_TRIES:,}")
        matches = 0
        for selector, settings in rules:
            with suppress(SelectorSyntaxError):  # A browser skips such a rule too.
                for element in (found := page.select(selector)):
                    self._ruled[element] |= settings
                matches += len(found) * (1 + sum(map(len, settings.values())) // 10)
            if matches > MOST_MATCHES:
                raise TooLarge(f"its style rules match over {MOST_MATCHES:,} times")

    def of(self, element: Element) -> dict[str, str]:
        """The properties that are set on it, and the `content` of `before` and `after` it."""
        settings = self._ruled.get(element, {}) | _MEANINGS.get(element.tag, {})
        if inline := element.attr("style"):
            settings |= _read(StyleDeclaration.parse(inline))
        return settings


def look(element: Element, settings: dict[str, str]) -> marks.Look:
    alignment = settings.get("vertical-align")
    is_hidden = element.attr("hidden", "until-found") != "until-found"
    is_hidden |= settings.get("display") == "none" or settings.get("visibility") == "hidden"
    is_hidden |= element.tag == "dialog" and "open" not in element.attrs
    return marks.Look(
        position="^" if alignment == "super" else "_" if alignment == "sub" else "",
        struck="line-through" in settings.get("text-decoration", ""),
        # A hidden body is waiting for a script to reveal it.
        hidden=is_hidden and element.tag not in ("html", "body"),
    )


def generated(element: Element, content: str) -> str:
    """The words that a `content` value adds. Signs alone, such as icons, are decoration."""
    text = "".join(
        element.attr(name) or "" if name else _ESCAPE.sub(_unescaped, double or single)
        for double, single, name in _CONTENT.findall(content)
    )
    return text.replace("\n", " ") if any(map(str.isalnum, text)) else ""


def _unescaped(match: re.Match[str]) -> str:
    character = match[2] or chr(min(int(match[1], 16), 0x10FFFF))
    return character if character.isprintable() else " "


def _read(style: StyleDeclaration) -> dict[str, str]:
    return {_PROPERTIES[name]: style[name].lower() for name in style if name in _PROPERTIES}


def _rules(page: Document) -> Iterator[tuple[str, dict[str, str]]]:
    for sheet in page.select("style:not([media=print])"):
        for rule in StyleSheet(_ungrouped(sheet.text)).rules:
            yield from _settings(rule.selector_text, rule.style)


def _ungrouped(sheet: str) -> str:
    """The parser would skip the rules of a group."""
    if not (groups := list(_GROUP.finditer(sheet))):
        return sheet
    characters, ends = list(sheet), brace_pairs(sheet)
    for group in groups:
        characters[slice(*group.span())] = " " * len(group[0])
        if end := ends.get(group.end() - 1):
            characters[end - 1] = " "
    return "".join(characters)


def _specificity(selector: str) -> list[int]:
    return [len(rank.findall(selector)) for rank in _RANKS]


def _settings(selectors: str, style: StyleDeclaration) -> Iterator[tuple[str, dict[str, str]]]:
    # What a rule hides is often shown by another, for some state or screen that is not known here.
    settings = {k: v for k, v in _read(style).items() if v not in ("none", "hidden") or "text" in k}
    content = _URL.sub("", style.get("content") or "")
    for selector in _TOP_LEVEL.findall(selectors) if settings or content else ():
        if not (pseudo := _PSEUDO_ELEMENT.search(selector)):
            yield selector, settings
        elif content:
            yield selector[: pseudo.start()], {pseudo[1]: content}
