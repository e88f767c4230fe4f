"""What commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

C = TypeVar("C", bound=Callable[..., Any])

GRAPH = click.Path(exists=True, dir_okay=False, path_type=Path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")

_GATE_OPTIONS = (
    ("store", "DIR", "Where verdicts and runs are kept."),
    ("scripts", "DIR", "Where scripts are."),
    ("workspace", "DIR", "What the graph's paths are relative to."),
    ("model", "NAME", "The model that judges."),
    ("judge", "NAME", "The named judge for goals that choose none."),
)


def gate_options(command: C) -> C:
    """Adds the options that decide what a graph means. They arrive as keyword arguments."""
    for name, metavar, help in reversed(_GATE_OPTIONS):
        command = click.option(f"--dog-{name}", metavar=metavar, help=help)(command)
    return command


def for_pytest(options: dict[str, Any]) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items() if value]


def echo_json(value: object) -> None:
    import msgspec

    click.echo(msgspec.json.format(msgspec.json.encode(value), indent=1))
