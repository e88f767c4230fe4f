"""The commands that start a goal, show it and change its state."""

import os
import sys
from functools import partial
from math import inf
from pathlib import Path
from typing import Any

import click
import msgspec
from msgspec.structs import asdict

from pytest_dog.cli.common import Amount, exiting_if_invalid, json_option
from pytest_dog.cli.goal import show
from pytest_dog.cli.goal.base import (
    F,
    Printed,
    at_a_terminal,
    check_is_user,
    project_folder,
    say,
    subcommand,
)
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import counted
from pytest_dog.goal import AgentGoal, Goals
from pytest_dog.goal.budget import LONGEST_SILENCE
from pytest_dog.goal.commands import DRIVEN
from pytest_dog.goal.inspection import InspectionRequest
from pytest_dog.goal.needs import needs_of
from pytest_dog.goal.records import DEFAULT_TURNS

group = click.Group()


def _state(goal: AgentGoal) -> Printed:
    return goal, show.state(goal)


def _limit(value: str) -> float:
    return inf if value == "none" else float(Amount(min=0, min_open=True)(value))


def _terms(function: F) -> F:
    """The options that `create` and `revise` share."""
    repeated = partial(click.option, multiple=True)
    limit = partial(click.option, type=_limit, metavar="N")
    options = [
        repeated("--criterion", "criteria", help="What must hold at the end. Repeat."),
        click.option("--gate", metavar="GRAPH", help="A graph that must pass at the end."),
        repeated("--check", "checks", metavar="COMMAND", help="It must exit 0 at the end. Repeat."),
        limit("--max-turns", help=f"Pause after N reminders, or 'none'. At first {DEFAULT_TURNS}."),
        limit(
            "--max-minutes",
            help="Pause after N minutes of work: each turn that `drive` or the hook began, and "
            f"else up to {LONGEST_SILENCE} minutes after each write to the goal.",
        ),
        limit("--max-tokens", help="Pause once the gate's judges have used N tokens."),
        click.option(
            "--allow-recorded/--no-allow-recorded",
            default=None,
            help="Take the verdicts that the agent records.  [default: if the gate has no judge]",
        ),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def _graph(gate: str | None) -> Path | None:
    return None if gate is None else Path(project_folder(), gate).absolute()


@subcommand(group)
@click.argument("outcome")
@_terms
def create(goals: Goals, gate: str | None, **terms: Any) -> Printed:
    """Start a goal. An unfinished one is never replaced."""
    goal = goals.create(gate=_graph(gate), **terms)
    return goal, show.terms(goal)


@subcommand(group)
@click.option("--outcome", help="What is to be achieved.")
@_terms
def revise(goals: Goals, gate: str | None, **terms: Any) -> Printed:
    """Change the goal's terms, or give it a gate. For the user only.

    The criteria or checks that you give replace all earlier ones, and '' leaves none.
    """
    check_is_user()
    for name in ("criteria", "checks"):
        terms[name] = list(filter(None, terms[name])) if terms[name] else None
    goal = goals.revise(gate=_graph(gate), **terms)
    return goal, show.terms(goal)


@subcommand(group)
def status(goals: Goals) -> Printed:
    """Show the current goal, its last report and its open tasks."""
    if found := goals.status():
        return found, show.status(found)
    earlier = " `dog goal history` has the earlier ones." * bool(goals.history())
    return None, [
        f"The owner {goals.owner!r} has no goal. Start one with `dog goal create`.{earlier}"
    ]


@subcommand(group)
def history(goals: Goals) -> Printed:
    """List the owner's goals, oldest first, each with its account."""
    found = goals.history()
    return found, show.history(found)


@subcommand(group)
@click.option("--question", help="A concrete question for the user.")
@click.option("--task", "tasks", metavar="ID", multiple=True, help="A worker's open task. Repeat.")
def wait(goals: Goals, question: str | None, tasks: tuple[str, ...]) -> Printed:
    """Wait for the user's answer, or for workers' tasks."""
    if (question is None) != bool(tasks):
        raise click.UsageError("Give either --question TEXT or --task ID.")
    if question is not None:
        return _state(goals.wait_for_user(question))
    found = goals.wait_for_tasks(tasks)
    return found, show.status(found)


@subcommand(group)
@click.argument("question_id")
@click.argument("text")
def answer(goals: Goals, question_id: str, text: str) -> Printed:
    """Answer the agent's question. For the user only."""
    check_is_user()
    return _state(goals.answer(question_id, text))


@subcommand(group)
def activate(goals: Goals) -> Printed:
    """End a wait for tasks."""
    return _state(goals.activate())


@subcommand(group)
@click.option("--reason", default="", help="Why, for whoever resumes it.")
def pause(goals: Goals, reason: str) -> Printed:
    """Stop reminders and watching, and nothing else."""
    return _state(goals.pause(reason))


@subcommand(group)
def resume(goals: Goals) -> Printed:
    """End a pause, and renew a spent budget. For the user only."""
    check_is_user()
    return _state(goals.resume())


@subcommand(group)
@click.option("--summary", required=True, help="What was achieved, and what shows it.")
def complete(goals: Goals, summary: str) -> Printed:
    """Finish the goal. Its checks and its gate are run, and must pass."""
    goal = goals.complete(summary)
    lines = [*show.state(goal), *show.account(goal)]
    if left := sum(task.open for task in goals.tasks.list().tasks):
        lines.append(f"It leaves {counted(left, 'task')} open.")
    return goal, lines


@subcommand(group)
@click.option("--diff", "only_show", is_flag=True, help="Show what changed, and accept nothing.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask, even at a terminal.")
def consent(goals: Goals, only_show: bool, yes: bool) -> Printed:
    """Show what needs your consent, and accept it. For the user only."""
    if not only_show:
        check_is_user()
    as_json = click.get_current_context().params["as_json"]
    answer: dict[str, Any] = {"diff": [], "accepted": False}

    def approve(diff: list[str]) -> bool:
        asks = at_a_terminal() and not (yes or only_show)
        if asks or not as_json:
            say(diff, err=as_json)
        if asks and not click.confirm("Accept this?", err=as_json):
            raise DogError("Nothing was accepted.")
        answer.update(diff=diff, accepted=not only_show)
        return not only_show

    moved = goals.consent(approve)
    if moved.changed:
        return asdict(moved) | answer, ["Accepted the gate as it is now."] * answer["accepted"]
    elsewhere = [need for need in needs_of(goals.required()) if need.why == "consent"]
    return asdict(moved) | answer, [*show.needs(elsewhere)] or ["Nothing needs consent."]


@group.command(hidden=True)
@json_option
def inspect(as_json: bool) -> None:
    """Answer the request on standard input. The goal module runs this."""
    from pytest_dog.cli.goal.inspecting import inspection  # It loads pytest.

    with exiting_if_invalid(as_json):
        found = inspection(msgspec.json.decode(sys.stdin.buffer.read(), type=InspectionRequest))
    click.echo(msgspec.json.encode(found))


@subcommand(group)
def clear(goals: Goals) -> Printed:
    """Drop the current goal. Its files and history stay."""
    return _state(goals.clear(only_if_completed=bool(os.environ.get(DRIVEN))))
