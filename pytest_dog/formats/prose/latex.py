"""The prose of LaTeX, as far as it can be read without expanding a macro.

A command that is not known here is taken to format its arguments, so those are read.
"""

import re

from pytest_dog.formats.prose.mask import BREAK, Mask, brace_pairs

_MATH = "equation|align(?:at)?|flalign|gather|multline|eqnarray|displaymath|math"
_NOT_TEXT = re.compile(
    r"\\begin\s*\{(?P<cut>[BL]?[Vv]erbatim\*?|lstlisting|minted|alltt)\}(?:\[[^\]\n]*\]|\{\w*\})*"
    r"(?P<code>.*?)(?:\\end\{(?P=cut)\}|\Z)"
    rf"|\\begin\s*\{{(?P<cut2>(?:{_MATH}|comment|filecontents|tikzpicture|tikzcd)\*?)\}}"
    r".*?(?:\\end\{(?P=cut2)\}|\Z)"
    r"|\\(?:verb\*?|lstinline)(?P<edge>[^A-Za-z\s{\[])(?P<code2>[^\n]*?)(?:(?P=edge)|$)"
    r"|(?P<cut3>\\url\{[^}\n]*\}?)|\\href\{[^}\n]*\}?"
    r"|^[ \t]*\\iffalse\b.*?(?:\\(?:fi|else)\b|\Z)"
    r"|(?P<keep>\\[\\%])|%[^\n]*(?:\n(?![ \t]*\n)[ \t]*)?",
    re.DOTALL | re.MULTILINE,
)
# No formula spans a paragraph's end, so a stray dollar loses no more than that.
_WITHIN = r"(?:[^\\$\n]|\\[^][()]|\n(?![ \t]*\n))"
_FORMULA = re.compile(
    rf"(?P<keep>\\[\\$])|(?P<cut>(\$\$?){_WITHIN}++\3|\\[(\[](?:{_WITHIN}|\$)*+\\[)\]])"
)
_TOKEN = re.compile(r"\\([A-Za-z@]+)\*?|\\(.)|[{}~&]", re.DOTALL)
_OPTIONS = re.compile(r"(?:[ \t]*\[[^\][]*\])*")
_BEFORE_GROUP = re.compile(r"[\s\0]*(?:\[[^\][]*\][\s\0]*)*")
_DEFINED = re.compile(r"\s*\\[A-Za-z@]+[#\d]*")
_BODY = re.compile(r"\\begin\s*\{document\}")
_END = re.compile(r"\\end\s*\{document\}")
_TITLE = re.compile(r"\\title\b")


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
    **_commands(0, "item par title author caption footnote thanks marginpar part chapter section"),
    **_commands(0, "subsection subsubsection paragraph subparagraph frametitle"),
    **_commands(1, "end input include subfile includegraphics includepdf lstinputlisting bibitem"),
    **_commands(1, "usepackage documentclass bibliography bibliographystyle addbibresource"),
    **_commands(
        1,
        "pagenumbering pagestyle thispagestyle graphicspath hypersetup lstset ensuremath def gdef",
    ),
    **_commands(2, "newcommand renewcommand providecommand DeclareMathOperator newtheorem"),
    **_commands(3, "newenvironment renewenvironment definecolor addcontentsline"),
}
_REFERENCE = re.compile(r"(?!hyperref)[A-Za-z]*ref|[A-Za-z]*[cC]ite[a-z]*")
#: Environments whose first arguments are settings.
_SETTINGS = {
    **_commands(1, "tabular longtable array minipage subfigure multicols thebibliography"),
    **_commands(2, "tabularx tabular* wrapfigure"),
}
_CODE = ("texttt", "lstinline", "path", "code")
_LETTERS = ("LaTeX", "TeX", "ss", "ae", "oe", "aa", "o", "l", "i", "AE", "OE", "AA", "O", "L")
_SIGNS = {"textquoteright": "’", "textquotesingle": "'", "textendash": "–", "textemdash": "—"}
_SPACES = ("quad", "qquad", "newline", "linebreak", "space", "hfill", "ldots", "dots", "and")


def read(mask: Mask) -> None:
    mask.apply(_NOT_TEXT, _FORMULA)
    text = mask.text
    groups = brace_pairs(text)

    def after(position: int, count: int) -> int:
        """The end of the next `count` arguments, and of the options among them."""
        for _ in range(count):
            position = groups.get(_end(_BEFORE_GROUP, text, position), position)
        return position if count else _end(_OPTIONS, text, position)

    position, stop = 0, end.start() if (end := _END.search(text)) else len(text)
    mask.cut(stop, len(text))
    if body := _BODY.search(text, 0, stop):
        mask.cut(0, position := body.end())
        if title := _TITLE.search(text, 0, position):
            read(part := Mask(text[title.start() : after(title.end(), 1)]))
            mask.put(title.start(), title.start() + len(part.source), part.text)
    closing_breaks = set()
    while token := _TOKEN.search(text, position, stop):
        start, position = token.span()
        name, sign = token.groups()
        if not name:
            is_break = token[0] == "&" or position in closing_breaks
            position = after(position, 0) if sign == "\\" else position
            mask.put(start, position, BREAK if is_break else _character(token[0]))
        elif name == "begin":
            environment = text[position : after(position, 1)].strip(" {}")
            position = after(after(position, 1), _SETTINGS.get(environment, 0))
            mask.cut(start, position)
        elif name in _CODE:
            mask.skip(start, after(position, 1))
            mask.code(position, position := after(position, 1))
        elif name in _BREAKING or _REFERENCE.fullmatch(name):
            count = _BREAKING.get(name, 1)
            if count and (defined := _DEFINED.match(text, position)):
                position, count = defined.end(), max(1, count - 1)
            position = position if name == "item" else after(position, count)
            closing_breaks.add(groups.get(position))
            mask.cut(start, position)
        else:
            position = after(position, _SILENT.get(name, 0))
            shown = name if name in _LETTERS else " " if name in _SPACES else _SIGNS.get(name, "")
            mask.put(start, position, shown)


def _character(token: str) -> str:
    """What a sign or an escape prints. An accent prints nothing of its own."""
    if token == "~" or token[1:] in ("\\", " ", "\n", ",", ";", ":"):
        return " "
    return token[1] if token[1:] in ("%", "&", "$", "#", "_", "{", "}") else ""


def _end(pattern: re.Pattern[str], text: str, position: int) -> int:
    return match.end() if (match := pattern.match(text, position)) else position
