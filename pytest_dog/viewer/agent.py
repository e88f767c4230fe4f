"""The goal module's records, as the page's second tab shows them."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.goal import Snapshot, read_goals
from pytest_dog.goal.records import Reminders
from pytest_dog.goal.sync import MARK


class AgentGoals(Struct, frozen=True):
    goals: list[Snapshot]
    unreadable: list[str]


def agent_goals(project: Path) -> AgentGoals:
    snapshots, unreadable = read_goals(project)
    return AgentGoals([_redacted(snapshot) for snapshot in snapshots], unreadable)


def _redacted(snapshot: Snapshot) -> Snapshot:
    """Evidence that was copied from a gate may hold all that a script printed. The page links to
    the gate's run instead."""
    gate = snapshot.goal.gate
    if gate and gate.last:
        blockers = [replace(blocker, evidence=[]) for blocker in gate.last.blockers]
        gate = replace(gate, last=replace(gate.last, blockers=blockers))
    tasks = [
        replace(task, evidence=[line for line in task.evidence if not line.startswith(MARK)])
        for task in snapshot.tasks
    ]
    goal = replace(snapshot.goal, gate=gate, reminders=Reminders(), scopes={})
    return replace(snapshot, goal=goal, tasks=tasks)
