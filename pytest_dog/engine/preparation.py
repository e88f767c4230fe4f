"""Gets a run ready: captures its targets and looks up its earlier verdicts. It spends nothing."""

from collections.abc import Callable

from pytest_dog.capture.capturer import Capturer
from pytest_dog.core.errors import DogError
from pytest_dog.engine.outcome import Outcome
from pytest_dog.engine.reuse import VerdictLookup
from pytest_dog.engine.run import Run
from pytest_dog.planning.setup import Setup
from pytest_dog.planning.suppressions import Suppressions, waiving_in_workspace
from pytest_dog.planning.tasks import Task, plan
from pytest_dog.store.ledger import Ledger
from pytest_dog.verifiers.question import Question

#: Given a question and the run's own precedents, the earlier verdict that stands.
Lookup = Callable[[Question, VerdictLookup], Outcome | None]


def prepare(run: Run, setup: Setup, ledger: Ledger, capturer: Capturer, lookup: Lookup) -> None:
    graph = run.graph
    tasks = run.submission.tasks or plan(
        graph, run.coordinator.goals.values(), capturer, setup.judges
    )
    try:
        entries = setup.lock_entries(graph.path)
    except DogError as error:
        run.tasks = dict.fromkeys(tasks, Task(error=str(error)))
        return
    precedents = VerdictLookup(ledger.verdicts, entries, setup.settings)
    run.allow(Suppressions(waiving_in_workspace(entries, graph.path, setup.project)))

    def is_answered(question: Question) -> bool:
        if question.anchor not in run.precedents and (found := lookup(question, precedents)):
            run.precedents[question.anchor] = found
        return question.anchor in run.precedents

    unanswered = [
        task for task in tasks.values() if task.question and not is_answered(task.question)
    ]
    for task in tasks.values():
        for control in task.controls:
            is_answered(control.question)
    if unanswered and run.is_gate:
        run.last_anchors = ledger.last_anchors(graph.path)
    run.tasks = tasks
    run.coordinator.faulty = {id for id, task in tasks.items() if task.error}
