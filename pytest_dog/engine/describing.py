"""Puts a graph's goals, and how they settled, into records."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, repeat

from msgspec.structs import replace

from pytest_dog.core.record import GoalOutline, GoalRecord, Outcome, Role
from pytest_dog.core.state import passes
from pytest_dog.core.text import listed
from pytest_dog.core.verdict import WAIVED, Evidence, Verdict
from pytest_dog.engine.findings.texts import in_project
from pytest_dog.engine.graph_state import GoalState, GraphState
from pytest_dog.engine.plan import Plan
from pytest_dog.engine.reuse import changed_parts
from pytest_dog.graph.model import Agentic, Combination, Goal, Graph, Not, Programmatic
from pytest_dog.graph.settling import STATE_OF
from pytest_dog.verifiers.question import Question

_NAMES_IN_A_REASON = 3
_NOT_ASKED = Outcome()
_NO_EVIDENCE = Evidence()


class Describer:
    """Gives the record of each of a run's goals, once that has settled."""

    def __init__(
        self, graph: Graph, plan: Plan, state: GraphState, outcomes: Mapping[str, Outcome]
    ) -> None:
        self._graph = graph
        self._plan = plan
        self._state = state
        self._outcomes = outcomes
        self._roles = dict(_roles(state.goals, graph.goals))
        #: Why goals were cancelled.
        self.stopped = ""

    def describe(self, settled: GoalState) -> GoalRecord:
        outcome = self._outcomes.get(settled.id, _NOT_ASKED)
        record = replace(
            _as_written(self._graph.goals[settled.id], settled),
            role=self._roles.get(settled.id),
            reason=self._reason(settled, outcome),
            evidence=self._evidence(settled),
            error=outcome.error,
            started=outcome.started,
            seconds=outcome.seconds,
            usage=outcome.usage,
        )
        question = self._plan.question(settled.id)
        return self._with_answer(record, question, outcome) if question else record

    def _with_answer(self, record: GoalRecord, question: Question, outcome: Outcome) -> GoalRecord:
        verdict = outcome.verdict
        record = replace(record, anchor=question.anchor, gaps=_gaps(question, verdict))
        if outcome.source == "judged" and self._plan.earlier:
            record = replace(
                record,
                changed=changed_parts(self._plan.last_anchors.get(record.id), question.anchor),
                changed_lookup=self._plan.earlier.changed_lookup(question),
            )
        if verdict is None:
            return record
        votes = (replace(v, evidence=in_project(v.evidence, question)) for v in verdict.votes)
        return replace(
            record,
            verdict=verdict.verdict,
            inherited=outcome.source != "judged",
            source=outcome.source,
            by=verdict.by,
            at=verdict.at,
            votes=tuple(votes),
            read=verdict.read,
            lookups=verdict.trace.lookups if verdict.trace else (),
            provisional=outcome.excuses.hindrance is not None,
            mended=outcome.excuses.mended,
            waivers=outcome.excuses.waivers,
        )

    def _evidence(self, settled: GoalState) -> Evidence:
        """Its verifier's; or, if it failed because a child passed, that child's."""
        for id in (settled.id, *self._passed_causes(settled)):
            outcome = self._outcomes.get(id, _NOT_ASKED)
            if outcome.verdict and (question := self._plan.question(id)):
                evidence, excuses = outcome.verdict.evidence, outcome.excuses
                if excuses.moved:
                    findings = (excuses.moved.get(n, f) for n, f in enumerate(evidence.findings))
                    evidence = replace(evidence, findings=tuple(findings))
                return labelled(in_project(evidence, question), excuses.labels)
        return _NO_EVIDENCE

    def _passed_causes(self, settled: GoalState) -> list[str]:
        states = self._state.states
        return [id for id in settled.causes if settled.state == "failure" and passes(states[id])]

    def _reason(self, settled: GoalState, outcome: Outcome) -> str:
        if settled.state == "cancelled":
            return f"Cancelled: {self.stopped}."
        if reason := outcome.error or _verdicts_reason(settled, outcome):
            return reason
        if passed := self._passed_causes(settled):
            return f"{_listed(passed)} passed, and must not."
        if settled.state == "success":
            return ""
        verb = {"partial": "did not fully pass", "needs_human": "could not be decided"}
        return f"{_listed(settled.causes)} {verb.get(settled.state, 'failed')}."


def _verdicts_reason(settled: GoalState, outcome: Outcome) -> str | None:
    """None unless the goal's own verdict brought it to its state."""
    verdict, excuses = outcome.verdict, outcome.excuses
    if verdict and STATE_OF[verdict.verdict] == settled.state:
        summary = verdict.evidence.summary or f"{verdict.by} says {verdict.verdict}."
        if settled.known and not excuses.cover_all:
            return f"It failed before this change too. {summary}"
        return f"{summary} {excuses.hindrance}" if excuses.hindrance else summary
    if settled.state == "partial" and set(excuses.labels) == {WAIVED}:
        given = (f"{each.by} ({each.evidence.summary})" for each in excuses.waivers)
        return f"Every finding is waived, by {_listed(list(dict.fromkeys(given)))}."
    return None


def _as_written(goal: Goal, settled: GoalState) -> GoalRecord:
    """With what the graph says of it, and its part in the gate's answer."""
    verifier = goal.verifier
    return GoalRecord(
        id=goal.id,
        title=goal.title,
        kind="composite" if goal.completion or goal.each else "leaf",
        state=settled.state,
        blocking=settled.blocking,
        origin=settled.origin and settled.state != "cancelled",
        trail=settled.trail,
        known=settled.known,
        instruction=verifier.instruction if isinstance(verifier, Agentic) else None,
        script=verifier.script if isinstance(verifier, Programmatic) else None,
        args=verifier.args if isinstance(verifier, Programmatic) else None,
        target=str(target) if (target := goal.target or goal.each) else None,
        context=str(goal.context) if goal.context else None,
        file=goal.file,
        line=goal.line,
        rule=rule_of(goal),
        children=tuple(goal.children),
        depends_on=goal.depends_on,
        narrowed=bool(goal.left_out),
    )


def labelled(evidence: Evidence, labels: Sequence[str | None]) -> Evidence:
    """With these labels in place of any that its findings were carried with."""
    if not evidence.findings:
        return evidence
    findings = zip(evidence.findings, chain(labels, repeat(None)), strict=False)
    return replace(evidence, findings=tuple(replace(f, label=label) for f, label in findings))


def _gaps(question: Question, verdict: Verdict | None) -> tuple[str, ...]:
    """Those that its verifier was told of, and those of the object that any verifier has."""
    gaps = list(verdict.gaps if verdict else ())
    gaps += (f"{file.name}: {gap}" for file in question.object.files for gap in file.gaps)
    gaps += question.object.withheld_gaps()
    gaps += question.context.withheld_gaps() if question.context else ()
    return tuple(dict.fromkeys(gaps))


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


def _listed(ids: Sequence[str]) -> str:
    return listed(ids, _NAMES_IN_A_REASON)
