"""Carries a goal's earlier findings over, so that a fault is not cleared by being missed."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.core.errors import DogError
from pytest_dog.core.record import Outcome
from pytest_dog.core.verdict import KNOWN, Evidence, Finding, Verdict, now
from pytest_dog.engine.findings.blame import UNMENDED, Asking, Blamer
from pytest_dog.engine.findings.comparing import Comparison, Fails
from pytest_dog.engine.findings.contexts import ContextChanges, FileChange
from pytest_dog.engine.findings.coverage import Coverage
from pytest_dog.engine.findings.excusing import Excuser
from pytest_dog.engine.findings.history import ComparedRevision, History
from pytest_dog.engine.findings.recorded import Moved, RecordedVerdicts
from pytest_dog.engine.findings.texts import Numbered, Texts, findings_of
from pytest_dog.graph.model import Graph
from pytest_dog.store.lock import Entry
from pytest_dog.verifiers.question import Question

_STAYS = "What an earlier verdict found has not been mended."
_MENDED = "What an earlier verdict found has been mended."


class _Missed(Struct, frozen=True):
    """The earlier findings that a verdict lacks."""

    findings: Sequence[Finding] = ()
    #: Gives what has changed since they were found, or None if that is not known.
    changes: Callable[[], list[FileChange] | None] = lambda: None


class Carrier(Struct, frozen=True):
    """Sets a judge's verdict against the goal's last one.

    That is the previous run's, or else the compared revision's, the lock file's or the baseline's.
    """

    history: History
    revision: Callable[[], ComparedRevision | None]
    recorded: RecordedVerdicts
    graph: Graph
    excuser: Excuser
    blamer: Blamer
    contexts: ContextChanges
    texts: Texts

    def with_old_faults(self, id: str, question: Question, outcome: Outcome) -> Asking[Outcome]:
        verdict = outcome.verdict
        if verdict is None or self._is_final(id, question, outcome):
            return outcome
        if (missed := self._missed(id, question, verdict)) is None:
            return outcome
        old = self.excuser.without_waived(id, question, verdict, missed.findings)
        doubts = self.excuser.deciding(id, question, verdict, old)
        changes = missed.changes() if doubts else []
        if changes == []:
            return _amended(outcome, old)
        blamed = yield from self.blamer.ask(question, verdict, UNMENDED, doubts, changes)
        outcome = replace(outcome, blames=(blamed.outcome,))
        old = {n: each for n, each in old.items() if n in blamed.standing or n not in doubts}
        if blamed.is_decided:
            return _amended(outcome, old)
        # It is not kept, so that the next run sets the fresh verdict against the same last one.
        outcome = replace(outcome, verdict=_merged(verdict, old), reusable=False)
        is_harmless = self.excuser.are_known(id, question, list(doubts.values()))
        return outcome if is_harmless else blamed.undecided(outcome)

    def without_mended(self, id: str, question: Question, outcome: Outcome) -> Asking[Outcome]:
        """Asks about the known findings that were only carried, for a run in which they block."""
        verdict, coverage = outcome.verdict, self.excuser.coverage(id, question)
        findings = dict(enumerate(findings_of(verdict) if verdict else ()))
        doubts = {n: each for n, each in findings.items() if each.label == KNOWN and each.quote}
        changes: list[FileChange] = []
        with suppress(DogError):
            changes = coverage.changes(verdict) if verdict and coverage and doubts else []
        if not (verdict and changes):
            return outcome
        blamed = yield from self.blamer.ask(question, verdict, UNMENDED, doubts, changes)
        outcome = replace(outcome, blames=(*outcome.blames, blamed.outcome))
        if not (mended := doubts.keys() - blamed.standing):
            return outcome
        left = tuple(each for number, each in findings.items() if number not in mended)
        evidence = replace(verdict.evidence, findings=left) if left else Evidence(_MENDED)
        at = max(now(), verdict.at)
        verdict = replace(verdict, verdict="fail" if left else "pass", evidence=evidence, at=at)
        return replace(outcome, verdict=verdict, amended=True)

    def may_carry(self, id: str, question: Question) -> bool:
        """Whether there is an earlier fail, whatever the next verdict will be."""
        coverage, recorded = self.excuser.coverage(id, question), self.recorded.last(id, question)
        if (fails := self._last_fails(id, question)) is not None:
            return bool(fails)
        if self.moved_entries(id, question):
            return True
        if recorded:
            return recorded.verdict == "fail"
        return bool(coverage and coverage.has_findings_before(now()))

    def moved_entries(self, id: str, question: Question) -> list[Entry]:
        """The lock file's last fails on this text, from when its goal had another id."""
        moved = self.recorded.moved(id, question)
        return [each.entry for each in moved if self._is_last(each, id, question)]

    def _last_fails(self, id: str, question: Question) -> Fails | None:
        fails = self.history.fails(id, question)
        if fails is not None or not (revision := self.revision()):
            return fails
        fails = revision.fails(goal := self.graph.goals[id], question)
        return revision.fails_before_rename(goal, question) if fails is None else fails

    def _is_last(self, moved: Moved, id: str, question: Question) -> bool:
        """Not if its text is known here, or a later verdict has been set against it."""
        at, here = moved.entry.answer.at, self.history.last(moved.entry.goal)
        own, revision = self.recorded.last(id, question), self.revision()
        is_outdated = (here and here.at >= at) or (own and own.merged and own.at > at)
        return not (is_outdated or (revision and revision.rules_out(moved.path, question)))

    def _is_final(self, id: str, question: Question, outcome: Outcome) -> bool:
        """Whether it is a person's, or has been set against its last verdict before."""
        assert outcome.verdict is not None
        last = self.history.last(id)
        is_repeat = last and last.anchor == question.anchor and outcome.source != "judged"
        return bool(is_repeat or outcome.verdict.merged or outcome.source == "review")

    def _missed(self, id: str, question: Question, verdict: Verdict) -> _Missed | None:
        """None if no run, here or elsewhere, would have an earlier fail to set it against.

        Otherwise the verdict is marked as merged, so that it gets the same answer everywhere.
        """
        coverage, fails = self.excuser.coverage(id, question), self._last_fails(id, question)
        if fails and (missed := self._missed_of_fails(question, verdict, fails, coverage)):
            return missed
        recorded = self.recorded.last(id, question)
        own = [recorded] if recorded and _applies(recorded, question, verdict) else []
        moved = self.recorded.moved(id, question)
        moved = [each for each in moved if _applies(each.entry.answer, question, verdict)]
        accepted = coverage if coverage and coverage.has_findings_before(verdict.at) else None
        earlier = own + [each.entry.answer for each in moved if self._is_last(each, id, question)]
        if fails is None and earlier:
            return self._missed_of_lock(question, verdict, earlier)
        if fails is None and accepted and not recorded:
            return self._missed_of_baseline(verdict, accepted)
        return _Missed() if own or moved or accepted else None

    def _missed_of_fails(
        self, question: Question, verdict: Verdict, fails: Fails, coverage: Coverage | None
    ) -> _Missed | None:
        comparison = Comparison(question, verdict, self.texts, has_baseline=bool(coverage))
        fails.add_to(comparison, lambda earlier: _applies(earlier, question, verdict))

        def changes() -> list[FileChange]:
            found = list(fails.changes(question))
            if fail := fails.forebear(question):
                found += self.contexts.since(fail.context, question, [verdict, fail.verdict])
            return found

        return _Missed(comparison.missing, changes) if comparison.missing else None

    def _missed_of_lock(
        self, question: Question, verdict: Verdict, earlier: Sequence[Verdict]
    ) -> _Missed:
        comparison = Comparison(question, verdict, self.texts)
        for each in earlier:
            comparison.add_by_quotes(each)
        return _Missed(list(dict.fromkeys(comparison.missing)))

    def _missed_of_baseline(self, verdict: Verdict, coverage: Coverage) -> _Missed:
        comparison = Comparison(coverage.question, verdict, self.texts)
        with suppress(DogError):
            for file, descent in coverage.descents_with_findings():
                comparison.add_trails(file, descent, descent.kept)
                comparison.add_placeless(descent.placeless)
            changes = coverage.changes(verdict) if comparison.missing else []
            return _Missed([replace(f, label=KNOWN) for f in comparison.missing], lambda: changes)
        return _Missed()


def _applies(earlier: Verdict, question: Question, verdict: Verdict) -> bool:
    """A new judge starts afresh. A return to text with an older verdict has that verdict."""
    judges = {verdict.by, *(question.judge.models if question.judge else ())}
    return earlier.verdict == "fail" and earlier.by in judges and earlier.at < verdict.at


def was_merged_from(merged: Verdict, fresh: Verdict) -> bool:
    """Whether it is what became of `fresh`, once that was set against the last verdict."""
    if not merged.merged or merged.by != fresh.by:
        return False
    if fresh.verdict == "pass":
        return merged.verdict == "pass" or merged.evidence.summary == _STAYS
    own = findings_of(fresh)
    return bool(own) and findings_of(merged)[: len(own)] == own


def _amended(outcome: Outcome, old: Numbered) -> Outcome:
    assert outcome.verdict is not None
    return replace(outcome, verdict=_merged(outcome.verdict, old), amended=True)


def _merged(verdict: Verdict, old: Numbered) -> Verdict:
    """With the earlier findings that still stand."""
    if not old:
        return replace(verdict, merged=True)
    summary = f"{verdict.evidence.summary} {_STAYS}" if verdict.verdict == "fail" else _STAYS
    findings = (*findings_of(verdict), *old.values())
    evidence = replace(verdict.evidence, summary=summary, findings=findings)
    return replace(
        verdict, verdict="fail", evidence=evidence, merged=True, at=max(now(), verdict.at)
    )
