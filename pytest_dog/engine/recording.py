"""Writes a run's verdicts to its graph's lock file."""

from collections.abc import Iterator

from pytest_dog.config.project import Project
from pytest_dog.core.record import Outcome
from pytest_dog.core.verdict import base_judgment
from pytest_dog.engine.findings.texts import is_judged
from pytest_dog.engine.run import Run
from pytest_dog.store.database import Database
from pytest_dog.store.lock import Entry, LockFile, entry_for, traced_scope, verdict_scope
from pytest_dog.verifiers.question import Question


def record(run: Run, project: Project, database: Database) -> None:
    """Add what the lock file lacks. A complete run also drops its goals' verdicts on other text."""
    lock = LockFile(project.path_of(run.graph.path))
    entries = [entry for answered in _answered(run) for entry in _new_entries(*answered)]
    # Another checkout's files do not say which entries the project's own still need.
    if run.record.complete and not project.checkout and (entries or lock.path.exists()):
        lock.add(database, entries, _Usage(run).is_outdated)
    elif entries:
        lock.add(database, entries)


def record_amended(run: Run, lock: LockFile, database: Database) -> None:
    """Add the verdicts that this run has merged with earlier findings."""
    amended = [each for each in _answered(run) if each[2].amended]
    if entries := [entry for each in amended for entry in _own_entry(*each)]:
        lock.add(database, entries)


class _Usage:
    """What a complete run looked up in the lock file."""

    def __init__(self, run: Run) -> None:
        questions = [task.question for task in run.plan.tasks.values() if task.question]
        anchors = [*(q.anchor for q in questions), *(o.anchor for o in run.outcomes.values())]
        self._scopes = {verdict_scope(anchor) for anchor in anchors if anchor}
        self._alone = {traced_scope(q.object.digest, q.anchor.judgment) for q in questions}
        self._settled = {id for id, each in run.outcomes.items() if each.verdict and each.reusable}

    def is_outdated(self, entry: Entry) -> bool:
        """A blame judgment stays as long as the text does that it was about."""
        if entry.goal not in self._settled or entry.kind not in ("model", "script"):
            return False
        scope = traced_scope(entry.object, base_judgment(entry.judgment))
        is_blame = scope != entry.scope
        return not (scope in self._scopes or (is_blame and scope in self._alone))


def _answered(run: Run) -> Iterator[tuple[str, Question, Outcome]]:
    for id, outcome in run.outcomes.items():
        if question := run.plan.tasks[id].question:
            yield id, question, outcome


def _new_entries(id: str, question: Question, outcome: Outcome) -> Iterator[Entry]:
    if outcome.amended or _is_new(outcome):
        yield from _own_entry(id, question, outcome)
    for blame in filter(_is_new, outcome.blames):
        if blame.verdict and blame.anchor:
            yield entry_for(id, "model", blame.anchor, blame.verdict)


def _own_entry(id: str, question: Question, outcome: Outcome) -> Iterator[Entry]:
    """A script that may have read anything is run every time, so its entry would never apply."""
    if (verdict := outcome.verdict) and (is_judged(question) or verdict.reads is not None):
        yield entry_for(id, "model" if is_judged(question) else "script", question.anchor, verdict)


def _is_new(outcome: Outcome) -> bool:
    return outcome.reusable and outcome.source not in ("lock", "review")
