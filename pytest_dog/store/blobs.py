"""Captured bytes, filed by their digest."""

from contextlib import suppress
from pathlib import Path

from pytest_dog.core.cache import private_folder
from pytest_dog.core.digests import hex_digest
from pytest_dog.core.errors import DogError
from pytest_dog.core.files import write_atomically

#: The store's folder for the text that baselines accepted, by git id.
ACCEPTED = "accepted"


class StoreError(DogError):
    """The store cannot be used, so nothing more should be spent."""

    def __init__(self, folder: Path, cause: object) -> None:
        super().__init__(
            f"Cannot use the store in {folder}: {cause}. Check that its disk has room and can be "
            "written. If it is damaged, move it away, or choose another with --dog-store."
        )


class BlobFolder:
    """The store's `objects` folder. Any number of processes can use it at once."""

    def __init__(self, store: Path) -> None:
        self.folder = store / "objects"

    def put(self, digest: str, data: bytes) -> None:
        path = self.folder / digest
        with suppress(OSError):
            if path.stat().st_size == len(data):
                return
        try:
            private_folder(self.folder)
            write_atomically(path, data, durable=False, mode=0o600)
        except OSError as error:
            raise StoreError(self.folder.parent, error.strerror) from None

    def read(self, digest: str) -> bytes:
        """The bytes, checked against their digest."""
        path = self.folder / digest
        with suppress(OSError):
            data = path.read_bytes()
            if hex_digest(data) == digest:
                return data
            path.unlink()
        raise DogError(f"A captured copy in {self.folder} was damaged or removed. Run again.")
