"""Sorts a judge's findings by what the goal's baseline accepted."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from pytest_dog.capture.quotes import squeeze
from pytest_dog.changes.lines import Span
from pytest_dog.changes.passages import overlap
from pytest_dog.core.verdict import KNOWN, Finding
from pytest_dog.engine.findings.coverage import Coverage
from pytest_dog.engine.findings.lineage import Descent, Trail, has_passage
from pytest_dog.engine.findings.texts import Numbered, by_file, is_in_context, take

#: A finding is in text written since, is a recorded one, or is neither.
Age = Literal["new", "known", "in doubt"]


def ages_of(findings: Sequence[Finding], coverage: Coverage) -> list[Age]:
    if coverage.is_unchanged:
        return ["known"] * len(findings)
    ages: dict[int, Age] = {}
    grouped = by_file(findings)
    for file in coverage.question.object.files:
        if (own := grouped.get(file.name)) and coverage.covers(file):
            ages |= _ages_of_passages(own, coverage.descent(file))
        elif own:
            ages |= dict.fromkeys(own, "new")
    rest = {number: each for number, each in enumerate(findings) if number not in ages}
    ages |= _ages_without_passage(rest, coverage) if rest else {}
    known = {number: findings[number] for number, age in ages.items() if age == "known"}
    ages |= dict.fromkeys(_in_other_files(known, grouped, coverage), "in doubt")
    # A carried finding that was known stays so, until a fresh reading makes it again.
    return [
        "known" if ages[number] == "in doubt" and finding.label == KNOWN else ages[number]
        for number, finding in enumerate(findings)
    ]


def _ages_of_passages(findings: Numbered, descent: Descent) -> dict[int, Age]:
    spans = descent.part.spans(findings)
    recorded = _recorded(findings, spans, descent.kept)
    fresh = [span for number, span in spans.items() if findings[number].label != KNOWN]

    def age(number: int, span: Span) -> Age:
        if number in recorded:
            # The judge may mean new text that its quote reaches into, or that repeats the quote.
            is_repeated = descent.new_occurrence(findings[number].quote, spans.values())
            return "known" if descent.is_old(span) and not is_repeated else "in doubt"
        may_be_recorded = any(overlap(span, trail.span) for trail in descent.kept)
        # A judge gives no line, so it may mean old text that has the same quote.
        others = descent.part.unclaimed(findings[number].quote or "", fresh)
        may_be_old = descent.has_old_words(span) or any(map(descent.is_old, others))
        return "in doubt" if may_be_recorded or may_be_old else "new"

    return {number: age(number, span) for number, span in spans.items()}


def _recorded(findings: Numbered, spans: dict[int, Span], trails: list[Trail]) -> set[int]:
    """Each recorded finding is one present one. Where more overlap it, none is sure to be it."""
    left = Counter((trail.span, trail.finding.note) for trail in trails)
    same = take(left, {number: (span, findings[number].note) for number, span in spans.items()})
    passages = [passage for passage, _ in left.elements()]
    others = {number: span for number, span in spans.items() if number not in same}

    def is_matched(span: Span) -> bool:
        near = [passage for passage in passages if overlap(span, passage)]
        rivals = [each for each in others.values() if any(overlap(each, p) for p in near)]
        return 0 < len(rivals) <= len(near)

    return same | {number for number, span in others.items() if is_matched(span)}


def _ages_without_passage(findings: Numbered, coverage: Coverage) -> dict[int, Age]:
    """One is recorded if it quotes the same context, or says the same of the same object."""

    def gist(finding: Finding) -> str:
        return squeeze(finding.quote or finding.note)

    recorded = Counter(gist(each) for each in coverage.recorded() if not has_passage(each))
    comparable = {n: gist(f) for n, f in findings.items() if f.quote or coverage.is_object_same}
    known = take(recorded, comparable)
    other: Age = "in doubt" if coverage.records else "new"
    return {number: "known" if number in known else other for number in findings}


def _in_other_files(
    findings: Numbered, every: dict[str | None, Numbered], coverage: Coverage
) -> Numbered:
    """A judge need not name the file. Those whose quote is in another's new text, moved there."""
    moved = {}
    for file in coverage.changed_files() if coverage.question.object.kind == "folder" else ():
        descent = coverage.descent(file) if coverage.covers(file) else None
        part = descent.part if descent else coverage.part(file)
        claimed = part.spans(every.get(file.name, {})).values()
        for number, finding in findings.items():
            if finding.quote and finding.file != file.name and not is_in_context(finding):
                spans = part.unclaimed(finding.quote, claimed)
                if new := [span for span in spans if not (descent and descent.is_old(span))]:
                    moved[number] = part.text.placed(replace(finding, file=file.name), new[0])
    return moved


def at_new_occurrences(findings: Sequence[Finding], coverage: Coverage) -> Numbered:
    """The findings in old text whose quotes new text has too, each moved there.

    A judge gives no line, so its finding is at the quote's first occurrence.
    """
    moved, old, grouped = {}, {}, by_file(findings)
    for file in filter(coverage.covers, coverage.question.object.files):
        if own := grouped.get(file.name):
            descent = coverage.descent(file)
            spans = descent.part.spans(own)
            for number, span in spans.items():
                if descent.is_old(span):
                    old[number] = own[number]
                    if new := descent.new_occurrence(own[number].quote, spans.values()):
                        moved[number] = descent.part.text.placed(own[number], new)
    return _in_other_files(old, grouped, coverage) | moved
