"""Runs git."""

import os
from pathlib import Path

from pytest_dog.core.errors import DogError

#: The variables that say where a repository, its work tree and its index are.
LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


def git(
    tree: Path, *arguments: str, allowed: tuple[int, ...] = (0,), stdin: bytes | None = None
) -> bytes:
    """The output of a git command that is run in `tree`."""
    import subprocess

    # A hook's GIT_DIR and GIT_INDEX_FILE describe the tree that it was started in, and no other.
    environ = dict(os.environ)
    if Path.cwd() != tree:
        for name in LOCATING:
            environ.pop(name, None)
    try:
        result = subprocess.run(
            ["git", *arguments], cwd=tree, env=environ, input=stdin, capture_output=True
        )
    except OSError as error:
        raise DogError(
            f"Cannot run git in a git work tree: {error.strerror}. Install it."
        ) from None
    if result.returncode not in allowed:
        complaint = result.stderr.decode(errors="replace").strip()
        raise DogError(f"git {arguments[0]} failed in {tree}: {complaint}")
    return result.stdout


def git_fields(tree: Path, *arguments: str) -> list[str]:
    """What a git command that is given `-z` lists."""
    return [field for field in os.fsdecode(git(tree, *arguments)).split("\0") if field]


def listed_paths(tree: Path, *options: str) -> frozenset[str]:
    """The absolute paths that `git ls-files --others` lists with these options."""
    names = git_fields(tree, "ls-files", "-z", "--others", "--exclude-standard", *options)
    return frozenset(str(tree / name) for name in names)
