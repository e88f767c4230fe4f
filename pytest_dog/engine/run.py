"""One run of one graph, from its plan to the record that it leaves."""

import os
import time
from collections.abc import Iterator

from msgspec.structs import replace

from pytest_dog.core.answer import ExitCode, gate_answer
from pytest_dog.core.digests import digest_of
from pytest_dog.core.record import GoalRecord, Outcome, RunRecord
from pytest_dog.core.state import worst
from pytest_dog.core.verdict import WAIVED, Usage, Verdict, now
from pytest_dog.engine.describing import Describer
from pytest_dog.engine.graph_state import GraphState
from pytest_dog.engine.messages import Cancel, Submission
from pytest_dog.engine.plan import Plan
from pytest_dog.graph.selection import tops
from pytest_dog.graph.settling import STATE_OF

_NOT_ASKED = Outcome()


class Run:
    """Takes the outcomes of a planned graph's verifiers, and gives the records of its goals."""

    def __init__(self, submission: Submission, record: RunRecord, plan: Plan, strict: bool) -> None:
        self.submission = submission
        self.graph = submission.graph
        self.is_gate = submission.is_gate
        self.record = replace(record, notices=plan.notices)
        self.plan = plan
        self.state = GraphState(
            self.graph,
            submission.selected,
            strict=strict,
            faulty={id for id, task in plan.tasks.items() if task.error},
            is_known=self._is_known,
        )
        self.goals: dict[str, GoalRecord] = {}
        self.outcomes: dict[str, Outcome] = {}
        self._describer = Describer(self.graph, plan, self.state, self.outcomes)

    def conclude(self, id: str, outcome: Outcome) -> None:
        if id not in self.state.states:
            self.outcomes[id] = outcome
            state = STATE_OF[outcome.verdict.verdict] if outcome.verdict else "needs_human"
            if set(outcome.excuses.labels) == {WAIVED} and state == "failure":
                state = "partial"
            self.state.conclude(id, state, error=outcome.verdict is None)

    def cancel(self, cancel: Cancel) -> None:
        self._describer.stopped = cancel.reason
        self.record = replace(self.record, stopped_at_maxfail=not cancel.interrupt)
        self.state.cancel()

    def newly_decided(self) -> Iterator[tuple[GoalRecord, Verdict | None]]:
        """The goals that are ready to report, each with its verdict if that can be reused."""
        while self.state.decided:
            settled = self.state.decided.popleft()
            outcome = self.outcomes.get(settled.id, _NOT_ASKED)
            record = self.goals[settled.id] = self._describer.describe(settled)
            yield record, outcome.verdict if outcome.reusable else None

    def finish(self, error: str | None) -> RunRecord:
        goals = {id: self.goals[id] for id in self.state.goals}
        top_goals = (goals[id] for id in self.record.tops)
        cut = any(goal.state == "cancelled" or goal.narrowed for goal in goals.values())
        self.record = replace(
            self.record,
            state=worst("partial" if top.known else top.state for top in top_goals),
            passed=False,
            complete=len(goals) == len(self.graph.goals) and not cut,
            finished=now(),
            error=error,
            usage=sum((goal.usage for goal in goals.values()), Usage()),
            goals=goals,
        )
        self.record = replace(self.record, passed=gate_answer([self.record]) == ExitCode.PASSED)
        return self.record

    def _is_known(self, id: str) -> bool:
        outcome, assessor = self.outcomes.get(id, _NOT_ASKED), self.plan.assessor
        if outcome.verdict and outcome.verdict.verdict == "fail":
            return outcome.excuses.cover_all or self.submission.unsure.spares(id, outcome.verdict)
        return bool(assessor and assessor.baseline.of_composite(id, self.plan.tasks))


def new_record(submission: Submission, run_id: str, session: str | None = None) -> RunRecord:
    graph = submission.graph
    return RunRecord(
        id=graph.id,
        title=graph.title,
        path=graph.path,
        digest=digest_of(submission.definition),
        run_id=run_id,
        session=session,
        started=now(),
        tops=tuple(tops(graph, submission.selected)),
    )


def new_run_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(4).hex()}"
