"""Settles a prepared run from its earlier verdicts alone. It asks no verifier."""

from pytest_dog.engine.outcome import Outcome
from pytest_dog.engine.run import Run


def rehearse(run: Run, otherwise: Outcome) -> list[str]:
    """Fills `run.goals`, and gives the goals that were reached and had no verdict.

    Those are concluded with `otherwise`.
    """
    unanswered = []
    while run.coordinator.ready:
        id = run.coordinator.ready.popleft()
        task = run.tasks[id]
        if task.question is None:
            run.conclude(id, Outcome(error=task.error))
        elif precedent := run.precedents.get(task.question.anchor):
            run.conclude(id, precedent)
        else:
            unanswered.append(id)
            run.conclude(id, otherwise)
    list(run.newly_decided())
    return unanswered
