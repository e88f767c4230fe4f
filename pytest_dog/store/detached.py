"""What a run in the background leaves in the store, from before the ledger knows of it."""

from contextlib import AbstractContextManager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from pytest_dog.core.files import write_atomically
from pytest_dog.store.database import is_alive, sign_of_life


class Ending(Struct, frozen=True):
    """How the pytest session ended, which its run's record cannot say."""

    exit_code: int
    #: The graphs of which `--dog-changed` ran nothing.
    unchanged: list[str]
    #: Why the graph could not be collected.
    problems: list[str]


class Detached:
    """The files of one run in the background, which need not exist."""

    def __init__(self, store: Path, run_id: str) -> None:
        #: All that pytest printed.
        self.log = store / "live" / f"{run_id}.log"
        self._sign_of_life = self.log.with_suffix(".alive")
        self._exit = self.log.with_suffix(".exit")

    @staticmethod
    def ids(store: Path) -> list[str]:
        return [path.stem for path in (store / "live").glob("*.log")]

    def living(self) -> AbstractContextManager[object]:
        """The run is alive within this, unless its process ends."""
        return sign_of_life(self._sign_of_life)

    def end(self, ending: Ending) -> None:
        write_atomically(self._exit, msgspec.json.encode(ending), durable=False)

    @property
    def is_alive(self) -> bool:
        return is_alive(self._sign_of_life)

    @property
    def ending(self) -> Ending | None:
        """None while it goes on, and if it was killed."""
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(self._exit.read_bytes(), type=Ending)
        return None
