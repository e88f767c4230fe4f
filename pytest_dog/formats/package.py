"""The archive of XML parts that Word and PowerPoint files are.

Names are matched without their namespace, which differs between the format's two dialects.
"""

import posixpath
from collections.abc import Iterator
from functools import cached_property
from io import BytesIO
from typing import TypeAlias
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from lxml import etree
from msgspec import Struct

from pytest_dog.core.errors import DogError
from pytest_dog.formats.document import TooLarge

Element: TypeAlias = etree._Element

MAX_UNPACKED = 256 * 1024 * 1024
#: As a tree, XML takes over ten times its size.
MAX_XML = 64 * 1024 * 1024
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


class Link(Struct, frozen=True):
    """What the format calls a relationship: a reference from one part to something else."""

    kind: str
    #: A part's path, or an address if the link is external.
    target: str
    external: bool


class Package:
    """An opened archive. It refuses one that is encrypted or past the limits."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        if data.startswith(_COMPOUND_FILE):
            raise DogError(
                f"{name} is encrypted, or in the Office format of before 2007. "
                "Save a copy in today's format, without a password."
            )
        self._archive = ZipFile(BytesIO(data))
        entries = self._archive.infolist()
        if sum(entry.file_size for entry in entries) > MAX_UNPACKED:
            raise TooLarge(f"it unpacks to more than {MAX_UNPACKED >> 20} MiB")
        if any(entry.flag_bits & 1 for entry in entries):
            raise DogError(f"{name} is encrypted. Save a copy without a password.")
        if any(entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for entry in entries):
            raise ValueError("it is compressed in a way that Office does not use")
        self.entries = {entry.filename.replace("\\", "/").lower(): entry for entry in entries}
        self._parts: dict[str, Part] = {}
        self._parsed = 0

    def main(self, root: str) -> "Part":
        """The part that links to all others, whose root element must be `root`."""
        part = self.part("").first("officeDocument")
        if part is None or local(part.xml) != root:
            raise ValueError(f"it holds no {root}")
        return part

    def part(self, path: str) -> "Part":
        return self._parts.setdefault(path, Part(self, path))

    def read(self, path: str) -> bytes:
        entry = self.entries[path]
        with self._archive.open(entry) as file:
            # Asking for no more than the stated size stops an entry that lies about it.
            return file.read(entry.file_size)

    def parse(self, path: str) -> Element:
        self._parsed += self.entries[path].file_size
        if self._parsed > MAX_XML:
            raise TooLarge(f"it holds more than {MAX_XML >> 20} MiB of XML")
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        root = etree.fromstring(self.read(path), parser)
        if root.getroottree().docinfo.doctype:
            raise ValueError(f"{path} declares a document type, which Office forbids")
        return root


class Part:
    """A part of the archive. Its XML is parsed once, so changes to the tree are kept."""

    def __init__(self, package: Package, path: str) -> None:
        self.package = package
        self.path = path
        self.tree: Element | None = None

    @property
    def data(self) -> bytes:
        return self.package.read(self.path)

    @property
    def xml(self) -> Element:
        if self.tree is None:
            self.tree = self.package.parse(self.path)
        return self.tree

    def follow(self, link_id: str | None) -> "Part | None":
        link = self.links.get(link_id or "")
        if link is None or link.external or link.target not in self.package.entries:
            return None
        return self.package.part(link.target)

    def all(self, kind: str) -> "list[Part]":
        parts = (self.follow(key) for key, link in self.links.items() if link.kind == kind)
        return [part for part in parts if part]

    def first(self, kind: str) -> "Part | None":
        return next(iter(self.all(kind)), None)

    def address(self, link_id: str | None) -> str:
        link = self.links.get(link_id or "")
        return link.target if link and link.external else ""

    @cached_property
    def links(self) -> dict[str, Link]:
        links = {}
        folder, name = posixpath.split(self.path)
        path = posixpath.join(folder, "_rels", f"{name}.rels")
        for element in self.package.part(path).xml if path in self.package.entries else ():
            target, external = element.get("Target", ""), element.get("TargetMode") == "External"
            if not external:
                target = posixpath.normpath(posixpath.join("/", folder, target))[1:].lower()
                target = target if target in self.package.entries else unquote(target).lower()
            kind = element.get("Type", "").rpartition("/")[2]
            links[element.get("Id", "")] = Link(kind, target, external)
        return links


def local(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def find(element: Element | None, path: str) -> Element | None:
    """The first element at `path`, such as `pPr/numPr`."""
    return None if element is None else element.find(_in_any_namespace(path))


def find_all(element: Element | None, path: str) -> list[Element]:
    return [] if element is None else element.findall(_in_any_namespace(path))


def _in_any_namespace(path: str) -> str:
    return "{*}" + path.replace("/", "/{*}")


def index(part: Part | None, name: str, key: str) -> dict[str, Element]:
    """The part's top elements of this name, by their attribute `key`."""
    return {attribute(entry, key): entry for entry in find_all(part.xml if part else None, name)}


def first_within(element: Element, *names: str) -> Element | None:
    return next(element.iter(*(f"{{*}}{name}" for name in names)), None)


def attribute(element: Element | None, name: str = "val") -> str:
    """An attribute's value, or "". One with a namespace (`r:id`) wins over one without (`id`)."""
    if element is None:
        return ""
    qualified = (value for key, value in element.items() if key.endswith("}" + name))
    return next(qualified, element.get(name, ""))


def is_on(switch: Element | None, *, default: bool = False) -> bool:
    """The state of a setting that is on by being there, unless its value says otherwise."""
    return default if switch is None else attribute(switch) not in ("0", "false", "off")


def children(element: Element) -> Iterator[Element]:
    """The children, with only the richest of the alternatives that are kept for older programs."""
    for child in element:
        if local(child) != "AlternateContent":
            yield child
        elif len(child):
            yield from children(child[0])


def slides(package: Package) -> list[Part]:
    """A deck's slides, in the order in which they are shown."""
    deck = package.main("presentation")
    found = [deck.follow(attribute(entry, "id")) for entry in find_all(deck.xml, "sldIdLst/sldId")]
    if None in found:
        raise ValueError(f"slide {found.index(None) + 1} is missing")
    return [slide for slide in found if slide]
