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
from pytest_dog.engine.accepting import BaselineWriter, known_goals
from pytest_dog.engine.review import git_name
from pytest_dog.engine.run import Run
from pytest_dog.plugin.embedded import Graphs, Session
from pytest_dog.store.database import Database
from pytest_dog.store.lock import LockFile


@click.command()
@click.argument("graph", type=GRAPH)
@click.option("--add", is_flag=True, help="Take new failures into a baseline that exists.")
@json_option
@gate_options
def baseline(graph: Path, add: bool, as_json: bool, **options: Any) -> None:
    """Run a gate, and accept the faults of the text as it stands.

    They go into the graph's lock file. From then on they are counted but do not block, while any
    fault that a change brings does. Running this again records what has been mended, and accepts
    nothing new unless you give --add.
    """
    with exiting_if_invalid(as_json):
        setup = Graphs([graph], for_pytest(options), whole=True).setup
    if setup.settings.ignore_lock:
        raise DogError("A baseline is kept in the lock file. Turn the ignore_lock setting off.")
    lock = LockFile(graph)
    by, before = git_name(setup), lock.read()
    add = add or not any(entry.kind == "baseline" for entry in before)
    with closing(Database(setup.store)) as database:
        while True:
            gate, written = _gate(graph, options), lock.read()
            run = gate.record
            if gate.plan.assessor is None or not run.complete:
                break
            has_errors = any(goal.error for goal in run.goals.values())
            # A first baseline that took in nothing after an error is not started yet.
            if not (add and has_errors and not any(_failures(run))):
                lock.update(database, BaselineWriter(gate, setup, by, add=add).rewritten)
            # Once its children's faults are known, a composite's own instruction is asked.
            if run.passed or lock.read() == written:
                break
    was, known = known_goals(before), known_goals(lock.read())
    added, removed = [id for id in run.goals if id in known - was], sorted(was - known)
    total = len(known)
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
        if any(_failures(run)) and not add:
            click.echo("Mend them, or accept them too with --add.")
    sys.exit(gate_answer([run]))


def _failures(run: RunRecord) -> list[str]:
    return [goal.id for goal in run.origins() if goal.state == "failure" and not goal.error]


def _gate(graph: Path, options: dict[str, Any]) -> Run:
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
    return session.gates[0]
