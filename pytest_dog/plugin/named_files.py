"""Finds the goals that judge the files which `dog run FILE` names."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pytest_dog.changes.comparison import Narrowed
from pytest_dog.changes.narrowing import narrowed
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line
from pytest_dog.graph.model import Graph, Paths
from pytest_dog.planning.setup import Setup


class NamedFiles:
    """Narrows graphs as if only these files had changed, so that each goal keeps its meaning.

    A folder stands for all that it holds, and a link for what it leads to.
    """

    def __init__(self, setup: Setup, paths: Sequence[Path]) -> None:
        self._project = setup.project
        self._lister, self._capturer = setup.lister(), setup.capturer()
        self._named = {path.resolve(): path for path in paths}
        self._judged: set[Path] = set()

    def narrow(self, graph: Graph) -> Narrowed | None:
        own = self._capturer.own_files(graph)
        targets = {
            goal.id: target
            for goal in graph.goals.values()
            if (goal.verifier or goal.error) and (target := goal.target or goal.each)
        }
        wanted = {target for target in set(targets.values()) if self._holds_one(target, own)}
        needed, _ = narrowed(graph, graph, {id for id in targets if targets[id] in wanted})
        return Narrowed(needed) if needed else None

    def problem(self) -> str | None:
        """What to say of a file that no goal judges, once every graph has been narrowed."""
        for real, path in self._named.items():
            if real not in self._judged:
                name = one_line(self._project.name_of(path))
                mend = "Add it to a target, or write a graph with `dog init`."
                if path.suffix in (".yaml", ".yml"):
                    mend = "If it is a graph, end its name in .dog.yaml."
                return f"No goal judges {name}. {mend}"
        return None

    def _holds_one(self, target: Paths, own: frozenset[Path]) -> bool:
        try:
            files = set(self._lister.find(target, own).files)
        except DogError:
            # It may hold any of them, and its goal will report the error.
            self._judged.update(self._named)
            return True
        with suppress(DogError):
            included = self._capturer.capture(target, "script", own).paths()
            files.update(map(self._project.path_of, included))
        places = {each for file in map(Path.resolve, files) for each in (file, *file.parents)}
        self._judged |= (found := places & self._named.keys())
        return bool(found)
