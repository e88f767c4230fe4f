"""The rules by which git keeps files out of a gate's targets."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from pytest_dog.capture.git import git
from pytest_dog.capture.listing import Lister
from pytest_dog.core.files import work_tree


class Unfiltered(Lister):
    """Lists what a target would hold if git ignored nothing."""

    def _left_out(self, folder: Path) -> frozenset[str]:
        return frozenset()

    def _refuse(self, path: Path, problem: str) -> None:
        """What cannot be read is the gate's error, not a part of its standard."""


def rules_ignoring(files: Iterable[Path]) -> set[tuple[Path, str]]:
    """Each pattern that ignores one of these files, with the file that it is written in."""
    names = defaultdict(list)
    for file in files:
        folder = file.parent.resolve()
        if tree := work_tree(folder):
            names[tree].append(os.fsencode(folder / file.name))
    rules = set()
    for tree, paths in names.items():
        question = ("check-ignore", "--verbose", "-z", "--stdin")
        said = git(tree, *question, allowed=(0, 1), stdin=b"\0".join(paths))
        fields = said.decode(errors="backslashreplace").split("\0")
        rules |= {(tree / at, rule) for at, rule in zip(fields[::4], fields[2::4], strict=False)}
    return rules
