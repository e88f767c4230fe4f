"""Records as lines for a terminal."""

from collections.abc import Iterator

from pytest_dog.core.text import counted, one_line
from pytest_dog.goal import wording
from pytest_dog.goal.records import AgentGoal, Status, Synced, Task, UserWait
from pytest_dog.goal.service import DEFAULT_OWNER


def state(goal: AgentGoal) -> Iterator[str]:
    """Where the goal stands, and what would move it on."""
    yield f"Goal {goal.id} is {goal.state}."
    if isinstance(goal.wait, UserWait):
        yield from wording.labelled("Question for the user", [goal.wait.question])
        yield f"Answer with: dog goal answer {goal.wait.id} TEXT{_owner_flag(goal)}"
    elif goal.awaited:
        yield f"Waiting for: {', '.join(goal.awaited)}"
    if goal.state == "paused":
        reasons = [event.detail for event in goal.events if event.what == "paused"]
        yield from wording.labelled("Reason", filter(None, reasons[-1:]))
        yield f"Go on with: dog goal resume{_owner_flag(goal)}"
    if goal.summary is not None:
        yield from wording.labelled("Summary", [goal.summary])


def status(it: Status) -> Iterator[str]:
    yield from state(it)
    yield from wording.goal_lines(it)
    yield f"Plan: {'plan.md' if it.has_plan else 'none yet'}"
    yield from wording.report_lines(it.last_report) if it.last_report else ["Reports: none yet"]
    if it.reminders.unanswered and it.reminders.last_report == it.report_version:
        yield f"Reminders without a new report: {it.reminders.unanswered}"
    counts = [f"{count:,} {name}" for name, count in it.task_counts.items() if count]
    yield f"Tasks: {', '.join(counts) or 'none yet'}"
    yield from (f"  {line}" for line in tasks(it.open_tasks))
    closed = it.task_counts["completed"] + it.task_counts["cancelled"]
    if hidden := sum(it.task_counts.values()) - closed - len(it.open_tasks):
        yield f"  and {counted(hidden, 'more open task')}: see `dog goal task list`"
    yield from it.damaged
    yield f"Records: {it.folder}"


def tasks(listed: list[Task]) -> Iterator[str]:
    width = min(max((len(task.id) for task in listed), default=0), 40)
    for task in listed:
        notes = [f"@{task.assignee}"] if task.assignee else []
        notes += [f"after {', '.join(task.depends_on)}"] if task.depends_on else []
        title = one_line(task.title, 100) + (f" ({one_line('; '.join(notes))})" if notes else "")
        yield f"{task.id:{width}}  v{task.version:<2} {task.status:11}  {title}"


def task(it: Task) -> Iterator[str]:
    yield from tasks([it])
    yield from wording.labelled("  summary", filter(None, [it.summary]))
    yield from wording.labelled("  evidence", it.evidence)


def history(goals: list[AgentGoal]) -> Iterator[str]:
    for goal in goals:
        yield f"{goal.id}  {goal.state}  {one_line(goal.outcome, 100)}"
        for event in goal.events:
            yield f"  {event.at}  {event.what}  {one_line(event.detail, 100)}".rstrip()
    if not goals:
        yield "No goals yet."


def synced(it: Synced) -> Iterator[str]:
    yield f"The gate {'passed' if it.gate.passed else 'did not pass'}."
    yield from wording.blocker_lines(it.gate)
    changes = {"Added": it.added, "Updated": it.updated, "Closed": it.closed}
    yield from (f"{word}: {wording.names(names)}" for word, names in changes.items() if names)
    if not any(changes.values()):
        yield "No task changed."
    yield from it.damaged


def _owner_flag(goal: AgentGoal) -> str:
    return "" if goal.owner == DEFAULT_OWNER else f" --owner {goal.owner}"
