from pathlib import Path
from typing import Any

import click

from pytest_dog.cli.common import (
    echo_json,
    exiting_if_invalid,
    for_pytest,
    gate_options,
    json_option,
)
from pytest_dog.core.text import counted, one_line
from pytest_dog.planning.standard import gate_standard, target_names
from pytest_dog.planning.tasks import plan
from pytest_dog.plugin.embedded import Graphs


@click.command()
@click.argument("paths", metavar="[GRAPH]...", nargs=-1, type=click.Path(path_type=Path))
@json_option
@gate_options
def validate(paths: tuple[Path, ...], as_json: bool, **options: Any) -> None:
    """Check graphs, and list every problem with its file and line.

    GRAPH is a file or a folder; the default is this folder. Nothing is judged. A target that is
    missing draws a warning. Exits 2 if a graph, a lock file or a setting is invalid.
    """
    found: list[dict[str, Any]] = []
    with exiting_if_invalid(as_json):
        graphs = Graphs(paths or [Path()], for_pytest(options), whole=True)
        setup, capturer = graphs.setup, graphs.setup.capturer()
        for loaded in graphs.loaded:
            graph = loaded.graph
            tasks = plan(graph, graph.goals.values(), capturer, setup.judges)
            errors = {task.error: graph.goals[id] for id, task in tasks.items() if task.error}
            warnings = [f"{goal.file}:{goal.line}: {error}" for error, goal in errors.items()]
            found.append(
                {
                    "id": graph.id,
                    "path": graph.path,
                    "goals": len(graph.goals),
                    "targets": target_names(graph, setup),
                    "warnings": [*graph.warnings, *warnings],
                    "standard": gate_standard(
                        loaded, setup, graphs.checks(graph.path), graphs.plugin_sources(graph.path)
                    ),
                }
            )
    if as_json:
        echo_json({"graphs": found})
        return
    for each in found:
        click.echo(one_line(f"{each['path']} is valid: {counted(each['goals'], 'goal')}."))
        for warning in each["warnings"]:
            click.echo(f"  warning: {one_line(warning)}")
