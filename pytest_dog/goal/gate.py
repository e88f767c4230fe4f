"""A goal's gate: naming it, running it, and noting its answer."""

import os
from collections.abc import Sequence
from math import ceil, inf
from pathlib import Path
from typing import Any

import msgspec

from pytest_dog.core.errors import DogError
from pytest_dog.core.files import located
from pytest_dog.core.record import GoalRecord, RunRecord
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import KNOWN, WAIVED, Finding
from pytest_dog.goal import budget, lifecycle, reminders
from pytest_dog.goal.commands import dog
from pytest_dog.goal.consent import GateComparison, look
from pytest_dog.goal.inspection import Inspection
from pytest_dog.goal.owner import Owner
from pytest_dog.goal.records import AgentGoal, Blocker, GateResult, Signal, now

#: Recording would change the lock file, which is part of the standard.
NO_RECORDING = {"DOG_RECORD": "0"}
_MOST_CHARACTERS = 1_000


def name_in(project: Path, graph: str | os.PathLike[str]) -> str:
    # The file itself may be a link: its paths start from where it is named.
    path = located(project / graph)
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for too long a name)
        raise DogError(
            f"The gate {path} is not a file. Name a graph, or have `dog init` write one."
        )
    if not path.is_relative_to(project):
        raise DogError(f"The gate {path} is outside the project {project}. Name a graph in it.")
    return path.relative_to(project).as_posix()


def refresh(owner: Owner) -> tuple[AgentGoal, Inspection | None]:
    """Take in the gate's files and runs as they are now, and pause the goal if that spent it."""
    goal = owner.required()
    lifecycle.check_unfinished(goal)
    inspection = look(owner.project, goal, owner.folder()) if goal.gate else None
    with owner.change(goal.id) as change:
        if inspection is not None:
            GateComparison(change.goal, change.folder, inspection).save()
        lifecycle.pause_if_spent(change.goal)
    return change.goal, inspection


def _token_limit(owner: Owner) -> int | None:
    """What holds a run to the tokens that the current goal has left. Raises if it has none."""
    goal = owner.current()
    if goal is None or goal.finished or goal.budget.tokens.limit is None:
        return None
    goal, inspection = refresh(owner)
    if inspection is None:
        return None
    if not (left := budget.left(goal, "tokens")):
        lifecycle.check_not_paused(goal)
    own = inf if inspection.max_tokens is None else inspection.max_tokens
    return ceil(left) if left < own else None


def run_options(owner: Owner) -> list[str]:
    return [] if (limit := _token_limit(owner)) is None else [f"--dog-max-tokens={limit}"]


def check_variables(owner: Owner) -> dict[str, str]:
    """For a check such as `pytest`, which may run the gate too."""
    limit = _token_limit(owner)
    return NO_RECORDING | ({} if limit is None else {"DOG_MAX_TOKENS": str(limit)})


def run(
    project: Path, graph: str, options: Sequence[str], *, confirming: bool = False
) -> RunRecord:
    env = NO_RECORDING | ({"DOG_REJUDGE": "0", "DOG_AUDIT": "0"} if confirming else {})
    code, report, _ = dog(project, "run", "--", graph, "--dog-whole", *options, env=env)
    graphs = runs_in(report)
    if len(graphs) != 1:
        raise DogError(f"The run of {graph} settled no graph. See what `dog run` prints.")
    if graphs[0].error:
        raise DogError(f"The gate {graph} could not be run: {graphs[0].error}")
    return msgspec.structs.replace(graphs[0], passed=graphs[0].passed and code == 0)


def runs_in(report: dict[str, Any]) -> list[RunRecord]:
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
    findings = (_finding(it) for it in evidence.findings if it.label not in (KNOWN, WAIVED))
    # The reason adds what keeps the findings from being excused, which no edit would mend.
    summary = goal.reason if goal.provisional else evidence.summary
    lines = [*filter(None, [goal.error, summary, *findings])]
    if not lines and evidence.data is not None:
        lines = [msgspec.json.encode(evidence.data).decode()]
    return [one_line(line, _MOST_CHARACTERS) for line in lines or [goal.reason or goal.state]]


def _finding(finding: Finding) -> str:
    words = " ".join(filter(None, [finding.quote and f'"{finding.quote}"', finding.note]))
    if finding.fix is not None:
        words += f' Fix: "{finding.fix}"' if finding.fix else " Fix: delete it."
    return f"{finding.place}: {words}" if finding.place else words


def record(goal: AgentGoal, result: GateResult) -> None:
    lifecycle.gate_of(goal).last = result
    reminders.add(goal, Signal("gate"))
