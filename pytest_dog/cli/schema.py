"""`dog schema`."""

import click

from pytest_dog.cli.common import echo_json


@click.command()
def schema() -> None:
    """Print the JSON Schema of graph files, for editors."""
    from pytest_dog.graph.forms import json_schema

    echo_json(json_schema())
