"""Records as text, for the agent's reminders and for people."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile

from pytest_dog.core.text import counted, listed, one_line
from pytest_dog.goal.records import AgentGoal, GateResult, Moved, Reminder, Report, Signal, Task

_MOST_BLOCKERS = 10
_MOST_EVIDENCE = 6
_MOST_NAMES = 20
_PARTS = {
    "graph": "graph or used files",
    "scripts": "scripts or plugins",
    "ignored": "git's ignore rules",
    "judges": "judge settings (DOG_* variables and OPENAI_BASE_URL count)",
    "lock": "lock file",
    "recorded": "recorded verdicts",
}
_USER_ACTS = {
    "answered": "the user answered",
    "consented": "the user accepted the changed gate",
    "resumed": "the user resumed the goal",
    "started": "the user started this session",
}


def labelled(label: str, items: Iterable[str]) -> list[str]:
    """A line for each item. Further lines of one are indented, so they pass for nothing else."""
    return [f"{label}: " + item.replace("\n", "\n    ") for item in items]


def names(items: list[str]) -> str:
    """The first few, on one line."""
    return one_line(listed(items, _MOST_NAMES))


def moved_lines(moved: Moved) -> list[str]:
    parts = [_PARTS.get(part, part) for part in moved.changed if part != "targets"]
    lists = {"changed": parts, "no longer judged": moved.missing}
    return [f"  {label}: {names(items)}" for label, items in lists.items() if items]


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
        lines += [f"    {one_line(line, 400)}" for line in evidence[:_MOST_EVIDENCE]]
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
    for answer in goal.answers:
        lines += labelled("Asked", [answer.question]) + labelled("  the user said", [answer.text])
    return lines


def reminder_text(
    goal: AgentGoal, reminder: Reminder, reports: list[Report], awaited: list[Task]
) -> str:
    """A prompt that is enough for an agent that remembers nothing."""
    causes = "; ".join(map(_cause, reminder.signals))
    lines = [f"Goal reminder {reminder.id} ({causes}).", "", *goal_lines(goal)]
    if reports:
        lines += report_lines(reports[-1])
    lines += ["", "Use the `goal` tool, or `dog goal` in a shell. Its status shows the tasks."]
    if goal.wait is not None:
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
