"""The `dog` command. Each module here imports its work only when it runs, so help is quick."""

import gc
import sys
from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

from pytest_dog import __version__
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line, printable

# Each command's name, and the module here that defines it under that name.
COMMANDS = {
    "run": "run",
    "status": "runs",
    "wait": "runs",
    "cancel": "runs",
    "history": "runs",
    "view": "view",
    "graph": "graph",
    "plan": "plan",
    "explain": "review",
    "review": "review",
    "baseline": "baseline",
    "prune": "prune",
    "validate": "graphs",
    "create": "graphs",
    "export": "exchange",
    "import": "exchange",
    "pre-commit": "precommit",
    "brief": "briefs",
    "settle": "briefs",
    "calibrate": "calibrate",
    "schema": "schema",
    "init": "init",
    "goal": "goal",
    "mcp": "mcp",
    "skills": "skills",
}


class _Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Nearly every object of this process lasts as long as it does. Looking among them for
        # garbage, on the way and at the end, would be a quarter of the wait.
        gc.set_threshold(200_000)
        try:
            return super().__call__(*args, **kwargs)
        finally:
            if "pytest" not in sys.modules:  # whose plugins may count on their files being closed
                gc.freeze()

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"{__name__}.{COMMANDS[cmd_name]}")
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(module, name + "_" * iskeyword(name))
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for argument in args:
            try:
                argument.encode()
            except UnicodeEncodeError:
                raise click.ClickException(
                    f"The argument '{one_line(argument, 60)}' holds bytes that are not text. "
                    "Give it as UTF-8."
                ) from None
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except DogError as error:
            raise click.ClickException(printable(str(error))) from None
        except OSError as error:
            if error.filename is None:
                raise
            name = one_line(str(error.filename), 200)
            raise click.ClickException(
                f"Cannot use {name}: {error.strerror}. Check the path."
            ) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="pytest-dog")
def main() -> None:
    """Work with graphs of goals, their verdicts and their runs."""
