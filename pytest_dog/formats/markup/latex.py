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
    brace_pairs,
    nested_pairs,
)

_INLINE = r"lstinline(?:\[[^\]\n]{0,200}\])?|mintinline(?:\[[^\]\n]{0,200}\])?\{[\w+#-]+\}"
# One with an argument in braces, such as `\ifthenelse`, has no `\fi`.
_IF = r"\\if(?!f\b)[A-Za-z@]*+(?!\s*\{)"
_SKIPPED = _UNNESTED = rf"\\[\\%]|%[^\n]*|(?!{_IF}|\\fi\b)."
for _ in range(4):
    _SKIPPED = rf"{_UNNESTED}|{_IF}(?:{_SKIPPED})*+\\fi\b"
#: Where commands are not obeyed. The groups are named for `Mask.apply`.
VERBATIM = re.compile(
    r"\\begin\s*\{(?P<cut>[BL]?[Vv]erbatim\*?|lstlisting|minted)\}(?:\[[^\]\n]*\]|\{\w*\})*"
    r"(?P<code>.*?)(?:\\end\{(?P=cut)\}|\Z)"
    r"|\\begin\s*\{(?P<cut2>comment|filecontents\*?)\}.*?(?:\\end\{(?P=cut2)\}|\Z)"
    rf"|\\(?:verb\*?|{_INLINE})(?P<edge>[^A-Za-z\s{{\[])(?P<code2>[^\n]*?)(?:(?P=edge)|$)"
    rf"|\\(?:path|{_INLINE})\{{(?P<code3>(?:\{{[^{{}}\n]*\}}|[^}}\n])*+)\}}?"
    r"|(?P<cut3>\\url\{[^}\n]*\}?)|\\href\{[^}\n]*\}?"
    rf"|^[ \t]*\\iffalse\b(?:(?:(?!\\else\b)(?:{_SKIPPED}))*+(?=\\(?:fi|else)\b)|.*?)"
    r"(?:\\(?:fi|else)\b|\Z)"
    r"|(?P<keep>\\[\\%])|%[^\n]*(?:\n(?![ \t]*(?:\n|\\iffalse))[ \t]*)?",
    re.DOTALL | re.MULTILINE,
)
END_OF_DOCUMENT = re.compile(r"\\end\s*\{document\}")
#: The name after `\def`, which needs no braces, and its parameters.
DEFINED = re.compile(r"\s*\\[A-Za-z@]+[#\d]*")
HEADINGS = ("chapter", "section", "subsection", "subsubsection")

_DOCUMENTS = ("subfile", "subfileinclude", "includestandalone")
_SOURCES = ("input", "include", "InputIfFileExists", *_DOCUMENTS)
_LISTINGS = ("lstinputlisting", "verbatiminput", "VerbatimInput")
_PICTURES = ("includegraphics", "includepdf", "includesvg")
_IMPORTS = ("import", "subimport", "inputfrom", "subinputfrom", "includefrom", "subincludefrom")
#: The commands that name a file or a folder, and how many arguments each has.
FILE_COMMANDS = {
    **dict.fromkeys((*_SOURCES, *_LISTINGS, *_PICTURES, "graphicspath", "lstset"), 1),
    **dict.fromkeys((*_IMPORTS, "inputminted"), 2),
}

_HEADING = re.compile(rf"\\(?:{'|'.join(HEADINGS)})(?![A-Za-z@])\*?")
_LABEL = re.compile(r"\s*\\label\s*\{[^{}]*\}")
_COMMAND = re.compile(
    rf"\\(?:(?P<file>{'|'.join(FILE_COMMANDS)})|(?P<built>(?:print)?bibliography)"
    r"|(?P<table>csvauto[a-z]+|csvreader|csvloop|pgfplotstabletypeset(?:file)?)"
    r"|(?P<guard>(?:(?:re)?new|provide|DeclareRobust|NewDocument)(?:[cC]ommand|[eE]nvironment)"
    r"|[gex]?def|IfFileExists|if(?:thenelse|toggle|bool)))(?![A-Za-z@])\*?"
    rf"|(?P<end>{END_OF_DOCUMENT.pattern}|^[ \t]*\\endinput\b(?!\s*\\(?:fi|else)\b))",
    re.M,
)
_CONDITION = re.compile(rf"\\newif\s*\\[A-Za-z@]+|(?P<opens>{_IF})|(?P<closes>\\fi\b)")
_GROUP = r"\{(?:[^{}]|\{[^{}]{0,99}\}){0,500}+\}"
_OPTIONS = re.compile(rf"\s*(?:<[^<>\n]*>\s*)?(?:\[((?:{_GROUP}|[^\]]){{0,999}}+)\]\s*)*")
_INPUT_PATH = re.compile(r"\binputpath\s*=\s*\{?([^\s,{}]*)")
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
    # An `\if` that is only named, as after `\let`, has no `\fi` and so guards nothing.
    conditions = _Spans(nested_pairs(_CONDITION, source.text))
    body = source.text.find(r"\begin{document}")
    for match in _COMMAND.finditer(source.text):
        name, (line, column) = match[match.lastgroup or 0], source.place(match.start())
        if match["end"]:
            if match.start() >= guarded:
                return
        elif match["guard"]:
            guarded = max(guarded, source.end_of_arguments(match.end()))
        elif match["built"]:
            yield Gap(line, "the bibliography", BUILT)
        elif match["table"]:
            data = source.arguments(match.end(), 1)
            yield Gap(line, f"the table of {data[0][0] if data else name}", BUILT)
        elif found := source.target(match.end(), name):
            target, options, end = found
            is_guarded = match.start() < guarded or match.start() in conditions
            optional = is_guarded or name == "InputIfFileExists"
            place = line, column, source.place(end)
            rebases = name in _IMPORTS or name.startswith("subfile")
            include = Include(*place, target, "latex", "latex", optional=optional, rebases=rebases)
            yield from _meaning(name, include, options, in_body=0 <= body < match.start())


def _meaning(command: str, include: Include, options: str, *, in_body: bool) -> Iterator[Directive]:
    if command == "graphicspath":
        yield Variable(include.line, command, include.target)
    elif command == "lstset":
        for folder in _INPUT_PATH.findall(include.target):
            yield Variable(include.line, "inputpath", folder)
    elif command in _PICTURES:
        yield Figure(include.line, include.target, "latex")
    elif command in (*_SOURCES, *_IMPORTS):
        step = "document-body" if in_body or command in _DOCUMENTS else "standalone-body"
        yield replace(include, steps=((step, ""),))
    elif own := _INPUT_PATH.search(options):
        yield _listing(replace(include, target=f"{own[1] or '.'}/{include.target}"), options)
    else:
        has_path = command == "lstinputlisting"
        yield _listing(replace(include, search="listing") if has_path else include, options)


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


class _Spans:
    """The positions that are inside any of some nested pairs."""

    def __init__(self, ends: dict[int, int]) -> None:
        #: The start and the end of each outermost pair, in turn.
        self._edges: list[int] = []
        for start in sorted(ends):
            if not self._edges or start >= self._edges[-1]:
                self._edges += start, ends[start]

    def __contains__(self, position: int) -> bool:
        return bisect_right(self._edges, position) % 2 == 1


class _Source:
    """A text with blanks for its comments and verbatim parts, and its pairs of braces."""

    def __init__(self, text: str) -> None:
        self.text = VERBATIM.sub(blanked, text)
        self.lines = self.text.split("\n")
        self._starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self._ends = brace_pairs(self.text)
        self._braced = _Spans(self._ends)

    def place(self, position: int) -> tuple[int, int]:
        line = bisect_right(self._starts, position) - 1
        return line, position - self._starts[line]

    def is_in_braces(self, position: int) -> bool:
        return position in self._braced

    def arguments(self, position: int, count: int) -> tuple[list[str], str, int] | None:
        """The next `count` groups in braces, the options before them, and where they end."""
        groups, options = [], ""
        for _ in range(count):
            skipped = _OPTIONS.match(self.text, position)
            if not skipped or (end := self._ends.get(skipped.end())) is None:
                return None
            groups.append(self.text[skipped.end() + 1 : min(end - 1, skipped.end() + 2000)])
            options, position = options or skipped[1] or "", end
        return groups, options, position

    def end_of_arguments(self, position: int) -> int:
        if name := DEFINED.match(self.text, position):
            position = name.end()
        for _ in range(4):
            if found := self.arguments(position, 1):
                position = found[2]
        return position

    def target(self, position: int, command: str) -> tuple[str, str, int] | None:
        """The file that a command names, its options, and where it ends."""
        if found := self.arguments(position, FILE_COMMANDS[command]):
            groups, options, end = found
            folder = f"{groups[0].strip() or '.'}/" if command in _IMPORTS else ""
            return folder + groups[-1].strip().replace('"', ""), options, end
        bare = _BARE_NAME.match(self.text, position) if command == "input" else None
        return (bare[1], "", bare.end()) if bare else None
