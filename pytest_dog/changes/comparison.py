"""Which goals ask their verifier another question than they did at a git revision.

Where the past cannot be known or read, a goal counts as changed.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec import Struct
from msgspec.json import encode
from msgspec.structs import replace

from pytest_dog.capture.capturer import Capturer, Reader
from pytest_dog.capture.listing import Lister
from pytest_dog.changes.code import CodeChanges
from pytest_dog.changes.edits import Edit
from pytest_dog.changes.narrowing import narrowed
from pytest_dog.changes.revision import PastCapturer, PastLister, Revision
from pytest_dog.changes.settings import SettingsChanges
from pytest_dog.config.pytest_config import Configuration
from pytest_dog.core import limits
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import decode
from pytest_dog.graph.checkout import aimed_at_checkout
from pytest_dog.graph.expansion import expand
from pytest_dog.graph.model import Agentic, Goal, Graph, Paths, Program, Programmatic
from pytest_dog.graph.problems import Problems
from pytest_dog.planning.applicability import Applicability
from pytest_dog.planning.setup import Loaded, Setup
from pytest_dog.planning.tasks import plan
from pytest_dog.store.lock import Entry, LockFile
from pytest_dog.verifiers.subject import Check


class Narrowed(Struct, frozen=True):
    """The part of a graph that must run, and what the change did to each file that it reads."""

    graph: Graph
    edits: dict[str, Edit]


class _Side(Struct, frozen=True):
    """A graph, and the files around it, at one time."""

    graph: Graph
    lister: Lister
    capturer: Capturer
    own: frozenset[Path]

    def files(self, paths: Paths) -> list[Path] | None:
        with suppress(DogError):
            return self.lister.find(paths, self.own).files
        return None

    def lacks(self, paths: Paths, *, optional: bool) -> bool:
        """Whether files are wanting. If `optional`, one name, folder or glob may find none."""
        try:
            listing = self.lister.find(paths, self.own)
        except DogError:
            return True
        if optional and not listing.files and (listing.single or not listing.named):
            return bool(listing.unmatched)
        return not listing.files or bool(listing.unmatched or {*listing.named} - {*listing.files})

    def digest(self, paths: Paths, reader: Reader) -> str | None:
        with suppress(DogError):
            return self.capturer.capture(paths, reader, self.own).digest
        return None


class Changes:
    """Compares graphs with the revision `ref`. Raises DogError if there is no such revision."""

    def __init__(self, setup: Setup, ref: str, configuration: Configuration) -> None:
        self._setup = setup
        self._project = project = setup.project
        self._revision = Revision(project, ref)
        self._code = CodeChanges(setup, self._revision)
        self._settings = SettingsChanges(project, self._revision, self._code, configuration)
        self._lister = setup.lister()
        self._past_lister = PastLister(project, self._lister, self._revision)
        self._capturer = Capturer(project, self._lister, setup.cache, None)
        self._past = PastCapturer(project, self._past_lister, setup.cache, self._revision)

    def narrow(self, loaded: Loaded, checks: Mapping[str, Check]) -> Narrowed | None:
        """What must be run of a graph, if anything."""
        own = self._capturer.own_files(loaded.graph)
        now = _Side(loaded.graph, self._lister, self._capturer, own)
        try:
            then = self._earlier(loaded.definition)
            changed, known = self._changed_goals(now, then, checks), set[str]()
            for entry, goals in self._lock_changes(now.graph):
                (known if entry.kind == "baseline" else changed).update(goals)
            graph = narrowed(now.graph, then.graph, changed, known)
        except DogError:
            graph = now.graph
        return Narrowed(graph, dict(self._edits(graph, now))) if graph else None

    def _earlier(self, definition: Graph) -> _Side:
        if self._settings.differ(self._project.path_of(definition.path)):
            raise DogError("Its settings have changed.")
        sources = map(self._project.path_of, definition.sources)
        if not all(map(self._revision.is_same, sources)):
            from pytest_dog.graph.compiler import compile_graph

            def read(name: str, _: object) -> str:
                return self._text_before(self._project.path_of(name))

            problems = Problems()
            definition = compile_graph(definition.path, self._project, problems, read)
            if problems.found:
                raise DogError("It was not valid.")
        own = self._past.own_files(definition)

        def matches(goal: Goal) -> list[Paths]:
            assert goal.each is not None
            return self._past.matches(goal.each, goal.per, own)

        graph = expand(aimed_at_checkout(definition, self._project), matches)
        return _Side(graph, self._past_lister, self._past, own)

    def _changed_goals(self, now: _Side, then: _Side, checks: Mapping[str, Check]) -> set[str]:
        graph, is_same = self._project.path_of(now.graph.path), self._revision.is_same

        @cache
        def differ(
            new: Paths | None, old: Paths | None, reader: Reader, optional: bool = False
        ) -> bool:
            if new is None or old is None:
                return new != old
            if new == old and new.exact and is_same(self._project.path_of(new.base, *new.patterns)):
                return False
            if now.lacks(new, optional=optional):
                return True
            files = now.files(new) if new == old else None
            if files is not None and files == then.files(old) and all(map(is_same, files)):
                return False
            digest = now.digest(new, reader)
            return digest is None or digest != then.digest(old, reader)

        @cache
        def code_differs(script: str, program: Program) -> bool:
            return self._code.script_differs(script, program, checks.get(script), graph)

        @cache
        def judge_differs(name: str | None) -> bool:
            return self._code.judge_differs(self._setup.judges.get(name), graph)

        def is_changed(goal: Goal, old: Goal | None) -> bool:
            if old is None or goal.error or old.error:
                return bool(goal.verifier or goal.error)
            reader: Reader
            match goal.verifier:
                case Agentic(judge=judge, controls=controls):
                    reader = "model"
                    if goal.verifier != old.verifier or judge_differs(judge):
                        return True
                    if any(differ(control.paths, control.paths, reader) for control in controls):
                        return True
                case Programmatic(script, args, program) if program:
                    reader = "script"
                    if Programmatic(script, args) != old.verifier or goal.file != old.file:
                        return True
                    if code_differs(script, program):
                        return True
                case _:
                    return False
            # In a folder that was chosen, a missing target may be sought in the wrong place.
            chosen = self._project.workspace or self._project.checkout
            optional = reader == "script" and not chosen
            return differ(goal.target, old.target, reader, optional) or differ(
                goal.context, old.context, reader
            )

        goals = now.graph.goals.items()
        return {id for id, goal in goals if is_changed(goal, then.graph.goals.get(id))}

    def _lock_changes(self, graph: Graph) -> list[tuple[Entry, set[str]]]:
        """The lock entries that were added or removed, each with the goals that it applies to."""
        lock = LockFile(self._project.path_of(graph.path))
        if self._setup.settings.ignore_lock or self._revision.is_same(lock.path):
            return []
        before = lock.parse(self._text_before(lock.path)) if self._revision.had(lock.path) else []
        old, new = ({encode(entry): entry for entry in each} for each in (before, lock.read()))
        entries = [old.get(line) or new[line] for line in old.keys() ^ new.keys()]
        if not entries:
            return []
        tasks = plan(graph, graph.goals.values(), self._capturer, self._setup.judges)
        applicability = Applicability(graph, tasks, self._project)
        return [(entry, applicability.goals_of(entry)) for entry in entries]

    def _edits(self, graph: Graph, now: _Side) -> Iterator[tuple[str, Edit]]:
        asking = [goal for goal in graph.goals.values() if goal.verifier]
        targets = {replace(goal.target, part=None) for goal in asking if goal.target}
        contexts = {goal.context for goal in asking if goal.context}
        for path in {path for paths in targets | contexts for path in now.files(paths) or ()}:
            name = self._project.name_of(path)
            if self._revision.is_same(path):
                yield name, Edit()
            else:
                with suppress(DogError, OSError):
                    if self._revision.had(path) and path.stat().st_size <= limits.OBJECT_BYTES:
                        after = decode(path.read_bytes(), name)
                        yield name, Edit.between(self._text_before(path), after)

    def _text_before(self, path: Path) -> str:
        try:
            return decode(self._revision.read(path), path.name)
        except OSError as error:
            raise DogError(str(error)) from None
