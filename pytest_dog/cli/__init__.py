"""The `dog` command. A command's module is imported only when it runs, so help is quick."""

from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

from pytest_dog import __version__
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line, printable

# Each command's name, the module here that defines it under that name, and its summary.
COMMANDS = {
    "run": ("run", "Run a gate through pytest, and exit as pytest does."),
    "status": ("status", "Show a run as it is now, without waiting."),
    "wait": ("status", "Wait for a run to end, and exit as its gate did."),
    "cancel": ("status", "Stop a run."),
    "history": ("history", "List runs, newest first."),
    "view": ("view", "Show graphs, runs and evidence in a browser."),
    "graph": ("graph", "Print a graph as a Mermaid flowchart."),
    "plan": ("plan", "Show what a run would judge, why, and at about what cost."),
    "explain": ("explain", "Show a goal's verdict, evidence and transcript."),
    "review": ("review", "Decide the goals that need a person, or overrule a judge."),
    "fix": ("fix", "Apply the fixes that findings offer."),
    "baseline": ("baseline", "Accept today's faults as known."),
    "prune": ("prune", "Drop lock entries that no longer apply, and clear out the store."),
    "validate": ("validate", "Check graphs, and list every problem."),
    "create": ("create", "Freeze a graph as a revision."),
    "export": ("exchange", "Write the store's verdicts to a file."),
    "import": ("exchange", "Add the verdicts in an exported file to the store."),
    "pre-commit": ("precommit", "Judge what is staged, as a git hook."),
    "brief": ("brief", "Print what a judge of your own needs, for each goal that lacks a verdict."),
    "settle": ("settle", "Record a judge's answer to a brief."),
    "calibrate": ("calibrate", "Measure judges on known answers."),
    "schema": ("schema", "Print the JSON Schema of graph files."),
    "init": ("init", "Write a first graph for a file or folder."),
    "goal": ("goal", "Keep an agent's plan, tasks and progress until a gate passes."),
    "mcp": ("mcp", "Serve the tools for a coding agent."),
    "skills": ("skills", "Install the instructions for a coding agent."),
}


class _Commands(click.Group):
    """Imports a command when it is named, and shows its errors without a traceback."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"{__name__}.{COMMANDS[cmd_name][0]}")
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
