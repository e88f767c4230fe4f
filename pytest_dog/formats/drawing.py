"""What Word and PowerPoint share: shapes' text, pictures, charts, diagrams and equations."""

import re
from collections import Counter
from datetime import date, timedelta

from pytest_dog.formats.draft import Draft, row, tag
from pytest_dog.formats.package import Element, Part, attribute, children, find, find_all, local

_DIMENSIONS = ("cat", "val", "xVal", "yVal", "bubbleSize")
_EQUATION_PARTS = {
    "num": "({})/",
    "den": "({})",
    "sup": "^({})",
    "sub": "_({})",
    "lim": "_({})",
    "deg": "[{}]",
    "rad": "√({})",
    "fName": "{} ",
    "mr": "[{}]",
}


def paragraphs(part: Part, body: Element | None) -> str:
    """The text of a shape or cell, a paragraph a line, indented by its level."""
    lines = []
    numbers: Counter[int] = Counter()
    for paragraph in find_all(body, "p"):
        text = "".join(_run(part, run) for run in children(paragraph))
        if not text.strip():
            continue
        level = min(8, int(attribute(find(paragraph, "pPr"), "lvl") or 0))
        numbers = Counter({key: count for key, count in numbers.items() if key <= level})
        if (numbering := find(paragraph, "pPr/buAutoNum")) is not None:
            text = f"{int(numbering.get('startAt', 1)) + numbers[level]}. {text}"
            numbers[level] += 1
        else:
            del numbers[level]
            text = text if find(paragraph, "pPr/buChar") is None else f"- {text}"
        lines.append("  " * level + text)
    return "\n".join(lines)


def changing_field(element: Element) -> str:
    """What stands for a field whose saved text depends on where or when it was saved, or ""."""
    kind = element.get("type", "") if local(element) == "fld" else ""
    return "‹slide number›" if kind == "slidenum" else "‹date›" if "datetime" in kind else ""


def _run(part: Part, run: Element) -> str:
    match local(run):
        case "br":
            return "\n"
        case "m":
            return tag("equation", equation(run))
    text = changing_field(run) or run.findtext("{*}t", "")
    address = part.address(attribute(find(run, "rPr/hlinkClick"), "id"))
    return f"[{text}]({address})" if address and text else text


def equation(element: Element) -> str:
    """An equation on one line. Its bare text would read a/b as ab."""
    name = local(element)
    if name == "t":
        return element.text or ""
    pieces = [equation(child) for child in element if not local(child).endswith("Pr")]
    if name == "d":
        opening, closing = find(element, "dPr/begChr"), find(element, "dPr/endChr")
        pieces = [
            "(" if opening is None else attribute(opening),
            ", ".join(pieces),
            ")" if closing is None else attribute(closing),
        ]
    elif name == "nary":
        pieces.insert(0, attribute(find(element, "naryPr/chr")) or "∫")
    text = (", " if name in ("mr", "eqArr") else "").join(pieces)
    return text and _EQUATION_PARTS.get(name, "{}").format(text)


def alt_text(properties: Element | None) -> str:
    return " ".join(filter(None, (attribute(properties, key) for key in ("title", "descr"))))


def picture(part: Part, source: Element | None, alt: str, draft: Draft, *, rendered: bool) -> str:
    """A picture's tag. The picture itself is added unless the page's rendering shows it."""
    embedded = part.follow(attribute(source, "embed") or attribute(source, "id"))
    label = "picture"
    if embedded is None:
        draft.gaps.append("A picture is not shown, as the file does not hold it.")
    elif not rendered:
        label = draft.show(embedded.data)
    return tag(label, alt or "no alt text")


def graphic(part: Part, content: Element, alt: str, draft: Draft) -> str:
    """The text of the table, chart, diagram or object in a `graphicData` element."""
    kind = content.get("uri", "").rpartition("/")[2]
    if (table := find(content, "tbl")) is not None:
        rows = (
            row([paragraphs(part, find(cell, "txBody")) for cell in find_all(cells, "tc")])
            for cells in find_all(table, "tr")
        )
        return "\n".join([tag("table", alt), *rows])
    if chart := part.follow(attribute(find(content, "chart"), "id")):
        if kind == "chartex":
            draft.gaps.append("A chart of a newer kind cannot be drawn; its data is given.")
        return "\n".join([tag("chart", alt), *_chart(chart)])
    if diagram := part.follow(attribute(find(content, "relIds"), "dm")):
        texts = (paragraphs(diagram, body) for body in find_all(diagram.xml, "ptLst/pt/t"))
        return "\n".join([tag("diagram", alt), *filter(None, texts)])
    return embedded_object(alt, draft)


def embedded_object(alt: str, draft: Draft) -> str:
    draft.gaps.append("An embedded object is not opened; at most its preview is shown.")
    return tag("embedded object", alt)


def _chart(chart: Part) -> list[str]:
    lines = []
    for title in chart.xml.iter("{*}title"):
        text = paragraphs(chart, find(title, "tx/rich")) or " ".join(_values(title).values())
        owner = title.getparent()
        if text:
            is_axis = owner is not None and local(owner) != "chart"
            lines.append(f"{'Axis title' if is_axis else 'Title'}: {text}")
    for series in chart.xml.iter("{*}ser"):
        plot = series.getparent()
        kind = "" if plot is None else local(plot).removesuffix("Chart")
        name = " ".join(_values(find(series, "tx")).values())
        lines.append(f"Series ({kind}): {name}".rstrip())
        lines += _points([find(series, dimension) for dimension in _DIMENSIONS])
    for label in chart.xml.iter("{*}dLbl"):
        if text := paragraphs(chart, find(label, "tx/rich")):
            lines.append(f"Label: {text}")
    for data in find_all(chart.xml, "chartData/data"):
        lines += _points(list(data))
    for shapes in chart.all("chartUserShapes"):
        lines += (paragraphs(shapes, body) for body in shapes.xml.iter("{*}txBody"))
    return lines


def _points(dimensions: list[Element | None]) -> list[str]:
    columns = [column for column in map(_values, dimensions) if column]
    indexes = sorted({index for column in columns for index in column})
    return [row([column.get(index, "") for column in columns]) for index in indexes]


def _values(source: Element | None) -> dict[int, str]:
    """The values that a chart keeps of its workbook, by their index."""
    if source is None:
        return {}
    number_format = source.findtext(".//{*}formatCode", "").lower()
    values: dict[int, str] = {}
    for point in source.iter("{*}pt"):
        index, text = int(point.get("idx", 0)), "".join(point.itertext()).strip()
        if "yy" in number_format and text.partition(".")[0].isdecimal() and float(text) < 1e6:
            text = str(date(1899, 12, 30) + timedelta(float(text)))
        elif re.fullmatch(r"-?\d+\.\d{15,}(E-?\d+)?", text):
            text = f"{float(text):.15g}"  # Excel saves 4.4 as 4.4000000000000004.
        # The levels of a nested category come innermost first.
        values[index] = f"{text} / {values[index]}" if index in values else text
    return values or dict(enumerate(value.text or "" for value in source.iter("{*}v")))
