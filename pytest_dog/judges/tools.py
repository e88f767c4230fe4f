"""A judge's read-only tools, and the account of what it has been shown."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from msgspec.structs import replace

from pytest_dog.capture.view import ShownFile, View
from pytest_dog.core.digests import hex_digest
from pytest_dog.core.text import counted, one_line
from pytest_dog.formats.document import Picture
from pytest_dog.verifiers.answers import InvalidAnswer

SUBMIT = "submit_verdict"
_FILES_A_LISTING = 200
_MOST_MATCHES = 50


def _tool(name: str, description: str, required: list[str], **properties: Any) -> dict[str, Any]:
    parameters = {"type": "object", "properties": properties, "required": required}
    return {"name": name, "description": description, "parameters": parameters}


_TEXT = {"type": "string"}
_NUMBER = {"type": "integer", "description": "From 1."}
TOOLS = [
    _tool("list_files", "List the files, 200 at a time.", [], page=_NUMBER),
    _tool("read_file", "Read one part of a file.", ["file"], file=_TEXT, part=_NUMBER),
    _tool("search", "Find the lines that hold a text, in any case.", ["text"], text=_TEXT),
    _tool("view_picture", "Look at a picture of a file.", ["file"], file=_TEXT, number=_NUMBER),
    _tool(
        SUBMIT,
        "Give your verdict. This ends your work.",
        ["summary", "findings", "verdict"],
        summary=_TEXT,
        findings={
            "type": "array",
            "items": {
                "type": "object",
                "properties": {"note": _TEXT, "quote": _TEXT, "file": _TEXT},
                "required": ["note"],
            },
        },
        verdict={"type": "string", "enum": ["pass", "fail", "inconclusive"]},
    ),
]


class ReadTracker:
    """One judge's reading of a view."""

    def __init__(self, view: View) -> None:
        self.view = view
        self._seen: set[tuple[str, str, int]] = set()

    def show_text(self, exhibit: ShownFile) -> str:
        self._seen.update(piece for piece in _pieces(exhibit) if piece[1] == "part")
        return _fenced(exhibit.name, exhibit.text())

    def show_pictures(self, exhibit: ShownFile) -> list[Picture]:
        return [self._picture(exhibit, number + 1) for number in range(exhibit.picture_count)]

    def map_of(self, exhibits: list[ShownFile], page: int = 1) -> str:
        start = (page - 1) * _FILES_A_LISTING
        lines = [
            f"{exhibit.name}: {counted(exhibit.portions, 'part')}"
            + (f", {counted(exhibit.picture_count, 'picture')}" if exhibit.picture_count else "")
            for exhibit in exhibits[start : start + _FILES_A_LISTING]
        ]
        more = len(exhibits) - start - len(lines)
        rest = (
            f"\n{counted(more, 'more file')}: see list_files, page {page + 1}." if more > 0 else ""
        )
        return _fenced("list of files", "\n".join(lines)) + rest

    @property
    def share(self) -> float:
        """How much of the object has been shown, by its parts and pictures."""
        pieces = [piece for exhibit in self.view.object for piece in _pieces(exhibit)]
        return sum(piece in self._seen for piece in pieces) / len(pieces)

    @property
    def has_seen_everything(self) -> bool:
        """All of the context too."""
        return all(self._seen.issuperset(_pieces(each)) for each in self.view.exhibits.values())

    def unread(self) -> str:
        pieces = (piece for exhibit in self.view.object for piece in _pieces(exhibit))
        first = islice((piece for piece in pieces if piece not in self._seen), 11)
        listed = [f"{name} {kind} {number}" for name, kind, number in first]
        return ", ".join(listed[:10]) + (" and more" if listed[10:] else "")

    def use(self, tool: str, arguments: dict[str, Any]) -> tuple[str, list[Picture]]:
        """A tool's result. Raises InvalidAnswer for a call that cannot be answered."""
        if tool == "list_files":
            exhibits = list(self.view.exhibits.values())
            pages = -(-len(exhibits) // _FILES_A_LISTING)
            return self.map_of(exhibits, _number(arguments, "page", pages)), []
        if tool == "search":
            return self._search(arguments.get("text")), []
        if tool == "read_file":
            exhibit = self._exhibit(arguments)
            part = _number(arguments, "part", exhibit.portions)
            self._seen.add((exhibit.name, "part", part))
            title = f"{exhibit.name}, part {part} of {exhibit.portions}"
            return _fenced(title, exhibit.portion(part)), []
        if tool == "view_picture":
            exhibit = self._exhibit(arguments)
            picture = self._picture(exhibit, _number(arguments, "number", exhibit.picture_count))
            return "The picture is in the next message.", [picture]
        raise InvalidAnswer(f"The tools are: {', '.join(tool['name'] for tool in TOOLS)}.")

    def _picture(self, exhibit: ShownFile, number: int) -> Picture:
        self._seen.add((exhibit.name, "picture", number))
        picture = exhibit.pictures()[number - 1]
        return replace(
            picture, label=one_line(f"Picture {number} of {exhibit.name}, {picture.label}")
        )

    def _exhibit(self, arguments: dict[str, Any]) -> ShownFile:
        name = arguments.get("file")
        exhibit = self.view.named(name if isinstance(name, str) else None)
        if exhibit is None:
            raise InvalidAnswer("There is no such file. Give a name that list_files gives.")
        return exhibit

    def _search(self, text: object) -> str:
        if not isinstance(text, str) or not text:
            raise InvalidAnswer("Give the text to search for.")
        matches = list(islice(self._matches(text.lower()), _MOST_MATCHES + 1))
        more = "\nThere are more. Search for a longer text." if matches[_MOST_MATCHES:] else ""
        return _fenced("matches", "\n".join(matches[:_MOST_MATCHES])) + more if matches else "None."

    def _matches(self, text: str) -> Iterator[str]:
        for exhibit in self.view.exhibits.values():
            for part in range(1, exhibit.portions + 1):
                for line in exhibit.portion(part).split("\n"):
                    if (at := line.lower().find(text)) >= 0:
                        excerpt = ("…" if at > 100 else "") + one_line(
                            line[max(0, at - 100) :], 300
                        )
                        yield f"{exhibit.name}, part {part}: {excerpt}"


def _pieces(exhibit: ShownFile) -> Iterator[tuple[str, str, int]]:
    for kind, count in (("part", exhibit.portions), ("picture", exhibit.picture_count)):
        for number in range(1, count + 1):
            yield exhibit.name, kind, number


def _number(arguments: dict[str, Any], key: str, most: int) -> int:
    given = str(arguments.get(key) or 1)
    if not (given.isdecimal() and len(given) < 10 and 1 <= int(given) <= most):
        raise InvalidAnswer(f"{key!r} must be from 1 to {most}." if most else "It has none.")
    return int(given)


def _fenced(title: str, text: str) -> str:
    # A text cannot hold its own digest, so it cannot close its own fence.
    mark = hex_digest(text.encode())[:16]
    title = json.dumps(title, ensure_ascii=False)
    return f"===== BEGIN {title} {mark} =====\n{text.removesuffix(chr(10))}\n===== END {mark} ====="
