"""The steps from a goal's task to its outcome, without I/O.

A gate has verifiers answer the questions that come up. `dog plan`, `explain`, `review` and `brief`
take the same steps with stand-in answers, and so cannot disagree with it.
"""

from collections.abc import Container, Generator

from pytest_dog.core.record import Outcome
from pytest_dog.core.verdict import Anchor, Evidence, Verdict
from pytest_dog.engine.plan import Plan
from pytest_dog.engine.reuse import can_be_audited, doubt_from
from pytest_dog.engine.run import Run
from pytest_dog.verifiers.question import Question

#: Yields questions that no earlier verdict answers, and is sent their outcomes.
Steps = Generator[list[Question], list[Outcome], Outcome]


def steps_of(id: str, plan: Plan, audits: Container[Anchor] = ()) -> Steps:
    task = plan.tasks[id]
    if task.question is None:
        return Outcome(error=task.error)
    found = plan.earlier.standing(task)
    if found and not (task.question.anchor in audits and can_be_audited(found)):
        return found
    controls = () if found else task.controls
    if unasked := [each.question for each in controls if not plan.earlier.find(each.question)]:
        fresh = iter((yield unasked))
    for control in controls:
        if doubt := doubt_from(control, plan.earlier.find(control.question) or next(fresh)):
            return doubt
    (outcome,) = yield [task.question]
    return outcome


def try_steps(
    id: str, plan: Plan, stand_in: Outcome | None = None, audits: Container[Anchor] = ()
) -> tuple[Outcome, list[Question]]:
    """A goal's outcome and the questions that it takes, if each is answered with `stand_in`.

    By default each gets the answer that leads on to the most questions.
    """
    steps, asked = steps_of(id, plan, audits), []
    try:
        questions = next(steps)
        expected = {each.question.anchor: each.expected for each in plan.tasks[id].controls}
        while True:
            asked += questions
            verdicts = (
                Verdict(expected.get(q.anchor, "pass"), Evidence(), "", "") for q in questions
            )
            questions = steps.send([stand_in or Outcome(each, "judged") for each in verdicts])
    except StopIteration as end:
        return end.value, asked


def dry_run(run: Run, stand_in: Outcome | None = None) -> dict[str, list[Question]]:
    """Settle a run without a verifier. Gives, by goal, the questions that a gate would ask."""
    unanswered = {}
    while run.state.ready:
        id = run.state.ready.popleft()
        outcome, asked = try_steps(id, run.plan, stand_in)
        run.conclude(id, outcome)
        if asked:
            unanswered[id] = asked
    list(run.newly_decided())
    return unanswered
