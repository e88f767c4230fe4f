"""`dog history`."""

from pathlib import Path
from typing import Any

import click
import msgspec

from pytest_dog.cli.common import aligned, echo_json, find_store, json_option, store_option
from pytest_dog.config.project import Project
from pytest_dog.core.files import located
from pytest_dog.core.record import RunRecord
from pytest_dog.core.text import counted, one_line
from pytest_dog.reports.phrases import changed_words, provenance, run_words, state_word
from pytest_dog.store.ledger import Ledger
from pytest_dog.store.prefixes import existing_ledger

#: Records for JSON, and rows for a terminal.
_Table = tuple[list[Any], list[tuple[str, ...]]]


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
    root, folder = find_store(store, [str(graph.absolute())] if graph else [])
    path = Project(root).name_of(located(graph)) if graph else None
    kind = "revisions" if revisions else "runs"
    table: _Table = [], []
    if ledger := existing_ledger(folder):
        with ledger:
            if revisions:
                table = _revisions(ledger, path, limit)
            elif path and goal:
                table = _settlements(ledger, path, goal, limit)
            else:
                table = _runs(ledger, path, limit)
    if as_json:
        echo_json({kind: table[0]})
    else:
        mend = "Check the names, or leave them out." if graph else "`dog run` makes one."
        click.echo(aligned(table[1]) or f"There are no such {kind} in {folder}. {mend}")


def _runs(ledger: Ledger, path: str | None, limit: int) -> _Table:
    found = ledger.runs(path, limit)
    return (
        [{k: v for k, v in msgspec.to_builtins(run).items() if k != "goals"} for run in found],
        [
            (run.run_id, run.path, _answer(ledger, run), counted(run.usage.requests, "request"))
            for run in found
        ],
    )


def _settlements(ledger: Ledger, path: str, goal: str, limit: int) -> _Table:
    found = ledger.history(path, goal, limit)
    return (
        [{"runId": run_id, **msgspec.to_builtins(each)} for run_id, each in found],
        [
            (
                run_id,
                state_word(each),
                provenance(each) + f" ({changed_words(each)} changed)" * bool(each.changed),
                one_line(each.reason, 80),
            )
            for run_id, each in found
        ],
    )


def _revisions(ledger: Ledger, path: str | None, limit: int) -> _Table:
    found = [each for each in ledger.revisions() if path in (None, each.path)][:limit]
    return (found, [(each.digest[:19], each.path, each.created) for each in found])


def _answer(ledger: Ledger, run: RunRecord) -> str:
    words = run_words(run if run.passed else ledger.run(run.run_id) or run)
    return words + " (partial)" * (run.state == "partial")
