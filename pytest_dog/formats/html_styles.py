"""The few CSS properties that change what an HTML page says."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from turbohtml import Document, Element, SelectorSyntaxError
from turbohtml.cssom import StyleDeclaration, StyleSheet

from pytest_dog.formats import marks

_PROPERTIES = ("text-decoration", "text-decoration-line", "vertical-align", "display", "visibility")
_DEFAULTS = {
    **{tag: {"text-decoration": "line-through"} for tag in ("del", "s", "strike")},
    "sup": {"vertical-align": "super"},
    "sub": {"vertical-align": "sub"},
}
_PSEUDO_ELEMENT = re.compile(r"::?(before|after)\s*$")
_TOP_LEVEL = re.compile(r"(?:[^,(\[]|\([^()]*\)|\[[^\]]*\]|[(\[])+")
_CONTENT = re.compile(r""""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|attr\(([\w-]+)\)|url\([^)]*\)""")
_ESCAPE = re.compile(r"\\(?:([\da-fA-F]{1,6})\s?|(.))", re.DOTALL)


class PageStyles:
    """Reads `style` attributes and the page's own `<style>` rules, of which the last one wins."""

    def __init__(self, page: Document) -> None:
        self._ruled: defaultdict[Element, dict[str, str]] = defaultdict(dict)
        for sheet in page.select("style:not([media=print])"):
            for rule in StyleSheet(sheet.text).rules:
                for selector, settings in _settings(rule.selector_text, rule.style):
                    with suppress(SelectorSyntaxError):  # A browser skips such a rule too.
                        for element in page.select(selector):
                            self._ruled[element] |= settings

    def of(self, element: Element) -> dict[str, str]:
        """The properties that are set on it, and the `content` of `before` and `after` it."""
        settings = _DEFAULTS.get(element.tag, {}) | self._ruled.get(element, {})
        if inline := element.attr("style"):
            settings |= _read(StyleDeclaration.parse(inline))
        return settings


def look(element: Element, settings: dict[str, str]) -> marks.Look:
    alignment = settings.get("vertical-align")
    is_hidden = element.attr("hidden", "until-found") != "until-found"
    is_hidden |= settings.get("display") == "none" or settings.get("visibility") == "hidden"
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
    values = ((name.removesuffix("-line"), style.get(name)) for name in _PROPERTIES)
    return {name: value.lower() for name, value in values if value}


def _settings(selectors: str, style: StyleDeclaration) -> Iterator[tuple[str, dict[str, str]]]:
    # What a rule hides is often shown by another, for some state or screen that is not known here.
    settings = {k: v for k, v in _read(style).items() if v not in ("none", "hidden") or "text" in k}
    content = style.get("content")
    for selector in _TOP_LEVEL.findall(selectors) if settings or content else ():
        if not (pseudo := _PSEUDO_ELEMENT.search(selector)):
            yield selector, settings
        elif content:
            yield selector[: pseudo.start()], {pseudo[1]: content}
