"""Tells of the baseline entries and waivers that no longer excuse anything."""

import shlex
from collections.abc import Iterator, Sequence

from pytest_dog.core.text import listed
from pytest_dog.graph.model import Graph, written_id
from pytest_dog.planning.lock_keys import standard_of_goal
from pytest_dog.store.lock import CONTEXT, STARTED, Entry

_GOALS_IN_A_NOTICE = 5


def has_lapsed(entry: Entry, definition: Graph) -> bool:
    """Whether it is a waiver or a baseline entry for a goal whose standard has changed since."""
    goal = _goal_of(entry, definition)
    return goal is not None and entry.judgment != standard_of_goal(definition.goals[goal])


def lapse_notices(entries: Sequence[Entry], definition: Graph) -> Iterator[str]:
    path = shlex.quote(definition.path)
    own = [entry for entry in entries if _goal_of(entry, definition)]
    lapsed = [entry for entry in own if has_lapsed(entry, definition)]
    current = [e for e in own if e.kind == "baseline" and not has_lapsed(e, definition)]
    # A union merge may bring back what has been renewed.
    renewed = {entry.goal for entry in current if entry.accepted}
    if any(not entry.accepted and written_id(entry.goal) not in renewed for entry in current):
        yield (
            "The baseline is from an older pytest-dog and holds no text, so it excuses nothing. "
            f"Rewrite it: dog baseline {path}"
        )
    if goals := {written_id(e.goal) for e in lapsed if e.kind == "baseline"} - renewed:
        yield (
            f"{_changed(goals)}, so the baseline no longer covers it. To accept its faults again: "
            f"dog baseline {path} --add"
        )
    if goals := {written_id(entry.goal) for entry in lapsed if entry.kind == "waiver"}:
        yield (
            f"{_changed(goals)}, so its waivers no longer apply. To renew one: dog review {path} "
            "GOAL --waive QUOTE --reason WHY. To drop them: dog prune"
        )


def _goal_of(entry: Entry, definition: Graph) -> str | None:
    if entry.kind not in ("baseline", "waiver") or entry.judgment.startswith((CONTEXT, STARTED)):
        return None
    return goal if (goal := written_id(entry.goal)) in definition.goals else None


def _changed(goals: set[str]) -> str:
    return f"The instruction or script of {listed(sorted(goals), _GOALS_IN_A_NOTICE)} has changed"
