"""Completing a goal: its checks, its gate, and the user's consent to how the gate passed."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from pytest_dog.core.errors import DogError
from pytest_dog.core.record import RunRecord
from pytest_dog.core.text import one_line
from pytest_dog.goal import budget, gate, lifecycle, sync, wording
from pytest_dog.goal.account import RunLog
from pytest_dog.goal.checks import run_check
from pytest_dog.goal.consent import GateComparison, edits_so_far, look
from pytest_dog.goal.errors import ChecksFailed, GateRefused, NeedsConsent
from pytest_dog.goal.files import change_lines, project_files
from pytest_dog.goal.inspection import Inspection
from pytest_dog.goal.owner import Owner, Transaction
from pytest_dog.goal.records import (
    AgentGoal,
    CheckCommand,
    FirstTexts,
    GateResult,
    Moved,
    ProjectFiles,
)

_MOST_RUNS = 3


class _GateAnswer(NamedTuple):
    """A run, and the gate's files just after it. If it passed, they come with their texts."""

    run: RunRecord
    inspection: Inspection


def complete(owner: Owner, summary: str) -> AgentGoal:
    """Finish the current goal, or note in its history why not and raise."""
    goal_id = owner.required().id
    try:
        return _complete(owner, summary)
    except DogError as error:
        # Trouble with the records must not hide the refusal.
        with suppress(DogError), owner.change(goal_id) as change:
            lifecycle.note(change.goal, "refused", _in_short(error, change.goal))
        raise


def _complete(owner: Owner, summary: str) -> AgentGoal:
    goal, inspection = gate.refresh(owner)
    lifecycle.check_agent_may_act(goal)
    # A gate that the agent may have rewritten is not worth running.
    if goal.moved and {*goal.moved.changed} - {"vanished", "flipped"}:
        raise _needs_consent(goal, goal.moved)

    files = project_files(owner.project)  # As the checks find them.
    # Before the gate, because a check may build or format what the gate judges.
    checks = []
    for check in goal.checks:
        variables = gate.check_variables(owner) if goal.gate else {}
        seconds = 60 * budget.left(goal, "minutes")
        checks.append(run_check(owner.project, check.command, seconds, variables))
    answer = None
    if inspection:
        run = _confirmed_run(owner, goal, gate.run_options(owner))
        answer = _GateAnswer(run, look(owner.project, goal, owner.folder(), texts=run.passed))

    with owner.change(goal.id) as change:
        lifecycle.check_agent_may_act(change.goal)
        if wording.terms(change.goal) != wording.terms(goal):
            raise DogError("The user revised the goal meanwhile. Read its status, and try again.")
        goal = change.goal
        goal.checks = checks
        if answer:
            GateComparison(goal, change.folder, answer.inspection).save()
            gate.record(goal, gate.result_of(answer.run))
        if _failed_run(goal) or _failed_checks(goal) or goal.moved:
            lifecycle.pause_if_spent(goal)
            change.save()
            raise _refusal(goal)
        if answer:
            sync.update_tasks(change, answer.run)
            _account_for_pass(change, answer)
        _account_for_files(change, owner, files, answer.inspection.texts if answer else ())
        lifecycle.complete(goal, summary)
    return goal


def _confirmed_run(owner: Owner, goal: AgentGoal, options: list[str]) -> RunRecord:
    """Judging takes time, in which the work may change. So a pass counts once the next run, which
    only inherits if nothing did change, finds the same objects."""
    graph, judged = lifecycle.gate_of(goal).graph, None
    for _ in range(_MOST_RUNS):
        run = gate.run(owner.project, graph, options, confirming=judged is not None)
        objects = {goal.id: goal.anchor.object for goal in run.goals.values() if goal.anchor}
        if not gate.result_of(run).passed or objects == judged:
            return run
        judged = objects
    raise DogError(
        f"The files that {graph} judges keep changing while it runs. "
        "Complete the goal once nothing is writing to them."
    )


def _failed_run(goal: AgentGoal) -> GateResult | None:
    last = goal.gate.last if goal.gate else None
    return last if last and not last.passed else None


def _failed_checks(goal: AgentGoal) -> list[CheckCommand]:
    return [check for check in goal.checks if check.outcome != "passed"]


def _refusal(goal: AgentGoal) -> DogError:
    failed, paused = _failed_checks(goal), wording.pause_lines(goal)
    lines = [line for check in failed for line in wording.check_lines(check)]
    if result := _failed_run(goal):
        lines = [
            f"The goal is not complete: its gate {lifecycle.gate_of(goal).graph} did not pass.",
            *wording.blocker_lines(result),
            *lines,
            "Mend these, then complete it again. `dog goal sync` turns the gate's into tasks.",
            *wording.consent_lines(goal),
        ]
        return GateRefused("\n".join(lines + paused), result)
    if goal.moved and not failed:
        return _needs_consent(goal, goal.moved)
    lines = ["The goal is not complete.", *lines, "Mend the work, then complete it again."]
    return ChecksFailed("\n".join(lines + paused), failed)


def _needs_consent(goal: AgentGoal, moved: Moved) -> NeedsConsent:
    lines = [
        f"The goal is not complete: {lifecycle.gate_of(goal).graph} needs the user's consent.",
        *(f"  {line}" for line in wording.moved_lines(moved)),
        "Put back what you can. For the rest, ask the user to run `dog goal consent`.",
        *wording.pause_lines(goal),
    ]
    return NeedsConsent("\n".join(lines), moved.changed, moved.missing)


def _in_short(error: DogError, goal: AgentGoal) -> str:
    reasons = [f"the check `{check.command}` {check.outcome}" for check in _failed_checks(goal)]
    if isinstance(error, GateRefused):
        blockers = wording.names([blocker.goal for blocker in error.result.blockers])
        return "; ".join([f"the gate did not pass: {blockers}", *reasons])
    if isinstance(error, NeedsConsent) and goal.moved:
        return "it needs consent: " + "; ".join(wording.moved_lines(goal.moved))
    return "; ".join(reasons) if isinstance(error, ChecksFailed) else one_line(str(error), 400)


def _account_for_files(
    change: Transaction, owner: Owner, files: ProjectFiles, judged: Iterable[str]
) -> None:
    account, before = change.goal.account, change.folder.read(ProjectFiles) or files
    first = change.folder.read(FirstTexts) or FirstTexts({})
    account.edits += change_lines(change.goal, before, files, {*first.files, *judged})
    if account.edits and before.commit:
        account.edits.append(f"See the changes with: git diff {before.commit}")
    if owner.project != owner.storage.path.parent:
        account.worktree = str(owner.project)


def _account_for_pass(change: Transaction, answer: _GateAnswer) -> None:
    account, goals = change.goal.account, answer.run.goals.values()
    account.judges = dict(Counter(wording.judge_of(goal) for goal in goals if goal.verdict))
    account.excused = [goal.id for goal in goals if goal.known or goal.waivers]
    failing = {goal.id for goal in goals if goal.state != "success"}
    vanished = {it.goal for it in account.vanished}
    log = change.folder.read(RunLog)
    over = [it for it in (log.failures.values() if log else ()) if it.goal.id not in failing]
    account.turned = [*dict.fromkeys(it.goal.id for it in over if it.goal.id not in vanished)]
    account.edits = edits_so_far(change.folder, answer.inspection, over)
