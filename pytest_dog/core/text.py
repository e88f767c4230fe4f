"""Text on its way in from files, and on its way out to people."""

import json
import re
from collections.abc import Sequence

from pytest_dog.core.errors import DogError

#: For a character class: Unicode's default ignorable code points, such as soft hyphens, joiners and
#: direction marks. The zero-width space is left out, since it parts words.
INVISIBLE = (
    "\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200c-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e0fff"
)

# Control characters other than tab and line feed, direction overrides and lone surrogates.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
# GitHub's runner obeys `::name` at the start of a line, and `##[name]` anywhere in one.
_COMMAND = re.compile(r"^[^\S\n]*::(?=\w)|##(?:vso)?\[", re.MULTILINE)


class NotText(DogError):
    """The bytes are not Unicode text."""


def decode(data: bytes, name: str) -> str:
    """The text in `data`, without a byte order mark and with line feeds for line ends."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise NotText(f"{name} is not UTF-8 or UTF-16 text. If it is text, save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str) -> str:
    """`text` with everything that a terminal or a CI host would act on spelled out as an escape."""
    if text.isprintable() and "::" not in text and "##" not in text:
        return text
    text = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)
    return _COMMAND.sub(lambda match: f"{match[0][:-1]}\\x{ord(match[0][-1]):x}", text)


def one_line(text: str, limit: int | None = None) -> str:
    """`text` as one printable line of at most `limit` characters."""
    line = printable(" ".join(text.split()))
    return line if limit is None or len(line) <= limit else line[: limit - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str], most: int) -> str:
    """The first few, and how many more there are."""
    more = len(items) - most
    return ", ".join(items[:most]) + (f" and {more:,} more" if more > 0 else "")
