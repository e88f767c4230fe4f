"""Waivers. Each dismisses one occurrence of a quote, which it knows by the text around that."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import cache
from itertools import filterfalse
from posixpath import basename

from pytest_dog.capture.quotes import squeeze
from pytest_dog.changes.alignment import WORD
from pytest_dog.changes.diffs import same_start
from pytest_dog.changes.lines import Span
from pytest_dog.changes.passages import Text, overlap
from pytest_dog.core.verdict import Evidence, Finding, Verdict, now
from pytest_dog.engine.findings.texts import (
    Numbered,
    TextPart,
    Texts,
    by_file,
    in_project,
    is_judged,
)
from pytest_dog.graph.model import Graph, written_id
from pytest_dog.planning.lock_keys import standard_of_goal
from pytest_dog.store.lock import FORMAT_VERSION, Entry, Occurrence
from pytest_dog.verifiers.question import Question

_WORDS_AROUND = 8
_CHARACTERS_AROUND = 240
_BREAK = "¶"
_WORD_OR_BREAK = re.compile(rf"(\n\s*\n)|{WORD}|\w")
#: A quote of this length does not recur by chance, so it needs no words around it.
_DISTINCTIVE = 40


class Waivers:
    """A lock file's waivers. They outlast edits to other text, but not to the instruction."""

    def __init__(self, entries: Iterable[Entry], graph: Graph, texts: Texts) -> None:
        self._graph = graph
        self._texts = texts
        self._passage = cache(_passage)
        self._squeezed = cache(lambda text: squeeze(text.text))
        #: By standard, then by file.
        self._entries: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
        self._followed: set[tuple[str, str]] = set()
        for entry in entries:
            if entry.kind == "waiver" and entry.quote:
                self._entries[entry.judgment][texts.own_name(entry.object)].append(entry)

    def of(self, id: str, question: Question, findings: Sequence[Finding]) -> dict[int, Verdict]:
        """By their numbers, the findings that are waived, each with its waiver."""
        if not (findings and (entries := self._by_file(id, question))):
            return {}
        placed = in_project(Evidence("", tuple(findings)), question).findings
        names = [self._texts.own_name(finding.file or "") for finding in placed]
        candidates = {number: name for number, name in enumerate(names) if name in entries}
        waived: dict[int, Verdict] = {}
        for part, spans in self._passages(question, findings, candidates.keys()):
            # A page's findings may be in the files that it includes.
            for name in sorted({candidates.pop(n) for n in spans if n in candidates}):
                there = {number: span for number, span in spans.items() if names[number] == name}
                waived |= self._in_part(id, question, entries[name], part, there)
        for name in set(candidates.values()):
            there_too = {n: findings[n] for n in candidates if candidates[n] == name}
            waived |= _outside_object(id, entries[name], there_too)
        return dict(sorted(waived.items()))

    def _passages(
        self, question: Question, findings: Sequence[Finding], wanted: Set[int]
    ) -> Iterator[tuple[TextPart, dict[int, Span]]]:
        """Each of the object's files that has a wanted finding, with the passages of all in it."""
        grouped = by_file(findings)
        for file in question.object.files:
            if not wanted.isdisjoint(own := grouped[file.name]):
                part = self._texts.part(question, file)
                yield part, part.spans(own)

    def _in_part(
        self,
        id: str,
        question: Question,
        entries: list[Entry],
        part: TextPart,
        spans: dict[int, Span],
    ) -> dict[int, Verdict]:
        waived: dict[int, Verdict] = {}
        # One that knows its place goes first, since the others take any occurrence.
        for entry in sorted(entries, key=lambda each: each.occurrence is None):
            left = {number: span for number, span in spans.items() if number not in waived}
            if entry.occurrence is None:
                passage = _first_quoted(entry, id, part, left)
            else:
                passage = self._passage(entry.quote, entry.occurrence, part.text)
            numbers = _same_as(passage, left)
            if is_judged(question) and numbers and _has_multiplied(entry, entries, part.text):
                numbers = {n for n in numbers if not _may_mean_another(spans[n], part, spans)}
            waived |= dict.fromkeys(numbers, entry.answer)
        return waived

    def _by_file(self, id: str, question: Question) -> dict[str, list[Entry]]:
        """Those of the goal's standard. A waiver whose file is gone moves to another."""
        standard = standard_of_goal(self._graph.goals[id])
        entries = self._entries.get(standard, {})
        if entries and (key := (written_id(id), standard)) not in self._followed:
            self._followed.add(key)
            for name in list(filter(self._texts.is_gone, entries)):
                files = self._texts.files_of_goal(id, question)
                for entry in entries.pop(name):
                    path = self._new_file(entry, files)
                    entries[self._texts.own_name(path) if path else name].append(entry)
        return entries

    def _new_file(self, entry: Entry, files: dict[str, Text]) -> str | None:
        """It must have the quote with the same word on both sides."""
        if entry.occurrence is None:
            return None
        quote, best = squeeze(entry.quote), dict[tuple[int, bool], str]()
        for path, text in files.items():
            for span in text.occurrences(entry.quote) if quote in self._squeezed(text) else ():
                if all(sides := _agreement(entry.occurrence, text, span)):
                    best.setdefault((sum(sides), basename(path) == basename(entry.object)), path)
        return best[max(best)] if best else None


def waiver_entry(
    goal: str, standard: str, finding: Finding, occurrence: Occurrence | None, by: str, reason: str
) -> Entry:
    answer = Verdict("pass", Evidence(reason, (Finding(finding.note, finding.quote),)), by, now())
    return Entry(
        goal=goal,
        kind="waiver",
        object=finding.file or "",
        judgment=standard,
        answer=answer,
        occurrence=occurrence,
        format=FORMAT_VERSION,
    )


def with_waiver(entries: Iterable[Entry], waiver: Entry) -> list[Entry]:
    """It takes the place of one for the same quote that was given under another instruction."""

    def subject(entry: Entry) -> tuple[str, str, str]:
        return written_id(entry.goal), entry.object, squeeze(entry.quote)

    def is_renewed(entry: Entry) -> bool:
        is_other = entry.kind == "waiver" and entry.judgment != waiver.judgment
        return is_other and subject(entry) == subject(waiver)

    return [*filterfalse(is_renewed, entries), waiver]


def occurrence_of(
    question: Question, findings: Sequence[Finding], number: int, texts: Texts
) -> Occurrence | None:
    """Of one of a verdict's findings, if its quote is in the object."""
    finding = findings[number]
    for file in question.object.files:
        if file.name == finding.file:
            part = texts.part(question, file)
            if span := part.spans(by_file(findings)[file.name]).get(number):
                before, after = _around(part.text, span)
                count = len(part.text.occurrences(finding.quote or ""))
                return Occurrence(" ".join(reversed(before)), " ".join(after), count)
    return None


def _outside_object(id: str, entries: Iterable[Entry], findings: Numbered) -> dict[int, Verdict]:
    """Such a quote is known only by its words, and by the file that was judged."""
    waived: dict[int, Verdict] = {}
    for entry in (each for each in entries if _file_in(each.goal) == _file_in(id)):
        quote = squeeze(entry.quote)
        same = [n for n, each in findings.items() if quote and squeeze(each.quote or "") == quote]
        if left := [number for number in same if number not in waived]:
            waived[left[0]] = entry.answer
    return waived


def _file_in(id: str) -> str:
    return id.partition("[")[2].partition("#")[0].removesuffix("]")


def _passage(quote: str, occurrence: Occurrence, text: Text) -> Span | None:
    """The occurrence with most of the same words around it. It needs the nearest on one side."""
    spans = text.occurrences(quote)
    if len(squeeze(quote)) < _DISTINCTIVE:
        spans = [span for span in spans if _has_a_neighbour(occurrence, text, span)]
    return max(spans, key=lambda span: sum(_agreement(occurrence, text, span)), default=None)


def _has_a_neighbour(occurrence: Occurrence, text: Text, span: Span) -> bool:
    """Every paragraph starts and ends with a break, so one counts only where there is no word."""
    sides = list(zip(_around(text, span), _agreement(occurrence, text, span), strict=True))
    kept = {word for words, same in sides for word in words[:same]}
    is_paragraph = all(words[0] == _BREAK for words, _ in sides)
    is_still_first = occurrence.before == _BREAK and sides[0][0] == [_BREAK]
    return is_still_first or bool(kept if is_paragraph else kept - {_BREAK})


def _same_as(passage: Span | None, spans: Mapping[int, Span]) -> set[int]:
    """The findings that are the one at `passage`: the closest, and others that overlap both."""
    near = {number: span for number, span in spans.items() if overlap(span, passage)}
    if not (near and passage):
        return set()
    closest = min(near.values(), key=lambda s: abs(s[0] - passage[0]) + abs(s[1] - passage[1]))
    return {number for number, span in near.items() if overlap(span, closest)}


def _first_quoted(entry: Entry, id: str, part: TextPart, spans: dict[int, Span]) -> Span | None:
    """Format 1 kept no place. If several parts have the quote, it is in that of its own goal."""
    occurrences = part.text.occurrences(entry.quote)
    if entry.goal != id and any(part.text.part_at(start) != part.index for start, _ in occurrences):
        return None
    return min(set(occurrences).intersection(spans.values()), default=None)


def _has_multiplied(entry: Entry, entries: Iterable[Entry], text: Text) -> bool:
    """Whether the file has its quote more often than when that was last waived."""
    same = (each for each in entries if squeeze(each.quote) == squeeze(entry.quote))
    counts = [each.occurrence.of for each in same if each.occurrence]
    return bool(counts) and len(text.occurrences(entry.quote)) > max(counts)


def _may_mean_another(span: Span, part: TextPart, spans: dict[int, Span]) -> bool:
    return bool(part.unclaimed(part.text.text[slice(*span)], spans.values()))


def _agreement(occurrence: Occurrence, text: Text, span: Span) -> tuple[int, int]:
    """How many words before and after `span` are those of the occurrence."""
    before, after = _around(text, span)
    was_before, was_after = occurrence.before.split()[::-1], occurrence.after.split()
    return same_start(was_before, before), same_start(was_after, after)


def _around(text: Text, span: Span) -> tuple[list[str], list[str]]:
    """The words and paragraph breaks on each side, the nearest first."""
    start, end = span
    before = _words("\n\n" + text.text[max(0, start - _CHARACTERS_AROUND) : start])
    after = _words(text.text[end : end + _CHARACTERS_AROUND] + "\n\n")
    return before[::-1][:_WORDS_AROUND], after[:_WORDS_AROUND]


def _words(text: str) -> list[str]:
    return [_BREAK if found[1] else found[0] for found in _WORD_OR_BREAK.finditer(text)]
