"""LaTeX, as far as it can be read without expanding a macro.

Only braces are matched. Parsers that also match environments lose the rest of a file after a
definition such as `\\newcommand{\\be}{\\begin{equation}}`.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator

from msgspec.structs import replace

from pytest_dog.formats.markup.model import (
    BUILT,
    Directive,
    Figure,
    Gap,
    Heading,
    Include,
    Variable,
    blanked,
)

_NOT_READ = re.compile(
    r"\\begin\s*\{([BL]?[Vv]erbatim\*?|lstlisting|minted|comment|filecontents\*?)\}"
    r".*?(?:\\end\{\1\}|\Z)"
    r"|\\(?:verb\*?|lstinline)([^A-Za-z\s{\[])[^\n]*?(?:\2|$)"
    r"|\\(?:url|href|path|lstinline)\{[^}\n]*\}?"
    r"|^[ \t]*\\iffalse\b.*?(?:\\(?:fi|else)\b|\Z)"
    r"|\\[\\%{}]|%[^\n]*",
    re.S | re.M,
)
_HEADING = re.compile(r"\\(?:chapter|(?:sub){0,2}section)(?![A-Za-z@])\*?")
_LABEL = re.compile(r"\s*\\label\s*\{[^{}]*\}")
_COMMAND = re.compile(
    r"\\(?:(?P<source>input|include|subfile(?:include)?|(?:sub)?import|InputIfFileExists)"
    r"|(?P<listing>lstinputlisting|[vV]erbatim[iI]nput|inputminted)"
    r"|(?P<picture>include(?:graphics|pdf|svg))|(?P<folders>graphicspath)"
    r"|(?P<built>(?:print)?bibliography)"
    r"|(?P<guard>(?:(?:re)?new|provide|DeclareRobust|NewDocument)(?:[cC]ommand|[eE]nvironment)"
    r"|[gex]?def|IfFileExists|if(?:thenelse|toggle|bool)))(?![A-Za-z@])\*?"
    r"|(?P<end>\\end\s*\{document\}|^[ \t]*\\endinput\b)",
    re.M,
)
_OPTIONS = re.compile(r"\s*(?:<[^<>\n]*>\s*)?(?:\[([^\]]{0,999})\]\s*)*")
_DEFINED = re.compile(r"\s*\\[A-Za-z@]+(?:#\d)*")
_BARE_NAME = re.compile(r"[ \t]+([^\s{}]+)")
_INLINE_MARKUP = re.compile(
    r"\\(?:label|footnote|index|texorpdfstring)\{(?:[^{}]|\{[^{}]*\})*+\}|\\(?!(?:La)?TeX)[A-Za-z@]+"
)


def headings(text: str) -> Iterator[Heading]:
    source = _Source(text)
    last = -1
    for match in _HEADING.finditer(source.text):
        if source.is_in_braces(match.start()) or not (found := source.arguments(match.end(), 1)):
            continue
        (title,), _, end = found
        while label := _LABEL.match(source.text, end):
            end = label.end()
        first, (line, column) = source.place(match.start())[0], source.place(end)
        body = line + (not source.lines[line][column:].strip())
        title = " ".join(_INLINE_MARKUP.sub("", title).replace("~", " ").split())
        yield Heading(first, body, title, splits=first > last)
        last = line


def directives(text: str) -> Iterator[Directive]:
    source = _Source(text)
    # Up to here, commands are in a definition or a branch, which may never be used.
    guarded = 0
    for match in _COMMAND.finditer(source.text):
        name, (line, column) = match[match.lastgroup or 0], source.place(match.start())
        if match["end"]:
            if match.start() >= guarded:
                return
        elif match["guard"]:
            guarded = max(guarded, source.end_of_arguments(match.end()))
        elif match["built"]:
            yield Gap(line, "the bibliography", BUILT)
        elif found := source.target(match.end(), name):
            target, options, end = found
            optional = match.start() < guarded or name == "InputIfFileExists"
            include = Include(line, column, source.place(end), target, "latex", "latex")
            if match["folders"]:
                yield Variable(line, name, target)
            elif match["picture"]:
                yield Figure(line, target, "latex")
            elif match["listing"]:
                yield _listing(replace(include, optional=optional), options)
            else:
                steps = (("document-body", ""),) if name.startswith("subfile") else ()
                yield replace(include, optional=optional, steps=steps)


def _listing(include: Include, options: str) -> Include:
    first, last = (re.search(rf"{key}line\s*=\s*(\d+)", options) for key in ("first", "last"))
    ranges = f"{first[1] if first else ''}:{last[1] if last else ''}"
    return replace(
        include,
        kind=None,
        code=True,
        steps=(("ranges", ranges),) if first or last else (),
        before=(r"\begin{lstlisting}" + (f"[{' '.join(options.split())}]" if options else ""),),
        after=(r"\end{lstlisting}",),
    )


class _Source:
    """A text with blanks for its comments and verbatim parts, and its pairs of braces."""

    def __init__(self, text: str) -> None:
        self.text = _NOT_READ.sub(blanked, text)
        self.lines = self.text.split("\n")
        self._starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self._closers: dict[int, int] = {}
        opened: list[int] = []
        for brace in re.finditer("[{}]", self.text):
            if brace[0] == "{":
                opened.append(brace.start())
            elif opened:
                self._closers[opened.pop()] = brace.start()
        #: The start and the end of each outermost pair, in turn.
        self._edges: list[int] = []
        for start in sorted(self._closers):
            if not self._edges or start > self._edges[-1]:
                self._edges += start, self._closers[start]

    def place(self, position: int) -> tuple[int, int]:
        line = bisect_right(self._starts, position) - 1
        return line, position - self._starts[line]

    def is_in_braces(self, position: int) -> bool:
        return bisect_right(self._edges, position) % 2 == 1

    def arguments(self, position: int, count: int) -> tuple[list[str], str, int] | None:
        """The next `count` groups in braces, the options before them, and where they end."""
        groups, options = [], ""
        for _ in range(count):
            skipped = _OPTIONS.match(self.text, position)
            if not skipped or (closer := self._closers.get(skipped.end())) is None:
                return None
            groups.append(self.text[skipped.end() + 1 : min(closer, skipped.end() + 2000)])
            options, position = options or skipped[1] or "", closer + 1
        return groups, options, position

    def end_of_arguments(self, position: int) -> int:
        if name := _DEFINED.match(self.text, position):
            position = name.end()
        for _ in range(4):
            if found := self.arguments(position, 1):
                position = found[2]
        return position

    def target(self, position: int, command: str) -> tuple[str, str, int] | None:
        """The file that a command names, its options, and where it ends."""
        in_folder = command.endswith("import")
        if found := self.arguments(position, 2 if in_folder or command == "inputminted" else 1):
            groups, options, end = found
            folder = f"{groups[0].strip() or '.'}/" if in_folder else ""
            return folder + groups[-1].strip().replace('"', ""), options, end
        bare = _BARE_NAME.match(self.text, position) if command == "input" else None
        return (bare[1], "", bare.end()) if bare else None
