"""Decides whether an earlier verdict stands. The gate and every command ask here."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.snapshot import CONTEXT_PREFIX
from pytest_dog.capture.view import NO_PICTURES
from pytest_dog.config.judges import Judge
from pytest_dog.config.settings import Settings
from pytest_dog.core.digests import digest_of
from pytest_dog.core.record import Outcome, Source
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import AUDIT, Anchor, Evidence, Lookup, Trace, Verdict, is_dispute
from pytest_dog.graph.model import Agentic, Programmatic
from pytest_dog.judges.voting import combined, undecided
from pytest_dog.planning.setup import Setup
from pytest_dog.planning.tasks import KnownAnswer, VerifierTask
from pytest_dog.scripts.reads import Reads
from pytest_dog.store.lock import Entry, Scope, traced_scope, verdict_scope
from pytest_dog.store.verdicts import Verdicts
from pytest_dog.verifiers.question import NO_JUDGE, PROMPT_VERSION, Question

if TYPE_CHECKING:
    from pytest_dog.judges.lookups import TraceChecker

#: Gives the verdict that is kept under an anchor, if there is one.
Finder = Callable[[Anchor], Verdict | None]
_Filed = tuple[Anchor, Verdict]

#: The words of a judge's part of an anchor that need not be the same where a lock file is read.
_OF_THE_MACHINE = ("converters:", "setup:", "prompt:")


class Freshness:
    """Says whether all that a verdict's verifier read, beyond its anchor, is still the same."""

    def __init__(self, setup: Setup, documents: DocumentCache, graph: str) -> None:
        self._documents = documents
        self._reads = Reads(setup.project.root)
        self._cache, self._key = setup.cache, ("traces that held", graph, PROMPT_VERSION)
        self._held: set[str] = set()

    def changed_lookup(self, trace: Trace, question: Question) -> Lookup | None:
        """The first that has another result now. A trace is made again only once for a context."""
        left_out = question.context.left_out if question.context else ""
        key = digest_of(question.key, left_out, trace)
        if key not in self._held_before and (
            changed := self._checker.first_changed(trace, question)
        ):
            return changed
        self._held.add(key)
        return None

    def has_same_reads(self, verdict: Verdict) -> bool:
        return self._reads.unchanged(verdict.reads)

    def relocated(self, verdict: Verdict, question: Question) -> Verdict:
        """Its quotes of the context may have moved."""
        files = (each.file or "" for v in (verdict, *verdict.votes) for each in v.evidence.findings)
        quotes_context = any(file.startswith(CONTEXT_PREFIX) for file in files)
        return self._checker.relocated(verdict, question) if quotes_context else verdict

    def save(self) -> None:
        if self._held and not self._held <= self._held_before:
            self._cache.put(self._key, sorted(self._held))

    @cached_property
    def _held_before(self) -> set[str]:
        return self._cache.get(self._key, set[str]) or set()

    @cached_property
    def _checker(self) -> "TraceChecker":
        from pytest_dog.judges.lookups import TraceChecker

        return TraceChecker(self._documents)


class VerdictLookup:
    """The earlier verdicts of one run: the store's, its lock file's and any plugin's.

    Each question is looked up once, so the answers do not change while the run goes on.
    """

    def __init__(
        self,
        settings: Settings,
        entries: Sequence[Entry],
        store: Verdicts,
        plugins: Finder,
        freshness: Freshness,
    ) -> None:
        self._settings = settings
        self._store = store
        self._plugins = plugins
        self._freshness = freshness
        self._found: dict[Hashable, Outcome | None] = {}
        self._changed: dict[Hashable, Lookup] = {}
        self._entries: dict[Scope, list[Entry]] = defaultdict(list)
        self._traced: dict[Scope, list[Entry]] = defaultdict(list)
        for entry in entries:
            self._entries[entry.scope].append(entry)
            if trace := entry.answer.trace:
                self._traced[traced_scope(trace.object, entry.judgment)].append(entry)

    def standing(self, task: VerifierTask) -> Outcome | None:
        """A goal's earlier verdict, unless its judge has since got a control wrong, or may now."""
        found = self.find(task.question) if task.question else None
        if found and found.verdict and found.source != "review":
            for control in task.controls:
                answer = self.find(control.question)
                if not answer and self.changed_lookup(control.question):
                    return None
                is_later = answer and answer.verdict and answer.verdict.at > found.verdict.at
                if answer and is_later and (doubt := doubt_from(control, answer)):
                    return doubt
        return found

    def find(self, question: Question) -> Outcome | None:
        if (key := question.key) not in self._found:
            self._found[key] = self._look_up(question)
        return self._found[key]

    def changed_lookup(self, question: Question) -> Lookup | None:
        """If a verdict on this object was passed over for its trace, the lookup that differs."""
        return self._changed.get(question.key)

    def _look_up(self, question: Question) -> Outcome | None:
        """A person's entry; then a verdict on this very anchor; then one whose trace holds."""
        anchor = question.anchor
        entries = self._entries.get(verdict_scope(anchor), ())
        given = (entry.answer for entry in entries if entry.kind == "person")
        if reviews := [
            (anchor, each) for each in given if each.pictures in (None, question.pictures)
        ]:
            return _agreed(reviews, "review")
        if self._settings.rejudge:
            return None
        stored = [(anchor, verdict)] if (verdict := self._store.get(anchor)) else []
        if anchor.judge == NO_JUDGE and entries:
            # With no judge to prefer, what one said here since outranks what was recorded.
            stored = self._store.by_any_judge(anchor)
        found = self._choose(question, stored, entries)
        if not found and question.context and isinstance(question.verifier, Agentic):
            alone = question.object.digest
            traced = self._traced.get(traced_scope(alone, anchor.judgment), ())
            if anchor.judge == NO_JUDGE and traced:
                stored = self._store.by_any_judge(anchor)
                stored += self._store.traced(alone, anchor.judgment, None)
            else:
                stored = self._store.traced(alone, anchor.judgment, anchor.judge)
            found = self._choose(question, stored, traced)
            if found and found.verdict:
                return replace(found, verdict=self._freshness.relocated(found.verdict, question))
        offered = None if found or anchor.judge == NO_JUDGE else self._plugins(anchor)
        if offered and self._holds(question, anchor, offered):
            return Outcome(offered, "plugin", anchor=anchor)
        return found

    def _choose(
        self, question: Question, stored: Sequence[_Filed], entries: Sequence[Entry]
    ) -> Outcome | None:
        """A dispute; or else the newer of the store's verdict and the lock file's."""
        newest_first = sorted(
            stored, key=lambda each: (is_dispute(each[1]), each[1].at), reverse=True
        )
        own = next((each for each in newest_first if self._holds(question, *each)), None)
        if own and is_dispute(own[1]):
            return Outcome(own[1], "store", reusable=False, anchor=own[0])
        accepted = (
            (Anchor(entry.object, entry.judgment, entry.judge), entry.answer)
            for entry in entries
            if _accepts(entry, question, self._settings)
        )
        if recorded := [each for each in accepted if self._holds(question, *each)]:
            found = _agreed(recorded, "lock")
            if not (own and found.reusable and all(own[1].at > each.at for _, each in recorded)):
                return found
        return own and Outcome(own[1], "store", anchor=own[0])

    def _holds(self, question: Question, anchor: Anchor, verdict: Verdict) -> bool:
        if isinstance(question.verifier, Programmatic):
            return self._freshness.has_same_reads(verdict)
        if question.distrusts(verdict):
            return False
        is_same = anchor.object == question.anchor.object
        has_pictures = question.key != question.anchor
        if verdict.trace is None or (is_same and not has_pictures):
            return is_same
        if changed := self._freshness.changed_lookup(verdict.trace, question):
            self._changed.setdefault(question.key, changed)
        return changed is None


def _accepts(entry: Entry, question: Question, settings: Settings) -> bool:
    """Lock files travel between machines, so not all of the judge's part of an anchor counts."""
    answer, judge = entry.answer, question.judge
    if answer.conversion != question.conversion:
        return False
    if isinstance(question.verifier, Programmatic):
        return entry.kind == "script" and _code_in(entry.judge) == _code_in(question.anchor.judge)
    if entry.kind != "model" or not is_accepted(answer.by, judge, settings):
        return False
    if judge is None:
        return True
    if _sees_pictures(judge) and any(gap.endswith(NO_PICTURES) for gap in answer.gaps):
        return False
    is_own = answer.by in judge.models and _runs_users_code(judge)
    return not is_own or _code_in(entry.judge) == _code_in(question.anchor.judge)


def is_accepted(model: str, judge: Judge | None, settings: Settings) -> bool:
    """Whether a verdict that `model` recorded counts in place of the judge's own."""
    return judge is None or model in judge.models or model in settings.accept


def _code_in(identity: str) -> list[str]:
    return [word for word in identity.split() if not word.startswith(_OF_THE_MACHINE)]


def _sees_pictures(judge: Judge) -> bool:
    return all(map(_sees_pictures, judge.panel)) if judge.panel else judge.settings.images


def _runs_users_code(judge: Judge) -> bool:
    others = filter(None, (*judge.panel, judge.escalate))
    return judge.kind == "python" or any(map(_runs_users_code, others))


def _agreed(filed: list[_Filed], source: Source) -> Outcome:
    """The newest, with the findings of all, unless they disagree."""
    verdicts = [verdict for _, verdict in filed]
    anchor, newest = max(filed, key=lambda each: each[1].at)
    if len({verdict.verdict for verdict in verdicts}) > 1:
        dispute = undecided("The lock file's entries disagree", verdicts, "dispute")
        return Outcome(replace(dispute, at=newest.at), source, reusable=False, anchor=anchor)
    if len(verdicts) > 1 and not newest.merged:
        newest = replace(
            newest, evidence=combined(newest, verdicts, by="", votes=verdicts).evidence
        )
    return Outcome(newest, source, anchor=anchor)


def doubt_from(control: KnownAnswer, answer: Outcome) -> Outcome | None:
    """What a goal gets instead of a verdict, if this answer shows its judge to be unreliable."""
    if (given := answer.verdict) is None:
        return Outcome(error=answer.error)
    if given.verdict == control.expected:
        return None
    summary = (
        f"{given.by} is not believed: it said {given.verdict} to the control {control.file}, which "
        f'must {control.expected} ("{one_line(given.evidence.summary, 300)}"). Sharpen the '
        "instruction, or choose another judge."
    )
    doubted = Verdict("inconclusive", Evidence(summary), given.by, given.at)
    return Outcome(doubted, answer.source, reusable=False)


def can_be_audited(found: Outcome) -> bool:
    return found.reusable and found.source != "review"


def choose_audits(
    goals: Iterable[tuple[VerifierTask, VerdictLookup]], settings: Settings
) -> dict[Anchor, Verdict]:
    """The judges' earlier verdicts that `--dog-audit` has judged again."""
    if not settings.audit or settings.offline:
        return {}
    inherited = {
        task.question.anchor: found.verdict
        for task, earlier in goals
        if task.question and task.question.judge
        if (found := earlier.standing(task)) and found.verdict and can_be_audited(found)
    }
    number = math.ceil(round(settings.audit * len(inherited), 6))
    return dict(random.SystemRandom().sample(list(inherited.items()), number))


def audited(earlier: Verdict, fresh: Verdict) -> Verdict:
    """What stands after a verdict was judged again."""
    if fresh.verdict == earlier.verdict:
        return fresh
    return undecided("An audit disagrees with the earlier verdict", [earlier, fresh], AUDIT)


def changed_parts(before: Anchor | None, now: Anchor) -> tuple[str, ...]:
    parts = Anchor.__struct_fields__
    return tuple(part for part in parts if before and getattr(before, part) != getattr(now, part))
