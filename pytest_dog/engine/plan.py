"""Captures a graph's targets and looks up its earlier verdicts. Nothing is spent."""

from msgspec import Struct

from pytest_dog.capture.capturer import Capturer
from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Anchor
from pytest_dog.engine.messages import Submission
from pytest_dog.engine.reuse import Finder, VerdictLookup
from pytest_dog.planning.setup import Setup
from pytest_dog.planning.suppressions import Suppressions, waiving_in_workspace
from pytest_dog.planning.tasks import Task, plan
from pytest_dog.store.ledger import Ledger


class Plan(Struct, frozen=True):
    """All that a run knows before it asks a verifier."""

    tasks: dict[str, Task]
    earlier: VerdictLookup
    suppressions: Suppressions
    #: Each goal's anchor when it last ran, if any goal is to be judged.
    last_anchors: dict[str, Anchor] = {}


def make_plan(
    submission: Submission, setup: Setup, ledger: Ledger, capturer: Capturer, plugins: Finder
) -> Plan:
    graph = submission.graph
    try:
        entries = setup.lock_entries(graph.path)
    except DogError as error:
        return failed_plan(submission, setup, str(error))
    tasks = submission.tasks or plan(graph, submission.goals().values(), capturer, setup.judges)
    earlier = VerdictLookup(setup.settings, entries, ledger.verdicts.get, plugins)
    unanswered = [task for task in tasks.values() if task.question and not earlier.standing(task)]
    return Plan(
        tasks,
        earlier,
        Suppressions(waiving_in_workspace(entries, graph.path, setup.project)),
        ledger.last_anchors(graph.path) if unanswered and submission.is_gate else {},
    )


def failed_plan(submission: Submission, setup: Setup, error: str) -> Plan:
    """A plan in which every verifier has this error."""
    tasks = {id: Task(error=error) for id, g in submission.goals().items() if g.verifier or g.error}
    nothing = VerdictLookup(setup.settings, (), lambda _: None, lambda _: None)
    return Plan(tasks, nothing, Suppressions())
