"""The text that a baseline accepted. Lock files know it by git ids, and git or the store has it."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from hashlib import sha1
from pathlib import Path
from tempfile import TemporaryDirectory

from pytest_dog.capture.capturer import Capturer
from pytest_dog.capture.git import git
from pytest_dog.capture.listing import Lister
from pytest_dog.config.project import Project
from pytest_dog.core.cache import private_folder
from pytest_dog.core.errors import DogError
from pytest_dog.core.files import work_tree, write_atomically
from pytest_dog.planning.setup import Setup
from pytest_dog.store.blobs import ACCEPTED, BlobFolder

_PATHS_A_COMMAND = 200
_SHALLOW = "This clone is shallow: fetch its history (in GitHub Actions, with 'fetch-depth: 0')."
_NEVER_CAME = "That text may never have reached this branch, as after a squash or a rebase."


class AcceptedFiles:
    """Keeps the project's files as they are now, and captures them later as they were."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._root = setup.project.root
        self._folder = setup.store / ACCEPTED
        self._ids: dict[str, str] = {}

    def keep(self, names: Iterable[str]) -> dict[str, str]:
        """Their git ids. The store gets a copy, since they may not be committed yet."""
        names = sorted(names)
        new = [name for name in names if name not in self._ids]
        private_folder(self._folder)
        for start in range(0, len(new), _PATHS_A_COMMAND):
            paths = [self._root / name for name in new[start : start + _PATHS_A_COMMAND]]
            for name, path, id in zip(new[start:], paths, self._git_ids(paths), strict=False):
                write_atomically(self._folder / id, path.read_bytes(), durable=False, mode=0o600)
                self._ids[name] = id
        return {name: self._ids[name] for name in names}

    @contextmanager
    def as_they_were(self, ids: Mapping[str, str]) -> Iterator[Capturer]:
        """A capturer for a project of only these files. Raises DogError if one cannot be had."""
        with TemporaryDirectory(prefix="dog-accepted-", ignore_cleanup_errors=True) as scratch:
            project = Project(Path(scratch).resolve())
            for name, id in ids.items():
                self._restore(project, name, id)
            lister = Lister(project, (), tracked_only=False)
            yield Capturer(project, lister, self._setup.cache, BlobFolder(self._setup.store))

    def _restore(self, project: Project, name: str, id: str) -> None:
        path = project.path_of(name)
        # Git is run in this folder, and must find no settings there.
        is_page = project.holds(path) and ".git" not in project.name_of(path).lower().split("/")
        with suppress(OSError, ValueError):
            if is_page and id.isascii() and id.isalnum():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(self._read(name, id))
                return
        raise DogError(f"The baseline's entry for {name!r} is damaged.")

    def _read(self, name: str, id: str) -> bytes:
        with suppress(OSError):
            return (self._folder / id).read_bytes()
        with suppress(DogError):
            # It may be a submodule's.
            if tree := work_tree((path := self._root / name).parent):
                inside = path.relative_to(tree).as_posix()
                return git(tree, "cat-file", "--filters", f"--path={inside}", id)
        why = _SHALLOW if self._is_shallow else _NEVER_CAME
        raise DogError(f"Neither git nor the store has {name} as the baseline accepted it. {why}")

    @cached_property
    def _is_shallow(self) -> bool:
        asked = "rev-parse", "--is-shallow-repository"
        return bool(work_tree(self._root)) and git(self._root, *asked).strip() == b"true"

    def _git_ids(self, paths: list[Path]) -> list[str]:
        if work_tree(self._root):
            ids = git(self._root, "hash-object", "--", *map(os.path.realpath, paths))
            return ids.decode().split()
        contents = (path.read_bytes() for path in paths)
        return [sha1(b"blob %d\0%s" % (len(data), data)).hexdigest() for data in contents]
