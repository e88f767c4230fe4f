"""Walks an HTML tree, and writes what a reader sees of it."""

from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace
from turbohtml import Element, Namespace, Node, Text

from pytest_dog.formats import html_source, html_styles, marks, mathml
from pytest_dog.formats.document import Role
from pytest_dog.formats.draft import Draft
from pytest_dog.formats.html_lines import SourceLines
from pytest_dog.formats.html_tables import Grids, integer
from pytest_dog.formats.numerals import numeral


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


_UNSEEN = _tags("script style template noembed noframes datalist rp desc metadata")
_VERBATIM = _tags("pre listing xmp plaintext")
_BLOCKS = _VERBATIM | _tags(
    "address article aside blockquote br caption center dd details dialog dir div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol p "
    "search section summary table title tr ul"
)
_SPACED = _tags("button foreignObject input label optgroup option select td text textarea th")
_BLOCK_DISPLAYS = ("block", "flex", "grid", "list-item", "table", "table-row", "table-cell")
_MEDIA = {
    **dict.fromkeys(("video", "audio"), "Video and sound are not played."),
    **dict.fromkeys(
        _tags("iframe frame embed object"), "Embedded pages and objects are not shown."
    ),
    "canvas": "What scripts draw is not shown.",
}
_DRAWING = "Of inline SVG drawings, only the text is shown."
_SHORTEST_PAGE = 200


class _Wrap(Struct, frozen=True):
    """The marks around an element's text, the role of those marks, and that of the text."""

    opening: str
    closing: str = ""
    role: Role = "label"
    inside: Role | None = None
    even_empty: bool = False


_WRAPS = {
    **{f"h{level}": _Wrap("#" * level + " ") for level in range(1, 7)},
    **dict.fromkeys(_VERBATIM, _Wrap("```", "```", inside="code")),
    **dict.fromkeys(("code", "kbd", "samp"), _Wrap("`", "`", "markup", "code")),
    **dict.fromkeys(("td", "th"), _Wrap("| ", even_empty=True)),
    "title": _Wrap("[title: ", "]", inside="aside"),
    "blockquote": _Wrap("> "),
    "q": _Wrap("“", "”", "markup"),
    "ins": _Wrap("[inserted: ", "]", "markup"),
    "rt": _Wrap("(", ")", "markup", "markup"),
    "select": _Wrap("[drop-down: ", "]"),
    "noscript": _Wrap("", inside="aside"),
}


class _Context(Struct, frozen=True):
    """What an element's ancestors decide for its text."""

    role: Role | None = None
    verbatim: bool = False
    struck: bool = False
    in_cell: bool = False
    lists: int = 0
    #: In a numbered list, the marks of the items.
    numbers: dict[Element, str] = {}


class HtmlReader:
    """Reads one page, once. Its pictures and gaps go to `draft`."""

    def __init__(self, source: str, draft: Draft) -> None:
        self._page = html_source.parse(source)
        self._draft = draft
        self._styles = html_styles.PageStyles(self._page)
        self._grids = Grids()
        self._lines = SourceLines()
        self._has_scripts = self._page.select_one("script:not([type*=json])") is not None
        self._body_size = 0

    def read(self, *, whole_page: bool) -> SourceLines:
        # Trees are deeper than Python's stack, so each element's visit yields its children.
        visits = [self._children(self._page, _Context())]
        while visits:
            match next(visits[-1], None):
                case Element() as element, context:
                    visits.append(self._visit(element, context))
                case Text() as text, context:
                    for number, stretch in html_source.stretches(text):
                        self._lines.number = number or self._lines.number
                        self._write(stretch, context)
                case None:
                    visits.pop()
        if self._has_scripts and self._body_size < _SHORTEST_PAGE:
            report = self._draft.miss if whole_page else self._draft.gaps.append
            report("Scripts are not run, and the page shows little without them.")
        return self._lines

    def _children(self, node: Node, context: _Context) -> Iterator[tuple[Node, _Context]]:
        return ((child, context) for child in node.flattened_children)

    def _write(self, text: str, context: _Context) -> None:
        self._body_size += len(text.strip()) if context.role != "aside" else 0
        text = text.replace("|", marks.BAR) if context.in_cell else text
        self._lines.write(text, context.role, verbatim=context.verbatim)

    def _visit(self, element: Element, context: _Context) -> Iterator[tuple[Node, _Context]]:
        tag, lines = element.tag, self._lines
        settings = self._styles.of(element)
        look = html_styles.look(element, settings)
        if self._is_left_out(element, look):
            return
        lines.number = element.source_line or lines.number
        self._separate(element, settings, context)
        for covered in self._grids.before.get(element, ()):
            lines.put(marks.mark("label", "| ") + covered + " ")
        wraps = list(self._wraps(element, look, context))
        for wrap in wraps:
            lines.open(marks.mark(wrap.role, wrap.opening))
        inner = self._within(element, look, wraps, context)
        self._write(html_styles.generated(element, settings.get("before", "")), inner)
        if stand_in := self._stand_in(element):
            lines.put(marks.mark("markup", stand_in) if inner.role == "markup" else stand_in)
        # The content of these is an equation that has been read, or is for browsers that lack them.
        if tag not in ("math", "iframe", "video", "audio"):
            yield from self._children(element, inner)
        self._write(html_styles.generated(element, settings.get("after", "")), inner)
        for wrap in reversed(wraps):
            lines.close(marks.mark(wrap.role, wrap.closing), even_empty=wrap.even_empty)
        self._separate(element, settings, context)

    def _is_left_out(self, element: Element, look: marks.Look) -> bool:
        # KaTeX gives each equation twice: as MathML, and as positioned letters.
        if element.tag in _UNSEEN or (element.has_class("katex-html") and element.previous_sibling):
            return True
        if not look.hidden or self._has_scripts or element.attr("role") == "tabpanel":
            return False
        if html_source.text_of(element):
            self._draft.gaps.append("Text that the page hides is left out.")
        return True

    def _separate(self, element: Element, settings: dict[str, str], context: _Context) -> None:
        is_block = element.tag in _BLOCKS or settings.get("display") in _BLOCK_DISPLAYS
        is_cell = element.tag in ("td", "th")
        if is_block and not is_cell and (element.tag == "tr" or not context.in_cell):
            self._lines.end_block()
        elif (
            is_block
            or element.tag in _SPACED
            or (element.tag == "tspan" and not {"x", "y", "dy"}.isdisjoint(element.attrs))
        ):
            self._lines.space()

    def _wraps(self, element: Element, look: marks.Look, context: _Context) -> Iterator[_Wrap]:
        """The marks around the element, the outermost first."""
        if own := self._own_wrap(element, context):
            yield own
        if look.hidden:
            yield _Wrap("[hidden: ", "]", inside="aside")
        if look.struck and not context.struck:
            yield _Wrap("~~", "~~", "markup", "markup")
        if look.position:
            words = html_source.text_of(element)
            inside: Role | None = None if marks.is_word(words) else "markup"
            yield _Wrap(*marks.shift_marks(look.position, words), "markup", inside)

    def _own_wrap(self, element: Element, context: _Context) -> _Wrap | None:
        match element.tag:
            case "tr":
                covered = "".join(f" | {place}" for place in self._grids.after.get(element, ()))
                return _Wrap("", f"{covered} |")
            case "li":
                return _Wrap("  " * min(context.lists - 1, 8) + context.numbers.get(element, "- "))
            case "option":
                return _Wrap("(•) " if "selected" in element.attrs else "( ) ")
            case "a" if address := "".join((element.attr("href") or "").split()):
                address = "data:…" if address.startswith("data:") else address
                return _Wrap("[", f"]({address})", "markup", even_empty=True)
            case "abbr" | "acronym" if meaning := element.attr("title"):
                return _Wrap("", " " + marks.label("stands for", meaning), "markup")
            case "title" if element.namespace is Namespace.SVG:
                return _Wrap("[drawing: ", "]", "figure", "label")
        wrap = _WRAPS.get(element.tag)
        return None if wrap and wrap.inside == context.role == "code" else wrap

    def _within(
        self, element: Element, look: marks.Look, wraps: list[_Wrap], context: _Context
    ) -> _Context:
        tag = element.tag
        for wrap in wraps:
            if wrap.inside:
                context = replace(context, role=marks.nested(context.role, wrap.inside))
        if look.struck:
            context = replace(context, struck=True)
        if tag == "table":
            self._grids.add([_shown(row, "td", "th") for row in _rows(element)])
        elif tag in ("ol", "ul", "menu"):
            numbers = self._numbers(element) if tag == "ol" else {}
            return replace(context, lists=context.lists + 1, numbers=numbers)
        elif tag in ("td", "th"):
            return replace(context, in_cell=True)
        return replace(context, verbatim=True) if tag in _VERBATIM else context

    def _numbers(self, parent: Element) -> dict[Element, str]:
        items = _shown(parent, "li")
        step = -1 if "reversed" in parent.attrs else 1
        number = integer(parent, "start", len(items) if step < 0 else 1, signed=True)
        numbers, shared = {}, self._series(parent)
        for item in items:
            number = integer(item, "value", number, signed=True)
            numbers[item] = f"{numeral(number, self._series(item) or shared, doubling=False)}. "
            number += step
        return numbers

    def _series(self, element: Element) -> str:
        words = self._styles.of(element).get("list-style", "").split()
        styled = (word for word in words if word not in ("inside", "outside"))
        return next(styled, element.attr("type") or "")

    def _stand_in(self, element: Element) -> str:
        """What is written for content that is not in the element's text."""
        if element.tag == "img":
            return self._image(element)
        if element.tag == "iframe" and (source := element.attr("srcdoc")):
            return _words("iframe", fragment(source, self._draft))
        if gap := _gap(element):
            self._draft.gaps.append(gap)
        return _from_attributes(element)

    def _image(self, element: Element) -> str:
        source = element.attr("src") or "".join((element.attr("srcset") or "").split()[:1])
        source, alt = source.removesuffix(","), element.attr("alt")
        description = "no alt text" if alt is None else alt or "decorative"
        if source.startswith("data:"):
            data = b""
            with suppress(ValueError):
                data = b64decode(source.partition(";base64,")[2])
            return marks.figure(self._draft.show(data), description)
        self._draft.linked.append(source.strip())
        address = marks.mark("markup", f"({' '.join(source.split())})")
        return marks.figure("picture", description) + address


def fragment(source: str, draft: Draft) -> str:
    """The text of HTML within another file. Its pictures and gaps go to `draft`."""
    return HtmlReader(source, draft).read(whole_page=False).by_block()


def _shown(parent: Element, *tags: str) -> list[Element]:
    children = (child for child in parent if isinstance(child, Element) and child.tag in tags)
    return [child for child in children if "hidden" not in child.attrs]


def _rows(table: Element) -> list[Element]:
    return [
        row for group in _shown(table, "thead", "tbody", "tfoot") for row in _shown(group, "tr")
    ]


def _gap(element: Element) -> str | None:
    match element.tag:
        case "link" if "stylesheet" in (element.attr("rel") or "").lower():
            return "Style sheets that the page links to are not read."
        # An icon is no loss.
        case "svg" if not element.closest("[aria-hidden=true], a, button, label"):
            return _DRAWING
        case "text" if element.namespace is Namespace.SVG:
            return _DRAWING
    return _MEDIA.get(element.tag)


def _from_attributes(element: Element) -> str:
    tag, attribute = element.tag, element.attr
    match tag:
        case "math":
            return mathml.equation(element)
        case "input":
            return _input(element)
        case "textarea" if not element.text:
            return _words("input", attribute("placeholder"))
        case "optgroup" | "option" if tag == "optgroup" or not element.text:
            return " ".join((attribute("label") or "").split())
        case "progress" | "meter":
            value = attribute("value")
            return marks.figure(tag, value and f"{value} of {attribute('max', '1')}")
        case "area" if attribute("href"):
            return marks.label("link", f"{attribute('alt', '')} {attribute('href')}")
        case "svg" if attribute("aria-label"):
            return marks.figure("drawing", attribute("aria-label"))
        case _ if tag in _MEDIA:
            return marks.figure(tag, attribute("title") or (attribute("src") or "")[:200])
    return ""


def _input(element: Element) -> str:
    match kind := (element.attr("type") or "text").lower():
        case "hidden":
            return ""
        case "checkbox":
            return "☒" if "checked" in element.attrs else "☐"
        case "radio":
            return marks.mark("label", "(•)" if "checked" in element.attrs else "( )")
    value = element.attr("alt" if kind == "image" else "value") if kind != "password" else None
    return _words("input", value or element.attr("placeholder")) or marks.figure("input", kind)


def _words(kind: str, text: str | None) -> str:
    return marks.bracketed(kind, " ".join((text or "").split()))
