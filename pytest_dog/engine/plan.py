"""Captures a graph's targets and looks up its earlier verdicts. Nothing is spent."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from msgspec import Struct

from pytest_dog.capture.documents import DocumentCache
from pytest_dog.changes.accepted import AcceptedFiles
from pytest_dog.changes.checkout import context_notices
from pytest_dog.changes.revision import PastCapturer, PastLister, Revision
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import decode, listed
from pytest_dog.core.verdict import Anchor
from pytest_dog.engine.findings.assessor import Assessor
from pytest_dog.engine.findings.baseline import Baseline
from pytest_dog.engine.findings.history import ComparedRevision, History
from pytest_dog.engine.findings.texts import Texts
from pytest_dog.engine.findings.waivers import Waivers
from pytest_dog.engine.messages import Submission
from pytest_dog.engine.reuse import Finder, Freshness, VerdictLookup
from pytest_dog.graph.model import Graph, written_id
from pytest_dog.planning.lock_keys import standard_of_goal
from pytest_dog.planning.setup import Setup
from pytest_dog.planning.tasks import Task, plan
from pytest_dog.store.blobs import BlobFolder
from pytest_dog.store.ledger import Ledger
from pytest_dog.store.lock import CONTEXT, STARTED, Entry, LockFile


class Plan(Struct, frozen=True):
    """All that a run knows before it asks a verifier."""

    tasks: dict[str, Task]
    #: These three are None if every task is an error.
    earlier: VerdictLookup | None = None
    assessor: Assessor | None = None
    history: History | None = None
    #: Each goal's anchor when it last ran, if any goal is to be judged.
    last_anchors: dict[str, Anchor] = {}
    notices: tuple[str, ...] = ()


class Planner:
    """Plans graphs on one look at the project's files, so that all their goals see the same."""

    def __init__(self, setup: Setup, ledger: Ledger, plugins: Finder) -> None:
        self._setup = setup
        self._ledger = ledger
        self._plugins = plugins
        self._blobs = BlobFolder(setup.store)
        self._capturer = setup.capturer(self._blobs)
        self._documents = DocumentCache(self._blobs, setup.cache)
        self._revision = cache(self._look_back)

    def plan(self, submission: Submission) -> Plan:
        setup, graph, ledger = self._setup, submission.graph, self._ledger
        try:
            entries = setup.lock_entries(graph.path)
        except DogError as error:
            return failed_plan(submission, str(error))
        goals = submission.goals().values()
        tasks = submission.tasks or plan(graph, goals, self._capturer, setup.judges)
        freshness = Freshness(setup, self._documents, graph.path)
        earlier = VerdictLookup(setup.settings, entries, ledger.verdicts, self._plugins, freshness)
        unanswered = [
            each for each in tasks.values() if each.question and not earlier.standing(each)
        ]
        freshness.save()
        history = History(graph.path, ledger.last_verdicts, entries) if submission.is_gate else None
        texts = Texts(setup.project, graph.path, self._capturer, self._documents)
        definition = submission.definition or graph
        written = set(map(written_id, definition.goals))
        assessor = Assessor(
            graph,
            texts,
            earlier,
            Baseline(entries, graph, written, tasks, texts, AcceptedFiles(setup)),
            Waivers(entries, texts),
            None if setup.settings.rejudge else history,
            cache(lambda: self._compared(submission, entries, freshness)),
            submission.unsure,
        )
        return Plan(
            tasks,
            earlier,
            assessor,
            history,
            ledger.last_anchors(graph.path) if unanswered and submission.is_gate else {},
            (*context_notices(graph, tasks, setup), *_lapsed(entries, definition)),
        )

    def _compared(
        self, submission: Submission, entries: Sequence[Entry], freshness: Freshness
    ) -> ComparedRevision | None:
        if submission.since is None:
            return None
        revision, capturer = self._revision(submission.since)
        settings, lock = (
            self._setup.settings,
            LockFile(self._setup.project.path_of(submission.graph.path)),
        )
        with suppress(DogError, OSError):
            if not settings.ignore_lock:
                entries = [*entries, *lock.parse(decode(revision.read(lock.path), lock.path.name))]
        verdicts = VerdictLookup(settings, entries, self._ledger.verdicts, self._plugins, freshness)
        return ComparedRevision(capturer, verdicts)

    def _look_back(self, ref: str) -> tuple[Revision, PastCapturer]:
        revision = Revision(self._setup.project, ref)
        lister = PastLister(self._setup.project, self._setup.lister(), revision)
        return revision, PastCapturer(self._capturer, lister, revision, self._blobs)


def failed_plan(submission: Submission, error: str) -> Plan:
    """A plan in which every verifier has this error."""
    goals = submission.goals().items()
    return Plan({id: Task(error=error) for id, goal in goals if goal.verifier or goal.error})


def _lapsed(entries: Sequence[Entry], definition: Graph) -> Iterator[str]:
    """Tells of the baseline entries and waivers that no longer excuse anything."""
    path = shlex.quote(definition.path)
    lapsed: dict[str, set[str]] = {"old": set(), "baseline": set(), "waiver": set()}
    for entry in entries:
        goal = definition.goals.get(written_id(entry.goal))
        if entry.kind not in lapsed or not goal or entry.judgment.startswith((CONTEXT, STARTED)):
            continue
        if entry.judgment != standard_of_goal(goal):
            lapsed[entry.kind].add(goal.id)
        elif entry.kind == "baseline" and entry.accepted is None:
            lapsed["old"].add(goal.id)
    if lapsed["old"]:
        yield (
            "The baseline is from an older pytest-dog and holds no text, so it excuses nothing. "
            f"Rewrite it: dog baseline {path}"
        )
    if goals := sorted(lapsed["baseline"]):
        yield (
            f"The instruction or script of {listed(goals, 5)} has changed, so the baseline no "
            f"longer covers it. To accept its faults again: dog baseline {path} --add"
        )
    if goals := sorted(lapsed["waiver"]):
        yield (
            f"The instruction or script of {listed(goals, 5)} has changed, so its waivers no "
            f"longer apply. To renew one: dog review {path} GOAL --waive QUOTE --reason WHY. To "
            "drop them: dog prune"
        )
