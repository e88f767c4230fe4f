"""How much a goal may spend, and has spent. No I/O."""

import time
from math import inf

from pytest_dog.core.errors import DogError
from pytest_dog.goal.records import AgentGoal, UserWait

UNITS = ("turns", "minutes", "tokens")


def set_limits(goal: AgentGoal, *limits: float | None) -> None:
    """One for each of `UNITS`. None leaves a limit as it is, and infinity takes it away."""
    for unit, limit in zip(UNITS, limits, strict=True):
        if limit is not None:
            if not limit > 0:
                raise DogError(f"The most {unit} must be above 0, not {limit}.")
            meter = getattr(goal.budget, unit)
            meter.limit = meter.allowance = None if limit == inf else limit


def keep_time(goal: AgentGoal) -> None:
    """Run the clock, unless the goal is finished or it is the user's move."""
    budget = goal.budget
    stopped = goal.finished or goal.state == "paused" or isinstance(goal.wait, UserWait)
    if stopped:
        budget.minutes.spent, budget.running_since = spent(goal, "minutes"), None
    elif budget.running_since is None:
        budget.running_since = time.time()


def spent(goal: AgentGoal, unit: str) -> float:
    total: float = getattr(goal.budget, unit).spent
    if unit == "minutes" and (since := goal.budget.running_since):
        total += max(time.time() - since, 0) / 60
    return total


def left(goal: AgentGoal, unit: str) -> float:
    limit = getattr(goal.budget, unit).limit
    return inf if limit is None else max(limit - spent(goal, unit), 0)


def why_spent(goal: AgentGoal, *units: str) -> str | None:
    """A sentence about the first of these limits that is reached."""
    for unit in units:
        if not left(goal, unit):
            return f"Its budget is spent: {amount(goal, unit)} (--max-{unit})."
    return None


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
