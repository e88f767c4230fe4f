"""The notation that all converters write in, and the record of which text is theirs.

A converter builds plain strings. `mark` puts a stretch between two lone surrogates, which no
decoded text can hold, and `unmarked` turns those into spans when the page is done.
"""

import re
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import Literal, get_args

from msgspec import Struct

from pytest_dog.formats.document import Role, Span

_OPENERS: dict[Role, str] = {role: chr(0xD801 + at) for at, role in enumerate(get_args(Role))}
_ROLES = {opener: role for role, opener in _OPENERS.items()}
_CLOSER = "\ud800"
_MARK = re.compile("([\ud800-\ud80f])")
_NOT_READ = ("markup", "label", "figure")
# Raising these changes the look and not the meaning.
_ALWAYS_RAISED = ("st", "nd", "rd", "th", "®", "™", "©", "°")


class Look(Struct, frozen=True):
    """The formatting that changes what text means."""

    position: Literal["", "^", "_"] = ""
    struck: bool = False
    hidden: bool = False
    address: str = ""


def mark(role: Role, text: str) -> str:
    return text and f"{_OPENERS[role]}{text}{_CLOSER}"


def plain(text: str) -> str:
    return _MARK.sub("", text)


def unmarked(text: str) -> tuple[str, tuple[Span, ...]]:
    """The text without its marks, and the stretches that they enclosed."""
    pieces, spans, at = _MARK.split(text), [], 0
    roles: list[Role] = []
    for piece in pieces:
        if piece == _CLOSER:
            roles.pop()
        elif role := _ROLES.get(piece):
            roles.append(nested(roles[-1] if roles else None, role))
        elif piece:
            if roles:
                spans.append(Span(at, at + len(piece), roles[-1]))
            at += len(piece)
    return "".join(pieces[::2]), tuple(spans)


def nested(outer: Role | None, inner: Role) -> Role:
    """The role of a stretch that stands within another."""
    if outer and outer in _NOT_READ:
        return outer
    # A logo in a header does not make a blank page a filled one.
    return "label" if (outer, inner) == ("aside", "figure") else inner


def is_blank(text: str) -> bool:
    return not plain(text).strip()


def lines(texts: Iterable[str]) -> str:
    """One text a line, so that no phrase runs from one into the next."""
    return mark("label", "\n").join(text for text in texts if not is_blank(text))


def label(kind: str, description: str | None = None, role: Role = "label") -> str:
    """Our own words, in brackets."""
    words = " ".join(plain(description or "").split())
    return mark(role, f"[{kind}: {words}]" if words else f"[{kind}]")


def figure(kind: str, description: str | None = None) -> str:
    """What stands in the text for content that is not text."""
    return label(kind, description, "figure")


def bracketed(kind: str, text: str, role: Role = "label") -> str:
    """The document's own words, in brackets that say what they are."""
    return text if is_blank(text) else mark(role, f"[{kind}: ") + text + mark(role, "]")


def linked(text: str, address: str) -> str:
    return mark("markup", "[") + text + mark("markup", f"]({address})")


def shift_marks(position: str, text: str) -> tuple[str, str]:
    """What goes around raised or lowered text, to give `^6`, `^(-3)` or `_2`."""
    if text in _ALWAYS_RAISED:
        return "", ""
    return (position, "") if text.isdecimal() else (f"{position}(", ")")


def is_word(text: str) -> bool:
    """Whether raised or lowered text is prose. A note's number is no part of the word before it."""
    return any(map(str.isalpha, text))


def styled(runs: Iterable[tuple[Look, str]]) -> str:
    """Runs of text with their formatting. Editors split runs anywhere, so alike ones are joined."""
    groups = groupby((run for run in runs if run[1]), itemgetter(0))
    return "".join(_in_look(look, "".join(text for _, text in group)) for look, group in groups)


def _in_look(look: Look, text: str) -> str:
    if is_blank(text):
        return text
    written = words = text.strip()
    if look.position:
        opening, closing = shift_marks(look.position, plain(words))
        inside = words if is_word(words) else mark("markup", words)
        written = mark("markup", opening) + inside + mark("markup", closing)
    if look.struck:
        written = mark("markup", f"~~{written}~~")
    text = text.replace(words, written)
    if look.hidden:
        text = bracketed("hidden", mark("aside", text))
    return linked(text, look.address) if look.address else text


#: A bar within a cell, escaped so that the columns stay true.
BAR = mark("markup", "\\") + "|"
MERGED_LEFT = label("merged left")
MERGED_UP = label("merged up")


def row(cells: Iterable[str]) -> str:
    """A table's row on one line."""
    border = mark("label", "|")
    texts = (" ".join(cell.split()).replace("|", BAR) for cell in cells)
    return f"{border} " + f" {border} ".join(texts) + f" {border}"
