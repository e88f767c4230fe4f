"""The states that a goal can settle in, and their order."""

from collections.abc import Iterable
from typing import Literal

State = Literal["cancelled", "failure", "needs_human", "partial", "success"]

RANK: dict[State, int] = {
    "cancelled": 0,
    "failure": 1,
    "needs_human": 2,
    "partial": 3,
    "success": 4,
}


def worst(states: Iterable[State]) -> State:
    return min(states, key=RANK.__getitem__)


def best(states: Iterable[State]) -> State:
    return max(states, key=RANK.__getitem__)


def passes(state: State, *, strict: bool = False) -> bool:
    return RANK[state] >= RANK["success" if strict else "partial"]
