"""Which files a target means."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse, takewhile
from pathlib import Path

from msgspec import Struct

from pytest_dog import ALL_SUFFIXES
from pytest_dog.capture.git import git, listed_paths
from pytest_dog.config.project import Project
from pytest_dog.core.errors import DogError
from pytest_dog.core.files import work_tree
from pytest_dog.core.text import one_line
from pytest_dog.graph.model import Paths

_BY_PRODUCTS = frozenset({".git", ".dog", ".xdog", ".pytest_cache", "__pycache__", ".DS_Store"})
_OWN_SUFFIXES = (*ALL_SUFFIXES, ".dog.lock", ".dog-tmp")
_GLOB = re.compile(r"[*?\[{]")


class Listing(Struct, frozen=True):
    """The files that some paths stand for, sorted, and what was asked for in vain."""

    #: The folder that the files' names are relative to.
    root: Path
    files: list[Path]
    #: The files that were asked for by name, whether or not they exist.
    named: list[Path]
    #: Whether exactly one file was asked for by name.
    single: bool
    #: The folders and globs of a list that hold no file.
    unmatched: list[str]


class Lister:
    """Expands folders and globs. Each folder is read once, so all goals see the same files."""

    def __init__(self, project: Project, own: Iterable[Path], *, tracked_only: bool) -> None:
        self._project = project
        self._own = frozenset(map(str, own))
        self._tracked_only = tracked_only
        self._walks: dict[tuple[Path, bool], list[Path]] = {}
        self._git_lists: dict[tuple[Path, tuple[str, ...]], frozenset[str]] = {}

    def find(self, paths: Paths, own: frozenset[Path] = frozenset()) -> Listing:
        """What `paths` means. A folder or glob leaves out `own`, a graph's own files."""
        try:
            return self._find(paths, own)
        except OSError as error:
            name = one_line(self._project.name_of(error.filename or "."), 200)
            raise DogError(f"Cannot list {name}: {error.strerror}. Check the path.") from None

    def _find(self, paths: Paths, own: frozenset[Path]) -> Listing:
        files: set[Path] = set()
        named, roots, unmatched = [], [], []
        wanted = [each for each in paths.patterns if paths.exact or not each.startswith("!")]
        for pattern in wanted:
            path = self._project.path_of(paths.base, pattern)
            folder, glob = (path, "") if paths.exact else self._split(paths.base, pattern)
            self._refuse_escape(folder)
            if glob or (not paths.exact and self._is_folder(folder)):
                roots.append(folder)
                found = filter(_matcher(folder, glob), self._walk(folder, deep=_is_deep(glob)))
                matched = [file for file in found if file not in own]
                files.update(matched)
                unmatched += [] if matched else [pattern]
            else:
                roots.append(path.parent)
                named.append(path)
        for pattern in paths.patterns:
            if pattern not in wanted:
                files = set(filterfalse(_matcher(*self._split(paths.base, pattern[1:])), files))
        files.update(filter(self._is_file, named))
        root = roots[0] if len(roots) == 1 else Path(os.path.commonpath(roots))
        alone = len(wanted) == 1
        ordered = sorted(files, key=Path.as_posix)
        return Listing(root, ordered, named, alone and bool(named), [] if alone else unmatched)

    def _is_file(self, path: Path) -> bool:
        return path.is_file() and not self._is_untracked(path)

    def _is_folder(self, path: Path) -> bool:
        return path.is_dir()

    def _exists(self, path: Path) -> bool:
        return os.path.lexists(path)

    def _walk(self, folder: Path, *, deep: bool) -> list[Path]:
        if (folder, deep) not in self._walks:
            left_out = self._left_out(folder.resolve()) if folder.is_dir() else None
            found = () if left_out is None else self._scan(str(folder), left_out, set(), deep=deep)
            self._walks[folder, deep] = [*map(Path, found)]
        return self._walks[folder, deep]

    def _scan(
        self, folder: str, left_out: frozenset[str], linked: set[Path], *, deep: bool
    ) -> Iterator[str]:
        with os.scandir(folder) as scan:
            entries = sorted(scan, key=lambda entry: entry.name)
        # Git knows a file by its real folder, whatever link led here.
        real = os.path.realpath(folder)
        if any(entry.name == ".git" for entry in entries):
            left_out |= self._left_out(Path(real))
        for entry in entries:
            path = f"{real.rstrip(os.sep)}{os.sep}{entry.name}"
            if is_own_name(entry.name) or path in left_out or path in self._own:
                continue
            if entry.is_symlink() and not self._follows(Path(entry.path), linked):
                continue
            if entry.is_file():
                yield entry.path
            elif deep and entry.is_dir():
                yield from self._scan(entry.path, left_out, linked, deep=True)

    def _follows(self, link: Path, linked: set[Path]) -> bool:
        """Whether a link stays in the project, and leads to no folder that it would repeat."""
        real = Path(os.path.realpath(link))
        if not real.exists() or not self._project.may_lead(link, real):
            return False
        if any(map(is_own_name, self._project.name_of(real).split("/"))):
            return False
        if real.is_dir():
            if real in linked or link.parent.resolve().is_relative_to(real):
                return False
            linked.add(real)
        return True

    def _left_out(self, folder: Path) -> frozenset[str]:
        tree = work_tree(folder)
        if tree is None:
            return frozenset()
        ignored = self._git_list(tree, "--ignored", "--directory")
        # A folder that is itself ignored was named on purpose, so all of it counts. Only
        # check-ignore can tell: ls-files also lists a folder that merely holds ignored files.
        inside = f"{folder}{os.sep}"
        may_be = any(
            path.startswith(inside) or inside.startswith(path + os.sep) for path in ignored
        )
        question = ("check-ignore", "--no-index", "--", str(folder))
        if may_be and folder != tree and git(tree, *question, allowed=(0, 1)):
            return frozenset()
        return ignored | self._git_list(tree) if self._tracked_only else ignored

    def _is_untracked(self, file: Path) -> bool:
        tree = work_tree(file.parent) if self._tracked_only else None
        return tree is not None and str(file) in self._git_list(tree)

    def _git_list(self, tree: Path, *options: str) -> frozenset[str]:
        if (tree, options) not in self._git_lists:
            self._git_lists[tree, options] = listed_paths(tree, *options)
        return self._git_lists[tree, options]

    def _refuse_escape(self, path: Path) -> None:
        if not self._project.may_lead(path, Path(os.path.realpath(path))):
            name = self._project.name_of(path)
            raise DogError(f"{name} is a link that leads out of the project. Copy the file in.")

    def _split(self, base: str, pattern: str) -> tuple[Path, str]:
        """The path that a pattern starts with, and the glob after it. What exists is no glob."""
        steps = posixpath.normpath(pattern).split("/")
        literal = len([*takewhile(lambda step: not _GLOB.search(step), steps)])
        for length in range(len(steps), literal, -1):
            if self._exists(self._project.path_of(base, *steps[:length])):
                literal = length
                break
        return self._project.path_of(base, *steps[:literal]), "/".join(steps[literal:])


def is_own_name(name: str) -> bool:
    return name in _BY_PRODUCTS or name.endswith(_OWN_SUFFIXES)


def _is_deep(glob: str) -> bool:
    """Whether it can match below its folder. One like `*.md` is taken to mean files."""
    return "/" in glob or "**" in glob or "." not in glob


def _matcher(folder: Path, glob: str) -> Callable[[Path], bool]:
    """A folder that matches stands for all that it holds."""
    prefix = folder.as_posix().rstrip("/") + "/"
    if not glob:
        return lambda file: (file.as_posix() + "/").startswith(prefix)

    from wcmatch import glob as globs

    flags = globs.GLOBSTAR | globs.BRACE | globs.DOTGLOB | globs.FORCEUNIX
    try:
        pattern = globs.compile([glob, f"{glob}/**"], flags=flags)
    except Exception as error:  # wcmatch exports none of its errors
        raise DogError(f"Cannot use the glob {glob}: {error}. Write a simpler one.") from None
    return lambda file: (
        (name := file.as_posix()).startswith(prefix) and pattern.match(name.removeprefix(prefix))
    )
