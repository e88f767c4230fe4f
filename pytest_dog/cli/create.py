from pathlib import Path
from typing import Any

import click

from pytest_dog.cli.common import (
    GRAPH,
    echo_json,
    exiting_if_invalid,
    for_pytest,
    gate_options,
    json_option,
)
from pytest_dog.core.digests import digest_of
from pytest_dog.plugin.embedded import Graphs
from pytest_dog.store.ledger import Ledger


@click.command()
@click.argument("graph", type=GRAPH)
@json_option
@gate_options
def create(graph: Path, as_json: bool, **options: Any) -> None:
    """Freeze a graph as a revision, and print the revision's digest.

    `dog run REVISION` runs those very goals, even if the file has changed or gone since. Targets,
    context, scripts and the lock file are not frozen: each run reads them afresh.
    """
    with exiting_if_invalid(as_json):
        graphs = Graphs([graph], for_pytest(options), whole=True)
    definition = graphs.loaded[0].definition
    revision = digest_of(definition)
    with Ledger(graphs.setup.store) as ledger:
        ledger.add_revision(revision, definition)
        ledger.commit(durable=True)
    if as_json:
        echo_json({"revision": revision, "id": definition.id, "path": definition.path})
    else:
        click.echo(revision)
