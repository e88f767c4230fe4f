"""What is staged for a commit, as files."""

import os
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pytest_dog.objects.git import LOCATING, git, git_fields


def has_unstaged_edits(tree: Path) -> bool:
    return bool(git_fields(tree, "diff", "-z", "--name-only", "--ignore-submodules=all"))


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
