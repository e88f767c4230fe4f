"""Runs git."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from pytest_dog.core.errors import DogError

#: The variables that say where a repository, its work tree and its index are.
LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
#: Modes in git's listings.
LINK, SUBMODULE = "120000", "160000"

_SPECIAL = re.compile(rf"\0(?=S|. {SUBMODULE}|. {LINK})(.) (\d+) (\w+) \d\t([^\0]*)")

# What other programs put in a folder that git has left empty.
_LEFT_BEHIND = (".DS_Store", "Thumbs.db", "desktop.ini", "__pycache__", "node_modules")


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


def commit_of(tree: Path, ref: str) -> str | None:
    """The id of the commit that `ref` names, if it is here."""
    options = ("--verify", "--quiet", "--end-of-options")
    output = git(tree, "rev-parse", *options, f"{ref}^{{commit}}", allowed=(0, 1))
    return output.decode().strip() or None


def is_ignored(tree: Path, path: Path) -> bool:
    """Whether a rule ignores `path`, even if it is tracked or does not exist."""
    return bool(git(tree, "check-ignore", "--no-index", "--", str(path), allowed=(0, 1)))


def submodules_of(tree: Path) -> dict[str, str]:
    """The commit that is staged for each submodule, by its name."""
    return {name: id for _, mode, id, name in _special_rows(tree) if mode == SUBMODULE}


class Omissions:
    """What git tracks but has not checked out: submodules, links, and what is sparse."""

    def __init__(self, tree: Path | None) -> None:
        #: Their absolute paths.
        self.submodules: set[str] = set()
        #: Links that git wrote as files which hold only the target's name, as it does on Windows.
        self.flat_links: set[str] = set()
        self._names: dict[str, dict[str, bool]] = {}
        for state, mode, _, name in _special_rows(tree) if tree else ():
            path = os.path.normpath(f"{tree}/{name}")
            if mode == SUBMODULE:
                if all(each.name in _LEFT_BEHIND for each in Path(path).glob("*")):
                    self.submodules.add(path)
                    self._add(path, is_folder=True)
            elif not os.path.lexists(path):
                if state == "S":
                    self._add(path, is_folder=False)
            elif mode == LINK and not Path(path).is_symlink():
                self.flat_links.add(path)
        # Where git can make links, it was the user who put a file in the place of one.
        if tree and self.flat_links and _makes_links(tree):
            self.flat_links.clear()

    def names_in(self, folder: str) -> Mapping[str, bool]:
        """The names in a folder that are omitted or hold what is, and whether each is a folder."""
        return self._names.get(folder, {})

    def lacks_file(self, path: Path) -> bool:
        """Whether `path` is a file outside the sparse checkout."""
        return self.names_in(str(path.parent)).get(path.name) is False

    def _add(self, path: str, *, is_folder: bool) -> None:
        folder, name = os.path.split(path)
        if name and folder not in self._names:
            self._add(folder, is_folder=True)
        if name:
            self._names.setdefault(folder, {})[name] = is_folder


def _makes_links(tree: Path) -> bool:
    return git(tree, "config", "--bool", "core.symlinks", allowed=(0, 1)).strip() != b"false"


def _special_rows(tree: Path) -> list[tuple[str, str, str, str]]:
    """The state, mode, id and name of each submodule, link and skip-worktree file in the index."""
    return _SPECIAL.findall("\0" + os.fsdecode(git(tree, "ls-files", "-zt", "--stage")))
