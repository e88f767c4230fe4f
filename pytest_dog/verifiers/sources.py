"""The code of a Python check or judge: its own file, and the user's modules that it imports."""

import ast
import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from itertools import chain
from pathlib import Path, PurePath
from sysconfig import get_path
from typing import Any

from pytest_dog.core.digests import digest_of, hex_digest
from pytest_dog.core.errors import DogError

_INSTALLED = {"site-packages", "dist-packages"}
_NOT_THE_USERS = (Path(get_path("stdlib")).resolve(), Path(__file__).resolve().parent.parent)


def function_digest(function: Callable[..., Any]) -> str:
    """The digest of the file that defines a function, and of the values that it was made with."""
    return digest_of(_source_digest(source_file(function)), _bound(function, 6))


def imports_digest(function: Callable[..., Any]) -> str:
    """The digest of the user's modules that a function's file imports, or "" if there are none."""
    digests = list(map(_source_digest, imported_files(source_file(function))))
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


def _source_digest(source: Path) -> str:
    return hex_digest(source.read_bytes().replace(b"\r\n", b"\n"))


def imported_files(source: Path) -> list[Path]:
    """The user's modules that `source` imports, directly or not. None is imported to find out.

    Modules that only its fixtures use are left out, since that is often a whole application.
    """
    found, waiting = {source}, [source] if _is_own(source) else []
    while waiting:
        file = waiting.pop()
        with suppress(OSError, SyntaxError, ValueError):  # The check will fail on it, if at all.
            body = ast.parse(file.read_bytes()).body
            for level, module in _imports(body, less_fixtures=file == source):
                new = set(_files_of(module, level, file)) - found
                found |= new
                waiting += new
    return sorted(found - {source})


def _imports(body: list[ast.stmt], *, less_fixtures: bool) -> Iterator[tuple[int, list[str]]]:
    """The leading dots and the parts of each name that may be a module's."""
    fixtures = list(filter(_is_fixture, body)) if less_fixtures else []
    rest = [statement for statement in body if statement not in fixtures]
    fixtures_only = _names_in(fixtures) - _names_in(rest) if fixtures else set()
    for node in chain.from_iterable(map(ast.walk, rest)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, package = getattr(node, "level", 0), getattr(node, "module", None)
            for alias in node.names:
                if (alias.asname or alias.name.partition(".")[0]) not in fixtures_only:
                    yield level, ".".join(filter(None, (package, alias.name))).split(".")


def _is_fixture(statement: ast.stmt) -> bool:
    decorators = getattr(statement, "decorator_list", ())
    return any(ast.unparse(getattr(each, "func", each)).endswith("fixture") for each in decorators)


def _names_in(statements: list[ast.stmt]) -> set[str]:
    nodes = chain.from_iterable(map(ast.walk, statements))
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def _files_of(parts: list[str], level: int, importer: Path) -> Iterator[Path]:
    """The module's own file, and those of the packages that lead to it."""
    for home in importer.parents[level - 1 : level] if level else _homes(parts[0]):
        for length in range(not level, len(parts) + 1):
            place = home.joinpath(*parts[:length])
            for file in (Path(f"{place}.py"), place / "__init__.py"):
                if file.is_file() and _is_own(real := file.resolve()):
                    yield real


def _homes(name: str) -> list[Path]:
    """The folders in which Python finds this top-level module."""
    with suppress(ImportError, ValueError):
        if spec := find_spec(name):
            places = spec.submodule_search_locations or [str(spec.origin)] * spec.has_location
            return [Path(place).parent for place in places]
    return []


def _is_own(file: Path) -> bool:
    return _INSTALLED.isdisjoint(file.parts) and not any(map(file.is_relative_to, _NOT_THE_USERS))
