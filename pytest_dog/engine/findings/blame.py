"""The blame judgment, which is shown a change and says which findings stand against it."""

import re
from collections.abc import Generator, Sequence
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.capturer import snapshot_of
from pytest_dog.capture.originals import file_of
from pytest_dog.capture.snapshot import CONTEXT_PREFIX, Snapshot
from pytest_dog.core.digests import digest_of, hex_digest
from pytest_dog.core.record import Excuses, Outcome
from pytest_dog.core.verdict import Evidence, Finding, Verdict
from pytest_dog.engine.findings.contexts import FileChange, was_looked_up
from pytest_dog.engine.findings.showing import ChangeView
from pytest_dog.engine.findings.texts import Numbered, Texts, findings_of, quote_alike
from pytest_dog.engine.reuse import VerdictLookup
from pytest_dog.verifiers.question import Question, Supplement

T = TypeVar("T")
#: Yields questions that no earlier verdict answers, and is sent their outcomes.
Asking = Generator[list[Question], list[Outcome], T]

_ANSWER = (
    'Say pass if none stands. Else say fail, and list only those that do, each as a note "#2: why".'
)
CAUSED = (
    "Do not judge the object afresh: its faults before THE CHANGE are accepted. A FINDING IN DOUBT "
    "stands only if the change brought it about or made it worse, as by deleting, contradicting or "
    f"outdating something, and not if it was just as true before. {_ANSWER}"
)
UNMENDED = (
    "Do not judge the object afresh. The FINDINGS IN DOUBT were established on an earlier version; "
    "do not weigh them again. Each stands unless the object or its context now mends it, as THE "
    f"CHANGE may have done. {_ANSWER}"
)
_SET_ASIDE = (
    " THE CHANGE is too long to show whole. Its other edits are in the CONTEXT, as diffs. Before "
    "you clear a finding, look there for what it is about."
)
_WHICH_STAND = "which findings stand against this change"
_NUMBERS = re.compile(r"(?:(?:[^\w#]|and)*#\d+)+")


class Blamed(Struct, frozen=True):
    """The judgment's outcome, and the numbers of the findings in doubt that stand."""

    outcome: Outcome
    standing: frozenset[int]

    @property
    def is_decided(self) -> bool:
        verdict = self.outcome.verdict
        return verdict is not None and verdict.verdict != "inconclusive"

    def undecided(self, outcome: Outcome) -> Outcome:
        """What a goal gets whose answer turns on this judgment, if that is not decided."""
        answer, verdict = self.outcome.verdict, outcome.verdict
        if answer is None or verdict is None:
            hindrance = f"A judge must say {_WHICH_STAND}. {self.outcome.error}"
            return replace(outcome, excuses=Excuses(hindrance=hindrance))
        summary = f"It cannot be told {_WHICH_STAND}: {answer.evidence.summary}"
        evidence = Evidence(summary, verdict.evidence.findings)
        verdict = replace(verdict, verdict="inconclusive", evidence=evidence)
        return replace(outcome, verdict=verdict, reusable=False, amended=False)


class Blamer:
    """Poses blame judgments. One that has been given before is not asked again."""

    def __init__(self, texts: Texts, earlier: VerdictLookup) -> None:
        self._blobs = texts.blobs
        self._view = ChangeView(texts)
        self._earlier = earlier

    def ask(
        self,
        question: Question,
        verdict: Verdict,
        task: str,
        doubts: Numbered,
        changes: Sequence[FileChange] | None,
    ) -> Asking[Blamed]:
        """Unless the judgment clears a finding, it stands. `changes` is None if unknown."""
        findings = list(doubts.values())
        blame = self._pose(question, verdict, task, findings, changes)
        outcome = self._earlier.find(blame) or (yield [blame])[0]
        places = _standing(findings, outcome.verdict)
        return Blamed(outcome, frozenset(n for place, n in enumerate(doubts) if place in places))

    def _pose(
        self,
        question: Question,
        verdict: Verdict,
        task: str,
        doubts: Sequence[Finding],
        changes: Sequence[FileChange] | None,
    ) -> Question:
        diff = self._view.diff(changes or ())
        listed = "\n".join(_described(number, each) for number, each in enumerate(doubts, 1))
        no_diff = "It is not known." if changes is None else "No text has changed."
        blocks = ("FINDINGS IN DOUBT", listed), ("THE CHANGE", diff.shown or no_diff)
        pictures = tuple(self._view.old_pictures(changes or ()))
        context = question.context if _needs_context(verdict, changes) else None
        blame = question.about(question.object, context)
        shown: list[object] = [task, blocks, [hex_digest(each.data) for each in pictures]]
        if diff.set_aside:
            task, context = task + _SET_ASIDE, self._folder_of(diff.set_aside)
            shown.append(context.digest)
        judgment = f"{blame.anchor.judgment} blame:{digest_of(*shown)[-32:]}"
        anchor = replace(blame.anchor, judgment=judgment)
        supplement = Supplement(task, blocks, pictures, must_consult=bool(diff.set_aside))
        return replace(blame, anchor=anchor, context=context, supplement=supplement)

    def _folder_of(self, texts: dict[str, str]) -> Snapshot:
        files = []
        for name, text in texts.items():
            files.append(file := file_of(name, name, data := text.encode()))
            self._blobs.put(file.blob, data)
        return snapshot_of("folder", files, "model")


def _needs_context(verdict: Verdict, changes: Sequence[FileChange] | None) -> bool:
    """It helps to read the diff of a context that is shown, and stands in for an unknown diff."""
    if changes is None:
        return True
    is_changed = any(each.name.startswith(CONTEXT_PREFIX) for each in changes)
    return is_changed and not was_looked_up(verdict)


def _described(number: int, finding: Finding) -> str:
    quote = f'\n   in {finding.place}: "{finding.quote}"' if finding.quote else ""
    return f"#{number}: {finding.note}{quote}"


def _standing(doubts: Sequence[Finding], answer: Verdict | None) -> set[int]:
    """A finding of the answer that is none of those in doubt upholds them all."""
    every = set(range(len(doubts)))
    if answer is None or answer.verdict == "inconclusive":
        return every
    meant = (_numbered(each) & every or _quoted(each, doubts) for each in findings_of(answer))
    return {place for places in meant for place in places or every}


def _numbered(finding: Finding) -> set[int]:
    start = _NUMBERS.match(finding.note)
    return {int(number) - 1 for number in re.findall(r"\d{1,6}", start[0])} if start else set()


def _quoted(finding: Finding, doubts: Sequence[Finding]) -> set[int]:
    return {place for place, doubt in enumerate(doubts) if quote_alike(finding, doubt)}
