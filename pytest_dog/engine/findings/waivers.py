"""Waivers. Each dismisses one occurrence of a quote, which it knows by the text around that."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import eq

from pytest_dog.capture.quotes import squeeze
from pytest_dog.capture.snapshot import place_findings
from pytest_dog.changes.passages import Span, Text, overlap
from pytest_dog.core.verdict import Evidence, Finding, Verdict, now
from pytest_dog.engine.findings.texts import Texts
from pytest_dog.store.lock import FORMAT_VERSION, Entry
from pytest_dog.verifiers.question import Question

_AROUND = 40
#: A quote and the text around it must agree in this many characters beyond the quote's own.
_LEAST_AGREEMENT = 8


class Waivers:
    """A lock file's waivers. They outlast edits to other text, but not to the instruction."""

    def __init__(self, entries: Iterable[Entry], texts: Texts) -> None:
        self._texts = texts
        self._entries: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
        for entry in entries:
            if entry.kind == "waiver" and entry.answer.evidence.findings:
                name = texts.own_name(entry.object)
                # One whose file is gone may follow its passage to another.
                is_loose = entry.around is not None and texts.is_gone(name)
                self._entries[entry.judgment]["" if is_loose else name].append(entry)

    def of(
        self, standard: str, question: Question, findings: Sequence[Finding]
    ) -> dict[int, Verdict]:
        """By their numbers, the findings that are waived, each with its waiver."""
        if not (findings and (entries := self._entries.get(standard))):
            return {}
        placed = place_findings(Evidence("", tuple(findings)), question.object, question.context)
        names = [self._texts.own_name(finding.file or "") for finding in placed.findings]
        waived: dict[int, Verdict] = {}
        elsewhere = set(range(len(findings)))
        for file in question.object.files:
            parts, index = self._texts.siblings(question, file)
            spans = self._texts.spans(parts, index, file.name, findings)
            elsewhere -= spans.keys()
            for name in sorted({"", *(names[number] for number in spans)}) if spans else ():
                own = {n: span for n, span in spans.items() if name in ("", names[n])}
                for entry in entries.get(name, ()):
                    passage = _passage(entry, self._texts.text(parts), own.values())
                    waived |= {n: entry.answer for n, s in own.items() if overlap(s, passage)}
        # What a context or another file holds is known only by its quote.
        for entry in (
            e for name in sorted({names[n] for n in elsewhere}) for e in entries.get(name, ())
        ):
            same = (
                n
                for n in sorted(elsewhere - waived.keys())
                if _is_same(entry, names[n], findings[n], self._texts)
            )
            waived |= dict.fromkeys([*same][:1], entry.answer)
        return waived


def waiver_entry(
    goal: str, standard: str, finding: Finding, around: tuple[str, str] | None, by: str, reason: str
) -> Entry:
    answer = Verdict("pass", Evidence(reason, (Finding(finding.note, finding.quote),)), by, now())
    return Entry(
        goal=goal,
        kind="waiver",
        object=finding.file or "",
        judgment=standard,
        answer=answer,
        around=around,
        format=FORMAT_VERSION,
    )


def surroundings(
    question: Question, findings: Sequence[Finding], number: int, texts: Texts
) -> tuple[str, str] | None:
    """The text around one of a verdict's findings, if that is in the object."""
    for file in question.object.files:
        parts, index = texts.siblings(question, file)
        if span := texts.spans(parts, index, file.name, findings).get(number):
            return _around(texts.text(parts), span)
    return None


def _is_same(entry: Entry, name: str, finding: Finding, texts: Texts) -> bool:
    quote = squeeze(finding.quote or "")
    return bool(quote) and (texts.own_name(entry.object), squeeze(_quote(entry))) == (name, quote)


def _quote(entry: Entry) -> str:
    return entry.answer.evidence.findings[0].quote or ""


def _passage(entry: Entry, text: Text, found: Iterable[Span]) -> Span | None:
    occurrences = text.occurrences(_quote(entry))
    if entry.around is None:
        # Format 1 kept no place, so it is the first that a finding quotes exactly.
        return min(set(occurrences).intersection(found), default=None)
    before, after = entry.around

    def agreement(span: Span) -> int:
        now_before, now_after = _around(text, span)
        return _common(before[::-1], now_before[::-1]) + _common(after, now_after)

    best = max(occurrences, key=agreement, default=None)
    is_distinctive = len(squeeze(_quote(entry))) >= _AROUND
    needed = 0 if is_distinctive else min(_LEAST_AGREEMENT, len(before) + len(after))
    return best if best and agreement(best) >= needed else None


def _common(one: str, other: str) -> int:
    """The length of the start that they share."""
    return sum(takewhile(bool, map(eq, one, other)))


def _around(text: Text, span: Span) -> tuple[str, str]:
    before = text.text[max(0, span[0] - 4 * _AROUND) : span[0]]
    after = text.text[span[1] : span[1] + 4 * _AROUND]
    return squeeze(before)[-_AROUND:], squeeze(after)[:_AROUND]
