"""Where the findings on an earlier version of a file are in the present one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, filterfalse

from msgspec import Struct

from pytest_dog.capture.snapshot import File
from pytest_dog.changes.lines import Span
from pytest_dog.changes.passages import Ancestor, Edit
from pytest_dog.core.verdict import Finding
from pytest_dog.engine.findings.texts import TextPart


def has_passage(recorded: Finding) -> bool:
    """Apart from its verdict, a finding names a file only if that is not its own."""
    return bool(recorded.quote or recorded.line) and recorded.file is None


class Trail(Struct, frozen=True):
    """An earlier finding, and what has become of its passage."""

    finding: Finding
    #: The earlier part that it was in.
    origin: int
    had_passage: bool
    #: Where its passage is now. None if that has been touched.
    span: Span | None


class Lineage:
    """An edit of a file's parts, with the findings of each earlier one as they were recorded."""

    def __init__(self, edit: Edit, findings: Mapping[int, Sequence[Finding]]) -> None:
        self.edit = edit
        self._findings = findings

    @cached_property
    def by_origin(self) -> dict[int, list[Trail]]:
        return {origin: self._trails(origin) for origin in self._findings}

    @cached_property
    def by_destination(self) -> dict[int, list[Trail]]:
        found = defaultdict(list)
        for trail in chain.from_iterable(self.by_origin.values()):
            if trail.span:
                found[self.edit.new.part_at(trail.span[0])].append(trail)
        return found

    def _trails(self, origin: int) -> list[Trail]:
        findings = self._findings[origin]
        placed = {number: each for number, each in enumerate(findings) if has_passage(each)}
        spans = TextPart(self.edit.old, origin).spans(placed)
        return [
            Trail(finding, origin, number in spans, self.edit.forward(spans.get(number)))
            for number, finding in enumerate(findings)
        ]


class Descent(Struct, frozen=True):
    """One present part in its lineage."""

    lineage: Lineage
    index: int

    @property
    def part(self) -> TextPart:
        return TextPart(self.lineage.edit.new, self.index)

    @property
    def ancestor(self) -> Ancestor | None:
        return self.lineage.edit.ancestor(self.index)

    @property
    def before(self) -> File | None:
        ancestor = self.ancestor
        return self.lineage.edit.old.parts[ancestor.part] if ancestor else None

    @property
    def kept(self) -> list[Trail]:
        """The earlier findings whose passages are here, untouched."""
        return self.lineage.by_destination[self.index]

    @property
    def touched(self) -> list[Finding]:
        """The inherited findings whose passages have been edited."""
        return [each.finding for each in self._inherited if each.had_passage and not each.span]

    @property
    def placeless(self) -> list[Finding]:
        """The inherited findings that had no passage."""
        return [each.finding for each in self._inherited if not each.had_passage]

    def is_old(self, span: Span) -> bool:
        return self.lineage.edit.back(span) is not None

    def has_old_words(self, span: Span) -> bool:
        return self.lineage.edit.has_old_words(span)

    def new_occurrence(self, quote: str | None, claimed: Iterable[Span]) -> Span | None:
        """One in text written since, that a judge's quote could mean as well as an old one."""
        return next(filterfalse(self.is_old, self.part.unclaimed(quote or "", claimed)), None)

    @property
    def _inherited(self) -> list[Trail]:
        """Those of the part whose heir this is."""
        ancestor = self.ancestor
        return (
            self.lineage.by_origin.get(ancestor.part, []) if ancestor and ancestor.is_heir else []
        )
