"""A goal's gate: binding it, running it, and keeping its author from changing it unseen."""

import os
from pathlib import Path
from typing import Any

from pytest_dog.errors import DogError
from pytest_dog.goal import reminders, wording
from pytest_dog.goal.commands import dog
from pytest_dog.goal.errors import GateRefused, NeedsConsent
from pytest_dog.goal.owner import Owner
from pytest_dog.goal.records import Gate, GateResult, Goal, Signal
from pytest_dog.goal.verdicts import GraphRun, read_report

_MOST_RUNS = 3
_PARTS = {
    "graph": "graph or used files",
    "scripts": "scripts or plugins",
    "ignored": "git's ignore rules",
    "judges": "judge settings",
    "lock": "lock file",
    "recorded": "recorded verdicts",
}


def bind(project: Path, graph: Path, allow_recorded: bool) -> Gate:
    # The file itself may be a link: its paths start from where it is named.
    path = (project / graph).parent.resolve() / graph.name
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for too long a name)
        raise DogError(f"The gate {path} is not a file. Name one graph, as in article.dog.yaml.")
    if not path.is_relative_to(project):
        raise DogError(f"The gate {path} is outside the project {project}. Name a graph in it.")
    name = path.relative_to(project).as_posix()
    return Gate(name, read_standard(project, name), allow_recorded)


def gate_of(goal: Goal) -> Gate:
    if goal.gate is None:
        raise DogError("The goal has no gate. One is named with `dog goal create --gate GRAPH`.")
    return goal.gate


def read_standard(project: Path, graph: str) -> dict[str, str]:
    """Digests of all that decides the gate, other than the work that it judges."""
    match dog(project, "validate", "--", graph):
        case 0, {"graphs": [{"standard": dict(standard)}]}, _:
            return standard
    raise DogError(f"{graph} is not one valid graph. See what `dog validate` prints for it.")


def changed_parts(gate: Gate, standard: dict[str, str]) -> list[str]:
    return [
        part
        for part in {**gate.standard, **standard}
        if gate.standard.get(part) != standard.get(part)
        and not (part == "recorded" and gate.allow_recorded)
    ]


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
    gate_of(goal).last = result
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
    _require_consent(owner.project, gate)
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
        _require_consent(owner.project, gate)
    with owner.change(goal_id) as change:
        record(change.goal, result)
    if not result.passed:
        lines = [
            f"The goal is not complete: its gate {gate.graph} did not pass.",
            *wording.blocker_lines(result),
            "Mend these, then complete it again. `dog goal sync` turns them into tasks.",
        ]
        raise GateRefused("\n".join(lines), result)


def _require_consent(project: Path, gate: Gate) -> None:
    if changed := changed_parts(gate, read_standard(project, gate.graph)):
        raise NeedsConsent(
            f"The goal is not complete: what decides {gate.graph} has changed since the user "
            f"accepted it ({', '.join(_PARTS.get(part, part) for part in changed)}). "
            "Put it back, or ask the user to look at the change and run `dog goal consent`.",
            changed,
        )
