"""Which files a target means."""

import os
import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path

from msgspec import Struct

from pytest_dog import ALL_SUFFIXES
from pytest_dog.capture.git import Omissions, is_ignored, listed_paths
from pytest_dog.capture.globs import Glob, alternatives
from pytest_dog.config.project import Project
from pytest_dog.core.errors import DogError
from pytest_dog.core.files import work_tree
from pytest_dog.core.text import one_line
from pytest_dog.graph.model import Paths

_BY_PRODUCTS = frozenset({".git", ".dog", ".xdog", ".pytest_cache", "__pycache__", ".DS_Store"})
_OWN_SUFFIXES = (*ALL_SUFFIXES, ".dog.lock", ".dog-tmp")
_GLOB = re.compile(r"[*?\[{\\]")
# Links to folders that hold links would otherwise multiply a walk without end.
_MOST_VISITS = 100
_LONGEST_LINK = 260

_TOO_MANY_LINKS = f"is reached through more than {_MOST_VISITS} links. Remove some"
_LEADS_OUT = "is a link that leads out of the project. Copy it in"
_DANGLES = "is a link that leads nowhere. Mend it"
_LEADS_TO_UNTRACKED = "is a link to something that git does not track. Add that"
_SUBMODULE = (
    "belongs to a submodule that is not checked out. Run `git submodule update --init --recursive`"
)
_FLAT_LINK = "is a link that git wrote as a plain file. Clone with `-c core.symlinks=true`"
_SPARSE = "is outside this sparse checkout. Get it with `git sparse-checkout add`"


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


class _Entry(Struct, frozen=True, gc=False):
    path: str
    #: Git knows it by its real folder, whatever link led there.
    located: str
    #: A link that leads nowhere may be meant as both.
    is_file: bool
    is_folder: bool
    #: Why it cannot be read.
    problem: str = ""


class Lister:
    """Expands folders and globs. Each folder is read once, so all goals see the same files.

    What is meant but cannot be read, such as a submodule that is not checked out, raises DogError.
    """

    def __init__(self, project: Project, own: Iterable[Path], *, tracked_only: bool) -> None:
        self._project = project
        self._own = frozenset(map(str, own))
        self._tracked_only = tracked_only
        self._entries = cache(self._read_folder)
        self._left_out_of = cache(self._left_out)
        self._work_tree = cache(work_tree)
        self._git_list = cache(listed_paths)
        self._omissions = cache(Omissions)
        self._is_plain_folder = cache(self._look_at_folder)

    def find(self, paths: Paths, own: frozenset[Path] = frozenset()) -> Listing:
        """What `paths` means. A folder or glob leaves out `own`, a graph's own files."""
        try:
            return self._find(paths, own)
        except OSError as error:
            name = one_line(self._project.name_of(error.filename or "."), 200)
            raise DogError(f"Cannot list {name}: {error.strerror}. Check the path.") from None

    def is_file(self, path: Path) -> bool:
        return path.is_file() and not self._is_untracked(path)

    def is_ignored(self, path: Path) -> bool:
        """Whether git's rules ignore `path`, which need not exist."""
        real = Path(os.path.realpath(path))
        tree = work_tree(real.parent)
        return tree is not None and is_ignored(tree, real)

    def _find(self, paths: Paths, own: frozenset[Path]) -> Listing:
        if paths.exact and self._is_plain_file(
            path := self._project.path_of(paths.base, *paths.patterns)
        ):
            return Listing(path.parent, [path], [path], True, [])
        base = self._project.path_of(paths.base)
        wanted = [each for each in paths.patterns if paths.exact or not each.startswith("!")]
        unwanted = [each[1:] for each in paths.patterns if each not in wanted]
        excluded = [glob for each in unwanted for glob in self._globs(self._split(base, each))]
        files: set[Path] = set()
        named, roots, unmatched = [], [], []
        for pattern in wanted:
            whole = self._split(base, pattern, exact=paths.exact)
            if whole.pattern or (not paths.exact and self._is_folder(whole.folder)):
                globs = self._globs(whole)
                roots += [whole.folder, *(each.folder.parent for each in _above(whole, globs))]
                found = {file for glob in globs for file in self._matches(glob, excluded)} - own
                files |= found
                unmatched += [] if found or self._is_all_excluded(globs, own) else [pattern]
            else:
                self._check(whole.folder)
                roots.append(whole.folder.parent)
                named.append(whole.folder)
        files.update(filter(self.is_file, named))
        root = roots[0] if len(roots) == 1 else Path(os.path.commonpath(roots))
        alone = len(wanted) == 1
        ordered = sorted(files, key=Path.as_posix)
        return Listing(root, ordered, named, alone and bool(named), [] if alone else unmatched)

    def _is_plain_file(self, path: Path) -> bool:
        """Whether it is a file with no link on the way, as nearly all that `each` finds are."""
        if not self._is_plain_folder(path.parent) or path.is_symlink():
            return False
        return self.is_file(path)

    def _look_at_folder(self, folder: Path) -> bool:
        if folder != folder.resolve() or not self._project.may_lead(folder, folder):
            return False
        return not self._omissions(self._work_tree(folder)).flat_links

    def _split(self, base: Path, pattern: str, *, exact: bool = False) -> Glob:
        """The path that a pattern starts with, and the glob after it. What exists is no glob."""
        steps = posixpath.normpath(pattern).split("/")
        literal = len([*takewhile(lambda step: exact or not _GLOB.search(step), steps)])
        for length in range(len(steps), literal, -1):
            if self._exists(self._spelled(base, steps[:length])):
                literal = length
                break
        return Glob(self._spelled(base, steps[:literal]), "/".join(steps[literal:]))

    def _spelled(self, base: Path, steps: Sequence[str]) -> Path:
        """The path, with each accented name in the form that the file system has."""
        path = Path(os.path.normpath(base.joinpath(*steps)))
        if all(map(str.isascii, steps)) or self._exists(path):
            return path
        *folders, name = steps
        folder = self._spelled(base, folders)
        forms = (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name))
        spellings = [Path(os.path.normpath(folder / form)) for form in forms]
        return next(filter(self._exists, spellings), spellings[0])

    def _globs(self, whole: Glob) -> list[Glob]:
        """One for each alternative in braces, which then means what it would in a list."""
        if "{" not in whole.pattern:
            return [whole]
        return [self._split(whole.folder, each.lstrip("/")) for each in alternatives(whole.pattern)]

    def _is_all_excluded(self, globs: Sequence[Glob], own: frozenset[Path]) -> bool:
        """Whether globs that found nothing would have, had nothing been excluded."""
        try:
            return any(set(self._matches(glob, ())) - own for glob in globs)
        except DogError:
            return True

    def _matches(self, glob: Glob, excluded: Sequence[Glob]) -> list[Path]:
        start = glob.folder
        if any(each.covers(start) for each in excluded):
            return []
        self._check(start)
        if self._is_folder(start):
            found = self._walk(glob, excluded)
        else:
            found = [start] if self.is_file(start) and not glob.pattern else []
        return [file for file in found if not any(each.matches(file) for each in excluded)]

    def _walk(self, glob: Glob, excluded: Sequence[Glob]) -> list[Path]:
        """The files that match, in the folders that are not excluded."""
        visits = Counter[str]()

        def scan(folder: str, left_out: frozenset[str], above: frozenset[str]) -> Iterator[Path]:
            real, entries = self._entries(folder)
            visits[real] += 1
            if visits[real] > _MOST_VISITS:
                return self._refuse(Path(folder), _TOO_MANY_LINKS)
            if os.path.lexists(f"{real}{os.sep}.git"):
                left_out |= self._left_out_of(Path(real))
            for entry in entries:
                if entry.located in left_out or entry.located in self._own:
                    continue
                if not _is_wanted(entry, glob, excluded):
                    continue
                if entry.problem:
                    self._refuse(Path(entry.path), entry.problem)
                elif entry.is_file:
                    yield Path(entry.path)
                elif os.path.realpath(entry.path) not in above:
                    yield from scan(entry.path, left_out, above | {real})

        return [*scan(str(glob.folder), self._left_out_of(glob.folder.resolve()), frozenset())]

    def _read_folder(self, folder: str) -> tuple[str, list[_Entry]]:
        """Where a folder really is, and what it holds or would hold in a complete checkout."""
        real = os.path.realpath(folder)
        inside = real.rstrip(os.sep) + os.sep
        omissions = self._omissions(self._work_tree(Path(real)))
        entries = {}
        for name, is_folder in omissions.names_in(real).items():
            path = f"{folder}{os.sep}{name}"
            problem = _SUBMODULE if inside + name in omissions.submodules else ""
            problem = problem if is_folder else _SPARSE
            entries[name] = _Entry(path, inside + name, not is_folder, is_folder, problem)
        if Path(folder).is_dir():
            with os.scandir(folder) as scan:
                for each in scan:
                    located = inside + each.name
                    if each.is_symlink() or located in omissions.flat_links:
                        entries[each.name] = self._link(Path(each.path), located)
                    elif located not in omissions.submodules:
                        entry = _Entry(each.path, located, each.is_file(), each.is_dir())
                        entries[each.name] = entry
        return real, [entries[name] for name in sorted(entries) if not is_own_name(name)]

    def _link(self, link: Path, located: str) -> _Entry:
        real = Path(os.path.realpath(link))
        is_own = any(map(is_own_name, self._project.name_of(real).split("/")))
        is_loop = self._project.may_lead(link, real) and Path(located).parent.is_relative_to(real)
        # Emacs marks a file that is being edited with a link to nowhere.
        if is_own or is_loop or (link.name.startswith(".#") and not link.exists()):
            return _Entry(str(link), located, is_file=False, is_folder=False)
        if link.is_symlink() and link.exists():
            return _Entry(str(link), located, link.is_file(), link.is_dir(), self._problem(link))

        from mimetypes import types_map

        may_be_folder = link.suffix.lower() not in types_map
        return _Entry(str(link), located, True, may_be_folder, self._problem(link))

    def _check(self, path: Path) -> None:
        if problem := self._problem(path):
            self._refuse(path, problem)

    def _problem(self, path: Path) -> str:
        """Why a file or folder cannot be read here, though it is part of the project."""
        real = Path(os.path.realpath(path))
        if not self._project.may_lead(path, real):
            return _LEADS_OUT
        if real != path and self._is_untracked(real) and not self._is_untracked(path):
            return _LEADS_TO_UNTRACKED
        if real.is_file() and real.stat().st_size > _LONGEST_LINK:  # This spares running git.
            return ""
        omissions = self._omissions(work_tree(real))
        if not omissions.flat_links.isdisjoint(map(str, (real, *real.parents))):
            return _FLAT_LINK
        if not omissions.submodules.isdisjoint(map(str, (real, *real.parents))):
            return _SUBMODULE
        if omissions.lacks_file(real):
            return _SPARSE
        if any(each.is_symlink() and not each.exists() for each in (path, *path.parents)):
            return _DANGLES
        return ""

    def _refuse(self, path: Path, problem: str) -> None:
        name = one_line(self._project.name_of(path), 200)
        raise DogError(f"{name} {problem}, or have the graph leave it out with '!pattern'.")

    def _is_folder(self, path: Path) -> bool:
        if path.exists():
            return path.is_dir()
        real = os.path.realpath(path)
        return bool(self._omissions(self._work_tree(Path(real))).names_in(real))

    def _exists(self, path: Path) -> bool:
        return os.path.lexists(path)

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
        if may_be and folder != tree and is_ignored(tree, folder):
            return frozenset()
        return ignored | self._git_list(tree) if self._tracked_only else ignored

    def _is_untracked(self, path: Path) -> bool:
        if not self._tracked_only or (tree := self._work_tree(path.parent)) is None:
            return False
        untracked = self._git_list(tree)
        return bool(untracked) and not untracked.isdisjoint(map(str, (path, *path.parents)))


def is_own_name(name: str) -> bool:
    return name in _BY_PRODUCTS or name.endswith(_OWN_SUFFIXES)


def _is_wanted(entry: _Entry, glob: Glob, excluded: Sequence[Glob]) -> bool:
    """Whether it is a file that matches, or a folder that could hold one."""
    is_match = entry.is_file and glob.matches(entry.path)
    if is_match and not entry.problem:
        return True  # The caller takes out the files that are excluded.
    is_meant = is_match or (entry.is_folder and glob.leads_through(entry.path))
    return is_meant and not any(each.covers(entry.path) for each in excluded)


def _above(whole: Glob, globs: Iterable[Glob]) -> Iterator[Glob]:
    """The alternatives that leave the folder with `..`."""
    return (glob for glob in globs if not glob.folder.is_relative_to(whole.folder))
