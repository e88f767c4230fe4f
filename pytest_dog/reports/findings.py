"""A run's findings as one list, for the reports that point at files and lines."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, get_args

import msgspec
from msgspec import Struct

from pytest_dog.core.record import GoalRecord, RunRecord
from pytest_dog.core.state import RANK
from pytest_dog.core.verdict import KNOWN, UNTOUCHED, WAIVED, Evidence, Finding

#: `accepted` is what a baseline or a waiver lets stand.
Weight = Literal["blocking", "advisory", "accepted"]
_WEIGHTS = get_args(Weight)
#: What a finding is to a writer, with those that block first.
Kind = Literal["error", "new", "undecided", "advisory", "known", "waived"]
KINDS: tuple[Kind, ...] = get_args(Kind)


class ReportedFinding(Struct, frozen=True):
    """A finding, with the goal and run that it belongs to and how much it matters there."""

    run: RunRecord
    goal: GoalRecord
    #: For a goal that has no findings, its reason.
    finding: Finding
    weight: Weight

    @property
    def kind(self) -> Kind:
        if is_excused(self.finding):
            return "known" if self.finding.label == KNOWN else "waived"
        if self.weight == "accepted":
            return "known" if self.goal.known else "waived"
        if self.weight == "advisory":
            return "advisory"
        if self.goal.error:
            return "error"
        return "undecided" if self.goal.state == "needs_human" else "new"

    @property
    def file(self) -> str:
        """Where to point: at the finding or, if that has no place, at the goal."""
        return self.finding.file or self.goal.file

    @property
    def line(self) -> int | None:
        return self.finding.line if self.finding.file else self.goal.line

    @property
    def note(self) -> str:
        finding = self.finding
        label = f"[{finding.label}] " if finding.label else ""
        page = f"{finding.page}: " if finding.page else ""
        return label + page + (finding.note or self.goal.reason)


def is_excused(finding: Finding) -> bool:
    return finding.label in (KNOWN, WAIVED)


def unexcused_first(evidence: Evidence) -> list[Finding]:
    return sorted(evidence.findings, key=is_excused)


def ranked_findings(runs: Sequence[RunRecord]) -> list[ReportedFinding]:
    """The most important first, and each goal's first finding before any goal's second."""
    ranked = []
    errors: set[str] = set()
    for run in runs:
        for goal, weight in _goals(run):
            if goal.error in errors:
                continue
            errors.update(filter(None, [goal.error]))
            findings = sorted(_findings(goal), key=lambda finding: finding.label is not None)
            # Under `--dog-strict`, a goal can block though all of its findings are excused.
            is_strict = goal.origin and all(map(is_excused, findings))
            for turn, finding in enumerate(findings):
                stands = is_excused(finding) and not is_strict
                each = ReportedFinding(run, goal, finding, "accepted" if stands else weight)
                rank = (
                    _WEIGHTS.index(each.weight),
                    goal.error is None,
                    finding.label == UNTOUCHED,
                    turn,
                    RANK[goal.state],
                )
                ranked.append((rank, each))
    return [each for _, each in sorted(ranked, key=lambda pair: pair[0])]


def finding_counts(runs: Sequence[RunRecord]) -> dict[str, int]:
    """By kind, and then the known ones that have been mended. An error is not counted."""
    kinds = Counter(each.kind for each in ranked_findings(runs))
    counts: dict[str, int] = {kind: kinds[kind] for kind in KINDS if kind != "error"}
    return counts | {"mended": sum(len(goal.mended) for run in runs for goal in run.goals.values())}


def _goals(run: RunRecord) -> Iterator[tuple[GoalRecord, Weight]]:
    """The goals to report. One that lost in an `any`, or failed under a `not`, needs no change."""
    forgiven: set[str] = set()
    negated: set[str] = set()
    for goal in reversed(run.goals.values()):
        if goal.id in forgiven or goal.role in ("soft", "tolerable", "degrade"):
            forgiven.update(goal.children, [goal.id])
        if goal.id in negated or goal.rule == "not":
            negated.update(goal.children)
    for goal in run.goals.values():
        if goal.origin:
            yield goal, "blocking"
        elif goal.known or (goal.verdict == "fail" and goal.state == "partial"):
            yield goal, "accepted"
        elif goal.id in forgiven and goal.id not in negated and not goal.blocking:
            has_own_reason = goal.verdict in ("fail", "inconclusive") or goal.rule == "not"
            if has_own_reason and goal.state in ("failure", "needs_human"):
                yield goal, "advisory"


def _findings(goal: GoalRecord) -> Sequence[Finding]:
    evidence = goal.evidence
    if evidence.findings:
        return evidence.findings
    if evidence.data is not None and not evidence.summary:
        return [Finding(f"{goal.reason} {msgspec.json.encode(evidence.data).decode()}")]
    return [Finding(goal.reason)]
