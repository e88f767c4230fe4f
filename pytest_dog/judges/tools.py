"""A judge's read-only tools, and the record of what it has been shown."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from msgspec.structs import replace

from pytest_dog.capture.view import ShownFile, View
from pytest_dog.core.digests import hex_digest
from pytest_dog.core.text import counted, listed, one_line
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
    """Shows a view to one judge, and records which parts and pictures it has been shown."""

    def __init__(self, view: View) -> None:
        self.view = view
        self._seen: set[tuple[str, str, int]] = set()

    def show_text(self, file: ShownFile) -> str:
        self._seen.update(piece for piece in _pieces(file) if piece[1] == "part")
        return _fenced(file.name, file.text())

    def show_pictures(self, file: ShownFile) -> list[Picture]:
        return [self._picture(file, number + 1) for number in range(file.picture_count)]

    def list_files(self, files: list[ShownFile], page: int = 1) -> str:
        start = (page - 1) * _FILES_A_LISTING
        lines = [
            f"{file.name}: {counted(file.part_count, 'part')}"
            + (f", {counted(file.picture_count, 'picture')}" if file.picture_count else "")
            for file in files[start : start + _FILES_A_LISTING]
        ]
        more = len(files) - start - len(lines)
        rest = f"\n{counted(more, 'more file')}: see list_files, page {page + 1}."
        return _fenced("list of files", "\n".join(lines)) + (rest if more > 0 else "")

    @property
    def share(self) -> float:
        """How much of the object has been shown, by its parts and pictures."""
        pieces = [piece for file in self.view.object for piece in _pieces(file)]
        return sum(piece in self._seen for piece in pieces) / len(pieces)

    @property
    def has_seen_everything(self) -> bool:
        """Whether it has been shown all of the object and all of the context."""
        return all(self._seen.issuperset(_pieces(each)) for each in self.view.files.values())

    def unread(self) -> str:
        pieces = (piece for file in self.view.object for piece in _pieces(file))
        return listed([" ".join(map(str, each)) for each in pieces if each not in self._seen], 10)

    def use(self, tool: str, arguments: dict[str, Any]) -> tuple[str, list[Picture]]:
        """A tool's result. Raises InvalidAnswer for a call that cannot be answered."""
        if tool == "list_files":
            files = list(self.view.files.values())
            pages = -(-len(files) // _FILES_A_LISTING)
            return self.list_files(files, _number(arguments, "page", pages)), []
        if tool == "search":
            return self._search(arguments.get("text")), []
        if tool == "read_file":
            file = self._file(arguments)
            part = _number(arguments, "part", file.part_count)
            self._seen.add((file.name, "part", part))
            title = f"{file.name}, part {part} of {file.part_count}"
            return _fenced(title, file.part(part)), []
        if tool == "view_picture":
            file = self._file(arguments)
            picture = self._picture(file, _number(arguments, "number", file.picture_count))
            return "The picture is in the next message.", [picture]
        raise InvalidAnswer(f"The tools are: {', '.join(tool['name'] for tool in TOOLS)}.")

    def _picture(self, file: ShownFile, number: int) -> Picture:
        self._seen.add((file.name, "picture", number))
        picture = file.pictures()[number - 1]
        return replace(picture, label=one_line(f"Picture {number} of {file.name}, {picture.label}"))

    def _file(self, arguments: dict[str, Any]) -> ShownFile:
        name = arguments.get("file")
        file = self.view.named(name if isinstance(name, str) else None)
        if file is None:
            raise InvalidAnswer("There is no such file. Give a name that list_files gives.")
        return file

    def _search(self, text: object) -> str:
        if not isinstance(text, str) or not text:
            raise InvalidAnswer("Give the text to search for.")
        matches = list(islice(self._matches(text.lower()), _MOST_MATCHES + 1))
        more = "\nThere are more. Search for a longer text." if matches[_MOST_MATCHES:] else ""
        return _fenced("matches", "\n".join(matches[:_MOST_MATCHES])) + more if matches else "None."

    def _matches(self, text: str) -> Iterator[str]:
        for file in self.view.files.values():
            for part in range(1, file.part_count + 1):
                for line in file.part(part).split("\n"):
                    if (at := line.lower().find(text)) >= 0:
                        excerpt = one_line(line[max(0, at - 100) :], 300)
                        yield f"{file.name}, part {part}: {'…' if at > 100 else ''}{excerpt}"


def _pieces(file: ShownFile) -> Iterator[tuple[str, str, int]]:
    for kind, count in (("part", file.part_count), ("picture", file.picture_count)):
        for number in range(1, count + 1):
            yield file.name, kind, number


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
