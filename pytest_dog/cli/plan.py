"""`dog plan`."""

from collections import Counter

import click

from pytest_dog.cli.common import (
    PASSING_THROUGH,
    aligned,
    echo_json,
    exiting_if_invalid,
    json_option,
)
from pytest_dog.cli.run import with_target
from pytest_dog.core.text import counted, one_line
from pytest_dog.engine.forecast import Forecast
from pytest_dog.plugin.embedded import Graphs
from pytest_dog.store.ledger import Ledger


@click.command(context_settings=PASSING_THROUGH)
@click.argument(
    "arguments", metavar="[GRAPH | REVISION] [PYTEST OPTIONS]", nargs=-1, type=click.UNPROCESSED
)
@click.option("-v", "--verbose", is_flag=True, help="Also list the goals that have a verdict.")
@json_option
def plan(arguments: tuple[str, ...], verbose: bool, as_json: bool) -> None:
    """Show what a run would judge, why, and at about what cost.

    It takes the arguments of `dog run`, such as -k or --dog-rejudge, and estimates the tokens that
    would be sent. No judge is contacted and no script is run.
    """
    with exiting_if_invalid(as_json):
        graphs = Graphs([], with_target(arguments))
    with Ledger(graphs.setup.store) as ledger:
        forecast = Forecast(graphs.setup, ledger)
        planned = [(run.graph, forecast.steps(run)) for run in graphs.planned(ledger)]
    steps = [step for _, each in planned for step in each.values()]
    judgments = sum(step.judgments for step in steps)
    tokens = sum(step.input_tokens for step in steps)
    warnings = []
    if any(step.action == "judge" and step.by is None for step in steps):
        warnings.append("There is no judge, so a run would end in errors. Name one with DOG_MODEL.")
    elif judgments and graphs.setup.settings.offline:
        warnings.append("--dog-offline asks no judge, so a run would end in errors.")
    if forecast.has_guessed:
        warnings.append(
            "What the judge's lookups will cost is a guess, which may be several times off. Judge "
            "a few pages first: the plan then goes by what they took."
        )
    if graphs.setup.settings.audit:
        warnings.append("--dog-audit would also judge some of the inherited verdicts again.")
    if as_json:
        listed = [{"id": graph.id, "path": graph.path, "goals": each} for graph, each in planned]
        totals = {"judgments": judgments, "inputTokens": tokens, "warnings": warnings}
        echo_json({"graphs": listed, **totals})
        return
    for graph, each in planned:
        rows: list[tuple[str, ...]] = [
            (step.action, id, step.by or "", _about(step.input_tokens), step.why)
            for id, step in each.items()
            if verbose or step.action not in ("inherit", "skip")
        ]
        if rows:
            click.echo(f"{one_line(graph.path)}\n{aligned(rows, indent='  ')}\n")
    actions = Counter(step.action for step in steps)
    asked = f"Up to {counted(judgments, 'judgment')}, with {_about(tokens)} in"
    click.echo(
        f"{asked if judgments else 'Nothing to judge'}; {counted(actions['script'], 'script')} to "
        f"run; {actions['inherit']:,} inherited; {counted(actions['error'], 'error')}."
    )
    for warning in warnings:
        click.echo(warning)


def _about(tokens: int) -> str:
    return f"about {round(tokens, -2):,} tokens" if tokens else ""
