"""Records as text, for the agent's reminders and for people."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile

from pytest_dog.core.record import GoalRecord
from pytest_dog.core.text import counted, listed, one_line, printable
from pytest_dog.goal import budget
from pytest_dog.goal.records import (
    AgentGoal,
    CheckCommand,
    Flip,
    GateResult,
    Moved,
    Reminder,
    Report,
    Signal,
    Task,
    Vanished,
)

_MOST_BLOCKERS = 10
_MOST_EVIDENCE = 11
_MOST_NAMES = 20
PARTS = {
    "graph": "graph or used files",
    "scripts": "scripts or plugins",
    "ignored": "git's ignore rules",
    "judges": "judge settings, with DOG_* variables and OPENAI_BASE_URL",
    "lock": "lock file",
    "recorded": "recorded verdicts",
    "context": "context",
    "controls": "controls",
    "reads": "what a script reads",
}
_HOW_VANISHED = {
    "gone": "is no longer in the graph",
    "cut": "its part of the file was cut",
    "emptied": "its text was emptied",
}
_ACTORS = {
    "terminal": "at a terminal",
    "shell": "from a shell with no terminal",
    "agent": "by the driven agent",
    "mcp": "by the agent, over MCP",
    "python": "from Python",
    "hook": "by the Stop hook",
    "drive": "by `dog goal drive`",
    "budget": "by the budget",
}
#: The events that belong in the account.
_OF_THE_ACCOUNT = {
    "refused": "Completion refused",
    "not cleared": "Clearing refused",
    "not replaced": "Replacement refused",
    "consented": "Consented {who}",
    "revised": "Revised {who}",
}
_USER_ACTS = {
    "answered": "the user answered",
    "consented": "the user accepted the changed gate",
    "resumed": "the user resumed the goal",
    "revised": "the user revised the goal",
    "started": "the user started this session",
}


def labelled(label: str, items: Iterable[str]) -> list[str]:
    """A line for each item. Further lines of one are indented, so they pass for nothing else."""
    return [f"{label}: " + item.replace("\n", "\n    ") for item in items]


def names(items: list[str]) -> str:
    """The first few, on one line."""
    return one_line(listed(items, _MOST_NAMES))


def list_lines(lists: dict[str, list[str]]) -> list[str]:
    return [f"{label}: {names(items)}." for label, items in lists.items() if items]


def moved_lines(moved: Moved) -> list[str]:
    parts = names([PARTS[part] for part in moved.changed if part in PARTS])
    lists = {
        "changed": [f"{names(moved.files)} ({parts})" if moved.files else parts] if parts else [],
        "no longer judged": moved.missing,
        "emptied": moved.emptied,
        "failed and then vanished": moved.vanished,
        "flipped on the same bytes": moved.flipped,
    }
    return [f"{label}: {names(items)}" for label, items in lists.items() if items]


def consent_lines(goal: AgentGoal) -> list[str]:
    return labelled("Needs the user's consent", moved_lines(goal.moved) if goal.moved else [])


def vanished_line(it: Vanished) -> str:
    how = _HOW_VANISHED.get(it.how, f"became {it.successor}")
    return one_line(f"{it.goal} failed, and then {how}.")


def flip_line(it: Flip) -> str:
    before, after = f"{it.before} (by {it.before_by})", f"{it.after} (by {it.after_by})"
    return one_line(f"{it.goal} flipped from {before} to {after} on the same bytes.")


def judge_of(goal: GoalRecord) -> str:
    """Who gave a verdict. The name in a lock file is only what its writer said."""
    if goal.source == "review":
        return f"{goal.by}, in a review"
    name = f"the script {goal.script}" if goal.script else goal.by or "a plugin"
    return name + (", as recorded in the lock file" if goal.source == "lock" else "")


def actor(by: str) -> str:
    return _ACTORS.get(by, by and f"by {one_line(by)}")


def account_lines(goal: AgentGoal) -> list[str]:
    """How the goal came to pass, or has fared so far."""
    account = goal.account
    lines = [f"Judged by {by}: {counted(n, 'verdict')}." for by, n in account.judges.items()]
    if goal.was_completed and goal.gate and goal.gate.last:
        lines.append(f"The gate passed in run {goal.gate.last.run_id}.")
    if goal.was_completed:
        lines += [f"The check `{check.command}` passed." for check in goal.checks]
    if account.worktree:
        lines.append(f"The files that passed are those in {account.worktree}.")
    lines += list_lines({"Excused by a baseline or a waiver": account.excused})
    changes: list[Vanished | Flip] = [*account.vanished, *account.flipped]
    for it in changes:
        line = flip_line(it) if isinstance(it, Flip) else vanished_line(it)
        lines.append(line + " Consented to." * it.accepted + " Needs consent." * it.needs_consent)
    lines += list_lines({"Failed, and later passed": account.turned})
    return [*(one_line(line, 600) for line in lines), *account.edits, *_event_lines(goal)]


def _event_lines(goal: AgentGoal) -> Iterator[str]:
    times = defaultdict(list)
    for event in goal.events:
        if what := _OF_THE_ACCOUNT.get(event.what):
            times[what.format(who=actor(event.by)).rstrip(), event.detail].append(event.at)
    for (what, detail), (first, *later) in times.items():
        again = f" ({len(later) + 1} times, last at {later[-1]})" if later else ""
        yield one_line(f"{what} at {first}{again}: {detail}", 600)


def check_lines(check: CheckCommand) -> list[str]:
    lines = labelled("Check", [f"{check.command} ({check.outcome})"])
    return lines + [f"    | {printable(line)}" for line in check.output.splitlines()]


def pause_lines(goal: AgentGoal) -> list[str]:
    return labelled("The goal is paused", filter(None, [goal.pause_reason]))


def budget_line(goal: AgentGoal) -> str:
    meters = {unit: getattr(goal.budget, unit) for unit in budget.UNITS}
    shown = (unit for unit, it in meters.items() if it.limit or (it.spent and unit != "minutes"))
    return ", ".join(budget.amount(goal, unit) for unit in shown) or "no limit"


def recorded_line(goal: AgentGoal) -> str | None:
    if goal.gate and goal.gate.keyless:
        return (
            "The gate has no judge, so it takes the verdicts that the agent records with "
            "`dog settle`. The account will say so."
        )
    return "The agent may record verdicts." if goal.gate and goal.gate.allow_recorded else None


def terms(goal: AgentGoal) -> dict[str, object]:
    """All that the user can revise."""
    return {
        "outcome": goal.outcome,
        "criteria": goal.criteria,
        "checks": [check.command for check in goal.checks],
        "gate": goal.gate and goal.gate.graph,
        "allow-recorded": bool(goal.gate and goal.gate.takes_recorded),
        **{f"max-{unit}": getattr(goal.budget, unit).limit for unit in budget.UNITS},
    }


def revision(before: dict[str, object], after: dict[str, object]) -> str:
    def shown(value: object) -> str:
        return (
            f"{value:.12g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
        )

    changed = (name for name in after if after[name] != before[name])
    return "; ".join(f"{it} from {shown(before[it])} to {shown(after[it])}" for it in changed)


def report_lines(report: Report) -> list[str]:
    return [
        *labelled(f"Report {report.version} ({report.progress})", [report.summary]),
        *labelled("  completed", report.completed),
        *labelled("  evidence", report.evidence),
        *labelled("  blocker", report.blockers),
        *labelled("  next", report.next_steps),
    ]


def blocker_lines(result: GateResult) -> list[str]:
    """Goals with the same evidence, such as that there is no judge, share their lines."""
    alike = defaultdict(list)
    for blocker in result.blockers:
        alike[blocker.state, *blocker.evidence].append(blocker.goal)
    groups, lines = list(alike.items()), []
    for (state, *evidence), goals in groups[:_MOST_BLOCKERS]:
        lines.append(f"  {names(goals)}: {state}")
        lines += [f"    {one_line(line)}" for line in evidence[:_MOST_EVIDENCE]]
        if len(evidence) > _MOST_EVIDENCE:
            lines.append(f"    and {counted(len(evidence) - _MOST_EVIDENCE, 'more line')}")
    if rest := sum(len(goals) for _, goals in groups[_MOST_BLOCKERS:]):
        lines.append(f"  and {counted(rest, 'more goal')}")
    return lines


def goal_lines(goal: AgentGoal) -> list[str]:
    lines = labelled("Outcome", [goal.outcome]) + labelled("Criterion", goal.criteria)
    if gate := goal.gate:
        if gate.last is None:
            lines += labelled("Gate", [f"{gate.graph} (not run yet)"])
        else:
            word = "passed" if gate.last.passed else "did not pass"
            lines += labelled("Gate", [f"{gate.graph} ({word} at {gate.last.at})"])
            lines += blocker_lines(gate.last)
        lines += [f"  {line}" for line in [recorded_line(goal)] if line]
    lines += [line for check in goal.checks for line in check_lines(check)]
    lines.append(f"Budget: {budget_line(goal)}")
    for answer in goal.answers:
        lines += labelled("Asked", [answer.question]) + labelled("  the user said", [answer.text])
    return lines


def reminder_text(
    goal: AgentGoal, reminder: Reminder, reports: list[Report], tasks: list[Task]
) -> str:
    """Enough for an agent that remembers nothing. `tasks` are awaited or changed."""
    causes = "; ".join(map(_cause, reminder.signals))
    lines = [f"Goal reminder {reminder.id} ({causes}).", "", *goal_lines(goal)]
    if reports:
        lines += report_lines(reports[-1])
    lines += ["", "Use the `goal` tool, or `dog goal` in a shell. Its status shows the tasks."]
    for task in tasks:
        if task.status == "blocked":
            lines += labelled(f"Task {task.id} is blocked", [task.summary or "no reason given"])
    lines += consent_lines(goal)
    if goal.wait is not None:
        awaited = [task for task in tasks if task.id in goal.awaited]
        lines += [f"You are waiting for {task.id}: {task.status}." for task in awaited]
        lines.append(
            "Check the evidence of what changed. Activate the goal to go on"
            + (
                ", or end your turn to keep waiting."
                if any(task.open for task in awaited)
                else ": with none of these open, no further reminder will come."
            )
        )
    if reports:
        lines.append(
            f"Before you go on, report with expected version {len(reports)}: has the work "
            "advanced, stayed unchanged or regressed since the report above?"
        )
    else:
        lines.append("Write a plan and a baseline report (expected version 0), then start.")
    idle = takewhile(lambda report: report.progress in ("unchanged", "regressed"), reports[::-1])
    if (rounds := len(list(idle))) > 1:
        lines.append(
            f"Your last {rounds} reports show no advance. Change your approach, ask the user a "
            "concrete question, or pause the goal."
        )
    lines.append(
        "Complete the goal once evidence shows that the outcome is met."
        + (" Completing runs the gate: mend the work, never the gate." if goal.gate else "")
    )
    return "\n".join(lines)


def _cause(signal: Signal) -> str:
    subject = one_line(signal.subject, 128)
    match signal.kind:
        case "task":
            return f"task {subject} changed" if subject else "tasks changed"
        case "gate":
            return "the gate settled"
        case "turn":
            return "your turn ended"
        case "user":
            return _USER_ACTS.get(subject, "the user acted")
