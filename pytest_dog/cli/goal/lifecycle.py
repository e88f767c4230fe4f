"""The commands that start a goal, show it and change its state."""

from pathlib import Path

import click

from pytest_dog.cli.goal import show
from pytest_dog.cli.goal.base import Printed, prints, project_folder
from pytest_dog.core.text import counted
from pytest_dog.goal import AgentGoal, Goals, wording


def _state(goal: AgentGoal) -> Printed:
    return goal, show.state(goal)


@click.command()
@click.argument("outcome")
@click.option("--criterion", "criteria", multiple=True, help="What must hold at the end. Repeat.")
@click.option("--gate", metavar="GRAPH", help="A graph that must pass before the goal completes.")
@click.option(
    "--allow-recorded",
    is_flag=True,
    help="Let the agent record models' and scripts' verdicts without your consent.",
)
@prints
def create(
    goals: Goals, outcome: str, criteria: tuple[str, ...], gate: str | None, allow_recorded: bool
) -> Printed:
    """Start a goal. An unfinished one is never replaced."""
    graph = None if gate is None else Path(project_folder(), gate).absolute()
    return _state(goals.create(outcome, criteria, gate=graph, allow_recorded=allow_recorded))


@click.command()
@prints
def status(goals: Goals) -> Printed:
    """Show the current goal, its last report and its open tasks."""
    if found := goals.status():
        return found, show.status(found)
    return None, [f"The owner {goals.owner!r} has no goal. Start one with `dog goal create`."]


@click.command()
@prints
def history(goals: Goals) -> Printed:
    """List the owner's goals, oldest first."""
    found = goals.history()
    return found, show.history(found)


@click.command()
@click.option("--question", help="A concrete question for the user.")
@click.option("--task", "tasks", metavar="ID", multiple=True, help="A worker's open task. Repeat.")
@prints
def wait(goals: Goals, question: str | None, tasks: tuple[str, ...]) -> Printed:
    """Wait for the user's answer, or for workers' tasks."""
    if (question is None) != bool(tasks):
        raise click.UsageError("Give either --question TEXT or --task ID.")
    if question is not None:
        return _state(goals.wait_for_user(question))
    found = goals.wait_for_tasks(tasks)
    return found, show.status(found)


@click.command()
@click.argument("question_id")
@click.argument("text")
@prints
def answer(goals: Goals, question_id: str, text: str) -> Printed:
    """Answer the agent's question. For the user only."""
    return _state(goals.answer(question_id, text))


@click.command()
@prints
def activate(goals: Goals) -> Printed:
    """End a wait for tasks."""
    return _state(goals.activate())


@click.command()
@click.option("--reason", default="", help="Why, for whoever resumes it.")
@prints
def pause(goals: Goals, reason: str) -> Printed:
    """Stop reminders and watching, and nothing else."""
    return _state(goals.pause(reason))


@click.command()
@prints
def resume(goals: Goals) -> Printed:
    """End a pause. For the user only."""
    return _state(goals.resume())


@click.command()
@click.option("--summary", required=True, help="What was achieved, and what shows it.")
@prints
def complete(goals: Goals, summary: str) -> Printed:
    """Finish the goal. If it has a gate, that is run and must pass."""
    goal = goals.complete(summary)
    lines = list(show.state(goal))
    if left := sum(task.open for task in goals.tasks.list().tasks):
        lines.append(f"It leaves {counted(left, 'task')} open.")
    return goal, lines


@click.command()
@prints
def consent(goals: Goals) -> Printed:
    """Accept a gate that has changed. For the user only."""
    moved = goals.consent()
    title = "Accepted the gate as it is now." if moved.changed else "The gate is unchanged."
    return moved, [title, *wording.moved_lines(moved)]


@click.command()
@prints
def clear(goals: Goals) -> Printed:
    """Drop the current goal. Its files and history stay."""
    return _state(goals.clear())


COMMANDS = [
    create,
    status,
    history,
    wait,
    answer,
    activate,
    pause,
    resume,
    complete,
    consent,
    clear,
]
