"""Finding the project, and writing files that are never seen half-written."""

import os
from functools import partial
from pathlib import Path


def work_tree(start: Path) -> Path | None:
    """The git work tree that encloses `start`."""
    return next((path for path in (start, *start.parents) if (path / ".git").exists()), None)


def located(path: Path) -> Path:
    """A path as git and the project know it: its folder is real, but it may be a link itself."""
    return path.parent.resolve() / path.name


def write_atomically(
    path: Path, data: bytes, *, durable: bool = True, mode: int | None = None
) -> None:
    """Replace `path` whole or not at all. A durable write also survives a power cut."""
    draft = path.with_name(f".{os.urandom(8).hex()}.dog-tmp")
    try:
        opener = partial(os.open, mode=0o666 if mode is None else mode)
        with open(draft, "xb", opener=opener) as file:
            if mode is not None:
                draft.chmod(mode)  # The umask may have taken rights away.
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    if durable and os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def write_output(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Write where a user asked. A device or a pipe is written to, and a file is replaced."""
    if path.exists() and not path.is_file():
        path.write_bytes(data)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data, durable=durable)
