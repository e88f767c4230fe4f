"""What every `dog goal` command shares: whose goal, in which project, and how to answer."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, TypeVar

import click

from pytest_dog.cli.common import echo_json, json_option
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import printable
from pytest_dog.goal import Goals, errors
from pytest_dog.goal.commands import DRIVEN

CONFLICT = 3

F = TypeVar("F", bound=Callable[..., Any])
#: What a command prints with --json, and the lines that it prints without.
Printed = tuple[object, Iterable[str]]
_Action = Callable[..., Printed]


def owner_options(function: F) -> F:
    """--owner and --project, which may stand before or after a subcommand's name."""

    def keep(context: click.Context, option: click.Parameter, value: str | None) -> None:
        if value is not None:
            context.meta[f"dog.{option.name}"] = value

    for flag, metavar, text in [
        ("--project", "DIR", "Look for the project from here.  [default: .]"),
        ("--owner", "NAME", "Whose goal.  [default: DOG_OWNER, else 'default']"),
    ]:
        option = click.option(flag, metavar=metavar, help=text, callback=keep, expose_value=False)
        function = option(function)
    return function


def project_folder(default: str | None = None) -> str:
    return click.get_current_context().meta.get("dog.project") or default or "."


def service(folder: str | None = None, actor: str | None = None) -> Goals:
    owner = click.get_current_context().meta.get("dog.owner")
    usual = "agent" if os.environ.get(DRIVEN) else "terminal" if at_a_terminal() else "shell"
    return Goals(project_folder(folder), owner, actor=actor or usual)


def at_a_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def check_is_user() -> None:
    if os.environ.get(DRIVEN):
        name = click.get_current_context().info_name
        raise DogError(
            f"`dog goal {name}` is the user's, not the driven agent's. "
            "Ask with `dog goal wait --question TEXT`."
        )


def subcommand(group: click.Group, name: str | None = None) -> Callable[[_Action], object]:
    """Add a command that is given the service, and whose answer is printed as text or JSON."""

    def add(function: _Action) -> object:
        @wraps(function)
        def command(as_json: bool, **arguments: Any) -> None:
            with _showing_refusal(as_json):
                record, lines = function(service(), **arguments)
            if as_json:
                echo_json(record)
            else:
                say(lines)

        return owner_options(json_option(group.command(name)(command)))

    return add


@contextmanager
def _showing_refusal(as_json: bool) -> Iterator[None]:
    try:
        yield
    except DogError as error:
        if as_json:
            echo_json(errors.as_json(error))
        if not isinstance(error, errors.Conflict):
            raise
        say([f"Error: {error}"], err=True)
        if not as_json and error.current is not None:
            echo_json(error.current)
        raise click.exceptions.Exit(CONFLICT) from None


def say(lines: Iterable[str], *, err: bool = False) -> None:
    if text := "\n".join(lines):
        click.echo(printable(text), err=err)


@contextmanager
def agents_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise DogError(
            f"This command needs the `agents` extra ({error}). "
            "Install pytest-dog again as 'pytest-dog[agents]'."
        ) from None
