"""Which goals ask their verifier another question than they did at a git revision.

Both revisions are planned as the gate would plan them, and their questions are compared. Where the
past cannot be known or read, a goal counts as changed.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec import Struct
from msgspec.json import encode
from msgspec.structs import replace

from pytest_dog.capture.snapshot import Snapshot
from pytest_dog.changes.code import CodeChanges
from pytest_dog.changes.narrowing import narrowed
from pytest_dog.changes.revision import PastCapturer, Revision
from pytest_dog.changes.settings import SettingsChanges
from pytest_dog.changes.unsure import Unsure
from pytest_dog.config.pytest_config import Configuration
from pytest_dog.core.digests import digest_of
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import decode
from pytest_dog.graph.checkout import aimed_at_checkout
from pytest_dog.graph.expansion import expand
from pytest_dog.graph.model import Agentic, Goal, Graph, Paths, Program, Programmatic, written_id
from pytest_dog.graph.problems import Problems
from pytest_dog.planning.applicability import Applicability
from pytest_dog.planning.setup import Loaded, Setup
from pytest_dog.planning.tasks import VerifierTask, plan
from pytest_dog.store.lock import Entry, LockFile
from pytest_dog.verifiers.question import Question
from pytest_dog.verifiers.sources import is_self_contained
from pytest_dog.verifiers.subject import Check


class Narrowed(Struct, frozen=True):
    """The part of a graph that must run."""

    graph: Graph
    unsure: Unsure = Unsure()


class Changes:
    """Compares graphs with the revision `ref`. Raises DogError if there is no such revision."""

    def __init__(self, setup: Setup, ref: str, configuration: Configuration) -> None:
        self._setup = setup
        self._project = project = setup.project
        self._revision = Revision(project, ref)
        self._code = CodeChanges(setup, self._revision)
        self._settings = SettingsChanges(project, self._revision, self._code, configuration)
        self._past = PastCapturer(setup.collecting, self._revision)

    def narrow(self, loaded: Loaded, checks: Mapping[str, Check]) -> Narrowed | None:
        """What must be run of a graph, if anything."""
        graph = loaded.graph
        asked = (goal for goal in graph.goals.values() if goal.verifier or goal.error)
        tasks = plan(graph, asked, self._setup.collecting, self._setup.judges)
        try:
            before = self._earlier(loaded)
            changed, known = self._changed_goals(graph, tasks, before, checks), set[str]()
            for entry, goals in self._lock_changes(graph, tasks):
                (known if entry.kind == "baseline" else changed).update(goals)
            changed |= self._rivals_for_renamed(graph, tasks, changed)
        except DogError:
            return Narrowed(graph)
        unsure = self._unsure_goals(graph, checks) - changed
        needed, exact = narrowed(graph, before, changed | unsure, known)
        if needed is None:
            return None
        # Where a goal's exact state is needed, an old failure counts like any other.
        spared = frozenset(unsure - exact)
        differing = frozenset(map(self._project.name_of, self._code.uncertain if spared else ()))
        return Narrowed(needed, Unsure(spared, differing))

    def _earlier(self, loaded: Loaded) -> Graph:
        """The graph as it was, on the files as they were, but with today's scripts."""
        if self._settings.differ(self._project.path_of(loaded.definition.path)):
            raise DogError("Its settings have changed.")
        definition = self._earlier_definition(loaded.definition)
        own = self._past.own_files(definition)
        found: dict[str, list[Paths]] = {}

        def matches(goal: Goal) -> list[Paths]:
            assert goal.each is not None
            if goal.id not in found:
                found[goal.id] = self._past.matches(goal.each, goal.per, own)
            return found[goal.id]

        aimed = aimed_at_checkout(definition, self._project)
        with suppress(DogError):
            groups = (goal for goal in aimed.goals.values() if goal.each)
            if (
                definition is loaded.definition
                and {g.id: matches(g) for g in groups} == loaded.matches
            ):
                return loaded.graph

        def linked(old: Goal) -> Goal:
            new = loaded.graph.goals.get(old.id)
            if new and new.file == old.file and _as_written(new) == old.verifier:
                return replace(old, verifier=new.verifier)
            return old

        graph = expand(aimed, matches)
        goals = {id: linked(goal) for id, goal in graph.goals.items()}
        return replace(graph, goals=goals)

    def _earlier_definition(self, definition: Graph) -> Graph:
        if all(map(self._revision.is_same, map(self._project.path_of, definition.sources))):
            return definition
        from pytest_dog.graph.compiler import compile_graph

        def read(name: str, _: object) -> str:
            return self._text_before(self._project.path_of(name))

        problems = Problems()
        earlier = compile_graph(definition.path, self._project, problems, read)
        if problems.found:
            raise DogError("It was not valid.")
        return earlier

    def _changed_goals(
        self,
        graph: Graph,
        tasks: Mapping[str, VerifierTask],
        before: Graph,
        checks: Mapping[str, Check],
    ) -> set[str]:
        """The goals that have an error, a new verifier, or another question for the same one."""
        path = self._project.path_of(graph.path)
        # In a folder that was chosen, a missing target may be sought in the wrong place.
        chosen = self._project.workspace or self._project.checkout

        @cache
        def script_differs(script: str, program: Program) -> bool:
            return self._code.script_differs(script, program, checks.get(script), path)

        @cache
        def judge_differs(name: str | None) -> bool:
            return self._code.judge_differs(self._setup.judges.get(name), path)

        def may_be_same(goal: Goal, question: Question | None) -> bool:
            old = before.goals.get(goal.id)
            if not (question and old and old.verifier == goal.verifier):
                return False
            if isinstance(verifier := question.verifier, Agentic):
                return not judge_differs(verifier.judge)
            assert verifier.program is not None
            is_lost = not question.object.files and (chosen or self._is_built(goal.target))
            return not (is_lost or script_differs(verifier.script, verifier.program))

        alike = [
            before.goals[id]
            for id, task in tasks.items()
            if may_be_same(graph.goals[id], task.question)
        ]
        earlier = plan(before, alike, self._past, self._setup.judges)
        return tasks.keys() - _same_questions(tasks, earlier)

    def _is_built(self, target: Paths | None) -> bool:
        """Whether git ignores it, so that no revision tells if it was there."""
        assert target is not None
        base, lister = self._project.path_of(target.base), self._setup.lister()
        # A rule for a folder that is gone matches only the paths below it.
        return any(lister.is_ignored(base / each / "x") for each in target.patterns)

    def _unsure_goals(self, graph: Graph, checks: Mapping[str, Check]) -> set[str]:
        """The goals whose scripts may read files that the graph does not name."""

        @cache
        def may_read_more(script: str, kind: str) -> bool:
            return kind == "file" or (kind == "check" and not is_self_contained(checks[script]))

        return {
            id
            for id, goal in graph.goals.items()
            if isinstance(verifier := goal.verifier, Programmatic) and verifier.program
            if may_read_more(verifier.script, verifier.program.kind)
        }

    def _lock_changes(
        self, graph: Graph, tasks: Mapping[str, VerifierTask]
    ) -> list[tuple[Entry, set[str]]]:
        """The lock entries that were added or removed, each with the goals that it applies to."""
        lock = LockFile(self._project.path_of(graph.path))
        if self._setup.settings.ignore_lock or self._revision.is_same(lock.path):
            return []
        before = lock.parse(self._text_before(lock.path)) if self._revision.had(lock.path) else []
        old, new = ({encode(entry): entry for entry in each} for each in (before, lock.read()))
        entries = [old.get(line) or new[line] for line in old.keys() ^ new.keys()]
        if not entries:
            return []
        applicability = Applicability(graph, tasks, self._project)
        return [
            (
                entry,
                applicability.goals_of(entry) | applicability.may_follow(entry)
                if encode(entry) in old
                else applicability.goals_of(entry),
            )
            for entry in entries
        ]

    def _rivals_for_renamed(
        self, graph: Graph, tasks: Mapping[str, VerifierTask], changed: set[str]
    ) -> set[str]:
        """Copies with no baseline entry of their own, if a changed one could take theirs away.

        A renamed file is known by the entry of its old name, and that goes to one file only.
        """
        project, path = self._project, graph.path
        entries = self._setup.lock_entries(path) if changed else []
        accepted = {(e.goal, e.object): e.accepted.parts for e in entries if e.accepted}
        loose = {
            (goal, name)
            for (goal, name), parts in accepted.items()
            if any(part.findings for part in parts) and not self._has_stayed(name, path)
        }
        if not loose:
            return set()
        settled = accepted.keys() - loose
        rivals = {
            id
            for id, task in tasks.items()
            for file in (task.question.object.files if task.question else ())
            if (written_id(id), project.own_name(file.path, path)) not in settled
        }
        contested = {goal for goal, _ in loose} & set(map(written_id, changed & rivals))
        return {id for id in rivals if written_id(id) in contested}

    def _has_stayed(self, name: str, graph: str) -> bool:
        files = self._project.present_paths(name, graph)
        return any(self._revision.had(file) and file.exists() for file in files)

    def _text_before(self, path: Path) -> str:
        try:
            return decode(self._revision.read(path), path.name)
        except OSError as error:
            raise DogError(str(error)) from None


def _as_written(goal: Goal) -> Agentic | Programmatic | None:
    verifier = goal.verifier
    return replace(verifier, program=None) if isinstance(verifier, Programmatic) else verifier


def _same_questions(now: Mapping[str, VerifierTask], then: Mapping[str, VerifierTask]) -> set[str]:
    digests: dict[int, str] = {}

    def origin(snapshot: Snapshot | None) -> str:
        """What no anchor covers: waivers name files by path, and judges may view pictures."""
        files = snapshot.files if snapshot else ()
        if id(files) not in digests:
            digests[id(files)] = digest_of([(f.path, f.sources, f.pictures) for f in files])
        return digests[id(files)]

    def is_same(old: Question | None, new: Question | None) -> bool:
        if not (old and new and old.anchor == new.anchor):
            return False
        pairs = (old.object, new.object), (old.context, new.context)
        return all(before is after or origin(before) == origin(after) for before, after in pairs)

    return {goal for goal, task in then.items() if is_same(task.question, now[goal].question)}
