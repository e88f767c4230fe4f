"""A goal's gate: naming it, running it, and noting its answer."""

import os
from pathlib import Path
from typing import Any

import msgspec

from pytest_dog.core.errors import DogError
from pytest_dog.core.files import located
from pytest_dog.core.record import GoalRecord, RunRecord
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import Finding
from pytest_dog.goal import consent, lifecycle, reminders, wording
from pytest_dog.goal.commands import dog
from pytest_dog.goal.errors import GateRefused
from pytest_dog.goal.owner import Owner
from pytest_dog.goal.records import AgentGoal, Blocker, Gate, GateResult, Signal, now

_MOST_RUNS = 3
_MOST_CHARACTERS = 1_000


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


def run(project: Path, gate: Gate, *, confirming: bool = False) -> RunRecord:
    # Recording would change the lock file, which is part of the standard.
    env = {"DOG_RECORD": "0", **({"DOG_REJUDGE": "0", "DOG_AUDIT": "0"} if confirming else {})}
    code, report, _ = dog(project, "run", "--", gate.graph, "--dog-whole", env=env)
    graphs = _runs_in(report)
    if len(graphs) != 1:
        raise DogError(f"The run of {gate.graph} settled no graph. See what `dog run` prints.")
    if graphs[0].error:
        raise DogError(f"The gate {gate.graph} could not be run: {graphs[0].error}")
    return msgspec.structs.replace(graphs[0], passed=graphs[0].passed and code == 0)


def _runs_in(report: dict[str, Any]) -> list[RunRecord]:
    try:
        return msgspec.convert(report.get("graphs"), list[RunRecord])
    except msgspec.ValidationError as error:
        raise DogError(
            f"The gate's report cannot be read: {error}. See what `dog run` prints for the graph."
        ) from None


def result_of(run: RunRecord) -> GateResult:
    """The run's answer, with the goals that are at fault themselves rather than their ancestors."""
    blockers = [
        Blocker(goal.id, "error" if goal.error else goal.state, _evidence(goal))
        for goal in run.goals.values()
        if goal.origin or goal.error
    ]
    return GateResult(run.passed and run.complete, run.state, run.run_id, now(), blockers)


def _evidence(goal: GoalRecord) -> list[str]:
    evidence = goal.evidence
    lines = [*filter(None, [goal.error, evidence.summary, *map(_finding, evidence.findings)])]
    if not lines and evidence.data is not None:
        lines = [msgspec.json.encode(evidence.data).decode()]
    return [one_line(line, _MOST_CHARACTERS) for line in lines or [goal.reason or goal.state]]


def _finding(finding: Finding) -> str:
    words = " ".join(filter(None, [finding.quote and f'"{finding.quote}"', finding.note]))
    return f"{finding.place}: {words}" if finding.place else words


def record(goal: AgentGoal, result: GateResult) -> None:
    lifecycle.gate_of(goal).last = result
    reminders.add(goal, Signal("gate"))


def record_report(owner: Owner, report: dict[str, Any]) -> None:
    """Note a run that someone else started, if it is a finished run of the current goal's gate."""
    goal = owner.current()
    if goal is None or goal.finished or goal.gate is None:
        return
    seen = goal.gate.last and goal.gate.last.run_id
    for graph in _runs_in(report):
        if graph.path == goal.gate.graph and graph.complete and graph.run_id != seen:
            with owner.change(goal.id) as change:
                record(change.goal, result_of(graph))


def require_pass(owner: Owner, goal_id: str, gate: Gate) -> None:
    """Return only if the gate, as the user accepted it, passes on the files as they are now."""
    consent.require(owner, goal_id, gate.graph)
    judged = None
    # Judging takes time, in which the work may change. So a pass counts once the next run, which
    # only inherits if nothing did change, finds the same objects.
    for _ in range(_MOST_RUNS):
        graph = run(owner.project, gate, confirming=judged is not None)
        result = result_of(graph)
        objects = {goal.id: goal.anchor.object for goal in graph.goals.values() if goal.anchor}
        if not result.passed or objects == judged:
            break
        judged = objects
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
