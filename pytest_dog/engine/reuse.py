"""Decides whether an earlier verdict stands. The gate and every command ask here."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from pytest_dog.config.judges import Judge
from pytest_dog.config.settings import Settings
from pytest_dog.core.record import Outcome, Source
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import AUDIT, Anchor, Evidence, Verdict, is_dispute
from pytest_dog.graph.model import Programmatic
from pytest_dog.judges.voting import undecided
from pytest_dog.planning.tasks import KnownAnswer, Task
from pytest_dog.store.lock import Entry, Scope, verdict_scope
from pytest_dog.verifiers.question import NO_JUDGE, Question

#: Gives the verdict that is kept under an anchor, if there is one.
Finder = Callable[[Anchor], Verdict | None]


class VerdictLookup:
    """The earlier verdicts of one run: the store's, its lock file's and any plugin's.

    Each anchor is looked up once, so the answers do not change while the run goes on.
    """

    def __init__(
        self, settings: Settings, entries: Sequence[Entry], store: Finder, plugins: Finder
    ) -> None:
        self._settings = settings
        self._store = store
        self._plugins = plugins
        self._found: dict[Anchor, Outcome | None] = {}
        self._entries: dict[Scope, list[Entry]] = defaultdict(list)
        for entry in entries:
            self._entries[entry.scope].append(entry)

    def standing(self, task: Task) -> Outcome | None:
        """A goal's earlier verdict, unless its judge has since got a control wrong."""
        found = self.find(task.question) if task.question else None
        if found and found.verdict and found.source != "review":
            for control in task.controls:
                answer = self.find(control.question)
                is_later = answer and answer.verdict and answer.verdict.at > found.verdict.at
                if answer and is_later and (doubt := doubt_from(control, answer)):
                    return doubt
        return found

    def find(self, question: Question) -> Outcome | None:
        if question.anchor not in self._found:
            self._found[question.anchor] = self._look_up(question)
        return self._found[question.anchor]

    def _look_up(self, question: Question) -> Outcome | None:
        """A person's entry; a dispute; the newer of the store's and the lock's; a plugin's."""
        anchor = question.anchor
        entries = self._entries.get(verdict_scope(anchor), ())
        if reviews := [entry.answer for entry in entries if entry.kind == "person"]:
            return _agreed(reviews, "review")
        if self._settings.rejudge:
            return None
        stored = self._store(anchor)
        if stored and is_dispute(stored):
            return Outcome(stored, "store", reusable=False)
        accepted = [entry.answer for entry in entries if self._accepts(entry, question)]
        if accepted:
            recorded = _agreed(accepted, "lock")
            if not (stored and recorded.reusable and stored.at > max(each.at for each in accepted)):
                return recorded
        if stored:
            return Outcome(stored, "store")
        offered = self._plugins(anchor) if anchor.judge != NO_JUDGE else None
        return Outcome(offered, "plugin") if offered else None

    def _accepts(self, entry: Entry, question: Question) -> bool:
        if isinstance(verifier := question.verifier, Programmatic):
            imports = verifier.program and verifier.program.imports
            return entry.kind == "script" and (not imports or entry.judge == question.anchor.judge)
        return entry.kind == "model" and is_accepted(
            entry.answer.by, question.judge, self._settings
        )


def is_accepted(model: str, judge: Judge | None, settings: Settings) -> bool:
    """Whether a verdict that `model` recorded counts in place of the judge's own."""
    return judge is None or model in judge.models or model in settings.accept


def _agreed(verdicts: list[Verdict], source: Source) -> Outcome:
    if len({verdict.verdict for verdict in verdicts}) == 1:
        return Outcome(max(verdicts, key=lambda verdict: verdict.at), source)
    dispute = undecided("The lock file's entries disagree", verdicts, "dispute")
    return Outcome(dispute, source, reusable=False)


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
    goals: Iterable[tuple[Task, VerdictLookup]], settings: Settings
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
