"""From an HTML file's bytes to a tree whose texts know their source lines."""

import codecs
import re
from collections.abc import Iterator
from itertools import accumulate

import turbohtml
import turbohtml.detect  # It registers the web's encodings as codecs.

from pytest_dog.core.errors import DogError
from pytest_dog.core.text import NotText, decode
from pytest_dog.formats.document import TooLarge

VOID = frozenset(
    {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track"}
)
_DEEPEST_WITH_SHADOWS = 400
_XML_ENCODING = re.compile(rb"""<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)""")
_XML_ONLY = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)"
    r"|<(?P<end>/?)(?:[\w.-]++:)?(?P<name>[\w.-]++)(?P<rest>(?:[^<>\"']|\"[^<\"]*\"|'[^<']*')*+)>",
    re.DOTALL,
)
_ESCAPED_LINE_FEED = re.compile(r"&(?:#0*10(?!\d);?|#[xX]0*[aA](?![\da-fA-F]);?|NewLine;)")
_SPACE = re.compile(r"[ \t\n\f]*")
# The parser keeps the lines of elements but not of texts. So each text is given its line, between
# two of the characters that Unicode sets aside for a program's own use.
_LINE = re.compile("\ufdd0([0-9]{1,9})\ufdd1")
_RESERVED = re.compile("\ufdd0|&#(?:[xX]0*[fF][dD][dD]0|0*64976);?")


def decoded(name: str, data: bytes) -> str:
    """The file's text, in the encoding that it declares, or else as any text file is read."""
    page = turbohtml.parse(data, positions=False, allow_declarative_shadow_roots=False)
    declared = page.encoding if page.encoding_confidence == "certain" else None
    if not declared and (in_xml := _XML_ENCODING.match(data)):
        declared = in_xml[1].decode()
    if declared and not declared.upper().startswith("UTF"):
        try:
            data = codecs.decode(data, f"whatwg-{declared}").encode()
        except LookupError:
            raise DogError(f"{name} declares the unknown encoding {declared}. Use UTF-8.") from None
    try:
        return decode(data, name)
    except NotText:
        raise DogError(
            f"{name} is not UTF-8 or UTF-16 text, and declares no other encoding. "
            "Save it as UTF-8, or name its encoding in <meta charset>."
        ) from None


def from_xml(source: str) -> str:
    """XHTML as HTML, line for line. An XML parser would lack the named characters of its DTD."""

    def rewritten(match: re.Match[str]) -> str:
        if not (name := match["name"]):
            return match[0] if match["data"] is None else turbohtml.escape(match["data"])
        if match["rest"].endswith("/") and name not in VOID:
            return f"<{name}{match['rest'][:-1]}></{name}>"
        return f"<{match['end']}{name}{match['rest']}>"

    return _XML_ONLY.sub(rewritten, source)


def parse(source: str) -> turbohtml.Document:
    """The tree that a browser builds. Read its texts with `stretches` or `text_of`."""
    source = _RESERVED.sub("\ufffd", _ESCAPED_LINE_FEED.sub(" ", source.replace("\r", " ")))
    starts = [0, 0, *accumulate(len(line) + 1 for line in source.split("\n"))]
    pieces: list[str] = []
    done, opened = 0, None
    for token in turbohtml.tokenize(source, capture_attributes=False):
        is_text = token.type is turbohtml.TokenType.TEXT
        if is_text and opened != "style" and (token.data or "").strip(" \t\n\f"):
            # White space is left alone, as it is treated differently in building the tree.
            space = _SPACE.match(source, starts[token.line] + token.col)
            assert space
            line = token.line + space[0].count("\n")
            pieces += source[done : space.end()], f"\ufdd0{line}\ufdd1"
            done = space.end()
        opened = token.tag if token.type is turbohtml.TokenType.START_TAG else None
    marked = "".join([*pieces, source[done:]])
    if "shadowrootmode" in source.lower():
        _refuse_deep(turbohtml.parse(marked, allow_declarative_shadow_roots=False))
    return turbohtml.parse(marked)


def _refuse_deep(page: turbohtml.Document) -> None:
    """The parser crashes the process on a shadow root that is some 500 levels down."""
    level: list[turbohtml.Node] = [page]
    for _ in range(_DEEPEST_WITH_SHADOWS):
        level = [child for node in level for child in node.children]
    if level:
        raise TooLarge(f"it has shadow DOM, and over {_DEEPEST_WITH_SHADOWS} levels of elements")


def stretches(text: turbohtml.Text) -> Iterator[tuple[int | None, str]]:
    """A text node in stretches, each after its first source line if that is known."""
    first, *rest = _LINE.split(text.data)
    yield None, first
    yield from zip(map(int, rest[::2]), rest[1::2], strict=True)


def text_of(node: turbohtml.Node) -> str:
    """All the text within a node, on one line."""
    return " ".join(_LINE.sub("", node.text).split())
