"""`dog graph`."""

from pathlib import Path
from typing import Any

import click

from pytest_dog.cli.common import GRAPH, exiting_if_invalid, for_pytest, gate_options
from pytest_dog.plugin.embedded import Graphs
from pytest_dog.viewer.mermaid import mermaid


@click.command()
@click.argument("path", metavar="GRAPH", type=GRAPH)
@click.option("--expand", is_flag=True, help="Draw every copy that `each` makes.")
@click.option(
    "--direction",
    type=click.Choice(["LR", "RL", "TB", "BT"]),
    default="LR",
    show_default=True,
    help="The way from the leaves to the root.",
)
@gate_options
def graph(path: Path, expand: bool, direction: str, **options: Any) -> None:
    """Print a graph as a Mermaid flowchart. Nothing is judged."""
    with exiting_if_invalid(as_json=False):
        (loaded,) = Graphs([path], for_pytest(options)).loaded
    click.echo(mermaid(loaded.graph if expand else loaded.definition, direction).encode())
