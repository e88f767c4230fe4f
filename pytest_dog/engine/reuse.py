"""Which earlier verdict, if any, answers a question."""

from collections import defaultdict
from collections.abc import Sequence

from pytest_dog.config.judges import Judge
from pytest_dog.config.settings import Settings
from pytest_dog.core.record import Source
from pytest_dog.core.verdict import AUDIT, Anchor, Verdict, is_dispute
from pytest_dog.engine.outcome import Outcome
from pytest_dog.graph.model import Programmatic
from pytest_dog.judges.voting import undecided
from pytest_dog.store.lock import Entry, Scope, verdict_scope
from pytest_dog.store.verdicts import Verdicts
from pytest_dog.verifiers.question import Question


class VerdictLookup:
    """The store, and one graph's lock file."""

    def __init__(self, verdicts: Verdicts, entries: Sequence[Entry], settings: Settings) -> None:
        self._verdicts = verdicts
        self._settings = settings
        self._entries: dict[Scope, list[Entry]] = defaultdict(list)
        for entry in entries:
            self._entries[entry.scope].append(entry)

    def find(self, question: Question) -> Outcome | None:
        """A person's entry; then a dispute; then the newer of the store's and the lock's."""
        anchor = question.anchor
        entries = self._entries.get(verdict_scope(anchor), ())
        if reviews := [entry.answer for entry in entries if entry.kind == "person"]:
            return _agreed(reviews, "review")
        if self._settings.rejudge:
            return None
        stored = self._verdicts.get(anchor)
        if stored and is_dispute(stored):
            return Outcome(stored, "store", reusable=False)
        accepted = [entry.answer for entry in entries if self._accepts(entry, question)]
        if accepted:
            recorded = _agreed(accepted, "lock")
            if not (stored and recorded.reusable and stored.at > max(each.at for each in accepted)):
                return recorded
        return Outcome(stored, "store") if stored else None

    def _accepts(self, entry: Entry, question: Question) -> bool:
        if isinstance(verifier := question.verifier, Programmatic):
            imports = verifier.program and verifier.program.imports
            return entry.kind == "script" and (not imports or entry.judge == question.anchor.judge)
        judge, by = question.judge, entry.answer.by
        return entry.kind == "model" and (judge is None or is_accepted(by, judge, self._settings))


def is_accepted(model: str, judge: Judge, settings: Settings) -> bool:
    """Whether a verdict that `model` recorded counts in place of the judge's own."""
    return model in judge.models or model in settings.accept


def _agreed(verdicts: list[Verdict], source: Source) -> Outcome:
    if len({verdict.verdict for verdict in verdicts}) == 1:
        return Outcome(max(verdicts, key=lambda verdict: verdict.at), source)
    dispute = undecided("The lock file's entries disagree", verdicts, "dispute")
    return Outcome(dispute, source, reusable=False)


def audited(earlier: Verdict, fresh: Verdict) -> Verdict:
    """What stands after a verdict was judged again."""
    if fresh.verdict == earlier.verdict:
        return fresh
    return undecided("An audit disagrees with the earlier verdict", [earlier, fresh], AUDIT)


def changed_parts(before: Anchor | None, now: Anchor) -> tuple[str, ...]:
    parts = Anchor.__struct_fields__
    return tuple(part for part in parts if before and getattr(before, part) != getattr(now, part))
