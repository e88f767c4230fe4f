"""The commands for the plan, the reports and the tasks."""

from typing import Any, BinaryIO, get_args

import click
import msgspec

from pytest_dog.cli.goal import show
from pytest_dog.cli.goal.base import Printed, owner_options, subcommand
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import decode
from pytest_dog.goal import Goals, wording
from pytest_dog.goal.records import TaskStatus, Trend
from pytest_dog.goal.validation import MAX_PLAN

group = click.Group()
_STATUS = click.Choice(get_args(TaskStatus))
_expected_version = click.option(
    "--expected-version", type=int, required=True, help="The version that you last read."
)


@subcommand(group)
@click.argument("text", required=False)
@click.option("--file", type=click.File("rb"), help="Take the plan from a file, or - for stdin.")
def plan(goals: Goals, text: str | None, file: BinaryIO | None) -> Printed:
    """Show the plan, or replace it with TEXT."""
    if file is not None:
        if text is not None:
            raise click.UsageError("Give either TEXT or --file.")
        most = 4 * MAX_PLAN
        if len(data := file.read(most + 1)) > most:
            raise DogError(f"The plan is over the limit of {MAX_PLAN:,} characters. Shorten it.")
        text = decode(data, "The plan")
    if text is not None:
        return {"plan": goals.write_plan(text)}, [f"Wrote {goals.folder() / 'plan.md'}"]
    found = goals.plan()
    return {"plan": found}, [found.rstrip() or "No plan yet. Write one with `dog goal plan TEXT`."]


@subcommand(group)
@_expected_version
@click.option("--progress", type=click.Choice(get_args(Trend)), required=True)
@click.option("--summary", required=True, help="Where the work stands against the last report.")
@click.option("--completed", multiple=True, help="Something finished this round. Repeat.")
@click.option("--evidence", multiple=True, help="What shows it. Repeat.")
@click.option("--blocker", "blockers", multiple=True, help="What is in the way. Repeat.")
@click.option("--next", "next_steps", multiple=True, help="A next step. Repeat.")
def report(goals: Goals, **fields: Any) -> Printed:
    """Add a progress report. The first is the baseline, and expects version 0."""
    written = goals.report(**fields)
    goal = goals.required()
    receipt = goal.receipt(written.version)
    lines = [*wording.report_lines(written), f"Recorded as {receipt}", *wording.pause_lines(goal)]
    return msgspec.to_builtins(written) | {"id": receipt}, lines


@group.group()
@owner_options
def task() -> None:
    """Add, update and list tasks."""


@subcommand(task)
@click.argument("task_id", metavar="ID")
@click.option("--title", required=True)
@click.option("--description", default="", help="What is to be done. No worker can change it.")
@click.option("--summary", default="")
@click.option("--assignee", metavar="NAME", help="The worker who has it.")
@click.option("--depends-on", metavar="ID", multiple=True, help="A task that comes first. Repeat.")
def add(goals: Goals, **fields: Any) -> Printed:
    """Add a pending task."""
    added = goals.tasks.add(**fields)
    return added, show.task(added)


@subcommand(task)
@click.argument("task_id", metavar="ID")
@_expected_version
@click.option("--status", type=_STATUS)
@click.option("--summary")
@click.option("--evidence", multiple=True, help="Replaces the evidence. Repeat; '' empties it.")
@click.option("--title")
@click.option("--description")
@click.option("--assignee", metavar="NAME", help="The worker who has it; '' for nobody.")
@click.option("--depends-on", metavar="ID", multiple=True, help="As --evidence, for dependencies.")
def update(goals: Goals, **fields: Any) -> Printed:
    """Change the given fields. On a conflict, show the current task and exit 3."""
    for name in ("evidence", "depends_on"):
        fields[name] = list(filter(None, fields[name])) if fields[name] else None
    updated = goals.tasks.update(**fields)
    return updated, show.task(updated)


@subcommand(task, "list")
@click.option("--status", type=_STATUS, help="Only tasks with this status.")
@click.option("--ready", is_flag=True, help="Only pending tasks that wait for no open one.")
def list_tasks(goals: Goals, status: TaskStatus | None, ready: bool) -> Printed:
    """List the tasks, and name damaged files."""
    found = goals.tasks.list(status, ready=ready)
    return found, [*show.tasks(found.tasks), *found.damaged] or ["No tasks."]


@subcommand(task, "show")
@click.argument("task_id", metavar="ID")
def show_task(goals: Goals, task_id: str) -> Printed:
    """Show one task, with its summary and evidence."""
    found = goals.tasks.get(task_id)
    return found, show.task(found)


@subcommand(group)
@click.argument("tasks", metavar="TASK...", nargs=-1, required=True)
@click.option("--to", metavar="NAME", help="First assign the tasks to this worker.")
def grant(goals: Goals, tasks: tuple[str, ...], to: str | None) -> Printed:
    """Print a token with which `dog mcp --scope TOKEN` offers only these tasks."""
    granted = goals.tasks.grant(tasks, to=to)
    return granted, [granted.token]


@subcommand(group)
def sync(goals: Goals) -> Printed:
    """Run the gate, and keep a task for each goal that blocks it."""
    synced = goals.sync()
    return synced, show.synced(synced)
