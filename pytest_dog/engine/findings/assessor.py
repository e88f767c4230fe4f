"""The steps from a goal's verdict to what of it blocks."""

from collections.abc import Callable, Generator, Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from pytest_dog.changes.unsure import Unsure
from pytest_dog.core.digests import digest_of
from pytest_dog.core.errors import DogError
from pytest_dog.core.record import Excuses, Outcome
from pytest_dog.core.verdict import KNOWN, UNTOUCHED, WAIVED, Evidence, Finding, Verdict, now
from pytest_dog.engine.findings.baseline import Baseline, short
from pytest_dog.engine.findings.blame import CAUSED, UNMENDED, Blamed, ask_blame
from pytest_dog.engine.findings.carrying import compare
from pytest_dog.engine.findings.coverage import Coverage
from pytest_dog.engine.findings.history import ComparedRevision, Earlier, History
from pytest_dog.engine.findings.texts import Texts, findings_of
from pytest_dog.engine.findings.waivers import Waivers
from pytest_dog.engine.reuse import VerdictLookup
from pytest_dog.graph.model import Agentic, Graph, references
from pytest_dog.planning.lock_keys import standard_of_goal
from pytest_dog.planning.tasks import Task
from pytest_dog.verifiers.question import Question

#: Yields questions that no earlier verdict answers, and is sent their outcomes.
Steps = Generator[list[Question], list[Outcome], Outcome]

_LOST = (
    "So it cannot be told whether the change caused what was found. Fetch the history (in GitHub "
    "Actions, with 'fetch-depth: 0'), or accept the text as it is with `dog baseline --add`."
)


class Assessor:
    """Carries old faults over to one run's verdicts, and excuses what baseline and waivers do.

    `history` is None where goals start afresh, and `revision` gives None without `--dog-changed`.
    """

    def __init__(
        self,
        graph: Graph,
        texts: Texts,
        earlier: VerdictLookup,
        baseline: Baseline,
        waivers: Waivers,
        history: History | None,
        revision: Callable[[], ComparedRevision | None],
        unsure: Unsure,
    ) -> None:
        self.texts = texts
        self.baseline = baseline
        self.waivers = waivers
        self._graph = graph
        self._earlier = earlier
        self._history = history
        self._revision = revision
        self._unsure = unsure

    def assess(self, id: str, question: Question, outcome: Outcome) -> Steps:
        if outcome.verdict and outcome.verdict.verdict != "inconclusive" and question.object.files:
            outcome = yield from self._with_old_faults(id, question, outcome)
        if outcome.verdict and outcome.verdict.verdict != "inconclusive":
            outcome = yield from self._excused(id, question, outcome)
        return outcome

    def coverage(self, id: str, question: Question) -> Coverage | None:
        """A goal beneath a `not` is meant to fail, so no baseline covers it."""
        if not self.baseline or id in self.negated:
            return None
        return Coverage(id, question, self.baseline, self.texts) or None

    def knows_composite(self, id: str, tasks: dict[str, Task]) -> bool:
        """A `not` that fails has no findings, so it is known only while its files are the same."""
        entry = self.baseline.entry(id, id)
        parts = entry.accepted.parts if entry and entry.accepted else ()
        return any(part.digest == digest_beneath(id, self._graph, tasks) for part in parts)

    @cached_property
    def negated(self) -> set[str]:
        every = (
            each for goal in self._graph.goals.values() for each in references(goal.completion)
        )
        return self._graph.beneath(
            id for id, negated in every if negated and id in self._graph.goals
        )

    def _with_old_faults(self, id: str, question: Question, outcome: Outcome) -> Steps:
        verdict = outcome.verdict
        assert verdict is not None
        if not (fails := self._last_fails(id, question, outcome)):
            return outcome
        comparison = compare(question, verdict, fails, self.texts)
        if not (old := comparison.missing):
            return outcome
        fresh = findings_of(verdict)
        if doubts := self._would_alone_block(id, question, fresh, old):
            blamed = yield from ask_blame(
                question,
                verdict,
                UNMENDED,
                [old[n] for n in doubts],
                comparison.changes,
                self.texts,
                self._earlier,
            )
            mended = {doubts[n] for n in range(len(doubts)) if n not in blamed.standing}
            old = [finding for number, finding in enumerate(old) if number not in mended]
            outcome = _after_blame(replace(outcome, verdict=_merged(verdict, old)), blamed)
            return replace(outcome, amended=outcome.reusable)
        return replace(outcome, verdict=_merged(verdict, old), amended=True)

    def _last_fails(self, id: str, question: Question, outcome: Outcome) -> list[Earlier]:
        verdict, history = outcome.verdict, self._history
        if not (history and verdict and isinstance(question.verifier, Agentic)):
            return []
        last = history.last(id)
        is_repeat = last is not None and last.anchor == question.anchor
        if is_repeat or verdict.merged or outcome.source == "review" or id in self.negated:
            return []
        fails = history.stored_fails(id, question, self.texts)
        if fails is None:
            fails = self._fails_of_revision(id, question) or history.recorded_fails(
                id, question.anchor
            )
        judges = {verdict.by, *(question.judge.models if question.judge else ())}
        # The same text gets the same answer, so a return to text with an older verdict has that.
        return [
            each for each in fails if each.verdict.by in judges and each.verdict.at < verdict.at
        ]

    def _fails_of_revision(self, id: str, question: Question) -> list[Earlier]:
        revision = self._revision() if isinstance(question.verifier, Agentic) else None
        return list(revision.fails(self._graph.goals[id], question, self._own)) if revision else []

    @cached_property
    def _own(self) -> frozenset[Path]:
        return self.texts.capturer.own_files(self._graph)

    def _would_alone_block(
        self, id: str, question: Question, fresh: Sequence[Finding], old: Sequence[Finding]
    ) -> list[int]:
        """The old findings that must be asked about, since the answer turns on them."""
        findings = [*fresh, *old]
        waived = self.waivers.of(standard_of_goal(self._graph.goals[id]), question, findings)
        ages: Sequence[str] = ["new"] * len(findings)
        if coverage := self.coverage(id, question):
            try:
                ages = coverage.ages(findings)
            except DogError:
                return []
        if any(ages[n] == "new" for n in range(len(fresh)) if n not in waived):
            return []
        # After a pass, known ones are asked about too, or they could never be mended.
        open = (n for n in range(len(fresh), len(findings)) if n not in waived)
        return [n - len(fresh) for n in open if not fresh or ages[n] != "known"]

    def _excused(self, id: str, question: Question, outcome: Outcome) -> Steps:
        verdict = outcome.verdict
        assert verdict is not None
        findings = findings_of(verdict)
        is_sample = isinstance(question.verifier, Agentic) and question.verifier.sample
        if verdict.read < 1 and not is_sample:
            return outcome
        waived = self.waivers.of(standard_of_goal(self._graph.goals[id]), question, findings)
        known: set[int] = set()
        mended: list[Finding] = []
        if coverage := self.coverage(id, question):
            mended = coverage.mended(verdict)
            try:
                if len(waived) < len(findings):
                    outcome, known = yield from self._known(
                        question, outcome, coverage, set(waived)
                    )
            except DogError as error:
                outcome = replace(outcome, excuses=Excuses(hindrance=f"{error} {_LOST}"))
        if not (findings or mended):
            return outcome
        untouched = (
            self._untouched(id, question, verdict)
            if len(waived.keys() | known) < len(findings)
            else ()
        )
        labels = tuple(
            WAIVED
            if n in waived
            else KNOWN
            if n in known
            else UNTOUCHED
            if n in untouched
            else None
            for n in range(len(findings))
        )
        excuses = Excuses(labels, tuple(waived.values()), tuple(mended), outcome.excuses.hindrance)
        return replace(outcome, excuses=excuses)

    def _known(
        self, question: Question, outcome: Outcome, coverage: Coverage, waived: set[int]
    ) -> Generator[list[Question], list[Outcome], tuple[Outcome, set[int]]]:
        verdict = outcome.verdict
        assert verdict is not None
        findings = findings_of(verdict)
        if outcome.source == "review":
            return outcome, set(range(len(findings)) if coverage.is_unchanged else ())
        if not isinstance(question.verifier, Agentic):
            again = None
            if coverage.is_unchanged and not coverage.has_same_script:
                again = verdict
            elif before := coverage.question_as_accepted():
                again = (self._earlier.find(before) or (yield [before])[0]).verdict
            return outcome, {
                n for n, known in enumerate(coverage.made_before(verdict, again)) if known
            }
        ages = coverage.ages(findings)
        known = {n for n, age in enumerate(ages) if age == "known"}
        doubts = [n for n, age in enumerate(ages) if age == "in doubt" and n not in waived]
        if doubts and (changes := coverage.changes(verdict)):
            blamed = yield from ask_blame(
                question,
                verdict,
                CAUSED,
                [findings[n] for n in doubts],
                changes,
                self.texts,
                self._earlier,
            )
            outcome = _after_blame(outcome, blamed)
            doubts = [number for n, number in enumerate(doubts) if n not in blamed.standing]
        return outcome, known.union(doubts)

    def _untouched(self, id: str, question: Question, verdict: Verdict) -> set[int]:
        """The findings that the compared revision is known to have had too."""
        if self._unsure.spares(id, verdict):
            return set(range(len(findings_of(verdict))))
        fails = self._fails_of_revision(id, question)
        return compare(question, verdict, fails, self.texts).repeated if fails else set()


def digest_beneath(id: str, graph: Graph, tasks: dict[str, Task]) -> str:
    questions = (tasks[each].question for each in sorted(graph.beneath([id])) if each in tasks)
    return short(
        digest_of([each and (each.anchor.object, each.anchor.judgment) for each in questions])
    )


def _merged(verdict: Verdict, old: Sequence[Finding]) -> Verdict:
    """With the earlier findings that still stand."""
    verdict = replace(verdict, merged=True, at=max(now(), verdict.at))
    if not old:
        return verdict
    stays = "What an earlier verdict found has not been mended."
    summary = f"{verdict.evidence.summary} {stays}" if verdict.verdict == "fail" else stays
    evidence = replace(verdict.evidence, summary=summary, findings=(*findings_of(verdict), *old))
    return replace(verdict, verdict="fail", evidence=evidence)


def _after_blame(outcome: Outcome, blamed: Blamed) -> Outcome:
    """A judgment that could not be had, or could not tell, leaves the goal without a final one."""
    answer, verdict = blamed.outcome.verdict, outcome.verdict
    assert verdict is not None
    outcome = replace(outcome, blames=(*outcome.blames, blamed.outcome))
    if answer is None:
        hindrance = (
            f"A judge must say which findings stand against this change. {blamed.outcome.error}"
        )
        return replace(outcome, reusable=False, excuses=Excuses(hindrance=hindrance))
    if answer.verdict == "inconclusive":
        summary = (
            f"It cannot be told which findings stand against this change: {answer.evidence.summary}"
        )
        evidence = Evidence(summary, verdict.evidence.findings)
        return replace(
            outcome,
            verdict=replace(verdict, verdict="inconclusive", evidence=evidence),
            reusable=False,
        )
    return outcome
