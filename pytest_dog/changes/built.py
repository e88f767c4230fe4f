"""The files that git ignores but a gate reads, such as a generated include."""

import posixpath
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from pytest_dog.capture.capturer import Capturer
from pytest_dog.capture.listing import Lister
from pytest_dog.config.project import Project
from pytest_dog.core.cache import Cache
from pytest_dog.core.errors import DogError
from pytest_dog.graph.expansion import expand
from pytest_dog.graph.files import load_definition
from pytest_dog.graph.model import Goal, Graph, Paths
from pytest_dog.graph.problems import Problems


class BuiltFiles:
    """Finds those of some graphs in a work tree. Errors are left for the gate to report."""

    def __init__(self, project: Project, graphs: Sequence[str], cache: Cache) -> None:
        self._project = project
        self._graphs = graphs
        self._cache = cache

    def named_among(self, folders: Sequence[str]) -> list[str]:
        """Those that a pattern starts in. Their names end in a slash."""
        graphs = self._definitions(self._project) if folders else ()
        every = (paths for graph in graphs for paths in _paths_of(graph))
        named = {posixpath.normpath(f"{p.base}/{each}") for p in every for each in p.patterns}
        return [name for name in folders if any(f"{path}/".startswith(name) for path in named)]

    def copy_to(self, checkout: Project, ignored: Iterable[str]) -> None:
        """Give a checkout what its own graphs and pages need of these files and folders."""
        places, tried = set(map(PurePosixPath, ignored)), set[PurePosixPath]()
        # A file that is brought may include another.
        while places:
            wanted = set(map(PurePosixPath, self._wanted_by(checkout))) - tried
            built = [path for path in wanted if not places.isdisjoint((path, *path.parents))]
            if not built:
                return
            tried |= wanted
            for path in built:
                with suppress(OSError):
                    (copy := checkout.root / path).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(self._project.root / path, copy, follow_symlinks=False)

    def _wanted_by(self, checkout: Project) -> Iterator[str]:
        here = Lister(self._project, (), tracked_only=True)
        there = Capturer(checkout, Lister(checkout, (), tracked_only=False), self._cache, None)

        def matches(goal: Goal) -> list[Paths]:
            with suppress(DogError):
                return there.matches(goal.each, None, frozenset()) if goal.each else []
            return []

        for graph in self._definitions(checkout):
            for paths in _paths_of(graph) | _paths_of(expand(graph, matches)):
                with suppress(DogError):
                    yield from map(self._project.name_of, here.find(paths).files)
                for reader in ("script", "model"):  # Only a model is given pictures.
                    with suppress(DogError):
                        yield from there.capture(paths, reader, frozenset()).inputs()

    def _definitions(self, project: Project) -> Iterator[Graph]:
        for name in self._graphs:
            with suppress(DogError):
                yield load_definition(name, project, self._cache, Problems())


def _paths_of(graph: Graph) -> set[Paths]:
    every = ((goal.target, goal.each, goal.context) for goal in graph.goals.values())
    return {paths for each in every for paths in each if paths}
