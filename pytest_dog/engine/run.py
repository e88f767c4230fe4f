"""One run of one graph, from its plan to the record that it leaves."""

import os
import time
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from pytest_dog.capture.snapshot import place_findings
from pytest_dog.core.answer import ExitCode, gate_answer
from pytest_dog.core.digests import digest_of
from pytest_dog.core.record import GoalOutline, GoalRecord, Outcome, Role, RunRecord
from pytest_dog.core.state import passes, worst
from pytest_dog.core.text import listed
from pytest_dog.core.verdict import WAIVED, Evidence, Usage, Verdict, now
from pytest_dog.engine.graph_state import GoalState, GraphState
from pytest_dog.engine.messages import Cancel, Submission
from pytest_dog.engine.plan import Plan
from pytest_dog.engine.reuse import changed_parts
from pytest_dog.graph.model import Agentic, Combination, Goal, Graph, Not, Programmatic
from pytest_dog.graph.selection import tops
from pytest_dog.graph.settling import STATE_OF
from pytest_dog.verifiers.question import Question

_NAMES_IN_A_REASON = 3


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
        self._roles = dict(_roles(self.state.goals, self.graph.goals))
        self._stopped = ""

    def conclude(self, id: str, outcome: Outcome) -> None:
        if id not in self.state.states:
            self.outcomes[id] = outcome
            state = STATE_OF[outcome.verdict.verdict] if outcome.verdict else "needs_human"
            if set(outcome.excuses.labels) == {WAIVED} and state == "failure":
                state = "partial"
            self.state.conclude(id, state, error=outcome.verdict is None)

    def cancel(self, cancel: Cancel) -> None:
        self._stopped = cancel.reason
        self.record = replace(self.record, stopped_at_maxfail=not cancel.interrupt)
        self.state.cancel()

    def newly_decided(self) -> Iterator[tuple[GoalRecord, Verdict | None]]:
        """The goals that are ready to report, each with its verdict if that can be reused."""
        while self.state.decided:
            settled = self.state.decided.popleft()
            outcome = self.outcomes.get(settled.id, _NOT_ASKED)
            record = self.goals[settled.id] = self._describe(settled, outcome)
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

    def _describe(self, settled: GoalState, outcome: Outcome) -> GoalRecord:
        goal, verdict = self.graph.goals[settled.id], outcome.verdict
        question = self.plan.tasks[goal.id].question if goal.id in self.plan.tasks else None
        judged = outcome.source == "judged"
        earlier = self.plan.earlier
        return GoalRecord(
            id=goal.id,
            title=goal.title,
            kind="composite" if goal.completion or goal.each else "leaf",
            state=settled.state,
            verdict=verdict.verdict if verdict else None,
            inherited=verdict is not None and not judged,
            blocking=settled.blocking,
            origin=settled.origin and settled.state != "cancelled",
            trail=settled.trail,
            known=settled.known,
            mended=outcome.excuses.mended,
            waivers=outcome.excuses.waivers,
            source=outcome.source if verdict else None,
            by=verdict.by if verdict else None,
            at=verdict.at if verdict else None,
            error=outcome.error,
            reason=self._reason(settled, outcome),
            changed=changed_parts(self.plan.last_anchors.get(goal.id), question.anchor)
            if question and judged
            else (),
            changed_lookup=earlier.changed_lookup(question)
            if question and earlier and judged
            else None,
            lookups=verdict.trace.lookups if verdict and verdict.trace else (),
            started=outcome.started,
            seconds=outcome.seconds,
            evidence=self._evidence(settled),
            votes=tuple(
                replace(vote, evidence=self._placed(goal.id, vote)) for vote in verdict.votes
            )
            if verdict
            else (),
            gaps=_gaps(question, verdict),
            read=verdict.read if verdict else 1.0,
            anchor=question.anchor if question else None,
            usage=outcome.usage,
            instruction=goal.verifier.instruction if isinstance(goal.verifier, Agentic) else None,
            script=goal.verifier.script if isinstance(goal.verifier, Programmatic) else None,
            target=str(target) if (target := goal.target or goal.each) else None,
            context=str(goal.context) if goal.context else None,
            args=goal.verifier.args if isinstance(goal.verifier, Programmatic) else None,
            file=goal.file,
            line=goal.line,
            rule=rule_of(goal),
            role=self._roles.get(goal.id),
            children=tuple(goal.children),
            depends_on=goal.depends_on,
            narrowed=bool(goal.left_out),
        )

    def _is_known(self, id: str) -> bool:
        outcome = self.outcomes.get(id, _NOT_ASKED)
        if outcome.verdict and outcome.verdict.verdict == "fail":
            return outcome.excuses.cover_all or self.submission.unsure.spares(id, outcome.verdict)
        return bool(self.plan.assessor and self.plan.assessor.knows_composite(id, self.plan.tasks))

    def _placed(self, id: str, verdict: Verdict) -> Evidence:
        question = self.plan.tasks[id].question
        assert question is not None
        return place_findings(verdict.evidence, question.object, question.context)

    def _evidence(self, settled: GoalState) -> Evidence:
        """Its verifier's; or, if it failed because a child passed, that child's."""
        for id in (settled.id, *self._passed_causes(settled)):
            outcome = self.outcomes.get(id, _NOT_ASKED)
            if outcome.verdict:
                return labelled(self._placed(id, outcome.verdict), outcome.excuses.labels)
        return _NO_EVIDENCE

    def _passed_causes(self, settled: GoalState) -> list[str]:
        states = self.state.states
        return [id for id in settled.causes if settled.state == "failure" and passes(states[id])]

    def _reason(self, settled: GoalState, outcome: Outcome) -> str:
        if settled.state == "cancelled":
            return f"Cancelled: {self._stopped}."
        if outcome.error:
            return outcome.error
        if (verdict := outcome.verdict) and STATE_OF[verdict.verdict] == settled.state:
            summary = verdict.evidence.summary or f"{verdict.by} says {verdict.verdict}."
            if settled.known and not outcome.excuses.cover_all:
                return f"It failed before this change too. {summary}"
            return " ".join(filter(None, (summary, outcome.excuses.hindrance)))
        if settled.state == "partial" and set(outcome.excuses.labels) == {WAIVED}:
            given = (f"{each.by} ({each.evidence.summary})" for each in outcome.excuses.waivers)
            return f"Every finding is waived, by {_listed(list(dict.fromkeys(given)))}."
        if passed := self._passed_causes(settled):
            return f"{_listed(passed)} passed, and must not."
        if settled.state == "success":
            return ""
        verb = {"partial": "did not fully pass", "needs_human": "could not be decided"}
        return f"{_listed(settled.causes)} {verb.get(settled.state, 'failed')}."


_NOT_ASKED = Outcome()
_NO_EVIDENCE = Evidence()


def labelled(evidence: Evidence, labels: Sequence[str | None]) -> Evidence:
    if not any(labels):
        return evidence
    findings = zip(evidence.findings, labels, strict=False)
    return replace(evidence, findings=tuple(replace(f, label=label) for f, label in findings))


def _gaps(question: Question | None, verdict: Verdict | None) -> tuple[str, ...]:
    """Those that its verifier was told of, and those of the object that any verifier has."""
    gaps = list(verdict.gaps if verdict else ())
    if question:
        gaps += (f"{file.name}: {gap}" for file in question.object.files for gap in file.gaps)
        gaps += (f"{name} holds secrets, so it was left out." for name in question.object.withheld)
    return tuple(dict.fromkeys(gaps))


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


def outline_of(goals: dict[str, Goal], graph: Graph) -> list[GoalOutline]:
    """The places of some of a graph's goals, in their order."""
    roles = dict(_roles(goals, graph.goals))
    return [
        GoalOutline(
            id, goal.title, rule_of(goal), roles.get(id), tuple(goal.children), goal.depends_on
        )
        for id, goal in goals.items()
    ]


def rule_of(goal: Goal) -> str | None:
    match goal.completion:
        case _ if goal.each:
            return "each"
        case Combination("atLeast", _, count):
            return f"atLeast {count}"
        case Combination(op):
            return op
        case Not():
            return "not"
    return "all" if goal.completion else None


def _roles(needed: dict[str, Goal], goals: dict[str, Goal]) -> Iterator[tuple[str, Role]]:
    for goal in needed.values():
        for edge in goal.edges:
            if edge.failure != "fatal":
                yield edge.child, "soft" if goals[edge.child].soft else edge.failure
            if edge.degrade_to:
                yield edge.degrade_to, "substitute"


def _listed(ids: list[str] | tuple[str, ...]) -> str:
    return listed(ids, _NAMES_IN_A_REASON)
