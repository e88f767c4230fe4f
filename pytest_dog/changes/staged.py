"""What is staged for a commit, as files."""

import os
import shutil
import sys
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import chdir, contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from msgspec import Struct

from pytest_dog.capture.git import LOCATING, commit_of, git, git_fields, submodules_of


class Strays(Struct, frozen=True):
    """How a work tree differs from what is staged. A folder's name ends in a slash."""

    untracked: list[str]
    ignored: list[str]
    #: Whether a submodule, or a file that is or was tracked, may not be as it is staged.
    edited: bool
    #: The files that this commit takes out of git. Though ignored, they are no built ones.
    removed: set[str]


def strays_in(tree: Path) -> Strays:
    options = ("--porcelain", "-z", "--no-renames", "--ignore-submodules=none")
    rows = git_fields(tree, "status", *options, "--untracked-files=all", "--ignored=matching")
    untracked = [row[3:] for row in rows if row[0] == "?"]
    removed = {row[3:] for row in rows if row[0] == "D"}.difference(untracked)
    # A folder that this commit takes out of git is no built one.
    emptied = {f"{folder}/" for name in removed for folder in PurePosixPath(name).parents}
    ignored = [row[3:] for row in rows if row[0] == "!" and row[3:] not in emptied]
    edited = (
        any(row[1] not in " ?!" for row in rows)
        or any((tree / name).is_file() for name in removed)
        or bool(unwatched(tree, {row[3:] for row in rows}))
    )
    return Strays(untracked, ignored, edited, removed)


def unwatched(tree: Path, staged: Container[str] = ()) -> list[str]:
    """The files whose edits git was told to overlook, less those that a sparse checkout lacks."""
    rows = (row for row in git_fields(tree, "ls-files", "-vz") if row[0] != "H")
    return [
        row[2:]
        for row in rows
        if row[0] != "S" or row[2:] in staged or os.path.lexists(f"{tree}/{row[2:]}")
    ]


@contextmanager
def checked_out(tree: Path, linked: Iterable[str], copied: Iterable[str]) -> Iterator[Path]:
    """Work in a temporary work tree of the same repository, that holds only what is staged.

    It also gets these ignored folders. A link will do for scripts, but no target may be one.
    """
    repository = os.fsdecode(git(tree, "rev-parse", "--absolute-git-dir").rstrip(b"\n"))
    staged = git(tree, "write-tree").decode().strip()
    with TemporaryDirectory(prefix="dog-staged-", ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch).resolve() / "tree"
        copy.mkdir()
        (copy / ".git").write_bytes(os.fsencode(f"gitdir: {repository}\n"))
        places = (repository, str(copy), str(copy.with_name("index")))
        with chdir(copy), _setting(dict(zip(LOCATING, places, strict=True))):
            _check_out(staged, copy, tree)
            # The goal that misses one will say so.
            for name in copied:
                with suppress(OSError):
                    shutil.copytree(tree / name, copy / name, symlinks=True)
            for name in linked:
                with suppress(OSError):
                    (copy / name).symlink_to(tree / name, target_is_directory=True)
            with _importing_from(copy, tree):
                yield copy


def _check_out(tree_id: str, copy: Path, original: Path) -> None:
    """A submodule whose staged commit is not here stays empty, which a gate on it reports."""
    git(copy, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree_id)
    for name, commit in submodules_of(copy).items():
        source, place = original / name, copy / name
        if not ((source / ".git").exists() and place.is_dir() and commit_of(source, commit)):
            continue
        asked = git(source, "rev-parse", "--show-object-format", "--git-path", "objects")
        object_format, objects = os.fsdecode(asked).splitlines()
        git(place, "init", "-q", "--template=", f"--object-format={object_format}")
        (place / ".git/objects/info/alternates").write_bytes(os.fsencode(source / objects))
        git(place, "update-ref", "--no-deref", "HEAD", commit)
        _check_out(commit, place, source)


@contextmanager
def _importing_from(copy: Path, original: Path) -> Iterator[None]:
    """An editable install would have checks and scripts import the unstaged code."""
    # Python puts the folder that this program was started from first, and scripts do not get it.
    folders = (Path(each).resolve() for each in sys.path[not sys.flags.safe_path :] if each)
    moved = [copy / each.relative_to(original) for each in folders if each.is_relative_to(original)]
    first = [str(each) for each in moved if each.is_dir()]
    before = sys.path[:]
    sys.path[:0] = first
    try:
        paths = [*first, *filter(None, [os.environ.get("PYTHONPATH")])]
        with _setting({"PYTHONPATH": os.pathsep.join(paths)} if first else {}):
            yield
    finally:
        sys.path[:] = before


@contextmanager
def _setting(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)
