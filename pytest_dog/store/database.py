"""The ledger's SQLite file: its format, and its transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from pytest_dog.core.cache import make_private, make_store_folder, private_folder
from pytest_dog.core.errors import DogError
from pytest_dog.store.blobs import StoreError

FORMAT_VERSION = 2
_PATIENCE_SECONDS = 60

_FORMAT_1 = """
BEGIN;
CREATE TABLE verdicts (
    object TEXT, judgment TEXT, judge TEXT, verdict BLOB NOT NULL, checksum INTEGER NOT NULL,
    PRIMARY KEY (object, judgment, judge)
);
CREATE TABLE transcripts (anchor TEXT, run TEXT, turns BLOB NOT NULL, PRIMARY KEY (anchor, run));
CREATE TABLE revisions (
    digest TEXT PRIMARY KEY, path TEXT NOT NULL, created TEXT NOT NULL, graph BLOB NOT NULL
);
CREATE TABLE outlines (digest TEXT PRIMARY KEY, goals BLOB NOT NULL);
CREATE TABLE runs (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE NOT NULL, path TEXT NOT NULL,
    outline TEXT NOT NULL, process TEXT,
    cancel_asked INTEGER NOT NULL DEFAULT 0, record BLOB NOT NULL
);
CREATE INDEX runs_by_path ON runs (path);
CREATE INDEX runs_by_process ON runs (process) WHERE process IS NOT NULL;
CREATE TABLE goals (run INTEGER NOT NULL, id TEXT NOT NULL, record BLOB NOT NULL);
CREATE INDEX goals_by_run ON goals (run);
CREATE TABLE events (
    run INTEGER NOT NULL, goal TEXT NOT NULL, at REAL NOT NULL, kind TEXT NOT NULL
);
CREATE INDEX events_by_run ON events (run);
PRAGMA user_version = 1;
COMMIT;
"""
_FORMAT_2 = """
BEGIN;
CREATE TABLE traced (
    alone TEXT, judgment TEXT, judge TEXT, object TEXT, PRIMARY KEY (alone, judgment, judge, object)
);
CREATE TABLE last_verdicts (
    path TEXT, goal TEXT, context TEXT, record BLOB NOT NULL, PRIMARY KEY (path, goal)
);
CREATE TABLE contexts (digest TEXT PRIMARY KEY, snapshot BLOB NOT NULL);
PRAGMA user_version = 2;
COMMIT;
"""
#: What takes a store from each format to the next, starting with an empty one.
_MIGRATIONS = (_FORMAT_1, _FORMAT_2)


def _connect(where: Path | str, *, uri: bool = False) -> sqlite3.Connection:
    return sqlite3.connect(
        where, timeout=_PATIENCE_SECONDS, isolation_level=None, check_same_thread=False, uri=uri
    )


def _connect_to_read(path: Path) -> sqlite3.Connection:
    if path.exists():
        # Without a log there is no writer, and a plain reader would leave a new log behind.
        mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
        with ExitStack() as stack:
            connection = _connect(f"{path.resolve().as_uri()}?{mode}", uri=True)
            stack.callback(connection.close)
            if connection.execute("PRAGMA user_version").fetchone()[0]:
                stack.pop_all()
                return connection
    empty = _connect(":memory:")
    empty.executescript(f"{''.join(_MIGRATIONS)} PRAGMA query_only = ON;")
    return empty


def _prepare(folder: Path) -> None:
    """Make the store's folder and file, and take others' rights to an older store away."""
    make_store_folder(folder)
    if not (ledger := folder / "ledger.sqlite").exists():
        ledger.touch(0o600)
    for name in (ledger.name, "objects", "cache", "live"):
        if (folder / name).exists():
            make_private(folder / name)


def sign_of_life(path: Path) -> FileLock:
    """A lock that shows its process to be alive. The system releases it if that dies."""
    return FileLock(path, _PATIENCE_SECONDS, thread_local=False)


def is_alive(sign: Path) -> bool:
    if not sign.exists():
        return False
    try:
        # Whoever else is looking holds the lock for an instant, and must not pass for its owner.
        with FileLock(sign).acquire(timeout=0.02, poll_interval=0.005):
            return False
    except Timeout:
        return True


class Database:
    """Raises StoreError for whatever goes wrong. One thread uses it at a time.

    A read-only one changes no file, reads a missing store as empty, and may not see what is
    committed after it was opened.
    """

    def __init__(self, folder: Path, *, read_only: bool = False) -> None:
        self.folder = folder
        self._pending: list[tuple[str, tuple[Any, ...]]] = []
        self._is_durable = False
        with self.guarded():
            if read_only:
                self._connection = _connect_to_read(folder / "ledger.sqlite")
            else:
                _prepare(folder)
                self._connection = _connect(folder / "ledger.sqlite")
        try:
            self._check_format(read_only)
        except DogError:
            self.close()
            raise

    def _check_format(self, read_only: bool) -> None:
        """Format 2 only adds tables, and none that a reader needs."""
        if not read_only and self._version() < FORMAT_VERSION:
            with self.exclusively("setup"):
                self._connection.execute("PRAGMA journal_mode = WAL")
                for migration in _MIGRATIONS[self._version() :]:
                    self._connection.executescript(migration)
        if (version := self._version()) > FORMAT_VERSION:
            raise DogError(
                f"The store in {self.folder} has format {version}, and this pytest-dog reads "
                f"{FORMAT_VERSION}. Upgrade pytest-dog, or choose another store with --dog-store."
            )

    def _version(self) -> int:
        return int(self.read("PRAGMA user_version")[0][0])

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, msgspec.DecodeError) as error:
            raise StoreError(self.folder, getattr(error, "strerror", None) or error) from None

    @contextmanager
    def exclusively(self, purpose: str) -> Iterator[None]:
        """Keep other processes that use this store from the same purpose."""
        with self.guarded():
            private_folder(self.folder / "live")
            with FileLock(self.folder / "live" / f"{purpose}.lock", _PATIENCE_SECONDS):
                yield

    def read(self, query: str, *parameters: Any) -> list[Any]:
        try:
            return self._connection.execute(query, parameters).fetchall()
        except sqlite3.Error as error:
            raise StoreError(self.folder, error) from None

    def write(self, statement: str, *parameters: Any, durable: bool = False) -> None:
        """Add to the next commit. Until then, nothing is locked or visible.

        Every commit survives the process. One with a `durable` write also survives a power cut.
        """
        self._pending.append((statement, parameters))
        self._is_durable |= durable

    def commit(self, *, durable: bool = False) -> None:
        pending, self._pending = self._pending, []
        durable, self._is_durable = durable or self._is_durable, False
        if pending:
            with self.guarded():
                self._connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                with self._connection:
                    self._connection.execute("BEGIN IMMEDIATE")
                    for statement, parameters in pending:
                        self._connection.execute(statement, parameters)

    def close(self) -> None:
        self._connection.close()
