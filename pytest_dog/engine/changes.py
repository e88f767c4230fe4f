"""Which goals are asked something else than they were at a git revision.

Where the past cannot be known or read, a goal counts as changed.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog import limits
from pytest_dog.engine.allowances import standard_of_goal
from pytest_dog.engine.edits import Edit
from pytest_dog.engine.plan import plan
from pytest_dog.engine.setup import Loaded, Setup
from pytest_dog.errors import DogError
from pytest_dog.graph.checkout import aimed_at_checkout
from pytest_dog.graph.expansion import expand
from pytest_dog.graph.model import Agentic, Goal, Graph, Paths, Programmatic
from pytest_dog.graph.narrowing import narrowed
from pytest_dog.graph.problems import Problems
from pytest_dog.locating import CONFIG_FILES, configured_in
from pytest_dog.objects.capture import Capturer, Reader
from pytest_dog.objects.listing import Lister
from pytest_dog.objects.revision import PastCapturer, PastLister, Revision
from pytest_dog.settings import load_settings
from pytest_dog.store.lock import Entry, LockFile
from pytest_dog.text import decode
from pytest_dog.verifiers.judges import DEFAULT, Judge
from pytest_dog.verifiers.programs import SCRIPTS_FOLDER, source_file
from pytest_dog.verifiers.subject import Check

_SETTINGS_FILES = ("dog.toml", *CONFIG_FILES)
_DECISIVE = (
    *("model", "judge", "judges", "accept", "strict", "ignore_lock"),
    *("scripts", "workspace", "checkout"),
)


class Narrowed(Struct, frozen=True):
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
    """Raises DogError if `ref` is no revision."""

    def __init__(self, setup: Setup, ref: str) -> None:
        self._setup = setup
        self._project = project = setup.project
        self._revision = Revision(project, ref)
        self._lister = setup.lister()
        self._past_lister = PastLister(self._lister, self._revision)
        self._capturer = Capturer(project, self._lister, setup.cache, None)
        self._past = PastCapturer(project, self._past_lister, setup.cache, self._revision)

    def narrow(self, loaded: Loaded, checks: Mapping[str, Check]) -> Narrowed | None:
        """What must be run of a graph, if anything."""
        own = self._capturer.own_files(loaded.graph)
        now = _Side(loaded.graph, self._lister, self._capturer, own)
        try:
            then = self._earlier(loaded.definition)
            entries = self._lock_changes(now.graph)
            changed = {*self._asked_otherwise(now, then, checks), *self._relocked(now, entries)}
            known = {
                entry.goal
                for entry in entries
                if entry.kind == "baseline"
                and (goal := now.graph.goals.get(entry.goal))
                and entry.judgment == standard_of_goal(goal)
            }
            graph = narrowed(now.graph, then.graph, changed, known)
        except DogError:
            graph = now.graph
        return Narrowed(graph, dict(self._edits(graph, now))) if graph else None

    def _earlier(self, definition: Graph) -> _Side:
        if self._settings_differ(self._project.path_of(definition.path)):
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

    def _asked_otherwise(self, now: _Side, then: _Side, checks: Mapping[str, Check]) -> set[str]:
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
        def code_differs(script: str, kind: str, location: str) -> bool:
            if kind != "file" and self._python_differs(checks.get(script), graph):
                return True
            if kind == "file" and self._code_differs([self._project.path_of(location).parent]):
                return True
            return self._could_be_another(script, graph)

        @cache
        def judge_differs(name: str | None) -> bool:
            return self._judge_differs(self._setup.judges.get(name), graph)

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
                    if code_differs(script, program.kind, program.location):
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

    def _lock_changes(self, graph: Graph) -> list[Entry]:
        """The lock entries that were added or removed."""
        lock = LockFile(self._project.path_of(graph.path))
        if self._setup.settings.ignore_lock or self._revision.is_same(lock.path):
            return []
        before = lock.parse(self._text_before(lock.path)) if self._revision.had(lock.path) else []
        old, new = ({repr(entry): entry for entry in each} for each in (before, lock.read()))
        return [old.get(key) or new[key] for key in old.keys() ^ new.keys()]

    def _relocked(self, now: _Side, entries: list[Entry]) -> Iterator[str]:
        """The goals to whose verdict one of these entries applies."""
        waived = {entry.subject for entry in entries if entry.kind == "waiver"}
        subjects = {entry.subject for entry in entries}
        goals = now.graph.goals.values() if entries else ()
        for id, task in plan(now.graph, goals, self._capturer, self._setup.judges).items():
            if question := task.question:
                anchor, standard = question.anchor, standard_of_goal(now.graph.goals[id])
                files = question.object.files + (question.context.files if question.context else ())
                if (anchor.object, anchor.judgment) in subjects or any(
                    (file.path, standard) in waived for file in files
                ):
                    yield id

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

    @cached_property
    def _code(self) -> set[Path]:
        """Where code may differ. What git ignores, such as installed packages, does not count."""
        untracked = () if self._setup.settings.tracked_only else self._revision.untracked
        return self._revision.edited.union(untracked)

    @cached_property
    def _relinked(self) -> bool:
        """Whether a link differs. Any code may have been reached through it."""
        return any(map(self._revision.is_link, self._code))

    def _code_differs(self, places: Iterable[Path]) -> bool:
        """Whether something differs in these places, behind their links, or in their submodule."""
        reached = {real for place in places for real in self._revision.reach(place)}
        return self._relinked or any(
            path.is_relative_to(place) or place.is_relative_to(path)
            for place in reached
            for path in self._code
        )

    def _could_be_another(self, script: str, graph: Path) -> bool:
        """Whether the name may have meant another program, before a file came or went."""
        chosen = self._setup.settings.scripts
        folders = [Path(chosen)] if chosen else [each / SCRIPTS_FOLDER for each in graph.parents]
        homes = {folder.resolve() for folder in folders}
        return any(
            script in (path.name, path.stem)
            and (path.parent in homes or path.parent.name == SCRIPTS_FOLDER)
            for path in self._code
        ) or any(not self._code.isdisjoint((home, *home.parents)) for home in homes)

    def _python_differs(self, function: Callable[..., Any] | None, graph: Path) -> bool:
        """Whether its module differs, or a `conftest.py` that may give its name a meaning."""
        places = [folder / "conftest.py" for folder in graph.parents]
        return self._code_differs([*places, source_file(function)] if function else places)

    def _judge_differs(self, judge: Judge | None, graph: Path) -> bool:
        if judge is None:
            return False
        settings, function = self._setup.settings, self._setup.judges.functions.get(judge.name)
        in_settings = judge.name in settings.judges or (judge.name == DEFAULT and settings.model)
        if (function or not in_settings) and self._python_differs(function, graph):
            return True
        return any(self._judge_differs(other, graph) for other in (*judge.panel, judge.escalate))

    def _settings_differ(self, graph: Path) -> bool:
        for folder in filter(self._project.holds, graph.parents):
            files = [folder / name for name in _SETTINGS_FILES]
            if all(self._revision.is_same(file) or not self._was_or_is(file) for file in files):
                continue
            with TemporaryDirectory() as scratch:
                before = {f.name: self._revision.read(f) for f in files if self._revision.had(f)}
                after = {file.name: file.read_bytes() for file in files if file.is_file()}
                if _decisive(before, Path(scratch)) != _decisive(after, Path(scratch)):
                    return True
        return False

    def _was_or_is(self, file: Path) -> bool:
        return self._revision.had(file) or (file.exists() and file in self._code)


def _decisive(files: Mapping[str, bytes], scratch: Path) -> list[object]:
    """The settings in these files that can change a gate's answer, and the options of `addopts`."""
    for name in _SETTINGS_FILES:
        (scratch / name).unlink(missing_ok=True)
        if name in files:
            (scratch / name).write_bytes(files[name])
    settings = load_settings({}, {}, scratch, [scratch])
    return [configured_in(scratch), *(getattr(settings, name) for name in _DECISIVE)]
