"""The commands that feed signals in and send reminders out."""

import sys
from contextlib import suppress
from typing import get_args

import click

from pytest_dog.cli.common import Amount
from pytest_dog.cli.goal import show
from pytest_dog.cli.goal.base import Printed, agents_extra, owner_options, say, service, subcommand
from pytest_dog.core.text import one_line
from pytest_dog.goal import Goals, Stalled
from pytest_dog.goal.hook import StopEvent, on_stop
from pytest_dog.goal.inbox import OutsideSignal
from pytest_dog.goal.needs import needs_of
from pytest_dog.goal.reminders import DEFAULT_LIMIT

group = click.Group()
_TOOL_KINDS = ["read", "search", "edit", "move", "delete", "execute", "fetch", "other", "all"]

_max_reminders = click.option(
    "--max-reminders",
    "limit",
    type=click.IntRange(min=1),
    default=DEFAULT_LIMIT,
    show_default=True,
    help="Stop prompting after this many reminders with no advance.",
)


@subcommand(group)
@click.argument("kind", type=click.Choice(get_args(OutsideSignal)))
@click.argument("subject", default="")
def signal(goals: Goals, kind: OutsideSignal, subject: str) -> Printed:
    """Say that a turn ended, a task (SUBJECT) changed or the gate settled."""
    return goals.inbox.signal(kind, subject).reminders, []


class _Hook(click.Command):
    """Exits 1 on bad usage, because a host takes click's 2 to mean that the agent must go on."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            raise click.ClickException(error.format_message()) from None


@group.command(cls=_Hook)
@_max_reminders
@click.option(
    "--wait",
    "seconds",
    type=Amount(min=0),
    default=0,
    metavar="SECONDS",
    help="While the goal waits for tasks, stay this long for one to change.",
)
@owner_options
def hook(limit: int, seconds: float) -> None:
    """A Stop hook: print the reminder that keeps the agent going, or nothing."""
    silent = sys.stdin is None or sys.stdin.isatty()
    event = StopEvent.parse(b"" if silent else sys.stdin.buffer.read())
    goals = service(event.cwd, "hook")
    try:
        on_stop(goals, event, click.echo, limit, seconds)
    except Stalled as stalled:
        say([str(stalled)], err=True)
    if goal := goals.current():
        say(show.needs([need for need in needs_of(goal) if need.why == "budget"]), err=True)


@group.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", metavar="-- AGENT_COMMAND...", nargs=-1, required=True)
@_max_reminders
@click.option(
    "--allow",
    type=click.Choice(_TOOL_KINDS),
    multiple=True,
    help="Permit this kind of tool call without asking. Repeat.",
)
@click.option(
    "--pass-env",
    metavar="NAME",
    multiple=True,
    help="Tell the agent to give this variable, such as a judge's key, to `dog mcp`. Repeat.",
)
@click.option("-v", "--verbose", is_flag=True, help="Show the agent's standard error.")
@owner_options
def drive(
    command: tuple[str, ...],
    limit: int,
    allow: tuple[str, ...],
    pass_env: tuple[str, ...],
    verbose: bool,
) -> None:
    """Start an ACP agent and prompt it until the goal completes.

    Exits 0 only if it did.
    """
    import asyncio

    with agents_extra():
        from pytest_dog.cli.goal.console import Console
        from pytest_dog.goal.drive import drive

    console = Console(allow)
    goal = asyncio.run(
        drive(
            service(actor="drive"),
            command,
            console,
            limit=limit,
            pass_env=pass_env,
            show_stderr=verbose,
            on_prompt=lambda prompt: console.note([prompt.text.partition("\n")[0]]),
            on_idle=lambda goal: console.note(show.state(goal)),
        )
    )
    console.note([*show.state(goal), *show.account(goal)])
    if not goal.was_completed:
        raise click.exceptions.Exit(1)


@group.command()
@owner_options
def watch() -> None:
    """Signal task files that other programs write, until the goal is finished."""
    with agents_extra():
        from pytest_dog.goal.watch import watch

    goals = service()
    with suppress(KeyboardInterrupt):
        for number, changed in enumerate(watch(goals)):
            if number == 0:
                say([f"Watching {goals.folder() / 'tasks'}"])
            if changed:
                say([f"Changed: {one_line(', '.join(changed), 500)}"])
