"""Goals that a change may or may not bear on: only their scripts' verdicts can tell."""

from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from msgspec import Struct

from pytest_dog.core.verdict import Verdict
from pytest_dog.scripts.reads import path_read


class Unsure(Struct, frozen=True):
    """Goals that are run only because it is not known which other files their scripts read."""

    goals: frozenset[str] = frozenset()
    #: The project's files and folders that may differ from the revision's.
    differing: frozenset[str] = frozenset()

    def spares(self, goal: str, verdict: Verdict) -> bool:
        """Whether the script would have given this verdict before the change too."""
        return goal in self.goals and not may_have_read(verdict.reads, self.differing)


def may_have_read(reads: Mapping[str, str] | None, names: Collection[str]) -> bool:
    """Whether a script with these `reads` could have noticed one of these files or folders."""
    if reads is None:
        return True
    for name, digest in reads.items():
        path = PurePosixPath(path_read(name))
        if any(str(each) in names for each in (path, *path.parents)):
            return True
        is_folder = name != str(path) or digest in ("folder", "missing")
        if is_folder and any(PurePosixPath(each).is_relative_to(path) for each in names):
            return True
    return False
