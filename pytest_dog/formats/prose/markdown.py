"""The prose of Markdown, with what MyST, MkDocs, Jekyll and GitHub add to it."""

import re
from collections.abc import Callable
from functools import cache, partial
from itertools import accumulate
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from pytest_dog.formats.markup import markdown, myst, sphinx
from pytest_dog.formats.markup.model import blanked
from pytest_dog.formats.prose import rst
from pytest_dog.formats.prose.mask import BREAK, CODE, Mask

_TITLE = re.compile(r"^title[ \t]*[:=](.*)", re.MULTILINE)
# CommonMark would take the admonition or tab under such a tag for more HTML.
_TAG_ABOVE = re.compile(r"^ *</?(?!pre|script|style)\w[^<>\n]*> *(?=\n *(?:!!!|\?\?\?|=== ))", re.M)
_ROLE = re.compile(r"\{([\w:.+-]+)\}\Z")
_MAY_HAVE_MARKUP = re.compile(r"[\\`*_~\[<]")
_BLOCK_TAGS = (
    "address|article|aside|blockquote|br|caption|d[dlt]|details|div|fig\\w+|footer|h[1-6r]|header"
    "|img|li|[ou]l|p|section|summary|table|t[dhr]"
)
_LINE_START = rf"(?<![^\n{BREAK}])[\0 \t]*+"
_ATTRIBUTES = r"""(?:[\s\0](?:[^<>"']|"[^"<]*"|'[^'<]*')*+)?/?>"""
_EXTENSIONS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"<!--(?:(?!<!--).)*?-->|\{--(?:(?!\{--).)*?--\}",
        r"<(?P<cut>script|style)\b(?:(?!<(?:script|style)\b).)*?</(?P=cut)>",
        r"<(del|s|strike)\b[^<>]*>(?:(?!<(?:del|s|strike)\b).)*?</\1>",
        r"(?P<cut>)<pre\b[^<>]*>(?:<code\b[^<>]*>)?(?P<code>(?:(?!<pre\b).)*?)(?:</code>)?</pre>",
        r"<(code|kbd|samp|tt)\b[^<>]*>(?P<code>(?:(?!<(?:code|kbd|samp|tt)\b).)*?)</\1>",
        rf"</?(?:(?P<cut>(?i:{_BLOCK_TAGS}))|[A-Za-z][\w.:-]*+){_ATTRIBUTES}",
        # A directive between colons, with its options.
        rf"(?<!:)(?P<cut>:::+\{{[^{{}}\n]*\}})(?P<keep>[^\n{BREAK}]*)"
        rf"(?:\n[\0 ]*:[\w-]+:[^\n{BREAK}]*)*",
        # Templates, formulas, the lines of fences and includes, labels, alerts and tasks.
        rf"(?P<cut>\{{\{{[^{{}}]*\}}\}}|\{{%[^{{}}]*%\}}|\$\$[^${BREAK}]*\$\$"
        rf"|(?<![\w$])\$(?![\s\d])[^$\n{BREAK}]+(?<!\s)\$(?!\w)"
        rf"|{_LINE_START}(?:(?::::+|///+)[ \t]*(?:\{{[^{{}}\n]*\}}|[\w.-]*)|-+8<-+[^\n{BREAK}]*"
        rf"|\([\w:. -]+\)=|\[(?:![A-Za-z]+|[ xX]|TOC)\]))",
        # Attributes, the marks of footnotes, and links whose address is defined in another section.
        r"\{(?::|[ \t]*[#.])[^{}\n]*\}|\[\^[^\][\s]+\]|\[(?P<keep>[^\][]+)\]\[[^\][]*\]",
    )
]


def read(mask: Mask) -> None:
    # Docusaurus reads a `.md` page as MDX, in which the indented body of a tab is no code.
    read_blocks(mask, mdx="<TabItem" in mask.source)
    read_extensions(mask)


def read_blocks(mask: Mask, *, mdx: bool) -> None:
    """Leave only the text of paragraphs, headings and cells, without Markdown's own markup."""
    front, body = markdown.split_front_matter(mask.source)
    body = _TAG_ABOVE.sub(blanked, body)
    mask.put(0, len(body), _Blocks(markdown.containers_as_lists(body), {}, mdx, 0).read())
    for container in markdown.CONTAINER.finditer(body):
        mask.cut(*container.span())
    if title := _TITLE.search(front):
        mask.put(*title.span(1), title[1])


def read_extensions(mask: Mask) -> None:
    mask.apply(*_EXTENSIONS)
    mask.resolve_entities()


class _Blocks:
    """The blocks of a page, or of a directive's body that is `depth` fences down."""

    def __init__(self, text: str, references: dict[str, Any], mdx: bool, depth: int) -> None:
        if depth > myst.MOST_NESTED:
            raise RecursionError
        self._mask = Mask(text)
        self._references = references
        self._mdx = mdx
        self._depth = depth
        self._lines = text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
        #: How far each line has been read. A table's row has several texts.
        self._columns = [0] * len(self._lines)

    def read(self) -> str:
        mask = self._mask
        mask.cut(0, len(mask.source))
        tokens = markdown.block_parser(self._mdx).parse(mask.source, self._references)
        for index, token in enumerate(tokens):
            content, first = token.content, token.map[0] if token.map else 0
            if token.type == "inline":
                if tokens[index - 1].type in ("th_open", "td_open"):
                    content = content.replace("|", "\\|")
                self._place(content, _inline(content, self._references), first)
            elif token.type == "html_block":
                self._place(content, content, first)
            elif token.type == "code_block":
                self._place(content, CODE * len(content), first)
            elif token.type == "fence":
                self._fence(token, first)
        return mask.text

    def _fence(self, token: Token, first_line: int) -> None:
        lines = token.content.split("\n")
        fence = myst.fence(token.info, lines)
        # Once an included fence has closed the outer one, that one's end seems to open another.
        is_open = token.map and token.map[1] - first_line <= len(lines) + bool(lines[-1])
        if not token.info and (is_open or re.search(rf"(?m)^{token.markup}[\w{{]", token.content)):
            fence = myst.Fence("markup")
        if fence.name in sphinx.TITLED:
            self._place(fence.argument, _inline(fence.argument, self._references), first_line)
        body = "\n".join(lines[fence.body_start :])
        self._place(body, self._body(fence, body), first_line + 1 + fence.body_start)

    def _body(self, fence: myst.Fence, text: str) -> str:
        match fence.holds:
            case "markup":
                return _Blocks(text, self._references, self._mdx, self._depth + 1).read()
            case "code" if fence.name == "csv-table":
                return _inline(text, self._references).replace("\n", BREAK)
            case "rst":
                rst.read(mask := Mask(text))
                return mask.text
        return (CODE if fence.holds == "code" else BREAK) * len(text)

    def _place(self, content: str, masked: str, first_line: int) -> None:
        """The parser takes indents and quote marks off each line, so look for the rest."""
        offset, end = 0, None
        for number, line in enumerate(content.removesuffix("\n").split("\n"), first_line):
            if words := line.strip():
                column = max(0, self._lines[number].find(words, self._columns[number]))
                start, at = self._starts[number] + column, offset + line.index(words)
                if end is not None:
                    self._mask.put(end, start, masked[offset - 1])
                self._mask.put(start, end := start + len(words), masked[at : at + len(words)])
                self._columns[number] = column + len(words)
            offset += len(line) + 1


def _inline(content: str, references: dict[str, Any]) -> str:
    if not _MAY_HAVE_MARKUP.search(content):
        return content
    mask = Mask(content)
    delimiters: list[tuple[int, int, Token]] = []
    _inline_parser().parseInline(content, {**references, "mask": mask, "delimiters": delimiters})
    struck = []
    for start, end, token in delimiters:
        # Only now is it known which delimiters have a partner.
        if token.type != "text" or not token.content:
            mask.skip(start, end)
        if token.type == "s_open":
            struck.append(start)
        elif token.type == "s_close" and struck:
            mask.skip(struck.pop(), end)
    return mask.text


def _noting(
    name: str, rule: Callable[[StateInline, bool], bool], state: StateInline, silent: bool
) -> bool:
    """Run one of the parser's rules, and mask what it matched. Its tokens have no positions."""
    start, mask = state.pos, state.env["mask"]
    if not rule(state, silent):
        return False
    # A picture's description is parsed as a text of its own.
    if silent or len(state.src) != len(mask.source):
        return True
    end = state.pos
    match name:
        case "escape" if end - start == 2 and not state.src[start + 1].isalnum():
            mask.skip(start, start + 1)
        case "backticks":
            _code_span(mask, start, end)
        case "image" | "autolink":
            mask.cut(start, end)
        case "link":
            mask.skip(start, start + 1)
            mask.skip(state.md.helpers.parseLinkLabel(state, start, True), end)
        case "emphasis" | "strikethrough":
            own = []
            for token in reversed(state.tokens):
                if end <= start:
                    break
                own.append((end - len(token.content), end, token))
                end -= len(token.content)
            state.env["delimiters"] += reversed(own)
    return True


def _code_span(mask: Mask, start: int, end: int) -> None:
    span = mask.source[start:end]
    if (ticks := len(span) - len(span.lstrip("`"))) == len(span):
        return
    mask.skip(start, end)
    if role := _ROLE.search(mask.source, max(0, start - 40), start):
        mask.skip(*role.span())
        rst.read_role(mask, role[1], start + ticks, end - ticks)
    else:
        mask.code(start + ticks, end - ticks)


@cache
def _inline_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable("strikethrough")
    # These would merge the tokens that are looked at afterwards.
    parser.disable(["fragments_join", "text_join"])
    for name, rule in {
        "escape": rules_inline.escape,
        "backticks": rules_inline.backtick,
        "strikethrough": rules_inline.strikethrough.tokenize,
        "emphasis": rules_inline.emphasis.tokenize,
        "link": rules_inline.link,
        "image": rules_inline.image,
        "autolink": rules_inline.autolink,
    }.items():
        parser.inline.ruler.at(name, partial(_noting, name, rule))
    return parser
