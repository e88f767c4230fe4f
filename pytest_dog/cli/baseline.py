"""`dog baseline`."""

import io
import os
import sys
from collections.abc import Callable
from contextlib import closing, redirect_stdout
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from pytest_dog.cli.common import (
    GRAPH,
    echo_json,
    exiting_if_invalid,
    for_pytest,
    gate_options,
    json_option,
)
from pytest_dog.config.options import OPTIONS
from pytest_dog.core.answer import ExitCode, gate_answer
from pytest_dog.core.errors import DogError
from pytest_dog.core.record import RunRecord
from pytest_dog.core.text import counted, listed, one_line
from pytest_dog.engine.accepting import known_findings, known_goals, may_have_mends, rewritten
from pytest_dog.engine.review import git_name
from pytest_dog.engine.run import Run
from pytest_dog.planning.setup import Setup
from pytest_dog.plugin.embedded import Graphs, GraphSession
from pytest_dog.reports.next_steps import dog_command
from pytest_dog.reports.phrases import path_from, usage_words
from pytest_dog.store.database import Database
from pytest_dog.store.lock import Entry, LockFile

_MOST_LISTED = 20


@click.command()
@click.argument("graph", type=GRAPH, required=False)
@click.option("--add", is_flag=True, help="Take new failures into a baseline that exists.")
@click.option("--dog-record", "record", is_flag=True, help=OPTIONS["record"].help)
@json_option
@gate_options
def baseline(graph: Path | None, add: bool, record: bool, as_json: bool, **options: Any) -> None:
    """Run a gate, and accept the faults of the text as it stands.

    They go into the graph's lock file. From then on they are counted but do not block, while any
    fault that a change brings does. Running this again records what has been mended, and accepts
    nothing new unless you give --add. GRAPH may be left out if there is only one.
    """
    with exiting_if_invalid(as_json):
        graphs = Graphs([graph or Path()], for_pytest(options), whole=True)
    setup, graph = graphs.setup, graph or _only(graphs)
    if setup.settings.ignore_lock:
        raise DogError("A baseline is kept in the lock file. Turn the ignore_lock setting off.")
    lock = LockFile(graph)
    before = lock.read()
    add = add or not any(entry.kind == "baseline" for entry in before)
    click.echo(one_line(f"Running {graph} ..."), err=True)
    arguments = [*for_pytest(options), *["--dog-record"] * record]
    run = _accept(lock, partial(_gate, graph, arguments), setup, add=add)
    was, known = known_goals(before), known_goals(lock.read())
    added = [id for id in run.goals if id in known and id not in was]
    removed = sorted(was - known)
    left = {goal.id: goal.reason for goal in run.origins()}
    if as_json:
        echo_json({"added": added, "removed": removed, "known": len(known), "blocking": left})
    else:
        total = f"{counted(len(known), 'known failure')} in {lock.path.name}"
        click.echo(one_line(f"{total} ({len(added):,} added, {len(removed):,} removed)."))
        click.echo(_findings_line(before, lock.read()))
        _list_blocking(left)
        _advise(
            run, graph, for_pytest(options), add=add, is_recorded=record or setup.settings.record
        )
    sys.exit(gate_answer([run]))


def _findings_line(before: list[Entry], after: list[Entry]) -> str:
    was, now = known_findings(before), known_findings(after)
    changes = f"{(now - was).total():,} added, {(was - now).total():,} removed"
    return f"It holds {counted(now.total(), 'finding')} ({changes})."


def _advise(
    run: RunRecord, graph: Path, options: list[str], *, add: bool, is_recorded: bool
) -> None:
    path = path_from(Path.cwd(), graph.absolute())
    if _failures(run) and not add:
        click.echo("Mend them, or accept them too with --add.")
    if run.usage.requests:
        click.echo(f"It took {usage_words(run.usage)}.")
    if run.usage.requests and run.passed and not is_recorded:
        record = dog_command("run", [path], [*options, "--dog-record"])
        click.echo(one_line(f"To share the verdicts too, at no cost: {record}"))
    if any(goal.state == "needs_human" and not goal.error for goal in run.origins()):
        review = dog_command("review", [path], options)
        click.echo(one_line(f"To decide what no verifier could: {review}"))


def _only(graphs: Graphs) -> Path:
    project = graphs.setup.project
    names = [os.path.relpath(project.path_of(each.graph.path)) for each in graphs.loaded]
    if len(names) > 1:
        raise click.UsageError(f"Name one of the graphs: {listed(names, _MOST_LISTED)}.")
    return Path(names[0])


def _accept(lock: LockFile, run_gate: Callable[..., Run], setup: Setup, *, add: bool) -> RunRecord:
    """Rewrite the baseline, and run the gate again to see what still blocks.

    A composite's own verifier is asked only once its children's faults are known, so each such
    composite may take one more round. Gives the last run, with what all of them spent.
    """
    by, gate = git_name(setup), run_gate()
    spent, written = gate.record.usage, gate.submission.definition or gate.graph
    if may_have_mends(gate):
        # Only a run in which known findings block asks whether they have been mended.
        spent += run_gate("--dog-strict").record.usage
        gate = run_gate()
    rounds = 1 + sum(bool(goal.verifier and goal.completion) for goal in written.goals.values())
    with closing(Database(setup.store)) as database:
        for _ in range(rounds):
            before = lock.read()
            if _is_usable(gate, add):
                lock.update(database, partial(rewritten, gate, setup, by=by, add=add))
            if gate.record.passed or lock.read() == before:
                break
            gate = run_gate()
            spent += gate.record.usage
    return replace(gate.record, usage=spent)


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
    """Those that could be accepted. With `strict`, a known one blocks all the same."""
    failed = (goal for goal in run.origins() if goal.state == "failure")
    return [goal.id for goal in failed if not (goal.error or goal.known)]


def _gate(graph: Path, options: list[str], *more: str) -> Run:
    session = GraphSession()
    with redirect_stdout(output := io.StringIO()):
        arguments = ["-qq", "--tb=no", *options, *more, str(graph.absolute())]
        code = session.run(arguments, ignoring=["--dog-changed"])
    has_answer = code in (ExitCode.PASSED, ExitCode.FAILED, ExitCode.NEEDS_PERSON)
    if not (has_answer and session.result.runs):
        raise DogError(f"The gate did not finish, so nothing more is written.\n{output.getvalue()}")
    return session.gates[0]
