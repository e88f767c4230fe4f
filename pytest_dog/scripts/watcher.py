"""Runs a Python script and logs what it reads: `python -P watcher.py LOG SCRIPT ARGUMENT`.

The log is written at exit, unless the script did something whose result cannot be compared later,
such as start a process. Each record is a letter, a path and a zero byte:

    r  it read the file, or asked about it      l  it listed the folder
    m  it looked there for a module             n  it loaded native code from there

This runs before every script, so it imports as little as it can.
"""

# pathlib takes longer to import than most scripts take to run.
# ruff: noqa: PTH109, PTH112, PTH118, PTH120, PTH123

from __future__ import annotations

import atexit
import os
import sys
import time
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, NoReturn

_OPAQUE_EVENTS = (
    *("subprocess.", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.fork", "os.link"),
    *("os.symlink", "os.startfile", "_winapi.", "winreg.", "socket.", "ctypes.", "sqlite3."),
)
_IN_THE_ANCHOR = ("DOG_ARGS", "DOG_CONTEXT")
# The standard library asks for these by itself, as argparse does.
_OF_THE_TERMINAL = ("LANG", "LC_", "COLUMNS", "LINES", "TERM", "NO_COLOR", "FORCE_COLOR")
_OF_PYTHON = ("PYTHON", "_PYTHON")
_STANDARD_LIBRARY = (os.path.dirname(os.__file__), "<frozen ")
_BEHIND_ENVIRON = ("os", "collections.abc", "_collections_abc")


class Watcher:
    """An audit hook, and a finder on `sys.meta_path` that learns where modules are sought."""

    def __init__(self) -> None:
        self._records: set[str] = set()
        self._opaque = False
        self._is_finding = False

    def start(self) -> None:
        # Python raises no audit event for these, so they are wrapped.
        for name in ("stat", "lstat", "access", "readlink"):
            _before(os, name, self._note_question)
        for name in ("exists", "lexists", "isfile", "isdir", "islink"):
            _before(os.path, name, self._note_question)
        for name in ("time", "time_ns", "localtime", "gmtime", "strftime", "ctime"):
            _before(time, name, self._give_up)
        _before(type(os.environ), "__getitem__", self._note_variable)
        _before(type(os.environ), "__iter__", self._give_up)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        sys.addaudithook(self._audit)

    def write(self, log: str) -> None:
        if not self._opaque and "datetime" not in sys.modules:
            data = os.fsencode("".join(f"{record}\0" for record in self._records))
            with open(log, "wb") as file:
                file.write(data)

    def find_spec(self, name: str, path: Sequence[str] | None, *_: object) -> ModuleSpec | None:
        if name.partition(".")[0] not in sys.stdlib_module_names:
            for folder in sys.path if path is None else path:
                stem = os.path.join(folder, name.rpartition(".")[2])
                self._note("m", f"{stem}.py")
                self._note("m", os.path.join(stem, "__init__.py"))
        self._is_finding = True
        try:
            spec = PathFinder.find_spec(name, path)
        finally:
            self._is_finding = False
        if spec and isinstance(spec.loader, SourceFileLoader) and _is_users(spec.loader.path):
            spec.loader = _WithoutBytecode(name, spec.loader.path)
        return spec

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._note("r", arguments[0])
            # Paths may then be relative to that folder, and no event says so.
            self._opaque |= arguments[1] is None and os.path.isdir(arguments[0])
        elif event == "import":
            self._note("n", arguments[1])
        # The importer lists whole folders, but cares only for what `find_spec` has noted.
        elif event in ("os.listdir", "os.scandir") and not self._is_finding:
            self._note("l", arguments[0] or ".")
        elif event.startswith(_OPAQUE_EVENTS):
            self._give_up()

    def _note(self, kind: str, path: object) -> None:
        if isinstance(path, str | bytes | os.PathLike):
            self._records.add(kind + os.path.join(os.getcwd(), os.fsdecode(path)))

    def _note_question(self, path: object = None, *_: object, **__: object) -> None:
        self._note("r", path)

    def _note_variable(self, _: object, key: str | bytes) -> None:
        name, asker = os.fsdecode(key), sys._getframe()
        while asker.f_back and (
            asker.f_globals is globals() or asker.f_globals.get("__name__") in _BEHIND_ENVIRON
        ):
            asker = asker.f_back
        is_routine = name.startswith(_OF_THE_TERMINAL + _OF_PYTHON)
        if name not in _IN_THE_ANCHOR and (_is_users(asker.f_code.co_filename) or not is_routine):
            self._give_up()

    def _give_up(self, *_: object) -> None:
        self._opaque = True


class _WithoutBytecode(SourceFileLoader):
    """Bytecode passes for current after an edit of the same size in the same second."""

    def path_stats(self, path: str) -> NoReturn:
        raise OSError("Without the source's time and size, the loader compiles it.")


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


def _is_users(source: str) -> bool:
    return not (source.startswith(_STANDARD_LIBRARY) or "-packages" in source)


def main() -> None:
    _, log, *sys.argv = sys.argv
    script = sys.argv[0]
    sys.path.insert(0, os.path.dirname(script))
    # By hand, since `runpy` would add a quarter to a short script's time.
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
