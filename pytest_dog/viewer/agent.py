"""The goal module's records, as the page's second tab shows them."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.core.record import RunRecord
from pytest_dog.goal import Overview, read_goals, wording
from pytest_dog.goal.needs import needs_of
from pytest_dog.goal.records import AgentGoal, Blocker, GateResult, Reminders
from pytest_dog.goal.sync import MARK
from pytest_dog.reports.phrases import state_word
from pytest_dog.store.ledger import Ledger
from pytest_dog.viewer.states import RunSummary, summary_of

_MOST_RUNS_BACK = 50


class AgentGoalView(Struct, frozen=True):
    """One goal, with its gate as the store knows it, and without what a page must not hold."""

    overview: Overview
    #: The gate's latest run, if that is not the one whose result the goal has.
    later: RunSummary | None
    #: How the gate came to pass, or has fared so far.
    account: list[str]
    budget: str
    #: Who caused each of its events.
    actors: list[str]


class AgentGoals(Struct, frozen=True):
    """Every owner's goals, and a sentence for each record that could not be read."""

    goals: list[AgentGoalView]
    unreadable: list[str]


def agent_goals(project: Path, ledger: Ledger) -> AgentGoals:
    overviews, unreadable = read_goals(project)
    return AgentGoals([_view(overview, ledger) for overview in overviews], unreadable)


def _view(overview: Overview, ledger: Ledger) -> AgentGoalView:
    goal, later = overview.goal, None
    if gate := goal.gate:
        # A goal records only the runs that were made for it. Anyone may have run the gate since.
        runs = _since(gate.last, ledger.runs(gate.graph, _MOST_RUNS_BACK))
        whole = next((run for run in runs if run.complete and not goal.finished), None)
        if whole:
            last = _result(ledger.run(whole.run_id) or whole)
            goal = replace(goal, gate=replace(gate, last=last))
        if runs and runs[0] is not whole:
            later = summary_of(ledger.run(runs[0].run_id) or runs[0])
    tasks = [
        replace(task, evidence=[line for line in task.evidence if not line.startswith(MARK)])
        for task in overview.tasks
    ]
    return AgentGoalView(
        replace(overview, goal=_redacted(goal), tasks=tasks, needs=needs_of(goal)),
        later,
        [*filter(None, [wording.recorded_line(goal)]), *wording.account_lines(goal)],
        wording.budget_line(goal),
        [wording.actor(event.by) for event in goal.events],
    )


def _since(last: GateResult | None, runs: list[RunRecord]) -> list[RunRecord]:
    """The runs after that result's, or after its time if it is from another store."""
    ids = [run.run_id for run in runs]
    if last and last.run_id in ids:
        return runs[: ids.index(last.run_id)]
    return [run for run in runs if last is None or run.started > last.at]


def _result(run: RunRecord) -> GateResult:
    blockers = [Blocker(goal.id, state_word(goal), []) for goal in run.origins()]
    return GateResult(run.passed, run.state, run.run_id, run.finished or run.started, blockers)


def _redacted(goal: AgentGoal) -> AgentGoal:
    """A gate's evidence and a check's output may be all that a script printed."""
    gate = goal.gate
    if gate and gate.last:
        blockers = [replace(blocker, evidence=[]) for blocker in gate.last.blockers]
        gate = replace(gate, last=replace(gate.last, blockers=blockers))
    checks = [replace(check, output="") for check in goal.checks]
    return replace(
        goal, gate=gate, checks=checks, reminders=Reminders(), scopes={}, conversation=None
    )
