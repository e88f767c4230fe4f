"""The steps from a goal's task to its outcome, without I/O.

A gate has verifiers answer the questions that come up. `dog plan`, `explain`, `review` and `brief`
take the same steps with stand-in answers, and so cannot disagree with it.
"""

from collections.abc import Container, Sequence

from pytest_dog.core.record import Outcome
from pytest_dog.core.verdict import Anchor, Evidence, Verdict
from pytest_dog.engine.findings.assessor import Steps
from pytest_dog.engine.plan import Plan
from pytest_dog.engine.reuse import can_be_audited, doubt_from
from pytest_dog.engine.run import Run
from pytest_dog.verifiers.question import Question


def steps_of(id: str, plan: Plan, audits: Container[Anchor] = ()) -> Steps:
    task, earlier, assessor = plan.tasks[id], plan.earlier, plan.assessor
    if not (task.question and earlier and assessor):
        return Outcome(error=task.error)
    outcome = earlier.standing(task)
    if outcome is None:
        unasked = [each.question for each in task.controls if not earlier.find(each.question)]
        fresh = iter((yield unasked) if unasked else ())
        for control in task.controls:
            if doubt := doubt_from(control, earlier.find(control.question) or next(fresh)):
                return doubt
    if outcome is None or (task.question.anchor in audits and can_be_audited(outcome)):
        (outcome,) = yield [task.question]
    return (yield from assessor.assess(id, task.question, outcome))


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


def possible_blames(id: str, plan: Plan, asked: Sequence[Question]) -> int:
    """How many blame judgments, besides those in `asked`, the real answers could lead to."""
    if not (asked and plan.assessor and (question := plan.question(id))):
        return 0
    certain = sum(each.supplement is not None for each in asked)
    return max(plan.assessor.most_blames(id, question) - certain, 0)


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
