"""`dog baseline`."""

import io
import sys
from collections.abc import Callable
from contextlib import closing, redirect_stdout
from functools import partial
from itertools import islice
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
from pytest_dog.engine.accepting import known_goals, rewritten
from pytest_dog.engine.review import git_name
from pytest_dog.engine.run import Run
from pytest_dog.planning.setup import Setup
from pytest_dog.plugin.embedded import Graphs, GraphSession
from pytest_dog.store.database import Database
from pytest_dog.store.lock import LockFile

_MOST_LISTED = 20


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
    before = lock.read()
    add = add or not any(entry.kind == "baseline" for entry in before)
    click.echo(one_line(f"Running {graph} ..."), err=True)
    run = _accept(lock, partial(_gate, graph, options), setup, add=add)
    was, known = known_goals(before), known_goals(lock.read())
    added = [id for id in run.goals if id in known and id not in was]
    removed = sorted(was - known)
    left = {goal.id: goal.reason for goal in run.origins()}
    if as_json:
        echo_json({"added": added, "removed": removed, "known": len(known), "blocking": left})
    else:
        total = f"{counted(len(known), 'known failure')} in {lock.path.name}"
        click.echo(one_line(f"{total} ({len(added):,} added, {len(removed):,} removed)."))
        _list_blocking(left)
        if _failures(run) and not add:
            click.echo("Mend them, or accept them too with --add.")
    sys.exit(gate_answer([run]))


def _accept(lock: LockFile, run_gate: Callable[[], Run], setup: Setup, *, add: bool) -> RunRecord:
    """Rewrite the baseline after each run, for as long as that changes what blocks.

    Once its children's faults are known, a composite's own instruction is asked.
    """
    by, failed_before = git_name(setup), None
    with closing(Database(setup.store)) as database:
        while _is_usable(gate := run_gate(), add):
            written = lock.read()
            lock.update(database, partial(rewritten, gate, setup, by=by, add=add))
            is_stuck = lock.read() == written or _failures(gate.record) == failed_before
            if gate.record.passed or is_stuck:
                break
            failed_before = _failures(gate.record)
    return gate.record


def _is_usable(gate: Run, add: bool) -> bool:
    """A first baseline that could take in nothing after an error is not started yet."""
    run = gate.record
    has_only_errors = any(goal.error for goal in run.goals.values()) and not _failures(run)
    return gate.plan.assessor is not None and run.complete and not (add and has_only_errors)


def _list_blocking(reasons: dict[str, str]) -> None:
    if reasons:
        click.echo(f"The gate is still blocked by {counted(len(reasons), 'goal')}:")
    for id, reason in islice(reasons.items(), _MOST_LISTED):
        click.echo(f"  - {one_line(f'{id}: {reason}', 300)}")


def _failures(run: RunRecord) -> list[str]:
    return [goal.id for goal in run.origins() if goal.state == "failure" and not goal.error]


def _gate(graph: Path, options: dict[str, Any]) -> Run:
    session = GraphSession()
    with redirect_stdout(output := io.StringIO()):
        arguments = ["-qq", "--tb=no", *for_pytest(options), str(graph.absolute())]
        code = session.run(arguments, ignoring=["--dog-changed"])
    has_answer = code in (ExitCode.PASSED, ExitCode.FAILED, ExitCode.NEEDS_PERSON)
    if not (has_answer and session.result.runs):
        raise DogError(f"The gate did not finish, so nothing more is written.\n{output.getvalue()}")
    return session.gates[0]
