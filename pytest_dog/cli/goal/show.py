"""Records as lines for a terminal."""

from collections.abc import Iterator

from pytest_dog.core.text import counted, one_line
from pytest_dog.goal import wording
from pytest_dog.goal.needs import needs_of
from pytest_dog.goal.records import AgentGoal, Need, Status, Synced, Task

#: For each need, what to call it and what to say before its command.
_NEEDS = {
    "question": ("Question for the user", "Answer with"),
    "paused": ("Reason", "Go on with"),
    "budget": ("Reason", "Allow as much again with"),
    "stalled": ("Reminders have stopped", "Go on with"),
    "consent": ("Needs the user's consent", "See the diff with"),
    "review": ("Needs the user's review", "Decide with"),
}


def needs(found: list[Need]) -> Iterator[str]:
    for need in found:
        label, lead = _NEEDS[need.why]
        yield from wording.labelled(label, [need.text])
        yield f"{lead}: {need.command}"


def terms(goal: AgentGoal) -> Iterator[str]:
    yield from state(goal)
    yield from wording.goal_lines(goal)


def account(goal: AgentGoal) -> Iterator[str]:
    if lines := wording.account_lines(goal):
        yield "Account:"
        yield from (f"  {line}" for line in lines)


def state(goal: AgentGoal) -> Iterator[str]:
    """Where the goal stands, and what would move it on."""
    yield f"Goal {goal.id} is {goal.state}."
    if goal.awaited:
        yield f"Waiting for: {', '.join(goal.awaited)}"
    yield from needs(needs_of(goal))
    if goal.summary is not None:
        yield from wording.labelled("Summary", [goal.summary])


def status(it: Status) -> Iterator[str]:
    yield from terms(it)
    yield from account(it)
    yield f"Plan: {'plan.md' if it.has_plan else 'none yet'}"
    yield from wording.report_lines(it.last_report) if it.last_report else ["Reports: none yet"]
    if it.reminders.unanswered and not it.finished:
        yield f"Reminders without an advance: {it.reminders.unanswered}"
    counts = [f"{count:,} {name}" for name, count in it.task_counts.items() if count]
    yield f"Tasks: {', '.join(counts) or 'none yet'}"
    yield from (f"  {line}" for line in tasks(it.open_tasks))
    closed = it.task_counts["completed"] + it.task_counts["cancelled"]
    if hidden := sum(it.task_counts.values()) - closed - len(it.open_tasks):
        yield f"  and {counted(hidden, 'more open task')}: see `dog goal task list`"
    yield from it.damaged
    yield f"Records: {it.folder}"


def tasks(listed: list[Task]) -> Iterator[str]:
    width = min(max((len(task.id) for task in listed), default=0), 56)
    for task in listed:
        notes = [f"@{task.assignee}"] if task.assignee else []
        notes += [f"after {', '.join(task.depends_on)}"] if task.depends_on else []
        title = one_line(task.title, 100) + (f" ({one_line('; '.join(notes))})" if notes else "")
        yield f"{task.id:{width}}  v{task.version:<2} {task.status:11}  {title}"


def task(it: Task) -> Iterator[str]:
    yield from tasks([it])
    yield from wording.labelled("  description", filter(None, [it.description]))
    yield from wording.labelled("  summary", filter(None, [it.summary]))
    yield from wording.labelled("  evidence", it.evidence)


def history(goals: list[AgentGoal]) -> Iterator[str]:
    for goal in goals:
        yield f"{goal.id}  {goal.state}  {one_line(goal.outcome, 100)}"
        for event in goal.events:
            what = f"{event.what} {wording.actor(event.by)}".rstrip()
            yield f"  {event.at}  {what}" + (event.detail and f": {one_line(event.detail, 300)}")
        yield from (f"  {line}" for line in account(goal))
    if not goals:
        yield "No goals yet."


def synced(it: Synced) -> Iterator[str]:
    yield f"The gate {'passed' if it.gate.passed else 'did not pass'}."
    yield from wording.blocker_lines(it.gate)
    changes = {"Added": it.added, "Updated": it.updated, "Closed": it.closed}
    yield from (f"{word}: {wording.names(names)}" for word, names in changes.items() if names)
    if not any(changes.values()):
        yield "No task changed."
    yield from needs(it.needs)
    yield from it.damaged
