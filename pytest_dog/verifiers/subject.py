"""What a Python check is given."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.snapshot import Snapshot
from pytest_dog.formats.document import Page


class Subject:
    """The captured target of a check or script. Copies on disk are made when asked for."""

    def __init__(
        self, object: Snapshot, context: Snapshot | None, args: Any, documents: DocumentCache
    ) -> None:
        #: The goal's `args`, or an empty dictionary.
        self.args = {} if args is None else args
        #: The name and the size in bytes of each file. It is empty if the target is missing.
        self.sizes = {file.name: file.size for file in object.files}
        #: `file`, `section`, `page`, `folder` or `missing`.
        self.kind = object.kind
        self._object = object
        self._context = context
        self._documents = documents
        self._cleanup = ExitStack()

    @cached_property
    def path(self) -> Path:
        """A private copy: a file, a folder, or nothing on disk if the target is missing."""
        return self._documents.write_object(self._object, self.scratch)

    @cached_property
    def context(self) -> Path | None:
        """A folder with private copies of the goal's context."""
        if self._context is None:
            return None
        return self._documents.write_files(self._context, self.scratch / "context")

    @cached_property
    def scratch(self) -> Path:
        """A private folder that is removed afterwards."""
        folder = tempfile.TemporaryDirectory(prefix="dog-", ignore_cleanup_errors=True)
        return Path(self._cleanup.enter_context(folder)).resolve()

    def texts(self) -> Iterator[tuple[dict[str, str], str]]:
        """`(place, text)` for each file, or each page of one. `place` has `file` and `page`."""
        return ((place, page.text) for place, page in self.pages())

    def pages(self, name: str | None = None) -> Iterator[tuple[dict[str, str], Page]]:
        """As `texts`, with whole pages, and of only one file if it is named."""
        for file in self._object.files:
            # An embedded file's text is in the page that includes it.
            if file.name != name if name else file.embedded:
                continue
            document = self._documents.document(file)
            for number, page in enumerate(document.pages, 1):
                place = {"file": file.name}
                if document.unit != "line":
                    place["page"] = f"{document.unit} {number}" if document.unit else ""
                yield place, page

    def name_of(self, file: str) -> str:
        """The name of the captured file that a path into the private copy leads to."""
        if Path(file).is_absolute():
            folder = self.path if self.kind == "folder" else self.path.parent
            if Path(file).is_relative_to(folder):
                return self._object.name or Path(file).relative_to(folder).as_posix()
        return file.removeprefix("./")

    def close(self) -> None:
        self._cleanup.close()


#: Returns what a script prints: {"verdict": "pass" | "fail" | "inconclusive", "evidence": ...}.
Check = Callable[[Subject], Mapping[str, Any]]
