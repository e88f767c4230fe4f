"""What is wrong with a graph."""

from collections.abc import Iterable

from msgspec import Struct

from pytest_dog.core import limits
from pytest_dog.core.errors import DogError, did_you_mean
from pytest_dog.core.text import one_line
from pytest_dog.graph.model import Goal

# Finding the nearest name reads every name, so a flood of mistakes gets only the first hints.
_MOST_HINTS = 20

TOO_DEEP = f"This is nested past the limit of {limits.NESTING} levels. Flatten it."
TOO_MANY = f"This passes the limit of {limits.GOALS:,} goals. Split the graph."


class Problem(Struct, frozen=True, order=True):
    """One mistake in a graph file. The message names its mend."""

    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return one_line(f"{self.file}:{self.line}: {self.message}")


class InvalidGraph(DogError):
    """Lists every problem once, in the order of files and lines."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(set(problems))
        super().__init__("\n".join(map(str, self.problems)))


class Problems:
    """Gathers problems, so that all of them are shown at once."""

    def __init__(self) -> None:
        self.found: list[Problem] = []
        #: Goals that could be read only in part. What they seem to lack is not reported.
        self.unreadable: set[str] = set()

    def add(self, file: str, line: int, message: str) -> None:
        self.found.append(Problem(file, line, message))

    def about(self, goal: Goal, message: str, key: str = "") -> None:
        self.add(goal.file, goal.lines.get(key, goal.line), message)

    def hint(self, name: str, known: Iterable[str], otherwise: str = "") -> str:
        nearest = did_you_mean(name, known) if len(self.found) < _MOST_HINTS else ""
        return nearest or (otherwise and f" {otherwise}")

    def fatal(self, file: str, line: int, message: str) -> InvalidGraph:
        """The error to raise when reading cannot go on."""
        return InvalidGraph([*self.found, Problem(file, line, message)])
