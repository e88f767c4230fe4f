"""`dog settle`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from pytest_dog.cli.brief import POINTER, end_with
from pytest_dog.cli.common import (
    GRAPH,
    echo_json,
    exiting_if_invalid,
    for_pytest,
    gate_options,
    json_option,
)
from pytest_dog.core.errors import DogError, no_such_goal
from pytest_dog.core.files import located
from pytest_dog.core.text import counted, decode, one_line
from pytest_dog.engine.briefing import Briefing
from pytest_dog.engine.settling import Settlement
from pytest_dog.goal import Goals, read_goals
from pytest_dog.plugin.embedded import Graphs
from pytest_dog.reports.next_steps import dog_command
from pytest_dog.reports.phrases import path_from
from pytest_dog.store.ledger import Ledger
from pytest_dog.store.lock import LockFile

_NOT_ACCEPTED = (
    "The judge here is {judge}, so this verdict counts only once {by!r} is in the 'accept' setting."
)


@click.command()
@click.argument("graph", type=GRAPH, required=False)
@click.argument("goal", required=False)
@click.option("--by", required=True, metavar="NAME", help="The model that gave the answer.")
@click.option(
    "--from",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Take every NAME.json in a folder that `dog brief --out` wrote.",
)
@json_option
@gate_options
def settle(
    graph: Path | None,
    goal: str | None,
    by: str,
    folder: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Check a judge's answer to a brief, and write it to the graph's lock file.

    The answer is read from standard input. It is refused if its anchor is not the goal's now, or
    if it quotes what is not in the text.
    """
    if not (by := one_line(by)):
        raise click.UsageError("--by needs the name of the model that gave the answer.")
    if folder is not None:
        graph, answers = graph or _graph_of(folder), _answers_in(folder)
    elif graph is not None and goal is not None:
        answers = {"standard input": sys.stdin.buffer.read()}
    else:
        raise click.UsageError("Give GRAPH and GOAL with an answer on standard input, or --from.")
    with exiting_if_invalid(as_json):
        graphs = Graphs([graph], for_pytest(options), whole=True)
    goals = graphs.loaded[0].graph.goals
    if goal is not None and goal not in goals:
        raise no_such_goal(graphs.loaded[0].graph.path, goal, goals)
    lock = LockFile(graph)
    with Ledger(graphs.setup.store) as ledger:
        settlement = Settlement(Briefing(graphs.planned(ledger)[0], graphs.setup), lock, by)
        for source, data in answers.items():
            settlement.take(source, data, goal)
        settlement.record(ledger.database, lambda: graphs.planned(ledger)[0])
    if settlement.entries:
        _tell_goals(located(graph))
    _report(settlement, as_json, [path_from(Path.cwd(), graph.absolute())], for_pytest(options))


def _tell_goals(graph: Path) -> None:
    """The lock file can be rewritten, so each agent goal with this gate notes its verdicts now."""
    with suppress(DogError):  # `dog goal status` reports it.
        for it in read_goals(graph.parent)[0]:
            if it.current and it.goal.gate:
                goals = Goals(graph.parent, it.goal.owner, actor="shell")
                if goals.project / it.goal.gate.graph == graph:
                    goals.refresh()


def _report(settlement: Settlement, as_json: bool, graph: list[str], options: list[str]) -> None:
    entries, lock, by = settlement.entries, settlement.lock.path, settlement.by
    if as_json:
        settled = [{"goal": entry.goal, "verdict": entry.answer.verdict} for entry in entries]
        echo_json({"settled": settled, "lock": str(lock), "problems": settlement.problems})
    elif entries:
        for entry in entries:
            findings = counted(len(entry.answer.evidence.findings), "finding")
            click.echo(one_line(f"{entry.goal}: {entry.answer.verdict}, {findings}"))
        click.echo(one_line(f"Recorded in {lock.name}, by {by}."))
    elif not settlement.problems:
        click.echo(one_line(f"{lock.name} has every answer already."))
    review, brief = (dog_command(command, graph, options) for command in ("review", "brief"))
    for note in (
        *(_NOT_ACCEPTED.format(judge=judge, by=by) for judge in sorted(settlement.other_judges)),
        *(f"{id}: this disputes an earlier answer. Decide: {review}" for id in settlement.disputed),
        *(f"{id}: one more judgment is needed: {brief}" for id in settlement.unfinished),
    ):
        click.echo(one_line(note), err=True)
    end_with(settlement.problems)


def _graph_of(folder: Path) -> Path:
    try:
        return (folder / decode((folder / POINTER).read_bytes(), POINTER).strip()).resolve(True)
    except OSError:
        raise DogError(
            f"Cannot tell which graph {folder} is for. Name it: dog settle GRAPH ..."
        ) from None


def _answers_in(folder: Path) -> dict[str, bytes]:
    answers = {
        str(path): path.read_bytes() for path in sorted(folder.glob("*.json")) if path.is_file()
    }
    if not answers:
        raise DogError(f"There is no answer in {folder}. Save each beside its brief, as NAME.json.")
    return answers
