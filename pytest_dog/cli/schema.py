"""`dog schema`."""

import click

from pytest_dog.cli.common import echo_json
from pytest_dog.graph.forms import json_schema


@click.command()
def schema() -> None:
    """Print the JSON Schema of graph files, for editors."""
    echo_json(json_schema())
