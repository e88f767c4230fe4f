"""The steps from a goal's verdict to what of it blocks."""

from collections.abc import Callable, Sequence
from functools import cache

from msgspec.structs import replace

from pytest_dog.changes.accepted import AcceptedFiles
from pytest_dog.core.record import Excuses, Outcome
from pytest_dog.core.verdict import UNTOUCHED, Verdict
from pytest_dog.engine.findings.baseline import Baseline
from pytest_dog.engine.findings.blame import Asking, Blamer
from pytest_dog.engine.findings.carrying import Carrier
from pytest_dog.engine.findings.comparing import Comparison
from pytest_dog.engine.findings.contexts import ContextChanges
from pytest_dog.engine.findings.excusing import Excuser
from pytest_dog.engine.findings.history import ComparedRevision, History
from pytest_dog.engine.findings.recorded import RecordedVerdicts
from pytest_dog.engine.findings.texts import Texts, findings_of, is_judged
from pytest_dog.engine.findings.waivers import Waivers
from pytest_dog.engine.messages import Submission
from pytest_dog.engine.reuse import VerdictLookup
from pytest_dog.graph.model import written_id
from pytest_dog.store.lock import Entry
from pytest_dog.verifiers.question import Question

Steps = Asking[Outcome]

_READS_UNKNOWN = (
    "Its target has not changed, but the script may have read a file that has. If the failure is "
    'an old one, accept it with `dog baseline --add`, or add "reads" to the script\'s answer.'
)


class Assessor:
    """Carries old faults over to one run's verdicts, and excuses what baseline and waivers do.

    `history` is None where goals start afresh, and `revision` gives None without `--dog-changed`.
    """

    def __init__(
        self,
        submission: Submission,
        entries: Sequence[Entry],
        texts: Texts,
        git: AcceptedFiles,
        earlier: VerdictLookup,
        history: History | None,
        recorded: RecordedVerdicts,
        revision: Callable[[], ComparedRevision | None],
        *,
        strict: bool,
    ) -> None:
        self._strict = strict
        self._graph, self._unsure = submission.graph, submission.unsure
        self._revision = cache(revision)
        definition = submission.definition or self._graph
        written = set(map(written_id, definition.goals))
        self.texts = texts
        self.baseline = Baseline(entries, self._graph, written, texts, git)
        self.waivers = Waivers(entries, self._graph, texts)
        contexts, blamer = ContextChanges(entries, texts, git), Blamer(texts, earlier)
        self._excuser = Excuser(self.baseline, self.waivers, contexts, blamer, earlier)
        self._carrier = history and Carrier(
            history,
            self._revision,
            recorded,
            self._graph,
            self._excuser,
            blamer,
            contexts,
            texts,
        )

    def assess(self, id: str, question: Question, outcome: Outcome) -> Steps:
        if self._carrier and self._can_blame(id, question) and _is_decided(outcome):
            outcome = yield from self._carrier.with_old_faults(id, question, outcome)
            if self._strict:
                outcome = yield from self._carrier.without_mended(id, question, outcome)
        if _is_decided(outcome):
            outcome = yield from self._excuser.excused(id, question, outcome)
        if None in outcome.excuses.labels:
            outcome = replace(outcome, excuses=self._beside_revision(id, question, outcome))
        return outcome

    def most_blames(self, id: str, question: Question) -> int:
        """How many blame judgments a verdict that is not known yet could need."""
        if not self._can_blame(id, question):
            return 0
        coverage = self._excuser.coverage(id, question)
        may_carry = self._carrier and self._carrier.may_carry(id, question)
        has_changed = bool(coverage and not coverage.is_unchanged)
        return bool(may_carry) + has_changed * (1 + self._strict)

    def moved_entries(self, id: str, question: Question) -> list[Entry]:
        return self._carrier.moved_entries(id, question) if self._carrier else []

    def _can_blame(self, id: str, question: Question) -> bool:
        return is_judged(question) and id not in self.baseline.negated

    def _beside_revision(self, id: str, question: Question, outcome: Outcome) -> Excuses:
        """Its excuses, with what is known of the revision that `--dog-changed` compares with."""
        verdict, excuses = outcome.verdict, outcome.excuses
        assert verdict is not None
        if id in self._unsure.goals and verdict.reads is None:
            return replace(excuses, hindrance=excuses.hindrance or _READS_UNKNOWN)
        if outcome.blames and self._excuser.coverage(id, question):
            return excuses  # What still blocks may have been blamed on this very change.
        untouched = self._untouched(id, question, verdict)
        labels = enumerate(excuses.labels)
        marked = (label or (UNTOUCHED if n in untouched else None) for n, label in labels)
        return replace(excuses, labels=tuple(marked))

    def _untouched(self, id: str, question: Question, verdict: Verdict) -> set[int]:
        """The findings that the compared revision is known to have had too."""
        if self._unsure.spares(id, verdict):
            return set(range(len(findings_of(verdict))))
        comparison = Comparison(question, verdict, self.texts)
        revision = self._revision() if is_judged(question) else None
        if revision and (fails := revision.fails(self._graph.goals[id], question)):
            fails.add_to(comparison, lambda _: True)
        return comparison.repeated


def _is_decided(outcome: Outcome) -> bool:
    return outcome.verdict is not None and outcome.verdict.verdict != "inconclusive"
