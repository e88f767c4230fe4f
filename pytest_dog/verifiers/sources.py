"""The code of a Python check or judge: its own file, and the user's modules that it imports."""

import ast
import inspect
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from glob import escape
from importlib.util import cache_from_source, find_spec
from itertools import chain
from pathlib import Path, PurePath
from typing import Any, TypeVar

from pytest_dog.core.digests import digest_of, hex_digest
from pytest_dog.core.errors import DogError

N = TypeVar("N", bound=ast.AST)

_INSTALLED = {"site-packages", "dist-packages"}
_NOT_THE_USERS = (Path(ast.__file__).resolve().parent, Path(__file__).resolve().parent.parent)
# These give no way to read a file, the environment, the clock or the network.
_INERT_MODULES = {
    *("__future__", "abc", "ast", "bisect", "collections", "contextlib", "csv", "dataclasses"),
    *("decimal", "difflib", "enum", "fractions", "functools", "hashlib", "heapq", "html"),
    *("itertools", "json", "math", "operator", "pytest", "re", "statistics", "string"),
    *("pytest_dog", "textwrap", "tomllib", "typing", "unicodedata"),
}
_WAYS_OUT = {
    *("open", "input", "eval", "exec", "type", "config"),
    *("__import__", "__builtins__", "__file__"),
}
_METHODS_OUT = {"cwd", "home", "importorskip"}


def function_digest(function: Callable[..., Any]) -> str:
    """The digest of the file that defines a function, and of the values that it was made with."""
    return digest_of(source_digest(source_file(function)), _bound(function, 6))


def imports_digest(function: Callable[..., Any]) -> str:
    """The digest of the user's modules that a function's file imports, or "" if there are none."""
    digests = list(map(source_digest, imported_files(source_file(function))))
    return digest_of(digests) if digests else ""


def _bound(value: object, depth: int) -> object:
    """What a partial, a closure or a callable object holds, as far as that is plain data."""
    if isinstance(value, str | bytes | int | float | PurePath | None):
        return ascii(value)
    if isinstance(value, re.Pattern):
        return ascii((value.pattern, value.flags))
    held: Iterable[object] = ()
    if isinstance(value, partial):
        held = value.func, value.args, value.keywords
    elif inspect.ismethod(value):
        held = value.__func__, getattr(value.__self__, "__dict__", None)
    elif inspect.isfunction(value):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        held = value.__qualname__, value.__defaults__, value.__kwdefaults__, cells
    elif isinstance(value, Mapping):
        held = value.items()
    elif isinstance(value, list | tuple):
        held = value
    elif isinstance(value, set | frozenset):
        return sorted(str(_bound(each, depth - 1)) for each in value)
    elif callable(value):
        held = [getattr(value, "__dict__", None)]
    return [_bound(each, depth - 1) for each in held] if depth > 0 else None


def source_file(function: Callable[..., Any]) -> Path:
    while isinstance(function, partial):
        function = function.func
    function = inspect.unwrap(function)
    try:
        source = inspect.getfile(function if inspect.isroutine(function) else type(function))
        return Path(source).resolve(strict=True)
    except (TypeError, OSError):
        raise DogError(f"Cannot find the source of {function!r}. Define it in a file.") from None


def is_self_contained(function: Callable[..., Any], hook: str = "pytest_dog_checks") -> bool:
    """Whether its code plainly has no means to read anything but what it is called with."""
    source = source_file(function)
    if f"def {hook}".encode() not in source.read_bytes() or is_installed(source):
        return False  # Other code registers it, and may hand it anything.
    for file in (source, *imported_files(source)):
        code = code_of(file, is_top=file == source)
        for level, module in _imports(code):
            if module[0] not in _INERT_MODULES and not any(_files_of(module, level, file)):
                return False
        # pytest hands its other hooks objects that lead to the project's files.
        hooks = (getattr(each, "name", "") for each in code)
        if any(map(re.compile("pytest_(?!dog_)").match, hooks)) or _WAYS_OUT & _names_in(code):
            return False
        if any(node.attr in _METHODS_OUT for node in _nodes(code, ast.Attribute)):
            return False
    return True


def is_installed(file: Path) -> bool:
    return not _INSTALLED.isdisjoint(file.parts)


def source_digest(source: Path) -> str:
    if is_users(source):
        _discard_bytecode(source)
    return hex_digest(source.read_bytes().replace(b"\r\n", b"\n"))


def _discard_bytecode(source: Path) -> None:
    """Make sure that the code that runs, now and next time, is the code whose digest is taken.

    Python and pytest trust bytecode while its source has the same size and the same second.
    """
    status = source.stat()
    stamp = b"".join(
        (number & 0xFFFFFFFF).to_bytes(4, "little")
        for number in (int(status.st_mtime), status.st_size)
    )
    cached = Path(cache_from_source(str(source), optimization=""))
    was_stale = False
    for file in cached.parent.glob(f"{escape(source.stem)}.{sys.implementation.cache_tag}*.pyc"):
        with suppress(OSError):
            is_older = file.stat().st_mtime_ns < status.st_mtime_ns <= time.time_ns()
            was_stale |= is_older and file.read_bytes()[8:16] == stamp
            file.unlink()
    if was_stale:
        raise DogError(f"Python loaded {source.name} as it was before its last edit. Run again.")


def imported_files(source: Path) -> list[Path]:
    """The user's modules that `source` imports, directly or not. None is imported to find out."""
    found, waiting = {source}, [source] if is_users(source) else []
    while waiting:
        file = waiting.pop()
        for level, module in _imports(code_of(file, is_top=file == source)):
            new = set(_files_of(module, level, file)) - found
            found |= new
            waiting += new
    return sorted(found - {source})


def code_of(file: Path, *, is_top: bool) -> list[ast.stmt]:
    """A module's statements. One that cannot be read has none, as it cannot be run either.

    Of the file that defines a check or a judge, the fixtures and the imports that only they use
    are left out, since that is often a whole application.
    """
    try:
        body = ast.parse(file.read_bytes()).body
    except (OSError, SyntaxError, ValueError):
        return []
    fixtures = list(filter(_is_fixture, body)) if is_top else []
    code = [statement for statement in body if statement not in fixtures]
    unused = _names_in(fixtures) - _names_in(code) if fixtures else set()
    for node in _import_nodes(code) if unused else ():
        node.names = [a for a in node.names if (a.asname or a.name.partition(".")[0]) not in unused]
    return code


def _nodes(code: list[ast.stmt], kind: type[N]) -> Iterator[N]:
    return (node for statement in code for node in ast.walk(statement) if isinstance(node, kind))


def _import_nodes(code: list[ast.stmt]) -> Iterator[ast.Import | ast.ImportFrom]:
    return chain(_nodes(code, ast.Import), _nodes(code, ast.ImportFrom))


def _imports(code: list[ast.stmt]) -> Iterator[tuple[int, list[str]]]:
    """The leading dots and the parts of each name that may be a module's."""
    for node in _import_nodes(code):
        level, package = getattr(node, "level", 0), getattr(node, "module", None)
        for alias in node.names:
            yield level, ".".join(filter(None, (package, alias.name))).split(".")


def _is_fixture(statement: ast.stmt) -> bool:
    decorators = getattr(statement, "decorator_list", ())
    return any(ast.unparse(getattr(each, "func", each)).endswith("fixture") for each in decorators)


def _names_in(statements: list[ast.stmt]) -> set[str]:
    return {node.id for node in _nodes(statements, ast.Name)}


def _files_of(parts: list[str], level: int, importer: Path) -> Iterator[Path]:
    """The module's own file, and those of the packages that lead to it."""
    for home in importer.parents[level - 1 : level] if level else _homes(parts[0]):
        for length in range(not level, len(parts) + 1):
            place = home.joinpath(*parts[:length])
            for file in (Path(f"{place}.py"), place / "__init__.py"):
                if file.is_file() and is_users(real := file.resolve()):
                    yield real


def _homes(name: str) -> list[Path]:
    """The folders in which Python finds this top-level module."""
    with suppress(ImportError, ValueError):
        if spec := find_spec(name):
            places = spec.submodule_search_locations or [str(spec.origin)] * spec.has_location
            return [Path(place).parent for place in places]
    return []


def is_users(file: Path) -> bool:
    return not (is_installed(file) or any(map(file.is_relative_to, _NOT_THE_USERS)))
