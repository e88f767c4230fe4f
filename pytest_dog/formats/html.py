"""HTML: what a reader sees, with each word on the line that it has in the source."""

import re
from base64 import b64decode
from collections import Counter
from contextlib import suppress
from html.parser import HTMLParser

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.core.text import decode
from pytest_dog.formats.document import Document
from pytest_dog.formats.draft import Draft, tag


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


_VOID = _tags("area base br col embed hr img input link meta param source track wbr")
_UNSEEN = _tags("script style template")
_HEADINGS = _tags("h1 h2 h3 h4 h5 h6")
_BLOCKS = _HEADINGS | _tags(
    "address article aside blockquote caption dd details dialog div dl dt fieldset figcaption "
    "figure footer form header hr legend li main nav ol p pre section summary table title tr ul"
)
_SPACED = _tags("button label option text tspan")
_MEDIA = {
    **dict.fromkeys(("video", "audio"), "Video and sound are not played."),
    **dict.fromkeys(("iframe", "embed", "object"), "Embedded pages and objects are not shown."),
    "canvas": "What scripts draw is not shown.",
}
#: For each element whose end tag is optional, the start tags that end it.
_ENDED_BY = {
    "p": _BLOCKS | {"td", "th"},
    "li": {"li"},
    "option": {"option", "optgroup"},
    "tr": {"tr", "tbody", "tfoot"},
    **dict.fromkeys(("dt", "dd"), _tags("dt dd")),
    **dict.fromkeys(("td", "th"), _tags("td th tr tbody tfoot")),
}
_MARKS = {
    **{f"h{level}": ("#" * level + " ", "") for level in range(1, 7)},
    **dict.fromkeys(("td", "th"), (" | ", "")),
    **dict.fromkeys(("del", "s", "strike"), ("~~", "~~")),
    "title": ("[title: ", "]"),
    "blockquote": ("> ", ""),
    "pre": ("```", "```"),
    "code": ("`", "`"),
    "sup": ("^", ""),
}
_HIDING_STYLE = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_ESCAPED_LINE_FEED = re.compile(r"&(?:#0*10(?!\d);?|#[xX]0*[aA](?![\da-fA-F]);?|NewLine;)")
_SPACES = re.compile(r"[ \t\f\r]+")
_BREAK = "\0"
_LONGEST_LINE = 2000
_SHORTEST_PAGE = 200


def convert(name: str, data: bytes) -> Document:
    draft = Draft()
    lines = _read(decode(data, name), draft)
    # In a minified page a line number tells nothing, and the blocks are worth more.
    if any(len(line) > _LONGEST_LINE and _BREAK in line.strip(_BREAK) for line in lines):
        return Document((replace(draft.page(), text=_by_block(lines)),), unit=None)
    text = "\n".join(" ¶ ".join(_blocks(line)) for line in lines)
    return Document((replace(draft.page(), text=text.rstrip()),), "line")


def text_of(source: str, draft: Draft) -> str:
    """The text of a fragment of HTML. Its pictures and gaps go to `draft`."""
    return _by_block(_read(source.replace(_BREAK, ""), draft))


def _by_block(lines: list[str]) -> str:
    return "\n".join(block for line in lines for block in _blocks(line))


def _blocks(line: str) -> list[str]:
    return [block.rstrip() for block in line.split(_BREAK) if block.strip()]


def _read(source: str, draft: Draft) -> list[str]:
    reader = _Reader(draft, source.count("\n") + 1)
    reader.feed(_ESCAPED_LINE_FEED.sub(" ", source))
    reader.close()
    lines = ["".join(pieces) for pieces in reader.lines]
    if reader.has_scripts and sum(map(len, lines)) < _SHORTEST_PAGE:
        draft.gaps.append("Scripts are not run, and the page shows little without them.")
    return lines


class _Element(Struct):
    """An element whose end has not been reached."""

    name: str
    hidden: bool
    closing_mark: str = ""
    #: In a numbered list, the number of the next item.
    number: int | None = None


class _Reader(HTMLParser):
    """Writes each piece of visible text to the line that it has in the source."""

    def __init__(self, draft: Draft, lines: int) -> None:
        super().__init__()
        self.lines: list[list[str]] = [[] for _ in range(lines)]
        self.has_scripts = False
        self._draft = draft
        self._stack = [_Element("", hidden=False)]
        self._open: Counter[str] = Counter()
        #: The mark of a heading or item, which waits for the first word.
        self._prefix = ""

    def handle_starttag(self, name: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {key: value or "" for key, value in attrs}
        while name in _ENDED_BY.get(self._stack[-1].name, ()):
            self._close()
        self.has_scripts |= name == "script"
        parent = self._stack[-1]
        # A hidden body is waiting for a script to reveal it.
        is_hidden = name in _UNSEEN or (name not in ("html", "body") and _hides(attributes))
        element = _Element(name, hidden=parent.hidden or is_hidden)
        if not element.hidden:
            self._separate(name)
            self._start(element, attributes, parent)
        if name not in _VOID:
            self._stack.append(element)
            self._open[name] += 1

    def handle_endtag(self, name: str) -> None:
        while self._open[name] and self._close() != name:
            pass

    def handle_data(self, data: str) -> None:
        if not self._stack[-1].hidden:
            for offset, line in enumerate(data.split("\n")):
                self._write(line, offset)
        elif data.strip() and not any(self._open[name] for name in _UNSEEN):
            self._draft.gaps.append("Text that the page hides is left out.")

    def _start(self, element: _Element, attributes: dict[str, str], parent: _Element) -> None:
        name = element.name
        opening, closing = _MARKS.get(name, ("", ""))
        if name == "code" and self._open["pre"]:
            return
        if name == "a" and (address := "".join(attributes.get("href", "").split())):
            opening, closing = "[", f"]({'data:…' if address.startswith('data:') else address})"
        elif name == "img":
            opening = self._image(attributes)
        elif name == "ol":
            start = attributes.get("start", "")
            element.number = int(start) if start.isdecimal() and len(start) < 10 else 1
        elif name == "li" and parent.number is None:
            opening = "- "
        elif name == "li" and parent.number is not None:
            opening = f"{parent.number}. "
            parent.number += 1
        elif name == "input" and (kind := attributes.get("type", "text")) != "hidden":
            opening = tag("input", attributes.get("value") or attributes.get("placeholder") or kind)
        elif name == "svg" and "aria-label" in attributes:
            opening = tag("drawing", attributes["aria-label"])
        elif name == "text" and self._open["svg"]:
            self._draft.gaps.append("Of inline SVG drawings, only the text is shown.")
        elif name in _MEDIA:
            opening = tag(name, attributes.get("title") or attributes.get("src", "")[:200])
            self._draft.gaps.append(_MEDIA[name])
        if name in _BLOCKS and not closing:
            self._prefix += opening
        else:
            self._write(opening)
        element.closing_mark = closing

    def _image(self, attributes: dict[str, str]) -> str:
        source, alt = attributes.get("src", ""), attributes.get("alt")
        description = "no alt text" if alt is None else alt or "decorative"
        if source.startswith("data:"):
            data = b""
            with suppress(ValueError):
                data = b64decode(source.partition(";base64,")[2])
            return tag(self._draft.show(data), description)
        self._draft.gaps.append("Pictures that the page links to are not shown with it.")
        return f"{tag('picture', description)}({' '.join(source.split())})"

    def _close(self) -> str:
        element = self._stack.pop()
        self._open[element.name] -= 1
        if not element.hidden:
            self._write(element.closing_mark)
            self._separate(element.name)
            if element.name in _HEADINGS or element.name in ("li", "blockquote"):
                self._prefix = ""
        return element.name

    def _separate(self, name: str) -> None:
        if name in _BLOCKS or name == "br":
            if name != "tr" and (self._open["td"] or self._open["th"]):
                self._write(" ")
            else:
                self.lines[self.getpos()[0] - 1].append(_BREAK)
        elif name in _SPACED:
            self._write(" ")

    def _write(self, text: str, offset: int = 0) -> None:
        pieces = self.lines[self.getpos()[0] - 1 + offset]
        if not self._open["pre"]:
            text = _SPACES.sub(" ", text)
            if self._prefix or not pieces or pieces[-1].endswith((" ", _BREAK)):
                text = text.lstrip(" ")
        if text:
            pieces.append(self._prefix + text)
            self._prefix = ""


def _hides(attributes: dict[str, str]) -> bool:
    is_marked = attributes.get("hidden", "until-found") != "until-found"
    return is_marked or bool(_HIDING_STYLE.search(attributes.get("style", "")))
