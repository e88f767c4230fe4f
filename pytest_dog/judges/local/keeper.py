"""The process that owns a llama-server, and ends it when no other process holds a lease on it.

A lease is a file lock, so it ends with its holder, however that ends.
"""

import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

POLL_SECONDS = 0.05


class ServerDir:
    """The files that one server's users share. Read them only while holding `lock()`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.address = folder / "address"
        self.log = folder / "server.log"
        self.keeper = folder / "keeper.lock"

    def lock(self) -> FileLock:
        return FileLock(self.folder / "folder.lock")

    def is_kept(self) -> bool:
        return _is_held(self.keeper)

    def is_leased(self) -> bool:
        for lease in self.folder.glob("*.lease"):
            if _is_held(lease):
                return True
            with suppress(OSError):
                lease.unlink()
        return False


def keep(shared: ServerDir, command: list[str]) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with FileLock(shared.keeper) as keeping:
        server = subprocess.Popen(command, stdout=sys.stderr)
        try:
            print("keeping", flush=True)
            while server.poll() is None:
                with shared.lock():
                    if not shared.is_leased():
                        # With the lock held, so that no one joins a server that is about to end.
                        _end(server, shared)
                        keeping.release()
                        return
                time.sleep(POLL_SECONDS)
        finally:
            if keeping.is_locked:
                _end(server, shared)


def _end(server: "subprocess.Popen[bytes]", shared: ServerDir) -> None:
    server.kill()
    server.wait()
    shared.address.unlink(missing_ok=True)


def _is_held(path: Path) -> bool:
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True


if __name__ == "__main__":
    keep(ServerDir(Path(sys.argv[1])), sys.argv[2:])
