"""`dog status`, `wait`, `cancel` and `history`. They read the store, and never load pytest."""

import sys
from pathlib import Path

import click

from pytest_dog.cli.common import Amount, echo_json, find_store, json_option, store_option
from pytest_dog.core.files import located
from pytest_dog.core.text import one_line

STILL_RUNNING = 124
_CANCEL_SECONDS = 30


@click.command()
@click.argument("run_id", required=False)
@click.option("-v", "--verbose", is_flag=True, help="Show every goal and finding.")
@json_option
@store_option
def status(run_id: str | None, verbose: bool, as_json: bool, store: str | None) -> None:
    """Show a run as it is now, without waiting. The default is the latest.

    The start of an id, or of its last part, will do. The exit code does not tell whether the gate
    passed: use `dog wait` for that.
    """
    from pytest_dog.cli.watching import NoRuns, Watch
    from pytest_dog.reports.json import VERSION

    try:
        with Watch(store, run_id) as watch:
            watch.show(watch.look(), as_json=as_json, verbose=verbose)
    except NoRuns as none:
        empty = {"version": VERSION, "passed": False, "graphs": [], "runId": None}
        echo_json(empty) if as_json else click.echo(one_line(str(none)))


@click.command()
@click.argument("run_id", required=False)
@click.option(
    "--timeout",
    type=Amount(min=0),
    metavar="SECONDS",
    help=f"Stop waiting, and exit {STILL_RUNNING}. The run goes on.",
)
@json_option
@store_option
def wait(run_id: str | None, timeout: float | None, as_json: bool, store: str | None) -> None:
    """Wait for a run to end, show it, and exit as its gate did. The default is the latest."""
    from pytest_dog.cli.watching import Watch

    with Watch(store, run_id) as watch:
        watch.wait(timeout)
        watch.show(sight := watch.look(), as_json=as_json)
    sys.exit(STILL_RUNNING if sight.exit_code is None else sight.exit_code)


@click.command()
@click.argument("run_id")
@json_option
@store_option
def cancel(run_id: str, as_json: bool, store: str | None) -> None:
    """Stop a run. The verdicts that it already has are kept.

    The other graphs of its pytest session stop too. A run that has ended is left as it is.
    """
    from pytest_dog.cli.watching import Watch

    with Watch(store, run_id) as watch:
        watch.wait(_CANCEL_SECONDS, cancelling=True)
        watch.show(sight := watch.look(), as_json=as_json)
    if sight.exit_code is None:
        click.echo(f"It has not stopped in {_CANCEL_SECONDS} seconds. Try again.", err=True)
        sys.exit(STILL_RUNNING)


@click.command()
@click.argument("graph", required=False, type=click.Path(dir_okay=False, path_type=Path))
@click.argument("goal", required=False)
@click.option("--revisions", is_flag=True, help="List the graphs' revisions instead.")
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(1, 1_000_000),
    default=20,
    show_default=True,
    help="At most.",
)
@json_option
@store_option
def history(
    graph: Path | None,
    goal: str | None,
    revisions: bool,
    limit: int,
    as_json: bool,
    store: str | None,
) -> None:
    """List runs, newest first.

    With GRAPH, only its runs; with GOAL too, how that goal settled in each.
    """
    from pytest_dog.cli import listing
    from pytest_dog.config.project import Project
    from pytest_dog.store.prefixes import existing_ledger

    root, folder = find_store(store, [str(graph.absolute())] if graph else [])
    path = Project(root).name_of(located(graph)) if graph else None
    kind = "revisions" if revisions else "runs"
    table = listing.Table([], [])
    if ledger := existing_ledger(folder):
        with ledger:
            if revisions:
                table = listing.revisions(ledger, path, limit)
            elif path and goal:
                table = listing.settlements(ledger, path, goal, limit)
            else:
                table = listing.runs(ledger, path, limit)
    if as_json:
        echo_json({kind: table.records})
    else:
        click.echo(table.text() or f"There are no such {kind} in {folder}.")
