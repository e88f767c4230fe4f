"""A lock between processes that ends with its holder, on every system."""

import sqlite3
from pathlib import Path


def hold(path: Path, wait: float = 0.0) -> sqlite3.Connection | None:
    """Take the lock at `path` until the result is closed, or give None if another has it.

    SQLite is loaded already, and has the file locking of each system worked out.
    """
    connection = sqlite3.connect(path, timeout=wait, isolation_level=None, check_same_thread=False)
    try:
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        connection.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return None
    return connection


def is_held(lock: Path) -> bool:
    if not lock.exists():
        return False
    # Whoever else is looking holds the lock for an instant, and must not pass for its owner.
    if (free := hold(lock, wait=0.02)) is not None:
        free.close()
    return free is None
