"""Finds what a script's name means, and takes the digest of its code."""

import os
from collections.abc import Mapping
from functools import cache
from hashlib import file_digest
from pathlib import Path

from pytest_dog import formats
from pytest_dog.capture.listing import is_own_name
from pytest_dog.capture.secrets import is_secret_name
from pytest_dog.config.project import Project
from pytest_dog.core.digests import digest_of
from pytest_dog.core.errors import DogError, did_you_mean
from pytest_dog.graph.model import Program
from pytest_dog.scripts.builtins import BUILT_INS
from pytest_dog.verifiers.sources import function_digest, imports_digest, source_digest
from pytest_dog.verifiers.subject import Check

SCRIPTS_FOLDER = "dog_scripts"

# Lock files know the built-ins by these ids, so that a person's review outlasts a change to our
# code. That code is in the judge's part of the anchor.
_BUILT_IN_IDS = {
    "file-non-empty": "sha256:ad3bdb8fb1ce8657c5782eddb809364c32724fd9c25d3e340115e62c3570b2e1",
    "slop-phrases": "sha256:3488f5f662ba23e6df0c0ebeb40a16434feebe20b7713a43bb88ec1dbc5beacf",
    "word-count": "sha256:b5385048ea8962839849077210d21b3420dd546dd41d9d97c2214ec534849257",
}
#: What a built-in's answer depends on, within this package.
_BUILT_IN_CODE = (
    *("scripts/builtins*.py", "formats/**/*.py"),
    *("verifiers/subject.py", "capture/documents.py", "core/text.py"),
)


class Programs:
    """Looks a name up among script files, then checks, then built-ins. Reads each folder once."""

    def __init__(self, project: Project, scripts: str | None) -> None:
        self._project = project
        self._scripts = Path(scripts) if scripts else None
        self._folder_digest = cache(folder_digest)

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
                # A linked script imports from the folder that it really is in.
                script = found[0].resolve()
                digest = digest_of(script.name, self._folder_digest(script.parent))
                return Program("file", self._project.name_of(script), digest)
            known += [path.stem for path in scripts]
        if name in checks:
            digest = digest_of(name, function_digest(checks[name]))
            return Program("check", files[-1], digest, imports_digest(checks[name]))
        if name in BUILT_INS:
            return Program("built-in", "", _BUILT_IN_IDS[name], _built_ins_digest())
        where = self._project.name_of(self._scripts) if self._scripts else "dog_scripts/"
        mend = f" Put it in {where}, or use one of: {', '.join(sorted(set(known)))}."
        raise DogError(f"Unknown script {name!r}.{did_you_mean(name, known) or mend}")

    def _folders(self, files: tuple[str, ...]) -> list[Path]:
        if self._scripts:
            return [self._scripts]
        parents = (parent for file in files for parent in self._project.path_of(file).parents)
        folders = (parent / SCRIPTS_FOLDER for parent in parents if self._project.holds(parent))
        return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]


@cache
def _built_ins_digest() -> str:
    package = Path(__file__).parent.parent
    files = sorted(path for pattern in _BUILT_IN_CODE for path in package.glob(pattern))
    return digest_of(list(map(source_digest, files)), formats.parsers())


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


def holds_a_secret(folder: Path) -> bool:
    return any(_is_secret(file, folder) for file in folder_files(folder))


def _is_secret(file: Path, folder: Path) -> bool:
    return is_secret_name(file.relative_to(folder.parent).as_posix())


def folder_digest(folder: Path) -> str:
    """Without its secrets: in a lock file, a digest would let a short password be guessed."""
    digests = []
    for path in (file for file in folder_files(folder) if not _is_secret(file, folder)):
        try:
            with path.open("rb") as file:
                name = path.relative_to(folder).as_posix()
                digests.append((ascii(name), file_digest(file, "sha256").hexdigest()))
        except OSError as error:
            raise DogError(f"Cannot read {path}: {error.strerror}. Mend its rights.") from None
    return digest_of(digests)
