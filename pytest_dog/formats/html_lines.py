"""Collects an HTML page's text by its source lines, with white space collapsed as in a browser."""

import re
from collections import defaultdict

from pytest_dog.formats import marks
from pytest_dog.formats.document import Role

_BREAK = "\0"
_SPACES = re.compile(r"[ \t\f\r]+")
_LONGEST_LINE = 2000


class SourceLines:
    """Text in the notation of `marks`. Spaces, breaks and opening marks wait for the next word."""

    def __init__(self) -> None:
        #: The source line that is being read.
        self.number = 1
        self._lines: defaultdict[int, list[str]] = defaultdict(list)
        self._last = 0
        #: What parts the last text from the next: nothing, white space or `_BREAK`.
        self._gap = ""
        #: The gap that came after each line's text.
        self._endings: dict[int, str] = {}
        self._openings: list[str] = []

    def space(self) -> None:
        self._gap = self._gap or " "

    def end_block(self) -> None:
        self._gap = _BREAK

    def open(self, opening: str) -> None:
        self._openings.append(opening)

    def close(self, closing: str, *, even_empty: bool = False) -> None:
        """End what `open` began. With no text between them, both marks are dropped."""
        if self._openings and not even_empty:
            self._openings.pop()
            return
        if self._openings:
            self.put("")
        self._lines[self._last].append(closing)

    def write(self, text: str, role: Role | None, *, verbatim: bool) -> None:
        """Add the page's own text, whose line feeds are the source's."""
        for index, line in enumerate(text.split("\n")):
            if index:
                self.number += 1
                self.space()
            line = line if verbatim else _SPACES.sub(" ", line)
            if not verbatim and line.startswith(" "):
                self.space()
            if words := line if verbatim else line.strip(" "):
                self.put(marks.mark(role, words) if role else words)
            if not verbatim and line.endswith(" "):
                self.space()

    def put(self, text: str) -> None:
        """Add finished text that has no line feed."""
        pieces = self._lines[self.number]
        if self.number != self._last:
            self._endings[self._last] = self._gap
        if pieces:
            pieces.append(self._gap if self.number == self._last else self._gap or " ")
        pieces += *self._openings, text
        self._last, self._gap, self._openings = self.number, "", []

    def is_minified(self) -> bool:
        lines = map("".join, self._lines.values())
        return any(_BREAK in line and len(marks.plain(line)) > _LONGEST_LINE for line in lines)

    def by_line(self) -> str:
        """Each word on its source line. Blocks that share a line are parted by ¶."""
        text: list[str] = []
        last = 1
        for number in sorted(self._lines):
            feeds = "\n" * (number - last)
            ending = self._endings.get(last, _BREAK)
            if ending == " ":
                feeds = feeds[:1] + marks.mark("markup", feeds[1:])
            else:
                # A line can end within a tag, and so within a word.
                feeds = marks.mark("label" if ending else "markup", feeds)
            text += feeds, *self._lines[number]
            last = number
        return "".join(text).replace(_BREAK, marks.mark("label", " ¶ "))

    def by_block(self) -> str:
        """Each block on a line of its own, with no blank lines."""
        text = "".join(
            "".join(self._lines[number]) + self._endings.get(number, _BREAK).replace(" ", "\n")
            for number in sorted(self._lines)
        )
        return marks.lines(text.split(_BREAK))
