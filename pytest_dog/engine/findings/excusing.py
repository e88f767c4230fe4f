"""Decides which findings of a verdict are waived or known."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.core.errors import DogError
from pytest_dog.core.record import Excuses, Outcome
from pytest_dog.core.verdict import KNOWN, WAIVED, Finding, Verdict
from pytest_dog.engine.findings import scripted
from pytest_dog.engine.findings.ages import Age, ages_of, at_new_occurrences
from pytest_dog.engine.findings.baseline import Baseline
from pytest_dog.engine.findings.blame import CAUSED, Asking, Blamer
from pytest_dog.engine.findings.contexts import ContextChanges
from pytest_dog.engine.findings.coverage import Coverage
from pytest_dog.engine.findings.texts import Numbered, findings_of, is_judged
from pytest_dog.engine.findings.waivers import Waivers
from pytest_dog.engine.reuse import VerdictLookup
from pytest_dog.graph.model import Agentic
from pytest_dog.verifiers.question import Question

_LOST = (
    "Without it, old findings cannot be told from new ones. To accept the text as it is now, run "
    "`dog baseline --add`."
)
_PARTLY_READ = (
    "The judge read only a part of the object, so no finding is excused. Judge it again with "
    "--dog-rejudge."
)


def can_be_excused(question: Question, verdict: Verdict) -> bool:
    """The part that a judge did not read may hold any fault."""
    return verdict.read == 1 or (
        isinstance(question.verifier, Agentic) and question.verifier.sample
    )


class Excuser(Struct, frozen=True):
    """Applies one lock file's waivers and baseline."""

    baseline: Baseline
    waivers: Waivers
    contexts: ContextChanges
    blamer: Blamer
    earlier: VerdictLookup
    _coverages: dict[str, Coverage | None] = {}

    def coverage(self, id: str, question: Question) -> Coverage | None:
        if id not in self._coverages and self.baseline.may_cover(id):
            self._coverages[id] = Coverage(id, question, self.baseline, self.contexts) or None
        return self._coverages.get(id)

    def excused(self, id: str, question: Question, outcome: Outcome) -> Asking[Outcome]:
        """`outcome`, a pass or a fail, with its excuses."""
        verdict = outcome.verdict
        assert verdict is not None
        findings, coverage = findings_of(verdict), self.coverage(id, question)
        waived = self.waivers.of(id, question, findings)
        if not can_be_excused(question, verdict):
            return _hindered(outcome, _PARTLY_READ) if waived or coverage else outcome
        known: set[int] = set()
        if coverage and len(waived) < len(findings):
            try:
                outcome, known = yield from self._known(outcome, verdict, coverage, set(waived))
            except DogError as error:
                outcome = _hindered(outcome, f"{error} {_LOST}")
        labels = dict.fromkeys(known, KNOWN) | dict.fromkeys(waived, WAIVED)
        excuses = replace(
            outcome.excuses,
            labels=tuple(map(labels.get, range(len(findings)))),
            waivers=tuple(waived.values()),
            mended=tuple(coverage.mended(verdict)) if coverage else (),
        )
        return replace(outcome, excuses=excuses)

    def without_waived(
        self, id: str, question: Question, verdict: Verdict, old: Sequence[Finding]
    ) -> Numbered:
        """Earlier findings that no waiver dismisses, numbered on from the verdict's own."""
        fresh = findings_of(verdict)
        waived = self.waivers.of(id, question, [*fresh, *old]) if old else {}
        return {number: each for number, each in enumerate(old, len(fresh)) if number not in waived}

    def deciding(self, id: str, question: Question, verdict: Verdict, old: Numbered) -> Numbered:
        """The earlier findings that the goal's answer turns on, as no fresh one surely blocks."""
        if not old:
            return {}
        fresh = findings_of(verdict)
        waived = self.waivers.of(id, question, fresh)
        ages = self._ages(id, question, [*fresh, *old.values()])
        if any(ages[number] == "new" for number in range(len(fresh)) if number not in waived):
            return {}
        aged = zip(old.items(), ages[len(fresh) :], strict=True)
        # No edit to a passage can show that one without a quote has been mended.
        return {n: finding for (n, finding), age in aged if age != "known" or not finding.quote}

    def are_known(self, id: str, question: Question, findings: Sequence[Finding]) -> bool:
        return all(age == "known" for age in self._ages(id, question, findings))

    def _ages(self, id: str, question: Question, findings: Sequence[Finding]) -> list[Age]:
        """Without accepted text, every finding is new."""
        with suppress(DogError):
            if coverage := self.coverage(id, question):
                return ages_of(findings, coverage)
        return ["new"] * len(findings)

    def _known(
        self, outcome: Outcome, verdict: Verdict, coverage: Coverage, waived: set[int]
    ) -> Asking[tuple[Outcome, set[int]]]:
        every = set(range(len(findings_of(verdict))))
        if outcome.source == "review":
            return outcome, every if coverage.is_unchanged else set()
        if is_judged(coverage.question):
            return (yield from self._known_of_judge(outcome, verdict, coverage, waived))
        again = None
        if scripted.has_changed_script(coverage):
            if coverage.is_unchanged and verdict.reads == {}:
                return outcome, every
            if before := scripted.question_as_accepted(coverage):
                again = (self.earlier.find(before) or (yield [before])[0]).verdict
            # The other files that it reads cannot be given to it as they were accepted.
            if again and again.reads != {}:
                again = scripted.only_recorded(again, coverage)
        return outcome, scripted.made_before(verdict, coverage, again)

    def _known_of_judge(
        self, outcome: Outcome, verdict: Verdict, coverage: Coverage, waived: set[int]
    ) -> Asking[tuple[Outcome, set[int]]]:
        findings = findings_of(verdict)
        ages = {n: age for n, age in enumerate(ages_of(findings, coverage)) if n not in waived}
        doubts = {number: findings[number] for number, age in ages.items() if age == "in doubt"}
        known = {number for number, age in ages.items() if age != "new"}
        if not (doubts and (changes := coverage.changes(verdict))):
            return outcome, known
        blamed = yield from self.blamer.ask(coverage.question, verdict, CAUSED, doubts, changes)
        outcome = replace(outcome, blames=(*outcome.blames, blamed.outcome))
        if not blamed.is_decided and "new" not in ages.values():
            outcome = blamed.undecided(outcome)
        elif blamed.standing:
            moved = at_new_occurrences(findings, coverage)
            upheld = {number: moved[number] for number in blamed.standing & moved.keys()}
            outcome = replace(outcome, excuses=Excuses(moved=upheld))
        return outcome, known - blamed.standing


def _hindered(outcome: Outcome, why: str) -> Outcome:
    return replace(outcome, excuses=Excuses(hindrance=why))
