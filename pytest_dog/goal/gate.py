"""A goal's gate: naming it, running it, and noting its answer."""

import os
from pathlib import Path
from typing import Any

from pytest_dog.core.errors import DogError
from pytest_dog.core.files import located
from pytest_dog.goal import consent, lifecycle, reminders, wording
from pytest_dog.goal.commands import dog
from pytest_dog.goal.errors import GateRefused
from pytest_dog.goal.owner import Owner
from pytest_dog.goal.records import Gate, GateResult, Goal, Signal
from pytest_dog.goal.verdicts import GraphRun, read_report

_MOST_RUNS = 3


def name_in(project: Path, graph: Path) -> str:
    # The file itself may be a link: its paths start from where it is named.
    path = located(project / graph)
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for too long a name)
        raise DogError(
            f"The gate {path} is not a file. Name a graph, or have `dog init` write one."
        )
    if not path.is_relative_to(project):
        raise DogError(f"The gate {path} is outside the project {project}. Name a graph in it.")
    return path.relative_to(project).as_posix()


def run(project: Path, gate: Gate, *, confirming: bool = False) -> GraphRun:
    # Recording would change the lock file, which is part of the standard.
    env = {"DOG_RECORD": "0", **({"DOG_REJUDGE": "0", "DOG_AUDIT": "0"} if confirming else {})}
    code, report, _ = dog(project, "run", "--", gate.graph, "--dog-whole", env=env)
    graphs = read_report(report)
    if len(graphs) != 1:
        raise DogError(f"The run of {gate.graph} settled no graph. See what `dog run` prints.")
    if graphs[0].error:
        raise DogError(f"The gate {gate.graph} could not be run: {graphs[0].error}")
    graphs[0].passed &= code == 0
    return graphs[0]


def record(goal: Goal, result: GateResult) -> None:
    lifecycle.gate_of(goal).last = result
    reminders.add(goal, Signal("gate"))


def record_report(owner: Owner, report: dict[str, Any]) -> None:
    """Note a run that someone else started, if it is a finished run of the current goal's gate."""
    goal = owner.current()
    if goal is None or goal.finished or goal.gate is None:
        return
    seen = goal.gate.last and goal.gate.last.run_id
    for graph in read_report(report):
        if graph.path == goal.gate.graph and graph.complete and graph.run_id != seen:
            with owner.change(goal.id) as change:
                record(change.goal, graph.result())


def require_pass(owner: Owner, goal_id: str, gate: Gate) -> None:
    """Return only if the gate, as the user accepted it, passes on the files as they are now."""
    consent.require(owner, goal_id, gate.graph)
    judged = None
    # Judging takes time, in which the work may change. So a pass counts once the next run, which
    # only inherits if nothing did change, finds the same objects.
    for _ in range(_MOST_RUNS):
        graph = run(owner.project, gate, confirming=judged is not None)
        result = graph.result()
        if not result.passed or graph.objects() == judged:
            break
        judged = graph.objects()
    else:
        raise DogError(
            f"The files that {gate.graph} judges keep changing while it runs. "
            "Complete the goal once nothing is writing to them."
        )
    if result.passed:
        consent.require(owner, goal_id, gate.graph)
    with owner.change(goal_id) as change:
        record(change.goal, result)
    if not result.passed:
        lines = [
            f"The goal is not complete: its gate {gate.graph} did not pass.",
            *wording.blocker_lines(result),
            "Mend these, then complete it again. `dog goal sync` turns them into tasks.",
        ]
        raise GateRefused("\n".join(lines), result)
