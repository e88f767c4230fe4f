"""The states that a goal can settle in, and their order."""

from collections.abc import Iterable
from typing import Literal, get_args

#: From worst to best.
State = Literal["cancelled", "failure", "needs_human", "partial", "success"]

RANK: dict[State, int] = {state: rank for rank, state in enumerate(get_args(State))}


def worst(states: Iterable[State]) -> State:
    return min(states, key=RANK.__getitem__)


def best(states: Iterable[State]) -> State:
    return max(states, key=RANK.__getitem__)


def passes(state: State, *, strict: bool = False) -> bool:
    return RANK[state] >= RANK["success" if strict else "partial"]
