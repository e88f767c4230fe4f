"""A session's project, settings and judges, and loading graphs under them."""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.capturer import Capturer
from pytest_dog.capture.listing import Lister
from pytest_dog.capture.snapshot import BlobSink
from pytest_dog.config.project import Project
from pytest_dog.config.settings import Settings
from pytest_dog.core.cache import Cache
from pytest_dog.core.errors import DogError
from pytest_dog.graph.checkout import aimed_at_checkout
from pytest_dog.graph.expansion import expand
from pytest_dog.graph.files import load_definition
from pytest_dog.graph.model import Agentic, Goal, Graph, Paths, Program, Programmatic
from pytest_dog.graph.problems import InvalidGraph, Problems
from pytest_dog.judges.registry import Judges
from pytest_dog.scripts.programs import Programs
from pytest_dog.store.lock import Entry, LockFile
from pytest_dog.verifiers.subject import Check


class Loaded(Struct, frozen=True):
    """A valid graph."""

    #: As it is written.
    definition: Graph
    #: As it is run: with `each` expanded and its scripts found.
    graph: Graph
    #: The targets that each `each` found, by its goal as written.
    matches: dict[str, list[Paths]] = {}


class Setup:
    """What a session's graphs share. Raises DogError if a setting is wrong."""

    def __init__(
        self,
        root: Path,
        settings: Settings,
        environ: Mapping[str, str],
        judges: Mapping[str, Any],
        reports: Sequence[Path] = (),
    ) -> None:
        self.project = _project(root, settings)
        self.settings = settings
        self.environ = environ
        self.judges = Judges(settings, judges, environ, root)
        self.store = Path(settings.store) if settings.store else root / ".dog"
        self.cache = Cache(self.store)
        self._own = (self.store, *reports)
        self._look_afresh()

    def capturer(self, blobs: BlobSink | None = None) -> Capturer:
        """A fresh look at the project's files."""
        return Capturer(self.project, self.lister(), self.cache, blobs)

    def lister(self) -> Lister:
        return Lister(self.project, self._own, tracked_only=self.settings.tracked_only)

    def lock_entries(self, graph: str) -> list[Entry]:
        if self.settings.ignore_lock or not graph:
            return []
        return LockFile(self.project.path_of(graph)).read()

    def reaching(self, folder: Path) -> "Setup":
        """A setup for a fresh look at `folder`, which a test may have made outside the project."""
        other = copy(self)
        if not self.project.holds(folder):
            other.project = Project(self.project.root, folder)
        other._look_afresh()
        return other

    def _look_afresh(self) -> None:
        self._programs = Programs(self.project, self.settings.scripts)
        #: The look at the files that graphs are expanded on.
        self.collecting = self.capturer()

    def load(self, path: Path, checks: Mapping[str, Check]) -> Loaded:
        """Raises InvalidGraph, with every problem."""
        problems = Problems()
        name = self.project.name_of(path)
        return self.link(
            load_definition(name, self.project, self.cache, problems), checks, problems
        )

    def link(self, definition: Graph, checks: Mapping[str, Check], problems: Problems) -> Loaded:
        """Find what a graph's names mean in this project."""
        goals = self._with_programs(definition, checks, problems)
        if problems.found:
            raise InvalidGraph(problems.found)
        own = self.collecting.own_files(definition)
        found: dict[str, list[Paths]] = {}

        def matches(goal: Goal) -> list[Paths]:
            assert goal.each is not None
            found[goal.id] = self.collecting.matches(goal.each, goal.per, own)
            return found[goal.id]

        graph = expand(aimed_at_checkout(replace(definition, goals=goals), self.project), matches)
        return Loaded(definition, graph, found)

    def _with_programs(
        self, definition: Graph, checks: Mapping[str, Check], problems: Problems
    ) -> dict[str, Goal]:
        """A name that means no script or judge is added to `problems`."""

        @cache
        def find(script: str, file: str) -> Program | str:
            try:
                return self._programs.find(script, (file, definition.path), checks)
            except DogError as error:
                return str(error)

        goals = dict(definition.goals)
        for id, goal in definition.goals.items():
            match goal.verifier:
                case Agentic(judge=str(judge)) if judge not in self.judges.names:
                    problems.about(goal, self.judges.unknown(judge), "judge")
                case Programmatic(script) as verifier:
                    if isinstance(program := find(script, goal.file), str):
                        problems.about(goal, program, "script")
                    else:
                        goals[id] = replace(goal, verifier=replace(verifier, program=program))
        return goals


def _project(root: Path, settings: Settings) -> Project:
    for name in ("workspace", "checkout", "scripts"):
        if (folder := getattr(settings, name)) and not Path(folder).is_dir():
            raise DogError(f"--dog-{name} names {folder}, which is no folder. Mend the path.")
    workspace = Path(settings.workspace) if settings.workspace else None
    checkout = Path(settings.checkout) if settings.checkout else None
    if checkout and (checkout.is_relative_to(root) or root.is_relative_to(checkout)):
        raise DogError(
            f"--dog-checkout names {checkout}, which overlaps {root}. Put it beside that."
        )
    if checkout and workspace and not workspace.is_relative_to(root):
        raise DogError("With --dog-checkout, a workspace must be in the project. Leave it out.")
    return Project(root, workspace, checkout)
