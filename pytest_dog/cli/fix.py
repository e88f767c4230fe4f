"""`dog fix`."""

from pathlib import Path
from typing import Any

import click

from pytest_dog.cli.common import for_pytest, gate_options
from pytest_dog.cli.fix_offers import offers_in
from pytest_dog.cli.fix_session import FixSession
from pytest_dog.core.text import printable
from pytest_dog.reports.next_steps import dog_command


@click.command()
@click.argument(
    "path", metavar="[GRAPH | FILE]", type=click.Path(exists=True, path_type=Path), default="."
)
@click.option("--diff", is_flag=True, help="Change nothing, and print one patch for `git apply`.")
@click.option("--yes", "-y", is_flag=True, help="Make every fix without asking.")
@click.option("--known", is_flag=True, help="Include the findings that the baseline excuses.")
@gate_options
def fix(path: Path, diff: bool, yes: bool, known: bool, **options: Any) -> None:
    """Show the fix that each finding comes with, and make those that you accept.

    GRAPH is a graph, or a folder of them. FILE is a document, or a folder that holds no graph:
    only the fixes in it are offered.

    No judge is asked and nothing is passed: the next run judges the result. A fix is skipped if
    its passage has changed, if its quote matches more than one passage, or if it overlaps a fix
    that was made.
    """
    if diff and yes:
        raise click.UsageError("--diff changes nothing and --yes changes files. Give one of them.")
    given = for_pytest(options)
    rerun = dog_command("run", [str(path)] if path != Path() else [], given)
    session = FixSession(offers_in(path, given, known=known), printable(rerun))
    if diff:
        session.print_patch()
    else:
        session.apply(ask=not yes)
