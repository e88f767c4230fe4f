"""`dog review` and `dog explain`."""

import sys
from pathlib import Path
from typing import Any, Literal

import click

from pytest_dog.cli.common import GRAPH, echo_json, for_pytest, gate_options, json_option


@click.command()
@click.argument("graph", type=click.Path(exists=True, path_type=Path), default=".")
@click.argument("goal", required=False)
@click.option("--verdict", type=click.Choice(["pass", "fail"]), help="Decide GOAL without prompts.")
@click.option("--waive", metavar="QUOTE", help="Dismiss the finding of GOAL that has this quote.")
@click.option("--reason", metavar="TEXT", help="Why. It is shown in every report.")
@json_option
@gate_options
def review(
    graph: Path,
    goal: str | None,
    verdict: Literal["pass", "fail"] | None,
    waive: str | None,
    reason: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Decide the goals that need a person, or overrule a judge on one.

    Without GOAL it takes you through every goal that was inconclusive, blocking or not; with
    --json it only lists them. Your verdict goes into the graph's lock file under your git name,
    and holds until the target or the instruction changes. It is refused if either has changed
    since the evidence was given.

    A waiver dismisses one wrong finding instead. It holds for that file, instruction and quote,
    whatever else is edited.
    """
    from pytest_dog.cli import reviewing

    reason = (reason or "").strip()
    decides = verdict or reason or waive is not None
    if decides and not (goal and reason and bool(verdict) != bool(waive)):
        raise click.UsageError(
            "To decide without prompts, give GOAL, --verdict and --reason, or --waive and --reason."
        )
    if goal and graph.is_dir():
        raise click.UsageError(f"Name the file of the graph that has the goal {goal!r}.")
    with reviewing.opened(graph, for_pytest(options), as_json) as sitting:
        if goal and verdict:
            sitting.decide(goal, verdict, reason, as_json=as_json)
        elif goal and waive:
            sitting.waive(goal, waive, reason, as_json=as_json)
        elif as_json:
            echo_json({"pending": sitting.pending(goal)})
        elif not sitting.walk(goal):
            sys.exit(1)


@click.command()
@click.argument("graph", type=GRAPH)
@click.argument("goal")
@json_option
@gate_options
def explain(graph: Path, goal: str, as_json: bool, **options: Any) -> None:
    """Show a goal's verdict, with its evidence, its anchor and its judge's transcript.

    Nothing is judged. If the goal has changed and has no verdict as it is now, the last one is
    shown, and marked as out of date.
    """
    from pytest_dog.cli import reviewing

    with reviewing.opened(graph, for_pytest(options), as_json) as sitting:
        sitting.explain(goal, as_json=as_json)
