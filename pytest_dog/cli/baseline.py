"""`dog baseline`."""

import io
import sys
from contextlib import closing, redirect_stdout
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
from pytest_dog.core.answer import ExitCode, gate_answer
from pytest_dog.core.errors import DogError
from pytest_dog.core.record import RunRecord
from pytest_dog.core.text import counted, one_line
from pytest_dog.engine.baseline import Baseline
from pytest_dog.engine.review import git_name
from pytest_dog.plugin.embedded import Graphs, Session
from pytest_dog.store.database import Database
from pytest_dog.store.lock import LockFile


@click.command()
@click.argument("graph", type=GRAPH)
@click.option("--add", is_flag=True, help="Take new failures into a baseline that exists.")
@json_option
@gate_options
def baseline(graph: Path, add: bool, as_json: bool, **options: Any) -> None:
    """Run a gate, and accept the goals that fail today as known.

    They go into the graph's lock file. From then on they are counted but do not block, while any
    other failure does. Running this again only removes those that now pass, unless you give --add.
    """
    with exiting_if_invalid(as_json):
        setup = Graphs([graph], for_pytest(options), whole=True).setup
    if setup.settings.ignore_lock:
        raise DogError("A baseline is kept in the lock file. Turn the ignore_lock setting off.")
    lock = LockFile(graph)
    with closing(Database(setup.store)) as database:
        known = Baseline(lock, database)
        by = git_name(setup) if add or not known.is_started else None
        run = _gate(graph, options)
        removed, added = known.shrink(run), []
        # Once its children's failures are known, a composite's own assertion is asked.
        while by and (new := known.add(run, by)):
            added += new
            run = _gate(graph, options)
        total = len(known.goals)
    left = {goal.id: goal.reason for goal in run.origins()}
    if as_json:
        echo_json({"added": added, "removed": removed, "known": total, "blocking": left})
    else:
        changes = f"{len(added):,} added, {len(removed):,} removed"
        click.echo(one_line(f"{counted(total, 'known failure')} in {lock.path.name} ({changes})."))
        if left:
            click.echo(f"The gate is still blocked by {counted(len(left), 'goal')}:")
        for id, reason in list(left.items())[:20]:
            click.echo(f"  - {one_line(f'{id}: {reason}', 300)}")
        if any(run.goals[id].state == "failure" for id in left) and not by:
            click.echo("Mend them, or accept them too with --add.")
    sys.exit(gate_answer([run]))


def _gate(graph: Path, options: dict[str, Any]) -> RunRecord:
    click.echo(one_line(f"Running {graph} ..."), err=True)
    session = Session()
    with redirect_stdout(output := io.StringIO()):
        arguments = ["-qq", "--tb=no", *for_pytest(options), str(graph.absolute())]
        code = session.run(arguments, ignoring=["--dog-changed"])
    if (
        code not in (ExitCode.PASSED, ExitCode.FAILED, ExitCode.NEEDS_PERSON)
        or not session.result.runs
    ):
        raise DogError(f"The gate did not finish, so nothing more is written.\n{output.getvalue()}")
    return session.result.runs[0]
