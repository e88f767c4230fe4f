"""A digest for each slide, which other slides, its position and saving again do not change."""

from collections.abc import Iterator
from hashlib import sha256

import msgspec

from pytest_dog.formats.drawing import changing_field
from pytest_dog.formats.package import Element, Package, Part, find, local, slides

# Links to other slides, and to what is never shown. A chart's workbook holds the time of saving.
_UNFOLLOWED = ("slide", "notesMaster", "package", "tags", "customXml")
# Bookkeeping, which programs renumber or stamp as they save.
_UNSEEN_ELEMENTS = ("creationId", "modId", "uniqueId", "sldLayoutIdLst", "custDataLst", "sldMk")
_UNSEEN_ATTRIBUTES = ("dirty", "err", "smtClean", "Ignorable")
_UNSEEN_PAIRS = {("cNvPr", "id"), ("cNvPr", "name"), ("fld", "id"), ("cm", "idx")}
_NUMBERED = {
    **dict.fromkeys((("stCxn", "id"), ("endCxn", "id")), "shape"),
    **dict.fromkeys((("spTgt", "spid"), ("bldP", "spid")), "shape"),
    **dict.fromkeys((("cTn", "id"), ("tn", "val")), "step"),
    **dict.fromkeys((("axId", "val"), ("crossAx", "val")), "axis"),
}


def page_digests(name: str, data: bytes) -> list[str]:
    package = Package(name, data)
    deck = package.main("presentation")
    digests = _SlideDigests(deck)
    settings = (find(deck.xml, name) for name in ("sldSz", "defaultTextStyle"))
    shared = _hash([digests.of_xml(deck, setting) for setting in settings if setting is not None])
    return [_hash([shared, digests.of_part(slide)]) for slide in slides(package)]


def _hash(value: object) -> str:
    return sha256(msgspec.json.encode(value)).hexdigest()


def _placeholder_rank(part: Part, index: str) -> str:
    """Which of the layout's placeholders an index means. LibreOffice renumbers them as it saves."""
    layout = part.first("slideLayout") if local(part.xml) == "sld" else None
    indexes = [placeholder.get("idx") for placeholder in (layout or part).xml.iter("{*}ph")]
    return str(indexes.index(index)) if index in indexes else ""


class _SlideDigests:
    """Hashes the parts of one deck, each only once."""

    def __init__(self, deck: Part) -> None:
        self._known: dict[str, str] = {}
        self._table_styles = {
            style.get("styleId"): self.of_xml(styles, style)
            for styles in deck.all("tableStyles")
            for style in styles.xml
        }

    def of_part(self, part: Part) -> str:
        """Covers the parts that it links to, but neither their names nor the links' ids."""
        if part.path not in self._known:
            self._known[part.path] = "cycle"
            if part.path.endswith(".xml"):
                links = sorted({self._of_link(part, key) for key in part.links} - {""})
                self._known[part.path] = _hash([self.of_xml(part, part.xml), links])
            else:
                self._known[part.path] = sha256(part.data).hexdigest()
        return self._known[part.path]

    def of_xml(self, part: Part, root: Element) -> str:
        shapes = enumerate(root.iter("{*}cNvPr"))
        numbers = {("shape", shape.get("id", "")): rank for rank, shape in shapes}
        return _hash(list(self._events(part, root, numbers)))

    def _of_link(self, part: Part, key: str) -> str:
        link = part.links.get(key)
        if link is None or link.kind in _UNFOLLOWED:
            return ""
        if link.kind == "slideLayout" and local(part.xml) == "sldMaster":
            return ""
        if link.external:
            return link.target
        target = part.follow(key)
        return self.of_part(target) if target else "missing"

    def _events(
        self, part: Part, element: Element, numbers: dict[tuple[str, str], int]
    ) -> Iterator[object]:
        name = local(element)
        if name in _UNSEEN_ELEMENTS:
            return
        attributes = {}
        for key, value in element.items():
            short = key.rpartition("}")[2]
            if "/relationships}" in key or short.lower() == "relid":
                attributes[key] = self._of_link(part, value)
            elif (name, key) == ("ph", "idx"):
                attributes[key] = _placeholder_rank(part, value)
            elif series := _NUMBERED.get((name, key)):
                attributes[key] = str(numbers.setdefault((series, value), len(numbers)))
            elif short not in _UNSEEN_ATTRIBUTES and (name, key) not in _UNSEEN_PAIRS:
                attributes[key] = value
        text = "" if len(element) else element.text or ""
        if name == "tableStyleId":
            text += self._table_styles.get(text, "")
        yield element.tag, sorted(attributes.items()), text
        for child in element:
            if not (local(child) == "t" and changing_field(element)):
                yield from self._events(part, child, numbers)
        yield None
