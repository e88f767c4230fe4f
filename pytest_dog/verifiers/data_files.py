"""The files that a Python judge's code names, such as that of its prompt.

A check that may have read anything is simply run again. A judge costs too much for that, and its
verdicts must travel in lock files, so its files are found from its source before it runs.
"""

import ast
import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from glob import escape
from pathlib import Path
from typing import Any

from pytest_dog.capture.git import is_ignored
from pytest_dog.capture.globs import Glob
from pytest_dog.capture.listing import is_own_name
from pytest_dog.capture.secrets import is_secret_name
from pytest_dog.core import limits
from pytest_dog.core.digests import digest_of, hex_digest
from pytest_dog.core.errors import DogError
from pytest_dog.core.files import located, work_tree
from pytest_dog.verifiers.sources import (
    code_of,
    imported_files,
    imports_digest,
    is_users,
    source_file,
)

_READING = {"open", "read_text", "read_bytes"}
_WRITING = {"write_text", "write_bytes"}
_JOINING = {"Path", "PurePath", "join", "joinpath", "with_name", "glob"}
_WRITE_MODE = re.compile(r"[rbt]*[wax+][bt+]*")
# A variable part, a folder that is not spelled out, and the way up from it.
_UNKNOWN_START = re.compile(r"(?:(?:\*|\.\.?)?/)*")
# Without a folder or a suffix, text with a variable part is more likely a message.
_FILE_NAME = re.compile(r"(?=[^\n\0]{1,200}\Z)(?=.*\w)(?:[^*]+|.*(?:\w/|\.\w).*)")


def inputs_digest(judge: Callable[..., Any]) -> str:
    """The digest of the modules and files that a judge uses, or "" if there are none."""
    data = [(ascii(file.name), _digest(file)) for file in sorted(data_files(judge))]
    return digest_of(imports_digest(judge), data) if data else imports_digest(judge)


def data_files(judge: Callable[..., Any], deleted: Collection[Path] = ()) -> set[Path]:
    """Those that are there, and those of `deleted` that would count if they were.

    A name may start from its module's folder, or from any folder above that in the work tree.
    """
    found: set[Path] = set()
    for module, patterns in _patterns_by_module(source_file(judge)):
        tree = work_tree(module)
        folders = [up for up in module.parents if tree is None or up.is_relative_to(tree)]
        for glob in (Glob(folder, pattern) for folder in folders for pattern in patterns):
            with suppress(OSError, ValueError):
                found.update(filter(Path.is_file, glob.folder.glob(glob.pattern)))
            found.update(path for path in deleted if not path.exists() and glob.matches(path))
    return set(filter(_counts, found))


def _patterns_by_module(source: Path) -> Iterator[tuple[Path, set[str]]]:
    """Nothing counts for code that opens no file, and no file that the code writes."""
    modules = filter(is_users, (source, *imported_files(source)))
    code = {module: _Code(code_of(module, is_top=module == source)) for module in modules}
    if any(each.opens_files() for each in code.values()):
        written = set[str]().union(*(each.written() for each in code.values()))
        yield from ((module, each.named() - written) for module, each in code.items())


class _Code:
    """Reads the paths in one module as globs, with `*` for what only running it would tell."""

    def __init__(self, statements: list[ast.stmt]) -> None:
        self._nodes = [node for statement in statements for node in ast.walk(statement)]
        self._calls = [node for node in self._nodes if isinstance(node, ast.Call)]
        self._constants: dict[str, str] = {}
        for statement in statements:
            match statement:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                    self._constants[name] = self._spelled(value)

    def opens_files(self) -> bool:
        return any(_called(call) in _READING for call in self._calls)

    def named(self) -> set[str]:
        pieces = {piece for node in self._nodes for piece in _pieces(node)[1]}
        return self._patterns(node for node in self._nodes if node not in pieces)

    def written(self) -> set[str]:
        return self._patterns(path for call in self._calls for path in _written_by(call))

    def _patterns(self, nodes: Iterable[ast.AST]) -> set[str]:
        spelled = (re.sub(r"\*+", "*", self._spelled(node)) for node in nodes)
        relative = (_UNKNOWN_START.sub("", posixpath.normpath(each), 1) for each in spelled)
        return set(filter(_FILE_NAME.fullmatch, relative))

    def _spelled(self, node: ast.AST | None) -> str:
        match node:
            case ast.Constant(str(text)):
                return escape(text).replace("[*]", "*")
            case ast.Name(name):
                return self._constants.get(name, "*")
        separator, pieces = _pieces(node)
        return separator.join(map(self._spelled, pieces)) or "*"


def _pieces(node: ast.AST | None) -> tuple[str, list[ast.expr]]:
    """What an expression joins into a path, and with what."""
    match node:
        case ast.JoinedStr(parts):
            return "", parts
        case ast.FormattedValue(value):
            return "", [value]
        case ast.BinOp(left, ast.Div() | ast.Add() as operator, right):
            return "/" if isinstance(operator, ast.Div) else "", [left, right]
        case ast.Call(ast.Attribute(owner, name), parts) if name in _JOINING:
            return "/", [owner, *parts]
        case ast.Call(ast.Name(name), parts) if name in _JOINING:
            return "/", parts
    return "", []


def _called(call: ast.Call) -> str:
    return getattr(call.func, "id", "") or getattr(call.func, "attr", "")


def _written_by(call: ast.Call) -> list[ast.expr]:
    owner = [call.func.value] if isinstance(call.func, ast.Attribute) else []
    if _called(call) != "open":
        return owner if _called(call) in _WRITING else []
    given = (*call.args, *(keyword.value for keyword in call.keywords))
    texts = (str(each.value) for each in given if isinstance(each, ast.Constant))
    return [*owner, *call.args[:1]] if any(map(_WRITE_MODE.fullmatch, texts)) else []


def _counts(file: Path) -> bool:
    """What git ignores differs by machine. A digest would let a short password be guessed."""
    if any(map(is_own_name, file.parts)) or is_secret_name(file.as_posix()):
        return False
    tree = work_tree(file.parent)
    return tree is None or not is_ignored(tree, located(file))


def _digest(file: Path) -> str:
    try:
        if (size := file.stat().st_size) > limits.OBJECT_BYTES:  # such as a model's weights
            return str(size)
        return hex_digest(file.read_bytes().replace(b"\r\n", b"\n"))
    except OSError as error:
        raise DogError(f"Cannot read {file}: {error.strerror}. Mend its rights.") from None
