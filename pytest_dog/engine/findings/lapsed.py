"""Tells of the baseline entries and waivers that no longer excuse anything."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from pytest_dog.core.text import listed
from pytest_dog.engine.findings.texts import kind_of
from pytest_dog.graph.model import Graph, written_id
from pytest_dog.planning.lock_keys import standard_of_goal
from pytest_dog.planning.tasks import VerifierTask
from pytest_dog.store.lock import CONTEXT, STARTED, Entry

_GOALS_IN_A_NOTICE = 5


def has_lapsed(entry: Entry, definition: Graph) -> bool:
    """Whether it is a waiver or a baseline entry for a goal whose standard has changed since."""
    goal = _goal_of(entry, definition)
    return goal is not None and entry.judgment != standard_of_goal(definition.goals[goal])


def is_of_format_1(entry: Entry) -> bool:
    """Such an entry only names a goal that was known to fail."""
    return entry.kind == "baseline" and not entry.accepted and entry.judgment != STARTED


def still_to_rewrite(entries: Sequence[Entry]) -> list[Entry]:
    """Those of format 1, less any that a union merge has brought back after its rewriting."""
    parts = ((part, e) for e in entries if e.accepted for part in e.accepted.parts)
    rewritten = {(part.goal, entry.judgment) for part, entry in parts if part.findings}
    return [e for e in filter(is_of_format_1, entries) if (e.goal, e.judgment) not in rewritten]


def lapse_notices(
    entries: Sequence[Entry], definition: Graph, tasks: Mapping[str, VerifierTask]
) -> Iterator[str]:
    path = shlex.quote(definition.path)
    own = [entry for entry in entries if _goal_of(entry, definition)]
    lapsed = [entry for entry in own if has_lapsed(entry, definition)]
    current = [e for e in own if e.kind == "baseline" and not has_lapsed(e, definition)]
    # A union merge may bring back what has been renewed.
    renewed = {entry.goal for entry in current if entry.accepted}
    if still_to_rewrite(current):
        yield (
            "The baseline is from an older pytest-dog and holds no text, so it excuses nothing. "
            f"Rewrite it: dog baseline {path}"
        )
    if goals := {written_id(e.goal) for e in lapsed if e.kind == "baseline"} - renewed:
        yield (
            f"{_changed(goals)}, so the baseline no longer covers it. To accept its faults again: "
            f"dog baseline {path} --add"
        )
    if goals := _split_otherwise(current, tasks):
        yield (
            f"The 'per' of {listed(sorted(goals), _GOALS_IN_A_NOTICE)} has changed, so the "
            f"baseline no longer covers it. To accept its faults again: dog baseline {path} --add"
        )
    if goals := {written_id(entry.goal) for entry in lapsed if entry.kind == "waiver"}:
        yield (
            f"{_changed(goals)}, so its waivers no longer apply. To renew one: dog review {path} "
            "GOAL --waive QUOTE --reason WHY. To drop them: dog prune"
        )


def _split_otherwise(entries: Sequence[Entry], tasks: Mapping[str, VerifierTask]) -> set[str]:
    """The goals that take their files whole, or by section or page, unlike their entries."""
    accepted = {(entry.goal, entry.accepted.kind) for entry in entries if entry.accepted}
    covered = {goal for goal, kind in accepted if kind != "composite"}
    asked = ((written_id(id), task.question) for id, task in (tasks.items() if covered else ()))
    return {goal for goal, q in asked if q and (goal, kind_of(q)) not in accepted} & covered


def _goal_of(entry: Entry, definition: Graph) -> str | None:
    if entry.kind not in ("baseline", "waiver") or entry.judgment.startswith((CONTEXT, STARTED)):
        return None
    return goal if (goal := written_id(entry.goal)) in definition.goals else None


def _changed(goals: set[str]) -> str:
    return f"The instruction or script of {listed(sorted(goals), _GOALS_IN_A_NOTICE)} has changed"
