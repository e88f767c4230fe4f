"""The `dog` command. A command's module is imported only when it runs, so help is quick."""

import codecs
import io
import sys
from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

from pytest_dog import ALL_SUFFIXES, __version__
from pytest_dog.core.errors import DogError, did_you_mean
from pytest_dog.core.text import one_line, printable

# Under each heading of the help: a command's name, the module here that defines it under that
# name, and its summary.
_SECTIONS = {
    "Everyday commands": {
        "init": ("init", "Write a first graph for a file or folder."),
        "validate": ("validate", "Check graphs, and list every problem."),
        "plan": ("plan", "Show what a run would judge, why, and at about what cost."),
        "run": ("run", "Run the gate, or the goals that judge one file."),
        "view": ("view", "Show graphs, runs and evidence in a browser."),
        "explain": ("explain", "Show a goal's verdict, evidence and transcript."),
        "fix": ("fix", "Make the fixes that findings offer."),
        "review": ("review", "Decide the goals that need a person, or overrule a judge."),
        "baseline": ("baseline", "Accept today's faults as known."),
    },
    "Runs": {
        "status": ("status", "Show a run as it is now, without waiting."),
        "wait": ("status", "Wait for a run to end, and exit as its gate did."),
        "cancel": ("status", "Stop a run."),
        "history": ("history", "List runs, newest first."),
    },
    "Judges": {
        "brief": ("brief", "Print each open question, for a judge that you ask yourself."),
        "settle": ("settle", "Record a judge's answer to a brief."),
        "calibrate": ("calibrate", "Measure judges on known answers."),
    },
    "Commits, CI and the store": {
        "pre-commit": ("precommit", "Judge what is staged, as a git hook."),
        "export": ("exchange", "Write the store's verdicts to a file."),
        "import": ("exchange", "Add the verdicts in an exported file to the store."),
        "prune": ("prune", "Drop outdated lock entries, and clear out the store."),
    },
    "Graphs": {
        "graph": ("graph", "Print a graph as a Mermaid flowchart."),
        "schema": ("schema", "Print the JSON Schema of graph files."),
        "create": ("create", "Freeze a graph as a revision."),
    },
    "Coding agents": {
        "goal": ("goal", "Keep an agent's plan and progress until a gate passes."),
        "mcp": ("mcp", "Serve the tools for a coding agent."),
        "skills": ("skills", "Install the instructions for a coding agent."),
    },
}
COMMANDS = {name: entry for section in _SECTIONS.values() for name, entry in section.items()}

_LOOKALIKES = str.maketrans({"│": "|", "├": "|", "└": "`", "─": "-", "…": "..."})


def _spelled_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(_LOOKALIKES)
    return text.encode("ascii", "backslashreplace").decode(), error.end


class _Commands(click.Group):
    """Imports a command when it is named, and shows its errors without a traceback."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        # A pipe on Windows has a code page such as cp1252, which lacks most characters.
        codecs.register_error("dog", _spelled_out)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="dog")
        return super().main(*args, **kwargs)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for heading, section in _SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), s) for name, (_, s) in section.items()])

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"{__name__}.{COMMANDS[cmd_name][0]}")
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(module, name + "_" * iskeyword(name))
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in COMMANDS and not (ctx.resilient_parsing or args[0].startswith("-")):
            ctx.fail(f"No such command {args[0]!r}.{did_you_mean(args[0], COMMANDS)}")
        name, command, rest = super().resolve_command(ctx, args)
        if command and rest and any(each.name == "goal" for each in command.params):
            # Reports print a goal as GRAPH::GOAL, so that is what gets pasted.
            graph, _, goal = rest[0].partition("::")
            if goal and graph.endswith(ALL_SUFFIXES):
                rest = [graph, goal, *rest[1:]]
        return name, command, rest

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
                f"Cannot use {name}: {error.strerror}. Check the path, and its permissions."
            ) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="pytest-dog")
def main() -> None:
    """Judge documents by a graph of goals. Start with `dog init`, then `dog run`."""
