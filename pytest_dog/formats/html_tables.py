"""Where an HTML table's cells stand, given those that span columns and rows."""

import re
from itertools import groupby

from turbohtml import Element

from pytest_dog.formats import marks
from pytest_dog.formats.document import TooLarge

#: The most places that the merged cells of one page may cover.
MAX_MERGED = 1_000_000
_WIDEST = 1000  # As in browsers.


class Grids:
    """Lays out a page's tables."""

    def __init__(self) -> None:
        #: For a cell, what stands for the places before it that are covered by other cells.
        self.before: dict[Element, list[str]] = {}
        #: The same for a row, after its last cell.
        self.after: dict[Element, list[str]] = {}
        self._merged = 0

    def add(self, table: list[list[Element]]) -> None:
        """Lay out one table, given the cells of each of its rows."""
        rows = [
            row
            for _, group in groupby(filter(None, table), _group_of)
            for row in self._places(list(group))
        ]
        # `colspan=100` means the full width, so a column in which no cell starts is left out.
        real = {at for row in rows for at, place in row.items() if isinstance(place, Element)}
        for row in rows:
            covered: list[str] = []
            for at in sorted(real & row.keys()):
                if isinstance(place := row[at], str):
                    covered.append(place)
                else:
                    self.before[place], covered, cell = covered, [], place
            if isinstance(cell.parent, Element):
                self.after[cell.parent] = covered

    def _places(self, group: list[list[Element]]) -> list[dict[int, Element | str]]:
        rows: list[dict[int, Element | str]] = [{} for _ in group]
        for number, cells in enumerate(group):
            at = 0
            for cell in cells:
                while at in rows[number]:
                    at += 1
                width = min(integer(cell, "colspan", 1), _WIDEST) or 1
                covered = rows[number : number + (integer(cell, "rowspan", 1) or len(rows))]
                self._merged += width * len(covered) - 1
                if self._merged > MAX_MERGED:
                    raise TooLarge(f"its merged cells cover over {MAX_MERGED:,} places")
                for row in covered:
                    row |= dict.fromkeys(range(at, at + width), marks.MERGED_LEFT)
                    row[at] = marks.MERGED_UP
                rows[number][at] = cell
        return rows


def _group_of(cells: list[Element]) -> Element | None:
    return cells[0].closest("thead, tbody, tfoot")


def integer(element: Element, name: str, default: int, *, signed: bool = False) -> int:
    """An attribute's value, read as leniently as a browser does."""
    found = re.match(r"\s*([-+]?[0-9]{1,9})", element.attr(name) or "")
    return int(found[1]) if found and (signed or int(found[1]) >= 0) else default
