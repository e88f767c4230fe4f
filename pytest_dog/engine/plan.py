"""Captures a graph's targets and looks up its earlier verdicts. Nothing is spent."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial

from msgspec import Struct

from pytest_dog.capture.documents import DocumentCache
from pytest_dog.changes.accepted import AcceptedFiles
from pytest_dog.changes.checkout import context_notices
from pytest_dog.changes.revision import PastCapturer, Revision
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import decode
from pytest_dog.core.verdict import Anchor
from pytest_dog.engine.findings.assessor import Assessor
from pytest_dog.engine.findings.history import ComparedRevision, History
from pytest_dog.engine.findings.lapsed import lapse_notices
from pytest_dog.engine.findings.recorded import RecordedVerdicts
from pytest_dog.engine.findings.texts import Texts
from pytest_dog.engine.messages import Submission
from pytest_dog.engine.reuse import Finder, Freshness, VerdictLookup
from pytest_dog.planning.setup import Setup
from pytest_dog.planning.tasks import VerifierTask, plan
from pytest_dog.store.blobs import BlobFolder
from pytest_dog.store.ledger import Ledger
from pytest_dog.store.lock import Entry, LockFile
from pytest_dog.verifiers.question import Question


class Plan(Struct, frozen=True):
    """All that a run knows before it asks a verifier."""

    tasks: dict[str, VerifierTask]
    #: These three are None if every task is an error.
    earlier: VerdictLookup | None = None
    assessor: Assessor | None = None
    history: History | None = None
    #: Each goal's anchor when it last ran, if any goal is to be judged.
    last_anchors: dict[str, Anchor] = {}
    notices: tuple[str, ...] = ()

    def question(self, id: str) -> Question | None:
        """None for a goal that has an error, or no verifier."""
        return self.tasks[id].question if id in self.tasks else None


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
        earlier = self._verdicts(entries, freshness)
        unanswered = [t for t in tasks.values() if t.question and not earlier.standing(t)]
        freshness.save()
        texts = Texts(setup.project, graph, tasks, self._capturer, self._documents, self._blobs)
        history = History(graph.path, ledger.last_verdicts, texts) if submission.is_gate else None
        assessor = Assessor(
            submission,
            entries,
            texts,
            AcceptedFiles(setup),
            earlier,
            None if setup.settings.rejudge else history,
            RecordedVerdicts(entries, graph, self._capturer, texts),
            partial(self._compared, submission, entries, freshness, texts),
            strict=setup.settings.strict,
        )
        anchors = ledger.last_anchors(graph.path) if unanswered and submission.is_gate else {}
        notices = (
            *context_notices(graph, tasks, setup),
            *lapse_notices(entries, submission.definition or graph, tasks),
        )
        return Plan(tasks, earlier, assessor, history, anchors, notices)

    def _verdicts(self, entries: Sequence[Entry], freshness: Freshness) -> VerdictLookup:
        settings, stored = self._setup.settings, self._ledger.verdicts
        return VerdictLookup(settings, entries, stored, self._plugins, freshness)

    def _compared(
        self, submission: Submission, entries: Sequence[Entry], freshness: Freshness, texts: Texts
    ) -> ComparedRevision | None:
        if submission.since is None:
            return None
        revision, capturer = self._revision(submission.since)
        lock = LockFile(self._setup.project.path_of(submission.graph.path))
        with suppress(DogError, OSError):
            if not self._setup.settings.ignore_lock:
                entries = [*entries, *lock.parse(decode(revision.read(lock.path), lock.path.name))]
        definition = submission.definition or submission.graph
        return ComparedRevision(capturer, definition, self._verdicts(entries, freshness), texts)

    def _look_back(self, ref: str) -> tuple[Revision, PastCapturer]:
        revision = Revision(self._setup.project, ref)
        return revision, PastCapturer(self._capturer, revision, self._blobs)


def failed_plan(submission: Submission, error: str) -> Plan:
    """A plan in which every verifier has this error."""
    goals = submission.goals().items()
    return Plan(
        {id: VerifierTask(error=error) for id, goal in goals if goal.verifier or goal.error}
    )
