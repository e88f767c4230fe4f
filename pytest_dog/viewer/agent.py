"""The goal module's records, as the page's second tab shows them."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.goal import Overview, read_goals
from pytest_dog.goal.records import Reminders
from pytest_dog.goal.sync import MARK


class AgentGoals(Struct, frozen=True):
    """Every owner's goals, and a sentence for each record that could not be read."""

    goals: list[Overview]
    unreadable: list[str]


def agent_goals(project: Path) -> AgentGoals:
    overviews, unreadable = read_goals(project)
    return AgentGoals([_redacted(overview) for overview in overviews], unreadable)


def _redacted(overview: Overview) -> Overview:
    """Evidence that was copied from a gate may hold all that a script printed. The page links to
    the gate's run instead."""
    gate = overview.goal.gate
    if gate and gate.last:
        blockers = [replace(blocker, evidence=[]) for blocker in gate.last.blockers]
        gate = replace(gate, last=replace(gate.last, blockers=blockers))
    tasks = [
        replace(task, evidence=[line for line in task.evidence if not line.startswith(MARK)])
        for task in overview.tasks
    ]
    goal = replace(overview.goal, gate=gate, reminders=Reminders(), scopes={})
    return replace(overview, goal=goal, tasks=tasks)
