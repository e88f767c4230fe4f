"""What is staged for a commit, as files."""

import os
from collections.abc import Container, Iterator, Mapping
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

from pytest_dog.capture.git import LOCATING, git, git_fields


class Strays(Struct, frozen=True):
    """How a work tree differs from what is staged. A folder's name ends in a slash."""

    untracked: list[str]
    ignored: list[str]
    #: Whether a file that is tracked, or was until this commit, may not be as it is staged.
    edited: bool


def strays_in(tree: Path) -> Strays:
    options = ("--porcelain", "-z", "--no-renames", "--ignore-submodules=all")
    rows = git_fields(tree, "status", *options, "--untracked-files=all", "--ignored=matching")
    untracked = [row[3:] for row in rows if row[0] == "?"]
    ignored = [row[3:] for row in rows if row[0] == "!"]
    removed = {row[3:] for row in rows if row[0] == "D"}.difference(untracked)
    edited = (
        any(row[1] not in " ?!" for row in rows)
        or any((tree / name).is_file() for name in removed)
        or bool(unwatched(tree, {row[3:] for row in rows}))
    )
    return Strays(untracked, ignored, edited)


def unwatched(tree: Path, staged: Container[str] = ()) -> list[str]:
    """The files whose edits git was told to overlook, less those that a sparse checkout lacks."""
    rows = (row for row in git_fields(tree, "ls-files", "-vz") if row[0] != "H")
    return [
        row[2:]
        for row in rows
        if row[0] != "S" or row[2:] in staged or os.path.lexists(f"{tree}/{row[2:]}")
    ]


@contextmanager
def checked_out(tree: Path) -> Iterator[Path]:
    """Work in a temporary work tree of the same repository, that holds only what is staged."""
    repository = os.fsdecode(git(tree, "rev-parse", "--absolute-git-dir").rstrip(b"\n"))
    staged = git(tree, "write-tree").decode().strip()
    with TemporaryDirectory(prefix="dog-staged-", ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch).resolve() / "tree"
        copy.mkdir()
        (copy / ".git").write_bytes(os.fsencode(f"gitdir: {repository}\n"))
        places = (repository, str(copy), str(copy.with_name("index")))
        with chdir(copy), _setting(dict(zip(LOCATING, places, strict=True))):
            git(copy, "read-tree", "--reset", "-u", "--no-recurse-submodules", staged)
            yield copy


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
