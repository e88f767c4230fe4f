"""The user's own modules that a Python check may depend on, found without importing any."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from sysconfig import get_path

_INSTALLED = {"site-packages", "dist-packages"}
_NOT_THE_USERS = (Path(get_path("stdlib")).resolve(), Path(__file__).resolve().parent.parent)


def imported_files(source: Path) -> list[Path]:
    """What `source` imports, directly or not, less what only its fixtures use.

    A `conftest.py` often imports a whole application for those.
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
    theirs_alone = _names_in(fixtures) - _names_in(rest) if fixtures else set()
    for node in chain.from_iterable(map(ast.walk, rest)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, package = getattr(node, "level", 0), getattr(node, "module", None)
            for alias in node.names:
                if (alias.asname or alias.name.partition(".")[0]) not in theirs_alone:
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
