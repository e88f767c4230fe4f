"""The project's files as they were at a git revision, laid over the files as they are."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pytest_dog.capture.capturer import Capturer, Reader
from pytest_dog.capture.git import LINK, SUBMODULE, commit_of, git, git_fields, listed_paths
from pytest_dog.capture.globs import Glob
from pytest_dog.capture.listing import Lister, is_own_name
from pytest_dog.capture.snapshot import BlobSink, Snapshot
from pytest_dog.changes.staged import unwatched
from pytest_dog.config.project import Project
from pytest_dog.core.errors import DogError
from pytest_dog.core.files import work_tree
from pytest_dog.graph.model import Paths


class Revision:
    """A commit's files, by their paths in the work tree. Git is asked only for edited ones."""

    def __init__(self, project: Project, ref: str) -> None:
        if work_tree(project.root) != project.root:
            raise DogError(
                f"--dog-changed compares with git, and {project.root} is no git work tree. "
                "Leave the option out."
            )
        commit = commit_of(project.root, ref)
        if commit is None and ref != "HEAD":
            raise DogError(
                f"--dog-changed names {ref!r}, which is no revision here. Check the name. In a "
                "shallow clone, fetch it first (actions/checkout does with 'fetch-depth: 0')."
            )
        #: The work tree of each file that it had, by absolute path.
        self._files: dict[str, Path] = {}
        #: The commit that each work tree is compared with: the project's, and its submodules'.
        self._commits: dict[Path, str] = {}
        self._contents: dict[Path, bytes] = {}
        self._links: set[Path] = set()
        #: Submodules whose earlier commit is not here.
        self._submodules: set[Path] = set()
        #: The files that git says may differ, the deleted ones among them.
        self.edited: set[Path] = set()
        if commit:
            self._add(project.root, commit)
            # In another checkout, a name such as HEAD means something else.
            elsewhere = project.checkout or project.workspace
            other = elsewhere and work_tree(elsewhere)
            if other and other != project.root and commit_of(other, commit):
                self._add(other, commit)
        self._root = project.root
        # One link may lead through another, so a change to any puts all of them in doubt.
        relinked = self._links if self.edited & self._links else set()
        self._doubtful = relinked | (self.edited & self._submodules)

    def _add(self, tree: Path, commit: str) -> None:
        self._commits[tree] = commit
        for row in git_fields(tree, "ls-tree", "-rz", commit):
            details, _, name = row.partition("\t")
            path = os.path.normpath(f"{tree}/{name}")
            if details.startswith(LINK):
                self._links.add(Path(path))
            elif not details.startswith(SUBMODULE):
                self._files[path] = tree
            elif Path(path, ".git").exists() and commit_of(Path(path), id := details.split()[2]):
                self._add(Path(path), id)
            else:
                self._submodules.add(Path(path))
        options = ("-z", "--name-only", "--no-renames", "--ignore-submodules=none")
        self.edited.update(tree / name for name in git_fields(tree, "diff", *options, commit, "--"))
        self.edited.update(tree / name for name in unwatched(tree))

    @cached_property
    def untracked(self) -> frozenset[Path]:
        return self._others()

    @cached_property
    def ignored(self) -> frozenset[Path]:
        """The files and whole folders that git ignores."""
        return self._others("--ignored", "--directory")

    def _others(self, *options: str) -> frozenset[Path]:
        trees = {self._root, *self._commits}
        return frozenset(Path(path) for tree in trees for path in listed_paths(tree, *options))

    def reach(self, place: Path) -> set[Path]:
        """Where `place` really is, and where the links that it had lead."""
        found: set[Path] = set()
        waiting = [place]
        while waiting:
            if (real := Path(os.path.realpath(waiting.pop()))) not in found:
                found.add(real)
                waiting += (link for link in self._links if link.is_relative_to(real))
        return found

    def is_link(self, path: Path) -> bool:
        """Whether it is one, or was."""
        return path in self._links or path.is_symlink()

    def had(self, path: Path) -> bool:
        """Whether `path` is known to have been a file. What git ignores is not."""
        if str(path) in self._files:
            return True
        for place in (path, *path.parents):
            if place in self._doubtful:
                return False
            if place in self._links:
                return self._had_through_link(path)
        return False

    def _had_through_link(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return real != path and not real.is_symlink() and self.had(real)

    def is_same(self, path: Path) -> bool:
        return self.had(path) and path not in self._replaced

    def read(self, path: Path) -> bytes:
        """The bytes that a checkout would give. Raises FileNotFoundError."""
        if not self.had(path):
            raise FileNotFoundError(2, "It is new", str(path))
        if (real := self._replaced.get(path)) is None:
            return path.read_bytes()
        if real not in self._contents:
            tree = self._files[str(real)]
            name = real.relative_to(tree).as_posix()
            blob = f"{self._commits[tree]}:{name}"
            self._contents[real] = git(tree, "cat-file", "--filters", blob)
        return self._contents[real]

    def refuse_doubt(self, path: Path) -> None:
        for place in self._doubtful:
            if place.is_relative_to(path) or path.is_relative_to(place):
                raise DogError(f"Git cannot say what {place} held.")

    def replaced_in(self, folder: Path) -> list[Path]:
        """The files under `folder` that have since been edited or deleted."""
        self.refuse_doubt(folder)
        return [path for path in self._replaced if path.is_relative_to(folder) and path != folder]

    @cached_property
    def _replaced(self) -> dict[Path, Path]:
        """Each edited file, under its own name and under those that links give it."""
        files = [path for path in self.edited if str(path) in self._files]
        names = {path: path for path in files}
        for link in self._links:
            real = Path(os.path.realpath(link))
            names |= {
                link / path.relative_to(real): path for path in files if path.is_relative_to(real)
            }
        return names

    @cached_property
    def folders(self) -> set[Path]:
        """Folders that it had, and that may be gone."""
        return {folder for path in self._replaced for folder in path.parents}


class _PastLister(Lister):
    """Lists a revision's files: those of `present`, less the new ones and plus the deleted."""

    def __init__(self, project: Project, present: Lister, revision: Revision) -> None:
        super().__init__(project, (), tracked_only=False)
        self._present = present
        self._revision = revision

    def _walk(self, glob: Glob, excluded: Sequence[Glob]) -> list[Path]:
        gone = (
            path
            for path in self._revision.replaced_in(glob.folder)
            if glob.matches(path) and not any(map(is_own_name, path.relative_to(glob.folder).parts))
        )
        return [*filter(self._revision.had, self._present._walk(glob, excluded)), *gone]

    def _check(self, path: Path) -> None:
        self._present._check(path)

    def is_file(self, path: Path) -> bool:
        self._revision.refuse_doubt(path)
        return self._revision.had(path)

    def _is_folder(self, path: Path) -> bool:
        return path in self._revision.folders or (path.is_dir() and not self.is_file(path))

    def _exists(self, path: Path) -> bool:
        return self.is_file(path) or self._is_folder(path)


class PastCapturer(Capturer):
    """Works out the objects of a revision."""

    def __init__(
        self, present: Capturer, revision: Revision, blobs: BlobSink | None = None
    ) -> None:
        lister = _PastLister(present._project, present._lister, revision)
        super().__init__(present._project, lister, present._cache, blobs)
        self._present = present
        self._revision = revision
        self._unchanged: dict[str, bool] = {}

    def had(self, name: str) -> bool:
        return self._revision.had(self._project.path_of(name))

    @cached_property
    def deleted(self) -> set[str]:
        """The names of the files that it had, and that are gone."""
        gone = (path for path in self._revision._replaced if not self._present.has_file(path))
        return set(map(self._project.name_of, gone))

    def _capture(self, paths: Paths, reader: Reader, own: frozenset[Path]) -> Snapshot:
        """A file was as it is now, if nothing that went into it has changed."""
        with suppress(DogError):
            is_one_file = paths.exact and paths.part is None
            snapshot = self._present.capture(paths, reader, own) if is_one_file else None
            if snapshot and snapshot.files and all(map(self._is_unchanged, snapshot.inputs())):
                return snapshot
        return super()._capture(paths, reader, own)

    def _is_unchanged(self, name: str) -> bool:
        if name not in self._unchanged:
            path = self._project.path_of(name)
            is_absent = not (self._revision.had(path) or os.path.lexists(path))
            if is_absent:
                self._revision.refuse_doubt(path)
            self._unchanged[name] = is_absent or self._revision.is_same(path)
        return self._unchanged[name]

    def _bytes(self, path: Path) -> bytes:
        try:
            return self._revision.read(path)
        except OSError as error:
            raise self._unreadable(path, error) from None

    def _refuse_large(self, files: list[Path], what: str) -> None:
        super()._refuse_large([*filter(self._revision.is_same, files)], what)
