"""Finds what a script's name means, and takes the digest of its code."""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from hashlib import file_digest
from pathlib import Path, PurePath
from typing import Any

from pytest_dog.capture.listing import is_own_name
from pytest_dog.config.project import Project
from pytest_dog.core.digests import digest_of, hex_digest
from pytest_dog.core.errors import DogError, did_you_mean
from pytest_dog.graph.model import Program
from pytest_dog.scripts.builtins import BUILT_INS
from pytest_dog.verifiers.subject import Check

SCRIPTS_FOLDER = "dog_scripts"

# Lock files know the built-ins by these ids, so that a person's review outlasts a change to our
# code. That code is in the judge's part of the anchor.
_BUILT_IN_IDS = {
    "file-non-empty": "sha256:ad3bdb8fb1ce8657c5782eddb809364c32724fd9c25d3e340115e62c3570b2e1",
    "slop-phrases": "sha256:3488f5f662ba23e6df0c0ebeb40a16434feebe20b7713a43bb88ec1dbc5beacf",
    "word-count": "sha256:b5385048ea8962839849077210d21b3420dd546dd41d9d97c2214ec534849257",
}


class Programs:
    def __init__(self, project: Project, scripts: str | None) -> None:
        self._project = project
        self._scripts = Path(scripts) if scripts else None
        self._folder_digest = lru_cache(maxsize=None)(folder_digest)
        self._imports = lru_cache(maxsize=None)(_imports_digest)

    def find(self, name: str, files: tuple[str, ...], checks: Mapping[str, Check]) -> Program:
        """The program for a goal of the graph `files[-1]` that is written in `files[0]`."""
        known = [*checks, *BUILT_INS]
        for folder in self._folders(files):
            scripts = [path for path in sorted(folder.iterdir()) if path.is_file()]
            found = [path for path in scripts if path.name == name]
            found = found or [path for path in scripts if path.stem == name]
            if len(found) > 1:
                names = " or ".join(path.name for path in found)
                raise DogError(f"The script {name!r} could be {names}. Give its extension.")
            if found:
                # A link's own folder does not hold what the script imports.
                script = found[0].resolve()
                digest = digest_of(script.name, self._folder_digest(script.parent))
                return Program("file", self._project.name_of(script), digest)
            known += [path.stem for path in scripts]
        if name in checks:
            digest = digest_of(name, function_digest(checks[name]))
            return Program("check", files[-1], digest, self._imports(source_file(checks[name])))
        if name in BUILT_INS:
            return Program("built-in", "", _BUILT_IN_IDS[name], function_digest(BUILT_INS[name]))
        where = self._project.name_of(self._scripts) if self._scripts else "dog_scripts/"
        mend = f" Put it in {where}, or use one of: {', '.join(sorted(set(known)))}."
        raise DogError(f"Unknown script {name!r}.{did_you_mean(name, known) or mend}")

    def _folders(self, files: tuple[str, ...]) -> list[Path]:
        if self._scripts:
            return [self._scripts]
        parents = (parent for file in files for parent in self._project.path_of(file).parents)
        folders = (parent / SCRIPTS_FOLDER for parent in parents if self._project.holds(parent))
        return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]


def folder_files(folder: Path) -> list[Path]:
    files, seen = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = [
            name
            for name in sorted(folders)
            if not is_own_name(name) and os.path.realpath(Path(parent, name)) not in seen
        ]
        files += [Path(parent, name) for name in sorted(names) if not is_own_name(name)]
    return [file for file in files if file.is_file()]


def folder_digest(folder: Path) -> str:
    digests = []
    for path in folder_files(folder):
        try:
            with path.open("rb") as file:
                name = path.relative_to(folder).as_posix()
                digests.append((ascii(name), file_digest(file, "sha256").hexdigest()))
        except OSError as error:
            raise DogError(f"Cannot read {path}: {error.strerror}. Mend its rights.") from None
    return digest_of(digests)


def function_digest(function: Callable[..., Any]) -> str:
    """The digest of the file that defines a function, and of the values that it was made with."""
    return digest_of(_source_digest(source_file(function)), _bound(function, 6))


def _imports_digest(source: Path) -> str:
    from pytest_dog.verifiers.imports import imported_files

    digests = list(map(_source_digest, imported_files(source)))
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
