"""The prose of AsciiDoc."""

import re

from pytest_dog.formats.markup import asciidoc
from pytest_dog.formats.prose.mask import BREAK, Mask

_LEAD = re.compile(
    r"[ \t]*(?:[=#*.•-]+|\d+\.|<(?:\d+|\.)>)[ \t]+(?:\[[ x*]\] )?"
    r"|\.(?=[^\s.])|(?:NOTE|TIP|IMPORTANT|WARNING|CAUTION): "
)
_TEXT = rf"[^\][{BREAK}]*"
_INLINE = [
    re.compile(pattern)
    for pattern in (
        # Backticks beside quotation marks make those curly.
        rf"(?<![\w`])([\"'])`(?P<keep>(?:(?!\1`)[^{BREAK}])+?)`\1|(?<=\w)`(?='\w)",
        rf"(?<!`)(``?)\+?(?P<code>[^`{BREAK}]+?)\+?\1",
        rf"\[\.?line-through\](##?)[^#{BREAK}]+\1|\(\(\([^()]*(?:\([^()]*\)[^()]*)?\)\)\)"
        rf"|\[\[{_TEXT}\]\]|\b(?:indexterm|anchor):[\w-]*\[{_TEXT}\]|\[{_TEXT}\](?=[#*_])",
        rf"(?P<cut>\b(?:image|icon|stem|latexmath|asciimath):[^\s\[]{{0,500}}\[{_TEXT}\]"
        r"|<<[^<>,]+>>|\{[\w-]+\}(?![^\s\[]{0,500}\[)|(?<![\d.+*<>^])[\d.+*<>^]*+[adehlms]?\||::(?=\s))",
        rf"(?P<cut>\bfootnote:[\w-]*\[)(?P<keep>(?:[^\][{BREAK}]|\[{_TEXT}\])*+)\]",
        rf"(?:\b(?:https?|ftp|irc|link|mailto|xref|kbd|btn|pass):|\{{[\w-]+\}})[^\s\[]{{0,500}}"
        rf"\[(?P<keep>[^\][{BREAK}]*?)(?:\^|, ?\w+=[^\][]*)?\]|<<[^<>,]+,(?P<keep2>[^<>]+)>>",
        r"\*\*|__|##|\(\(|\)\)|(?<![^\W_])[*_#+]++(?!\s)|(?<![\s*_#+])[*_#+]++(?![^\W_])"
        r"|(?<= )\+(?=\n)|\\(?=[^\w\s])",
    )
]
_SPACE = re.compile(r"\{(?:nbsp|sp)\}")


def read(mask: Mask) -> None:
    lines = list(mask.lines())
    roles = asciidoc.roles([line.rstrip() for _, _, line in lines])
    for (start, end, line), role in zip(lines, roles, strict=True):
        if role == "code":
            mask.code(start, end)
        elif role == "comment":
            mask.skip(start, end)
        elif role in ("blank", "underline") or asciidoc.is_only_markup(line.rstrip()):
            mask.cut(start - bool(start), end)
        elif lead := _LEAD.match(line):
            mask.cut(start, start + lead.end())
        if role in ("title", "label") and end < len(mask.source):
            mask.cut(end, end + 1)
    for space in _SPACE.finditer(mask.text):
        mask.put(*space.span(), " ")
    mask.apply(*_INLINE)
    mask.resolve_entities()
