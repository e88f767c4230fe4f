"""Tells the findings in what a change wrote from those in what was there before."""

from collections import Counter
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.quotes import squeeze
from pytest_dog.core.verdict import Evidence, Finding

UNTOUCHED = "not in this change"


class Edit(Struct, frozen=True):
    """What a change did to one file. By default, nothing."""

    #: The lines that it wrote. Of lines that are alike, it cannot be told which, so all count.
    lines: frozenset[int] = frozenset()
    #: The earlier text, squeezed. A quote may start on an old line and end on a new one.
    before: str | None = None

    @classmethod
    def between(cls, before: str, after: str) -> "Edit":
        lines = after.split("\n")
        written = Counter(lines) - Counter(before.split("\n"))
        numbers = (number for number, line in enumerate(lines, 1) if line in written)
        return cls(frozenset(numbers), squeeze(before))

    def spares(self, finding: Finding) -> bool:
        if self.before is None:
            return True
        if finding.line is None or finding.line in self.lines:
            return False
        return squeeze(finding.quote or "") in self.before


def labelled(evidence: Evidence, edits: Mapping[str, Edit]) -> Evidence:
    """`edits` leaves out the files that are new, or whose changes have no lines."""

    def label(finding: Finding) -> Finding:
        edit = edits.get(finding.file or "")
        untouched = edit is not None and edit.spares(finding)
        return replace(finding, label=finding.label or UNTOUCHED) if untouched else finding

    return replace(evidence, findings=tuple(map(label, evidence.findings))) if edits else evidence
