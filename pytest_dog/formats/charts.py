"""The words and data of charts and SmartArt, in Word and PowerPoint."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import date, timedelta

from pytest_dog.formats import marks
from pytest_dog.formats.package import Element, Part, attribute, find, find_all, is_on, local

#: Gives the text of a part's text body.
ReadBody = Callable[[Part, Element | None], str]

_DIMENSIONS = ("cat", "val", "xVal", "yVal", "bubbleSize")
_NUMBER = re.compile(r"-?\d+(\.\d+)?(E[-+]?\d+)?", re.IGNORECASE)
_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^][]*\]')


def chart(part: Part, read: ReadBody) -> Iterator[str]:
    """A chart's titles, labels and data, a line each."""
    epoch = date(1904, 1, 1) if is_on(find(part.xml, "date1904")) else date(1899, 12, 30)

    def words(holder: Element | None) -> str:
        return read(part, find(holder, "tx/rich")) or " ".join(
            _values(find(holder, "tx"), epoch).values()
        )

    def points(dimensions: list[Element | None]) -> list[str]:
        columns = [column for source in dimensions if (column := _values(source, epoch))]
        indexes = sorted({index for column in columns for index in column})
        return [marks.row(column.get(index, "") for column in columns) for index in indexes]

    all_series = [*part.xml.iter("{*}ser", "{*}series")]
    for title in part.xml.iter("{*}title"):
        is_axis = (owner := title.getparent()) is not None and local(owner) != "chart"
        # Office fills an empty title with the name of the only series, or else with a prompt.
        is_named = not is_axis and len(all_series) == 1
        prompt = marks.bracketed("placeholder", "Axis Title" if is_axis else "Chart Title")
        if text := words(title) or ("" if is_named or find(title, "tx") is not None else prompt):
            yield marks.mark("label", "Axis title: " if is_axis else "Title: ") + text
    for series in all_series:
        plot = series.getparent()
        kind = series.get("layoutId") or ("" if plot is None else local(plot))
        if not kind.startswith("filtered"):
            name = words(series)
            yield marks.mark("label", f"Series ({kind.removesuffix('Chart')}):") + (
                name and f" {name}"
            )
            yield from points([find(series, dimension) for dimension in _DIMENSIONS])
            labels = [
                *_values(next(series.iter("{*}datalabelsRange"), None), epoch).values(),
                *(name.text or "" for name in find_all(series, "trendline/name")),
                *map(words, series.iter("{*}dLbl", "{*}trendlineLbl")),
            ]
            yield from (marks.mark("label", "Label: ") + text for text in labels if text)
    for data in find_all(part.xml, "chartData/data"):
        yield from points(list(data))
    for shapes in part.all("chartUserShapes"):
        yield from (read(shapes, body) for body in shapes.xml.iter("{*}txBody"))


def diagram(part: Part, read: ReadBody) -> Iterator[str]:
    """SmartArt's texts in their order, each indented below the one that it belongs to."""
    points = {point.get("modelId"): point for point in find_all(part.xml, "ptLst/pt")}
    below = defaultdict(list)
    links = find_all(part.xml, "cxnLst/cxn")
    for link in sorted(links, key=lambda link: int(link.get("srcOrd", 0))):
        if link.get("type", "parOf") == "parOf":
            below[link.get("srcId")].append(link.get("destId"))
    owned = {key for keys in below.values() for key in keys}
    # The points that a circle of links leaves out come last.
    waiting = [(key, 0) for key in sorted(points, key=owned.__contains__)][::-1]
    while waiting:
        key, depth = waiting.pop()
        if (point := points.pop(key, None)) is not None:
            text = read(part, find(point, "t"))
            yield "  " * min(depth, 8) + text
            waiting += ((child, depth + bool(text)) for child in reversed(below[key]))


def _values(source: Element | None, epoch: date) -> dict[int, str]:
    """The values that a chart keeps of its workbook, by their index."""
    if source is None:
        return {}
    shared = source.findtext(".//{*}formatCode") or attribute(find(source, "lvl"), "formatCode")
    values: dict[int, str] = {}
    for point in source.iter("{*}pt"):
        index, text = int(point.get("idx", 0)), "".join(point.itertext()).strip()
        text = _formatted(text, point.get("formatCode", shared), epoch)
        # The levels of a nested category come innermost first.
        values[index] = f"{text} / {values[index]}" if index in values else text
    return values or dict(enumerate(value.text or "" for value in source.iter("{*}v")))


def _formatted(text: str, number_format: str, epoch: date) -> str:
    """A date, a time or a percentage as such. Excel keeps each as a plain number."""
    if not number_format or not _NUMBER.fullmatch(text):
        return text
    number, codes = float(text), _LITERAL.sub("", number_format).lower()
    if re.search("yy|mmm|d", codes) and 0 <= number < 1e6:
        return str(epoch + timedelta(number))
    if "h:m" in codes and 0 <= number < 1:
        return str(timedelta(seconds=round(number * 86400)))
    # Fifteen digits, as Excel saves 4.4 as 4.4000000000000004.
    return f"{number * 100:.13g}%" if "%" in codes else f"{number:.15g}"
