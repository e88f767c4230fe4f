"""Runs a Python script and logs what it reads: `python -P watcher.py LOG SCRIPT ARGUMENT`.

The log is written at exit, unless the script did something whose result cannot be compared later,
such as start a process. Each record is a letter, a path and a zero byte:

    r  it read the file, or asked about it      l  it listed the folder
    m  it looked there for a module             n  it loaded native code from there

This runs before every script, so it imports as little as it can.
"""

# pathlib takes longer to import than most scripts take to run.
# ruff: noqa: PTH109, PTH118, PTH120, PTH123

from __future__ import annotations

import atexit
import os
import sys
import time
from importlib.machinery import SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

_OPAQUE_EVENTS = (
    *("subprocess.", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.fork"),
    *("os.startfile", "_winapi.", "winreg.", "socket.", "ctypes.", "sqlite3."),
)
# Ours are in the anchor. The standard library asks for the others by itself, as argparse does.
_HARMLESS_VARIABLES = (
    *("DOG_ARGS", "DOG_CONTEXT", "LANG", "LC_", "COLUMNS", "LINES", "TERM"),
    *("NO_COLOR", "FORCE_COLOR", "PYTHON", "_PYTHON"),
)
_STANDARD_LIBRARY = os.path.dirname(os.__file__)


class Watcher:
    """Also a finder on `sys.meta_path` that finds nothing, to learn where modules are sought."""

    def __init__(self) -> None:
        self._records: set[str] = set()
        self._opaque = False

    def start(self) -> None:
        # These raise no audit events.
        for name in ("stat", "lstat", "access", "readlink"):
            _before(os, name, self._note_question)
        for name in ("exists", "lexists", "isfile", "isdir", "islink"):
            _before(os.path, name, self._note_question)
        for name in ("time", "time_ns", "localtime", "gmtime", "strftime", "ctime"):
            _before(time, name, self._give_up)
        _before(type(os.environ), "__getitem__", self._note_variable)
        _before(type(os.environ), "__iter__", self._give_up)
        _before(SourceFileLoader, "path_stats", _skip_users_bytecode)
        sys.meta_path.insert(0, self)
        sys.addaudithook(self._audit)

    def write(self, log: str) -> None:
        if not self._opaque and "datetime" not in sys.modules:
            data = os.fsencode("".join(f"{record}\0" for record in self._records))
            with open(log, "wb") as file:
                file.write(data)

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        if name.partition(".")[0] not in sys.stdlib_module_names:
            for folder in sys.path if path is None else path:
                stem = os.path.join(folder, name.rpartition(".")[2])
                self._note("m", f"{stem}.py")
                self._note("m", os.path.join(stem, "__init__.py"))

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._note("r", arguments[0])
        elif event == "import":
            self._note("n", arguments[1])
        elif event in ("os.listdir", "os.scandir"):
            # The importer lists whole folders, but cares only for what `find_spec` has noted.
            if isinstance(arguments[0], int):
                self._give_up()
            elif not sys._getframe(1).f_code.co_filename.startswith("<frozen importlib"):
                self._note("l", arguments[0] or ".")
        elif event.startswith(_OPAQUE_EVENTS):
            self._give_up()

    def _note(self, kind: str, path: object) -> None:
        if isinstance(path, str | bytes | os.PathLike):
            self._records.add(kind + os.path.join(os.getcwd(), os.fsdecode(path)))

    def _note_question(self, path: object = None, *_: object, **__: object) -> None:
        self._note("r", path)

    def _note_variable(self, _: object, key: str | bytes) -> None:
        if not os.fsdecode(key).startswith(_HARMLESS_VARIABLES):
            self._give_up()

    def _give_up(self, *_: object) -> None:
        self._opaque = True


class _Watched:
    """A built-in function that tells of its calls. Like one, it never becomes a bound method."""

    def __init__(self, function: Callable[..., Any], watch: Callable[..., None]) -> None:
        self._function = function
        self._watch = watch

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        self._watch(*arguments, **keywords)
        return self._function(*arguments, **keywords)


def _before(owner: Any, name: str, watch: Callable[..., None]) -> None:
    """Have `watch` called with the arguments of every call to a function or method."""
    watched = _Watched(function := getattr(owner, name), watch)
    setattr(owner, name, (lambda *given: watched(*given)) if isinstance(owner, type) else watched)
    for supporting in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if function in supporting:
            supporting.add(watched)


def _skip_users_bytecode(_: object, source: str) -> None:
    """Bytecode passes for current after an edit of the same size in the same second."""
    if not (source.startswith(_STANDARD_LIBRARY) or "-packages" in source):
        raise OSError("Without the source's time and size, the loader compiles it.")


def main() -> None:
    _, log, *sys.argv = sys.argv
    script = sys.argv[0]
    sys.path.insert(0, os.path.dirname(script))
    loader = SourceFileLoader("__main__", script)
    code = loader.source_to_code(loader.get_data(script), script)
    module = type(sys)("__main__")
    module.__file__, module.__loader__ = script, loader
    sys.modules["__watcher__"], sys.modules["__main__"] = sys.modules["__main__"], module
    watcher = Watcher()
    atexit.register(watcher.write, log)
    watcher.start()
    exec(code, vars(module))


if __name__ == "__main__":
    main()
