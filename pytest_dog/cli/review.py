"""`dog review`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import click
import msgspec

from pytest_dog.cli.choosing import choose
from pytest_dog.cli.common import (
    echo_json,
    exiting_if_invalid,
    for_pytest,
    gate_options,
    json_option,
    paint,
)
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import counted, one_line
from pytest_dog.engine.review import Case, ReviewQueue, git_name
from pytest_dog.plugin.embedded import Graphs
from pytest_dog.reports.phrases import headline
from pytest_dog.reports.terminal import Terminal
from pytest_dog.store.ledger import Ledger

_CHOICES: list[Literal["pass", "fail", "skip", "quit"]] = ["pass", "fail", "skip", "quit"]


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

    A waiver dismisses one wrong finding instead. It holds for that one occurrence of its quote,
    through edits to other text, until the instruction changes.
    """
    reason = (reason or "").strip()
    decides = verdict or reason or waive is not None
    if decides and not (goal and reason and bool(verdict) != bool(waive)):
        raise click.UsageError(
            "To decide without prompts, give GOAL, --verdict and --reason, or --waive and --reason."
        )
    if goal and graph.is_dir():
        raise click.UsageError(f"Name the file of the graph that has the goal {goal!r}.")
    with opened(graph, for_pytest(options), as_json) as state:
        if goal and verdict:
            state.decide(goal, verdict, reason, as_json=as_json)
        elif goal and waive:
            state.waive(goal, waive, reason, as_json=as_json)
        elif as_json:
            echo_json({"pending": state.pending(goal)})
        elif not state.walk(goal):
            sys.exit(1)


@contextmanager
def opened(path: Path, options: list[str], as_json: bool) -> Iterator["ReviewState"]:
    with exiting_if_invalid(as_json):
        graphs = Graphs([path], options, whole=True)
    with Ledger(graphs.setup.store) as ledger:
        yield ReviewState(graphs, ledger)


class ReviewState:
    """The graphs that a person is going through. A goal can be named only if there is one."""

    def __init__(self, graphs: Graphs, ledger: Ledger) -> None:
        self.setup = graphs.setup
        self._graphs = graphs
        self.ledger = ledger
        self._terminal = Terminal(self.setup.project.root, Path.cwd())

    def decide(
        self, goal: str, ruling: Literal["pass", "fail"], reason: str, *, as_json: bool
    ) -> None:
        (queue,) = self._queues(goal)
        answer = queue.rule(goal, ruling, reason, git_name(self.setup)).answer
        if as_json:
            given = {"goal": goal, "verdict": ruling, "reason": reason, "by": answer.by}
            echo_json({**given, "at": answer.at, "lock": str(queue.lock.path)})
        else:
            click.echo(one_line(f"{goal}: {ruling}, by {answer.by}. {_commit([queue])}"))
        self._warn_if_ignored()

    def waive(self, goal: str, quote: str, reason: str, *, as_json: bool) -> None:
        (queue,) = self._queues(goal)
        finding = queue.waive(goal, quote, reason, by := git_name(self.setup))
        if as_json:
            given = {"goal": goal, "waived": finding, "reason": reason, "by": by}
            echo_json({**given, "lock": str(queue.lock.path)})
        else:
            waived = f'{goal}: waived "{finding.quote}" in {finding.file}, by {by}.'
            click.echo(one_line(f"{waived} {_commit([queue])}"))
        self._warn_if_ignored()

    def pending(self, goal: str | None) -> list[dict[str, Any]]:
        return [as_record(queue, case) for queue, case in self.cases(goal)]

    def walk(self, goal: str | None) -> bool:
        """Says whether every goal that came up could be put to the person."""
        cases = self.cases(goal)
        by = git_name(self.setup) if cases else ""
        decided: dict[tuple[ReviewQueue, str, str], None] = {}
        refused = False
        for number, (queue, case) in enumerate(cases, 1):
            id = case.record.id
            try:
                anchor = queue.reviewable(id, shown=True)
                if (subject := (queue, anchor.object, anchor.judgment)) in decided:
                    continue
                self.show(queue, case, f"[{number}/{len(cases)}] ")
                click.echo()
                if (choice := choose("", _CHOICES)) == "quit":
                    break
                if choice != "skip":
                    queue.rule(id, choice, _reason(), by, shown=True)
                    decided[subject] = None
            except DogError as error:
                refused = True
                click.echo(f"Error: {one_line(str(error))}", err=True)
            click.echo()
        if decided:
            written = list(dict.fromkeys(queue for queue, _, _ in decided))
            recorded = f"Recorded {counted(len(decided), 'verdict')} by {by}."
            click.echo(one_line(f"{recorded} {_commit(written)}"))
            self._warn_if_ignored()
        elif not cases:
            click.echo(
                "No verdict waits for a person. To overrule a wrong finding: "
                "dog review GRAPH GOAL --waive QUOTE --reason TEXT"
            )
        if not goal:
            self._mention_errors()
        return not refused

    def _queues(self, goal: str | None) -> list[ReviewQueue]:
        runs = self._graphs.planned(self.ledger, goal)
        return [ReviewQueue(run, self.setup, self.ledger) for run in runs]

    @cached_property
    def _whole(self) -> list[ReviewQueue]:
        return self._queues(None)

    def cases(self, goal: str | None) -> list[tuple[ReviewQueue, Case]]:
        if goal is None:
            return [(queue, case) for queue in self._whole for case in queue.undecided()]
        (queue,) = self._queues(goal)
        if queue.case(goal).run_id is None:
            # Without a run's record of it, only the whole graph can tell whether it blocks.
            (queue,) = self._whole
        return [(queue, queue.case(goal))]

    def show(self, queue: ReviewQueue, case: Case, counter: str = "") -> None:
        click.echo(paint(counter + headline(queue.run.graph.path, case.record), "bold"))
        if case.outdated:
            changed = " and ".join(case.outdated)
            click.echo(paint(f"This is out of date: its {changed} changed since.", "yellow"))
        if lacking := queue.lacking_beneath(case.record.id):
            note = f"The gate has yet to give {counted(lacking, 'goal')} under it a verdict."
            click.echo(paint(note, "yellow"))
        click.echo(f"\n{self._terminal.evidence(case.record)}")

    def _mention_errors(self) -> None:
        if errors := sum(len(queue.errors()) for queue in self._whole):
            click.echo(
                f"That leaves {counted(errors, 'goal')} without any verdict. `dog run` asks for "
                "them, and `dog review GRAPH GOAL` lets you decide one."
            )

    def _warn_if_ignored(self) -> None:
        if self.setup.settings.ignore_lock:
            click.echo("It counts only in runs without --dog-ignore-lock.", err=True)


def as_record(queue: ReviewQueue, case: Case) -> dict[str, Any]:
    where = {"path": queue.run.graph.path, "runId": case.run_id, "outdated": case.outdated}
    return {**where, **msgspec.to_builtins(case.record)}


def _commit(queues: list[ReviewQueue]) -> str:
    return f"Commit {', '.join(queue.lock.path.name for queue in queues)} to share it."


def _reason() -> str:
    while not (reason := str(click.prompt("Why")).strip()):
        pass
    return reason
