"""One goal as the page shows it when it is selected."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.core.record import GoalRecord, RunRecord
from pytest_dog.core.verdict import Anchor, Evidence, Finding, Turn, Verdict
from pytest_dog.graph.model import Agentic, Goal, Programmatic
from pytest_dog.reports.phrases import (
    args_words,
    changed_words,
    lookup_words,
    provenance,
    waiver_words,
)
from pytest_dog.store.ledger import Event, EventKind, Ledger
from pytest_dog.viewer.graph_view import spending
from pytest_dog.viewer.redaction import (
    reason_of,
    redacted_evidence,
    redacted_finding,
    redacted_turn,
)


class GoalDetails(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """All that the panel shows of a goal. It holds nothing that `redaction` would remove."""

    #: Where it is written.
    place: str
    instruction: str | None = None
    script: str | None = None
    args: str | None = None
    target: str | None = None
    context: str | None = None
    verdict: str | None = None
    provenance: str = ""
    reason: str = ""
    evidence: Evidence | None = None
    votes: tuple[Verdict, ...] = ()
    waivers: tuple[str, ...] = ()
    mended: tuple[Finding, ...] = ()
    lookups: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()
    read: float = 1.0
    trail: tuple[str, ...] = ()
    anchor: Anchor | None = None
    changed: str = ""
    seconds: float = 0.0
    spent: str = ""
    #: Each with its time, in seconds since the epoch.
    events: tuple[tuple[EventKind, float], ...] = ()
    transcript: tuple[Turn, ...] = ()


def settled_details(
    goal: GoalRecord, events: Iterable[Event], transcript: Iterable[Turn]
) -> GoalDetails:
    votes = (replace(v, evidence=redacted_evidence(v.evidence), votes=()) for v in goal.votes)
    return GoalDetails(
        place=f"{goal.file}:{goal.line}",
        instruction=goal.instruction,
        script=goal.script,
        args=args_words(goal.args),
        target=goal.target,
        context=goal.context,
        verdict=goal.verdict,
        provenance=provenance(goal),
        reason=reason_of(goal),
        evidence=redacted_evidence(goal.evidence),
        votes=tuple(votes),
        waivers=tuple(map(waiver_words, goal.waivers)),
        mended=tuple(map(redacted_finding, goal.mended)),
        lookups=tuple(lookup_words(goal)),
        gaps=goal.gaps,
        read=goal.read,
        trail=goal.trail,
        anchor=goal.anchor,
        changed=changed_words(goal),
        seconds=goal.seconds,
        spent=spending(goal.usage),
        events=_steps(events),
        transcript=tuple(map(redacted_turn, transcript)),
    )


def written_details(goal: Goal, events: Iterable[Event] = ()) -> GoalDetails:
    """What is known of a goal that has not settled."""
    target = goal.each or goal.target
    return GoalDetails(
        place=f"{goal.file}:{goal.line}",
        instruction=goal.verifier.instruction if isinstance(goal.verifier, Agentic) else None,
        script=goal.verifier.script if isinstance(goal.verifier, Programmatic) else None,
        args=args_words(goal.verifier.args) if isinstance(goal.verifier, Programmatic) else None,
        target=str(target) if target else None,
        context=str(goal.context) if goal.context else None,
        events=_steps(events),
    )


def transcript_of(goal: GoalRecord, run: RunRecord, ledger: Ledger) -> list[Turn]:
    """Only for a verdict that this store saw given: another's transcript would not explain it."""
    if goal.anchor is None or not (goal.source in ("judged", "store") or goal.started):
        return []
    return ledger.verdicts.transcript(goal.anchor, run.run_id)


def _steps(events: Iterable[Event]) -> tuple[tuple[EventKind, float], ...]:
    return tuple((event.kind, round(event.at, 3)) for event in events)
