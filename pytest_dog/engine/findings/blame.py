"""The blame judgment, which is shown a change and says which findings stand against it."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from difflib import unified_diff

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.quotes import squeeze
from pytest_dog.capture.snapshot import CONTEXT_PREFIX, File
from pytest_dog.core.digests import digest_of, hex_digest
from pytest_dog.core.record import Outcome
from pytest_dog.core.verdict import Finding, Verdict
from pytest_dog.engine.findings.texts import Texts
from pytest_dog.engine.reuse import VerdictLookup
from pytest_dog.formats.document import Picture
from pytest_dog.verifiers.question import Question, Supplement

_ANSWER = (
    "Do not look for other faults. Say fail, and list each finding that stands, with its number "
    'first in its note, as in "#2: ...", and with its quote. Say pass if none does.'
)
CAUSED = (
    "Do not judge the object afresh. The faults that it had before THE CHANGE have been accepted. "
    "Of the FINDINGS IN DOUBT, one stands only if the change brought it about or made it worse, as "
    "by deleting, contradicting or outdating something. One that was just as true before does "
    f"not stand. {_ANSWER}"
)
UNMENDED = (
    "Do not judge the object afresh. The FINDINGS IN DOUBT were established on an earlier version "
    "of it. Each still stands unless the object or its context now mends it, as THE CHANGE may "
    f"have done. Do not weigh again whether it was a fault. {_ANSWER}"
)
_NUMBER = re.compile(r"\W*#(\d+)")


class FileChange(Struct, frozen=True):
    """A file or part before and after. It is None on the side that does not have it."""

    name: str
    old: File | None
    new: File | None


class Blamed(Struct, frozen=True):
    """The judgment's outcome, and the places among the findings in doubt of those that stand."""

    outcome: Outcome
    standing: frozenset[int]


def ask_blame(
    question: Question,
    verdict: Verdict,
    task: str,
    doubts: Sequence[Finding],
    changes: Sequence[FileChange] | None,
    texts: Texts,
    earlier: VerdictLookup,
) -> Generator[list[Question], list[Outcome], Blamed]:
    """Unless the judgment clears a finding, it stands. `changes` is None if they are not known."""
    blame = _pose(question, verdict, task, doubts, changes, texts)
    outcome = earlier.find(blame) or (yield [blame])[0]
    return Blamed(outcome, _standing(doubts, outcome.verdict))


def context_changes(
    changes: Iterable[FileChange],
    verdicts: Sequence[Verdict],
    looked_up: Iterable[str],
    texts: Texts,
) -> list[FileChange]:
    """Of a context that was only looked up in, the changes that the lookups could have met."""
    if not all(map(_was_looked_up, verdicts)):
        return list(changes)
    traces = [verdict.trace for verdict in verdicts if verdict.trace]
    names = {*looked_up, *(name for trace in traces for name in trace.files)}
    lookups = (lookup for trace in traces for lookup in trace.lookups)
    # A search that finds nothing now names no file, but would have found something before.
    sought = {str(each.arguments["text"]).lower() for each in lookups if "text" in each.arguments}

    def was_met(change: FileChange) -> bool:
        old = texts.text((change.old,)).text.lower() if change.old else ""
        return change.name in names or any(text in old for text in sought)

    return list(filter(was_met, changes))


def context_name(file: File) -> str:
    return CONTEXT_PREFIX + file.name


def _was_looked_up(verdict: Verdict) -> bool:
    trace = verdict.trace
    return trace is not None and all(each.tool != "whole_context" for each in trace.lookups)


def _pose(
    question: Question,
    verdict: Verdict,
    task: str,
    doubts: Sequence[Finding],
    changes: Sequence[FileChange] | None,
    texts: Texts,
) -> Question:
    listed = "\n".join(_described(number, each) for number, each in enumerate(doubts, 1))
    diff = "\n".join(line for change in changes or () for line in _diff(change, texts))
    unknown = "It is not known." if changes is None else "No text has changed."
    pictures = tuple(each for change in changes or () for each in _old_pictures(change, texts))
    blocks = ("FINDINGS IN DOUBT", listed), ("THE CHANGE", diff or unknown)
    # Without a context that was only looked up in, the answer outlasts other changes to that.
    context = None if _was_looked_up(verdict) else question.context
    blame = question.about(question.object, context)
    shown = digest_of(task, blocks, [hex_digest(picture.data) for picture in pictures])
    anchor = replace(blame.anchor, judgment=f"{blame.anchor.judgment} blame:{shown[-32:]}")
    return replace(blame, anchor=anchor, supplement=Supplement(task, blocks, pictures))


def _described(number: int, finding: Finding) -> str:
    quote = f'\n   in {finding.place}: "{finding.quote}"' if finding.quote else ""
    return f"#{number}: {finding.note}{quote}"


def _diff(change: FileChange, texts: Texts) -> Iterator[str]:
    old, new = (texts.text((f,)).lines_of(0) if f else [] for f in (change.old, change.new))
    return unified_diff(old, new, f"{change.name} before", f"{change.name} now", lineterm="")


def _old_pictures(change: FileChange, texts: Texts) -> Iterator[Picture]:
    """The object's own picture is shown anyway."""
    if change.old and change.old.page:
        for picture in texts.documents.document(change.old).pages[0].pictures:
            yield replace(picture, label=f"Before the change: {picture.label}")


def _standing(doubts: Sequence[Finding], answer: Verdict | None) -> frozenset[int]:
    every = frozenset(range(len(doubts)))
    if answer is None or answer.verdict == "inconclusive":
        return every
    if answer.verdict == "pass":
        return frozenset()
    quotes = [squeeze(doubt.quote or "") for doubt in doubts]
    standing: set[int] = set()
    for finding in answer.evidence.findings or (Finding(),):
        number, quote = _NUMBER.match(finding.note), squeeze(finding.quote or "")
        numbered = every & {int(number[1]) - 1} if number else frozenset()
        quoted = {
            n for n in every if quote and quotes[n] and (quote in quotes[n] or quotes[n] in quote)
        }
        standing |= numbered or quoted or {n for n in every if not (quote or quotes[n])} or every
    return frozenset(standing)
