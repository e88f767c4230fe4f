"""A text in which all that is not prose is overwritten, bit by bit."""

import re
from collections.abc import Iterator
from html import unescape

#: Stands for a character that a reader does not see, so that its neighbours are read as one.
SKIP = "\0"
#: Stands for a character across which no word or phrase runs.
BREAK = "\u2029"
#: Stands for a character of code until the end, so that no pattern takes code for markup.
CODE = "\ufffc"

_ENTITY = re.compile(r"&#?\w{1,32};")


class Mask:
    """`text` starts as `source`, and always has its length."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._characters = list(source)

    @property
    def text(self) -> str:
        return "".join(self._characters)

    def put(self, start: int, end: int, text: str, filler: str = SKIP) -> None:
        self._characters[start:end] = text[: end - start].ljust(end - start, filler)

    def skip(self, start: int, end: int) -> None:
        self.put(start, end, "")

    def cut(self, start: int, end: int) -> None:
        self.put(start, end, "", BREAK)

    def code(self, start: int, end: int) -> None:
        self.put(start, end, "", CODE)

    def apply(self, *patterns: re.Pattern[str]) -> None:
        """Overwrite the matches of each pattern in turn.

        A match is cut if it has a group whose name starts with `cut`, and else skipped. Within it,
        a group that starts with `keep` stays, and one that starts with `code` is code.
        """
        for pattern in patterns:
            for match in pattern.finditer(self.text):
                groups = [name for name, text in match.groupdict().items() if text is not None]
                is_cut = any(name.startswith("cut") for name in groups)
                (self.cut if is_cut else self.skip)(*match.span())
                for name in groups:
                    if name.startswith("keep"):
                        self.put(*match.span(name), match[name])
                    elif name.startswith("code"):
                        self.code(*match.span(name))

    def resolve_entities(self) -> None:
        for match in _ENTITY.finditer(self.text):
            self.put(*match.span(), unescape(match[0]))

    def lines(self) -> Iterator[tuple[int, int, str]]:
        """Each line of the source, after its start and end."""
        start = 0
        for line in self.source.split("\n"):
            yield start, start + len(line), line
            start += len(line) + 1

    def result(self, *, code: bool) -> str:
        if not code:
            return self.text.replace(CODE, BREAK)
        return re.sub(f"{CODE}+", lambda match: self.source[slice(*match.span())], self.text)
