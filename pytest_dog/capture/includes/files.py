"""How pages are read. Nothing else in this package touches the disk."""

from pathlib import Path
from typing import Protocol

from pytest_dog.capture.snapshot import File


class Files(Protocol):
    """The project's files. Every method raises DogError for one that may not be had."""

    def find(self, path: Path) -> Path | None:
        """The file at `path`, as the file system spells it."""

    def is_ignored(self, path: Path) -> bool:
        """Whether git ignores a file that is not there."""

    def source(self, path: Path, *, for_model: bool) -> bytes:
        """The same bytes whenever it is asked."""

    def picture(self, path: Path) -> File:
        """A picture, captured for a model."""
