"""Writes a run's verdicts to its graph's lock file."""

from collections.abc import Iterator

from pytest_dog.config.project import Project
from pytest_dog.core.record import Outcome
from pytest_dog.engine.run import Run
from pytest_dog.graph.model import Agentic
from pytest_dog.store.database import Database
from pytest_dog.store.lock import Entry, LockFile, entry_for, verdict_scope


def record(run: Run, project: Project, database: Database, *, only_amended: bool = False) -> None:
    """Add what the lock file lacks. A complete run also drops its goals' verdicts on other text."""
    entries = list(_new_entries(run, only_amended))
    # Another checkout's files do not say which entries the project's own still need.
    is_whole = run.record.complete and not project.checkout
    settled = [id for id, outcome in run.outcomes.items() if outcome.verdict and outcome.reusable]
    if entries or (is_whole and LockFile(project.path_of(run.graph.path)).path.exists()):
        questions = (task.question for task in run.plan.tasks.values() if task.question)
        outcomes = (
            each for outcome in run.outcomes.values() for each in (outcome, *outcome.blames)
        )
        anchors = filter(None, (*(q.anchor for q in questions), *(o.anchor for o in outcomes)))
        in_use = set(map(verdict_scope, anchors)) if is_whole else None
        LockFile(project.path_of(run.graph.path)).add(database, entries, in_use, settled)


def _new_entries(run: Run, only_amended: bool) -> Iterator[Entry]:
    for id, outcome in run.outcomes.items():
        if not (question := run.plan.tasks[id].question):
            continue
        is_model = isinstance(question.verifier, Agentic)
        # A script that may have read anything is run every time, so its entry would never apply.
        can_apply = is_model or (outcome.verdict and outcome.verdict.reads is not None)
        if (
            outcome.verdict
            and can_apply
            and (outcome.amended or (_is_new(outcome) and not only_amended))
        ):
            yield entry_for(id, "model" if is_model else "script", question.anchor, outcome.verdict)
        for blame in filter(_is_new, () if only_amended else outcome.blames):
            if blame.verdict and blame.anchor:
                yield entry_for(id, "model", blame.anchor, blame.verdict)


def _is_new(outcome: Outcome) -> bool:
    return outcome.reusable and outcome.source not in ("lock", "review")
