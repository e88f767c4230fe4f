"""How much a goal may spend, and has spent. No I/O."""

import time
from math import inf

from pytest_dog.core.errors import DogError
from pytest_dog.goal.records import AgentGoal, UserWait

UNITS = ("turns", "minutes", "tokens")
#: In minutes. After so long with no sign of work, the agent is taken to be gone.
LONGEST_SILENCE = 10
#: Signs of work that are closer together than this cost no write.
_TICK = 0.1


def set_limits(goal: AgentGoal, *limits: float | None) -> None:
    """One for each of `UNITS`. None leaves a limit as it is, and infinity takes it away."""
    for unit, limit in zip(UNITS, limits, strict=True):
        if limit is not None:
            if not limit > 0:
                raise DogError(f"The most {unit} must be above 0, not {limit}.")
            meter = getattr(goal.budget, unit)
            meter.limit = meter.allowance = None if limit == inf else limit


def keep_time(goal: AgentGoal) -> None:
    """Note a sign of work. The clock stands if the goal is finished or it is the user's move."""
    if goal.finished or goal.state == "paused" or isinstance(goal.wait, UserWait):
        _stop_clock(goal)
    elif not 0 < _silence(goal) < _TICK:
        _stop_clock(goal)
        goal.budget.running_since = time.time()


def _stop_clock(goal: AgentGoal) -> None:
    goal.budget.uncounted += max(_silence(goal) - LONGEST_SILENCE, 0)
    goal.budget.minutes.spent, goal.budget.running_since = spent(goal, "minutes"), None


def count_at_least(goal: AgentGoal, minutes: float) -> None:
    _stop_clock(goal)
    goal.budget.minutes.spent = max(goal.budget.minutes.spent, minutes)


def end_turn(goal: AgentGoal, *, unbroken: bool) -> None:
    """If the agent is known to have worked `unbroken` since its last turn, silences count whole."""
    keep_time(goal)
    goal.budget.minutes.spent += goal.budget.uncounted if unbroken else 0
    goal.budget.uncounted = 0


def _silence(goal: AgentGoal) -> float:
    since = goal.budget.running_since
    return max(time.time() - since, 0) / 60 if since else 0


def spent(goal: AgentGoal, unit: str) -> float:
    total: float = getattr(goal.budget, unit).spent
    return total + min(_silence(goal), LONGEST_SILENCE) if unit == "minutes" else total


def left(goal: AgentGoal, unit: str) -> float:
    limit = getattr(goal.budget, unit).limit
    return inf if limit is None else max(limit - spent(goal, unit), 0)


def renew(goal: AgentGoal) -> None:
    """Allow as much again of whatever is used up."""
    for unit in UNITS:
        if not left(goal, unit):
            meter = getattr(goal.budget, unit)
            meter.limit = spent(goal, unit) + meter.allowance


def amount(goal: AgentGoal, unit: str) -> str:
    """Such as "3 of 50 turns"."""
    numbers = (spent(goal, unit), getattr(goal.budget, unit).limit)
    shown = (f"{round(n, 2 if n < 10 else 0):,.12g}" for n in numbers if n is not None)
    whose = " for the gate's judges" if unit == "tokens" else ""
    return f"{' of '.join(shown)} {unit}{whose}"
