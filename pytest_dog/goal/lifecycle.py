"""A goal's changes of state, without I/O. Each raises, with the mend, if it is not allowed."""

import os
from collections.abc import Sequence

from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line
from pytest_dog.goal import budget, reminders
from pytest_dog.goal.records import (
    AgentGoal,
    Answer,
    Gate,
    Signal,
    Task,
    TaskWait,
    Transition,
    UserWait,
    now,
)


def note(goal: AgentGoal, what: str, detail: str = "", by: str = "") -> None:
    """Add to the history. Without `by`, it is credited to whoever holds the lock."""
    goal.events.append(Transition(now(), what, detail, by))


def gate_of(goal: AgentGoal) -> Gate:
    if goal.gate is None:
        raise DogError("The goal has no gate. Name one with `dog goal revise --gate GRAPH`.")
    return goal.gate


def check_unfinished(goal: AgentGoal) -> None:
    if goal.finished:
        raise DogError(
            f"The goal {goal.id} is {goal.state}, so its records no longer change. "
            "Start another with `dog goal create`."
        )


def check_no_question(goal: AgentGoal) -> None:
    if isinstance(goal.wait, UserWait):
        raise DogError(
            f"The goal waits for the user to answer: {one_line(goal.wait.question, 200)}\n"
            f"Only the user's `dog goal answer {goal.wait.id} TEXT` ends that wait."
        )


def check_not_paused(goal: AgentGoal) -> None:
    if goal.state == "paused":
        reason = f" {one_line(goal.pause_reason, 200).rstrip('.')}." if goal.pause_reason else ""
        raise DogError(
            f"The goal is paused.{reason} Only the user's `dog goal resume` ends a pause."
        )


def check_agent_may_act(goal: AgentGoal) -> None:
    check_no_question(goal)
    check_not_paused(goal)


def wait_for_user(goal: AgentGoal, question: str) -> None:
    check_agent_may_act(goal)
    # Random, so that an answer meant for another goal's question never fits this one.
    wait = UserWait(f"q-{os.urandom(3).hex()}", question)
    unheard = reminders.signalled_tasks(goal)
    _set_wait(goal, wait)
    note(goal, "asked", question)
    for task in unheard:
        reminders.add(goal, Signal("task", task))


def wait_for_tasks(goal: AgentGoal, tasks: list[Task], signalled: list[Task]) -> None:
    """`signalled` holds the tasks whose change the agent has not been reminded of."""
    check_agent_may_act(goal)
    if not tasks:
        raise DogError("A wait needs a question for the user, or the tasks that workers are on.")
    for task in tasks:
        if not task.open:
            raise DogError(f"Task {task.id} is already {task.status}. Wait only for open tasks.")
        if task.assignee in (None, goal.owner):
            raise DogError(
                f"Task {task.id} is not assigned to a worker, so nobody would end the wait. "
                "Give it an assignee, or do it yourself."
            )
    wait = TaskWait(list(dict.fromkeys(task.id for task in tasks)))
    _set_wait(goal, wait)
    note(goal, "waiting", ", ".join(wait.tasks))
    # A blocked worker waits for the agent, and will not change its task again.
    for task in (*tasks, *signalled):
        if task.status == "blocked" and task.assignee not in (None, goal.owner):
            reminders.add(goal, Signal("task", task.id))


def answer(goal: AgentGoal, question_id: str, text: str) -> None:
    if not isinstance(goal.wait, UserWait):
        raise DogError("The goal has no open question. `dog goal status` shows where it stands.")
    if question_id != goal.wait.id:
        raise DogError(
            f"The open question is {goal.wait.id}, not {one_line(question_id, 40)!r}: "
            f"{one_line(goal.wait.question, 200)}"
        )
    goal.answers.append(Answer(question_id, goal.wait.question, text))
    _set_wait(goal, None)
    note(goal, "answered", text)
    reminders.user_acted(goal, "answered")


def activate(goal: AgentGoal) -> None:
    check_no_question(goal)
    if goal.wait is not None:
        _set_wait(goal, None)
        note(goal, "activated")
    else:
        check_not_paused(goal)


def pause(goal: AgentGoal, reason: str, by: str = "") -> None:
    if goal.state != "paused":
        goal.state = "paused"
        note(goal, "paused", reason, by)


def pause_if_spent(goal: AgentGoal, units: Sequence[str] = ("minutes", "tokens")) -> None:
    """Turns are not among the usual `units`, because the last one may be used to its end."""
    for unit in units:
        if not (goal.finished or budget.left(goal, unit)):
            reason = f"Its budget is spent: {budget.amount(goal, unit)} (--max-{unit})."
            pause(goal, reason, by="budget")


def resume(goal: AgentGoal) -> None:
    if goal.state != "paused" and not goal.reminders.stalled:
        check_no_question(goal)
        raise DogError(f"The goal is {goal.state}, not paused, so there is nothing to resume.")
    goal.state = "waiting" if goal.wait else "active"
    goal.conversation = None
    budget.renew(goal)
    note(goal, "resumed")
    reminders.user_acted(goal, "resumed")


def complete(goal: AgentGoal, summary: str) -> None:
    check_agent_may_act(goal)
    goal.state, goal.summary = "completed", summary
    _finish(goal)


def clear(goal: AgentGoal) -> None:
    goal.state = "cleared"
    _finish(goal)


def _finish(goal: AgentGoal) -> None:
    goal.wait = None
    goal.scopes = {}
    reminders.forget(goal)
    note(goal, goal.state)


def _set_wait(goal: AgentGoal, wait: UserWait | TaskWait | None) -> None:
    if wait is not None:
        # The agent chose to wait on what it knows now; only later changes are news to it.
        reminders.forget(goal)
    goal.wait = wait
    if goal.state != "paused":
        goal.state = "waiting" if wait else "active"
