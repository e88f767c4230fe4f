"""The prose of LaTeX, as far as it can be read without expanding a macro.

A command that is not known here is taken to format its arguments, so those are read.
"""

import re

from pytest_dog.formats.markup import latex
from pytest_dog.formats.markup.model import brace_pairs
from pytest_dog.formats.prose.mask import BREAK, Mask

_MATH = "equation|align(?:at)?|flalign|gather|multline|eqnarray|displaymath|math"
_NOT_PROSE = re.compile(
    r"\\begin\s*\{(?P<cut>alltt)\}(?P<code>.*?)(?:\\end\{alltt\}|\Z)"
    rf"|\\begin\s*\{{(?P<cut2>(?:{_MATH}|tikzpicture|tikzcd)\*?)\}}.*?(?:\\end\{{(?P=cut2)\}}|\Z)",
    re.DOTALL,
)
# No formula spans a paragraph's end, so a stray dollar loses no more than that.
_WITHIN = r"(?:[^\\$\n]|\\[^][()]|\n(?![ \t]*\n))"
_FORMULA = re.compile(
    rf"(?P<keep>\\[\\$])|(?P<cut>(\$\$?){_WITHIN}++\3|\\[(\[](?:{_WITHIN}|\$)*+\\[)\]])"
)
_TOKEN = re.compile(r"\\([A-Za-z@]+)\*?|\\(.)|[{}~&]", re.DOTALL)
_OPTIONS = re.compile(r"(?:[ \t]*\[[^\][]*\])*")
_BEFORE_GROUP = re.compile(r"[\s\0]*(?:\[[^\][]*\][\s\0]*)*")
_BODY = re.compile(r"\\begin\s*\{document\}")
#: What is printed of a preamble.
_FRONT = re.compile(r"\\(?:title|abstract)\b")


def _commands(count: int, names: str) -> dict[str, int]:
    return dict.fromkeys(names.split(), count)


#: Commands that leave no mark in a sentence, with how many of their arguments are not read.
_SILENT = {
    **_commands(
        1, "label index indexdef glossary nocite sout st xout deleted todo color textcolor colorbox"
    ),
    **_commands(1, "hspace vspace phantom hyperlink hypertarget foreignlanguage selectlanguage"),
    **_commands(1, "parbox raisebox scalebox rotatebox cellcolor rowcolor cline cmidrule"),
    **_commands(2, "indexsee markboth multicolumn multirow resizebox fontsize rule"),
    **_commands(2, "setlength addtolength setcounter"),
}
#: The same for commands that end a phrase.
_BREAKING = {
    **dict.fromkeys(latex.HEADINGS, 0),
    **latex.FILE_COMMANDS,
    **_commands(0, "item par title author caption footnote thanks marginpar part paragraph"),
    **_commands(0, "subparagraph frametitle abstract"),
    **_commands(1, "usepackage documentclass bibliography bibliographystyle addbibresource"),
    **_commands(1, "pagenumbering pagestyle thispagestyle hypersetup ensuremath"),
    **_commands(1, "end bibitem def gdef"),
    **_commands(2, "newcommand renewcommand providecommand DeclareMathOperator newtheorem"),
    **_commands(3, "newenvironment renewenvironment definecolor addcontentsline"),
}
_REFERENCE = re.compile(r"(?!hyperref)[A-Za-z]*ref|[A-Za-z]*[cC]ite[a-z]*")
#: Environments whose first arguments are settings.
_SETTINGS = {
    **_commands(1, "tabular longtable array minipage subfigure multicols thebibliography"),
    **_commands(2, "tabularx tabular* wrapfigure"),
}
_CODE = ("texttt", "lstinline", "code")
_LETTERS = ("LaTeX", "TeX", "ss", "ae", "oe", "aa", "o", "l", "i", "AE", "OE", "AA", "O", "L")
_SIGNS = {"textquoteright": "’", "textquotesingle": "'", "textendash": "–", "textemdash": "—"}
_SPACES = ("quad", "qquad", "newline", "linebreak", "space", "hfill", "ldots", "dots", "and")


def read(mask: Mask) -> None:
    mask.apply(latex.VERBATIM, _NOT_PROSE, _FORMULA)
    commands = _Commands(mask)
    text = commands.text
    start, stop = 0, end.start() if (end := latex.END_OF_DOCUMENT.search(text)) else len(text)
    mask.cut(stop, len(text))
    if body := _BODY.search(text, 0, stop):
        mask.cut(0, start := body.end())
        for title in _FRONT.finditer(text, 0, start):
            title_end = min(commands.after(title.end(), 1), body.start())
            mask.put(title.start(), title_end, text[title.start() : title_end])
            commands.read(title.start(), title_end)
    commands.read(start, stop)


class _Commands:
    """Masks commands, and those of their arguments that are not printed."""

    def __init__(self, mask: Mask) -> None:
        self.text = mask.text
        self._mask = mask
        self._groups = brace_pairs(self.text)
        #: The ends of the groups that end a phrase, as that of a title does.
        self._breaks: set[int | None] = set()

    def read(self, position: int, stop: int) -> None:
        while token := _TOKEN.search(self.text, position, stop):
            position = self._command(token[1], *token.span()) if token[1] else self._sign(token)

    def after(self, position: int, count: int) -> int:
        """The end of the next `count` arguments, and of the options among them."""
        for _ in range(count):
            position = self._groups.get(_end(_BEFORE_GROUP, self.text, position), position)
        return position if count else _end(_OPTIONS, self.text, position)

    def _sign(self, token: re.Match[str]) -> int:
        is_break = token[0] == "&" or token.end() in self._breaks
        end = self.after(token.end(), 0) if token[2] == "\\" else token.end()
        self._mask.put(token.start(), end, BREAK if is_break else _character(token[0]))
        return end

    def _command(self, name: str, start: int, name_end: int) -> int:
        """Gives the place at which to go on reading."""
        if name == "begin":
            end = self.after(name_end, 1)
            end = self.after(end, _SETTINGS.get(self.text[name_end:end].strip(" {}"), 0))
            self._mask.cut(start, end)
        elif name in _CODE:
            self._mask.skip(start, name_end)
            self._mask.code(name_end, end := self.after(name_end, 1))
        elif name in _BREAKING or _REFERENCE.fullmatch(name):
            end = name_end if name == "item" else self._after_unread(name, name_end)
            self._breaks.add(self._groups.get(end))
            self._mask.cut(start, end)
        else:
            end = self.after(name_end, _SILENT.get(name, 0))
            shown = name if name in _LETTERS else " " if name in _SPACES else _SIGNS.get(name, "")
            self._mask.put(start, end, shown)
        return end

    def _after_unread(self, name: str, position: int) -> int:
        count = _BREAKING.get(name, 1)
        if count and (defined := latex.DEFINED.match(self.text, position)):
            return self.after(defined.end(), max(1, count - 1))
        return self.after(position, count)


def _character(token: str) -> str:
    """What a sign or an escape prints. An accent prints nothing of its own."""
    if token == "~" or token[1:] in ("\\", " ", "\n", ",", ";", ":"):
        return " "
    return token[1] if token[1:] in ("%", "&", "$", "#", "_", "{", "}") else ""


def _end(pattern: re.Pattern[str], text: str, position: int) -> int:
    return match.end() if (match := pattern.match(text, position)) else position
