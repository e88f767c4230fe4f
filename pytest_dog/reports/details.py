"""One goal as the page shows it when it is selected."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from msgspec import Struct

from pytest_dog.graph.model import Agentic, Goal, Programmatic
from pytest_dog.record import GoalRecord
from pytest_dog.reports.redaction import reason_of, redacted, redacted_turn
from pytest_dog.reports.scenes import spending
from pytest_dog.reports.words import provenance, state_word
from pytest_dog.store.ledger import Event
from pytest_dog.text import one_line
from pytest_dog.verdict import Anchor, Evidence, Turn, Verdict

_LONGEST_REASON = 160


class Spell(Struct, frozen=True, omit_defaults=True):
    """Runs in a row in which a goal had the same state and the same verdict."""

    #: The latest of them.
    run: str
    runs: int
    state: str
    by: str | None = None
    at: str | None = None
    reason: str = ""


class Details(Struct, frozen=True, omit_defaults=True, kw_only=True):
    #: Where it is written.
    place: str
    instruction: str | None = None
    script: str | None = None
    target: str | None = None
    context: str | None = None
    verdict: str | None = None
    provenance: str = ""
    reason: str = ""
    evidence: Evidence | None = None
    votes: tuple[Verdict, ...] = ()
    gaps: tuple[str, ...] = ()
    read: float = 1.0
    trail: tuple[str, ...] = ()
    anchor: Anchor | None = None
    changed: tuple[str, ...] = ()
    seconds: float = 0.0
    spent: str = ""
    events: Sequence[Event] = ()
    transcript: Sequence[Turn] = ()
    #: Newest first.
    history: Sequence[Spell] = ()


def settled_details(
    goal: GoalRecord,
    events: Sequence[Event],
    transcript: Iterable[Turn],
    history: Iterable[tuple[str, GoalRecord]],
) -> Details:
    goal = redacted(goal)
    return Details(
        place=f"{goal.file}:{goal.line}",
        instruction=goal.instruction,
        script=goal.script,
        target=goal.target,
        verdict=goal.verdict,
        provenance=provenance(goal),
        reason=goal.reason,
        evidence=goal.evidence,
        votes=goal.votes,
        gaps=goal.gaps,
        read=goal.read,
        trail=goal.trail,
        anchor=goal.anchor,
        changed=goal.changed,
        seconds=goal.seconds,
        spent=spending(goal.usage),
        events=events,
        transcript=[redacted_turn(turn) for turn in transcript],
        history=_spells(history),
    )


def written_details(
    goal: Goal, events: Sequence[Event] = (), history: Iterable[tuple[str, GoalRecord]] = ()
) -> Details:
    """What is known of a goal that has not settled."""
    target = goal.each or goal.target
    return Details(
        place=f"{goal.file}:{goal.line}",
        instruction=goal.verifier.instruction if isinstance(goal.verifier, Agentic) else None,
        script=goal.verifier.script if isinstance(goal.verifier, Programmatic) else None,
        target=str(target) if target else None,
        context=str(goal.context) if goal.context else None,
        events=events,
        history=_spells(history),
    )


def _spells(history: Iterable[tuple[str, GoalRecord]]) -> list[Spell]:
    spells = []
    for (state, by, at), alike in groupby(history, lambda it: _verdict_of(it[1])):
        (run, goal), *earlier = alike
        reason = one_line(reason_of(goal), _LONGEST_REASON)
        spells.append(Spell(run, 1 + len(earlier), state, by, at, reason))
    return spells


def _verdict_of(goal: GoalRecord) -> tuple[str, str | None, str | None]:
    return state_word(goal), goal.by, goal.at
