"""`dog settle`."""

import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from msgspec import Struct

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
from pytest_dog.core.record import Outcome
from pytest_dog.core.text import counted, decode, one_line
from pytest_dog.engine.briefing import Briefing
from pytest_dog.engine.recording import record_amended
from pytest_dog.engine.run import Run
from pytest_dog.engine.steps import dry_run
from pytest_dog.judges.answers import parse_reply
from pytest_dog.plugin.embedded import Graphs
from pytest_dog.store.ledger import Ledger
from pytest_dog.store.lock import Entry, LockFile
from pytest_dog.verifiers.answers import InvalidAnswer


class _Settled(Struct):
    """The answers that were recorded, and what was wrong with the others."""

    lock: LockFile
    entries: list[Entry] = []
    problems: list[str] = []
    notes: list[str] = []
    #: The store's verdicts that the answers contradict.
    disputed: list[Entry] = []

    def take(
        self, briefing: Briefing, goal: str | None, source: str, answer: dict[str, Any], by: str
    ) -> None:
        meant = briefing.at(str(answer.get("anchor")))
        if goal:
            meant = [each for each in meant if each.goal == goal] or [briefing.question(goal)]
        if not meant:
            raise DogError(
                f"{source} has the anchor of no goal as it is now. If its target or instruction "
                "has changed, run `dog brief` again."
            )
        entries = [briefing.entry(asked, answer, by) for asked in meant]
        self.entries += entries
        for asked, entry in zip(meant, entries, strict=True):
            self.disputed += briefing.contradicted(asked, entry)
            if judge := briefing.judge_instead_of(by, asked):
                self.notes.append(
                    f"The judge here is {judge}, so this verdict counts only once {by!r} is in the "
                    "'accept' setting."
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
    done = _settle(graphs, graph, goal, answers, by)
    if as_json:
        settled = [{"goal": entry.goal, "verdict": entry.answer.verdict} for entry in done.entries]
        echo_json({"settled": settled, "lock": str(done.lock.path), "problems": done.problems})
    elif done.entries:
        for entry in done.entries:
            findings = counted(len(entry.answer.evidence.findings), "finding")
            click.echo(one_line(f"{entry.goal}: {entry.answer.verdict}, {findings}"))
        click.echo(one_line(f"Recorded in {done.lock.path.name}, by {by}."))
    for note in dict.fromkeys(done.notes):
        click.echo(one_line(note), err=True)
    end_with(done.problems)


def _settle(
    graphs: Graphs, graph: Path, goal: str | None, answers: dict[str, bytes], by: str
) -> _Settled:
    """Record the answers that hold, and say what is wrong with the others."""
    goals = graphs.loaded[0].graph.goals
    if goal is not None and goal not in goals:
        raise no_such_goal(graphs.loaded[0].graph.path, goal, goals)
    settled = _Settled(LockFile(graph))
    with Ledger(graphs.setup.store) as ledger:
        briefing = Briefing(graphs.planned(ledger)[0], graphs.setup)
        for source, data in answers.items():
            try:
                settled.take(briefing, goal, source, parse_reply(decode(data, source)), by)
            except InvalidAnswer as problem:
                settled.problems.append(f"The answer in {source} was not accepted. {problem}")
            except DogError as error:
                settled.problems.append(str(error))
        if settled.entries:
            settled.lock.add_answers(ledger.database, [*settled.entries, *settled.disputed])
            # Those who have only the lock file need what the answers come to beside earlier ones.
            run = graphs.planned(ledger)[0]
            dry_run(run, Outcome(error="It has no verdict."))
            record_amended(run, settled.lock, ledger.database)
            settled.notes += _what_is_left(run, settled.entries, graph)
    return settled


def _what_is_left(run: Run, entries: list[Entry], graph: Path) -> Iterator[str]:
    path = shlex.quote(os.path.relpath(graph))
    for id in (entry.goal for entry in entries):
        outcome = run.outcomes.get(id, Outcome())
        if outcome.verdict and outcome.verdict.by == "dispute":
            yield f"{id}: this disputes an earlier answer. Decide: dog review {path}"
        elif any(blame.verdict is None for blame in outcome.blames):
            yield f"{id}: one more judgment is needed: dog brief {path}"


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
