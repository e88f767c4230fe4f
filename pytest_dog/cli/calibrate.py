"""`dog calibrate`: how often judges are wrong on known answers, and what they cost."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

import click

from pytest_dog.cli.common import (
    GRAPH,
    echo_json,
    exiting_if_invalid,
    for_pytest,
    json_option,
    pytest_options,
)
from pytest_dog.core.answer import ExitCode
from pytest_dog.plugin.calibration import Calibrator
from pytest_dog.reports.calibration import calibration_lines
from pytest_dog.reports.phrases import asking_words


@click.command()
@click.argument("files", type=GRAPH, nargs=-1, required=True)
@click.option("--judge", "judges", multiple=True, metavar="NAME", help="A named judge. Repeatable.")
@click.option(
    "--model", "models", multiple=True, metavar="NAME", help="A model's name. Repeatable."
)
@click.option(
    "--repeats",
    type=click.IntRange(min=1),
    default=2,
    show_default=True,
    metavar="N",
    help="How often each case is judged. Self-agreement needs 2.",
)
@json_option
@pytest_options("concurrency", "max_requests", "max_tokens", "scripts", "workspace")
def calibrate(
    files: tuple[Path, ...],
    judges: tuple[str, ...],
    models: tuple[str, ...],
    repeats: int,
    as_json: bool,
    **options: Any,
) -> None:
    """Measure judges on known answers, to pick the cheapest that is good enough.

    FILES are graphs, whose controls are the cases, or labelled *.jsonl files with lines such as
    {"instruction": "...", "file": "a.md", "expected": "fail"}. Every answer is asked for afresh,
    and none is kept. It exits 1 if there was an error.
    """
    stderr = sys.stderr

    def announce(judgments: Counter[str]) -> None:
        click.echo(asking_words(judgments), file=stderr)

    with exiting_if_invalid(as_json):
        result = Calibrator(judges, models, repeats, announce).measure(files, for_pytest(options))
    if as_json:
        echo_json(result)
    else:
        click.echo("\n".join(calibration_lines(result.judges, result.currency)))
    if not result.complete:
        click.echo("Interrupted: these are the answers so far.", err=True)
        sys.exit(ExitCode.STOPPED)
    if any(score.errors for score in result.judges):
        sys.exit(1)
