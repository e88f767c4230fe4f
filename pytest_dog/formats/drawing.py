"""What Word and PowerPoint share: shapes' text, tables, pictures and embedded objects."""

import re
from collections.abc import Sequence
from functools import partial

from pytest_dog.formats import charts, marks, omml, symbols
from pytest_dog.formats.draft import Draft
from pytest_dog.formats.numerals import numeral
from pytest_dog.formats.package import Element, Part, attribute, children, find, find_all, local

YES = ("1", "true")
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}"}


def paragraphs(
    draft: Draft, part: Part, body: Element | None, inherited: Sequence[Element] = ()
) -> str:
    """The text of a shape or cell, a paragraph a line, indented by its level.

    `inherited` are the list styles that the shape takes from its template, the nearest first.
    """
    lines = []
    bullets = _Bullets()
    styles = [*find_all(body, "lstStyle"), *inherited]
    for paragraph in find_all(body, "p"):
        level = min(8, int(attribute(find(paragraph, "pPr"), "lvl") or 0))
        settings = find_all(paragraph, "pPr")
        settings += (found for style in styles for found in find_all(style, f"lvl{level + 1}pPr"))
        text = marks.styled(_run(draft, part, run) for run in children(paragraph))
        if not marks.is_blank(text):
            lines.append("  " * level + marks.mark("label", bullets.next(level, settings)) + text)
    return marks.lines(lines)


class _Bullets:
    """Counts the numbered paragraphs of one shape."""

    def __init__(self) -> None:
        #: For each level, the scheme and the start of its sequence, and its length so far.
        self._sequences: dict[int, tuple[tuple[str, int], int]] = {}

    def next(self, level: int, settings: list[Element]) -> str:
        """The mark of a paragraph with these settings, of which the nearest come first."""
        kinds = "{*}buNone", "{*}buChar", "{*}buBlip", "{*}buAutoNum"
        bullet = next((each for found in settings for each in found.iterchildren(*kinds)), None)
        last, length = self._sequences.get(level, (None, 0))
        self._sequences = {key: each for key, each in self._sequences.items() if key < level}
        if bullet is None or local(bullet) == "buNone":
            return ""
        if local(bullet) != "buAutoNum":
            return "- "
        scheme, start = sequence = bullet.get("type", ""), int(bullet.get("startAt", 1))
        length = length if sequence == last else 0
        self._sequences[level] = sequence, length + 1
        return _number(start + length, scheme)


def _number(number: int, scheme: str) -> str:
    form = next((form for end, form in _PUNCTUATION.items() if scheme.endswith(end)), "{}.")
    return form.format(numeral(number, re.sub("(Paren|Period|Plain|Db|Wd).*", "", scheme))) + " "


def changing_field(element: Element) -> str:
    """What stands for a field whose saved text depends on where or when it was saved, or ""."""
    kind = element.get("type", "") if local(element) == "fld" else ""
    return "‹slide number›" if kind == "slidenum" else "‹date›" if "datetime" in kind else ""


def _run(draft: Draft, part: Part, run: Element) -> tuple[marks.Look, str]:
    match local(run):
        case "br":
            return marks.Look(), "\n"
        case "m":
            return marks.Look(), omml.equation(run)
    style, text = find(run, "rPr"), run.findtext("{*}t", "")
    if symbol_font := attribute(find(style, "sym"), "typeface"):
        text = symbols.as_drawn(text, symbol_font, draft, only_private=True)
    text = symbols.as_drawn(text, attribute(find(style, "latin"), "typeface"), draft)
    height = float(attribute(style, "baseline").rstrip("%") or 0)
    look = marks.Look(
        position="^" if height > 0 else "_" if height < 0 else "",
        struck=attribute(style, "strike") in ("sngStrike", "dblStrike"),
        address=address(part, style),
    )
    return look, marks.mark("label", changing_field(run)) or text


def alt_text(properties: Element | None) -> str:
    return " ".join(filter(None, (attribute(properties, key) for key in ("title", "descr"))))


def address(part: Part, properties: Element | None) -> str:
    """Where a click on a shape or a run leads."""
    return part.address(attribute(find(properties, "hlinkClick"), "id"))


def picture(part: Part, source: Element | None, alt: str, draft: Draft, *, rendered: bool) -> str:
    """What stands for a picture. The picture is added unless the page's rendering shows it."""
    embedded = part.follow(attribute(source, "embed") or attribute(source, "id"))
    label = "picture"
    if embedded is None:
        draft.gaps.append("A picture is not shown, as the file does not hold it.")
    elif not rendered:
        label = draft.show(embedded.data)
    return marks.figure(label, alt or "no alt text")


def graphic(part: Part, content: Element, alt: str, draft: Draft) -> str:
    """The text of the table, chart, diagram or object in a `graphicData` element."""
    read = partial(paragraphs, draft)
    if (table := find(content, "tbl")) is not None:
        rows = (
            marks.row(_merged(cell) or read(part, find(cell, "txBody")) for cell in cells)
            for cells in (find_all(row, "tc") for row in find_all(table, "tr"))
        )
        return marks.lines([marks.label("table", alt), *rows])
    if chart := part.follow(attribute(find(content, "chart"), "id")):
        if content.get("uri", "").endswith("/chartex"):
            draft.gaps.append("A chart of a newer kind cannot be drawn; its data is given.")
        words = marks.mark("aside", marks.lines(charts.chart(chart, read)))
        return marks.lines([marks.figure("chart", alt), words])
    if diagram := part.follow(attribute(find(content, "relIds"), "dm")):
        return marks.lines([marks.figure("diagram", alt), *charts.diagram(diagram, read)])
    return embedded_object(alt, draft)


def _merged(cell: Element) -> str:
    """What stands for a cell that another covers. It may still hold text, which is not shown."""
    if cell.get("hMerge") in YES:
        return marks.MERGED_LEFT
    return marks.MERGED_UP if cell.get("vMerge") in YES else ""


def embedded_object(alt: str, draft: Draft) -> str:
    draft.gaps.append("An embedded object is not opened; at most its preview is shown.")
    return marks.figure("embedded object", alt)
