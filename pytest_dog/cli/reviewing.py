"""Shows goals to a person, and takes their verdicts."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import click
import msgspec

from pytest_dog.cli.common import echo_json, exiting_if_invalid, paint
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import counted, one_line
from pytest_dog.engine.review import Case, ReviewQueue, git_name
from pytest_dog.plugin.embedded import Graphs
from pytest_dog.reports.case import evidence, headline
from pytest_dog.reports.terminal import Terminal
from pytest_dog.reports.words import indented, usage_words
from pytest_dog.store.ledger import Ledger

_CHOICES = ("pass", "fail", "skip", "quit")


@contextmanager
def opened(path: Path, options: list[str], as_json: bool) -> Iterator["Sitting"]:
    with exiting_if_invalid(as_json):
        graphs = Graphs([path], options, whole=True)
    with Ledger(graphs.setup.store) as ledger:
        yield Sitting(graphs, ledger)


class Sitting:
    """A goal is named only where there is one graph."""

    def __init__(self, graphs: Graphs, ledger: Ledger) -> None:
        self.setup = graphs.setup
        self._graphs = graphs
        self._ledger = ledger
        self._terminal = Terminal(self.setup.project.root, Path.cwd())

    def decide(
        self, goal: str, ruling: Literal["pass", "fail"], reason: str, *, as_json: bool
    ) -> None:
        (docket,) = self._dockets(goal)
        answer = docket.rule(goal, ruling, reason, git_name(self.setup)).answer
        if as_json:
            given = {"goal": goal, "verdict": ruling, "reason": reason, "by": answer.by}
            echo_json({**given, "at": answer.at, "lock": str(docket.lock.path)})
        else:
            click.echo(one_line(f"{goal}: {ruling}, by {answer.by}. {_commit([docket])}"))
        self._warn_if_ignored()

    def waive(self, goal: str, quote: str, reason: str, *, as_json: bool) -> None:
        (docket,) = self._dockets(goal)
        finding = docket.waive(goal, quote, reason, by := git_name(self.setup))
        if as_json:
            given = {"goal": goal, "waived": finding, "reason": reason, "by": by}
            echo_json({**given, "lock": str(docket.lock.path)})
        else:
            waived = f'{goal}: waived "{finding.quote}" in {finding.file}, by {by}.'
            click.echo(one_line(f"{waived} {_commit([docket])}"))
        self._warn_if_ignored()

    def pending(self, goal: str | None) -> list[dict[str, Any]]:
        return [_as_json(docket, case) for docket, case in self._cases(goal)]

    def walk(self, goal: str | None) -> bool:
        """Says whether every goal that came up could be put to the person."""
        cases = self._cases(goal)
        by = git_name(self.setup) if cases else ""
        decided: dict[tuple[ReviewQueue, str, str], None] = {}
        refused = False
        for number, (docket, case) in enumerate(cases, 1):
            id = case.record.id
            try:
                anchor = docket.reviewable(id, shown=True)
                if (subject := (docket, anchor.object, anchor.judgment)) in decided:
                    continue
                self._show(docket, case, f"[{number}/{len(cases)}] ")
                choice = _choice()
                if choice == "quit":
                    break
                if choice != "skip":
                    ruling: Literal["pass", "fail"] = "pass" if choice == "pass" else "fail"
                    docket.rule(id, ruling, _reason(), by, shown=True)
                    decided[subject] = None
            except DogError as error:
                refused = True
                click.echo(f"Error: {one_line(str(error))}", err=True)
            click.echo()
        if decided:
            written = list(dict.fromkeys(docket for docket, _, _ in decided))
            recorded = f"Recorded {counted(len(decided), 'verdict')} by {by}."
            click.echo(one_line(f"{recorded} {_commit(written)}"))
            self._warn_if_ignored()
        elif not cases:
            click.echo("No verdict waits for a person.")
        if not goal:
            self._mention_errors()
        return not refused

    def explain(self, goal: str, *, as_json: bool) -> None:
        ((docket, case),) = self._cases(goal)
        record = case.record
        # What the store has for this anchor is not how a recorded or a person's verdict came.
        is_ours = record.source in ("judged", "store") or (record.error and case.run_id)
        verdicts = self._ledger.verdicts
        turns = verdicts.transcript(record.anchor, case.run_id) if record.anchor and is_ours else []
        if as_json:
            echo_json({**_as_json(docket, case), "transcript": turns})
            return
        self._show(docket, case)
        facts = [
            *(msgspec.structs.asdict(record.anchor).items() if record.anchor else ()),
            ("children", ", ".join(record.children)),
            ("run", case.run_id),
            ("spent", record.usage.requests and usage_words(record.usage)),
        ]
        for name, value in facts:
            if value:
                click.echo(f"{name + ':':13}{one_line(str(value))}")
        if turns:
            click.echo(paint("\nTranscript", "bold"))
        for turn in turns:
            click.echo(f"{turn.role}: {indented(turn.text)}")

    def _dockets(self, goal: str | None) -> list[ReviewQueue]:
        runs = self._graphs.prepared(self._ledger, goal)
        return [ReviewQueue(run, self.setup, self._ledger) for run in runs]

    @cached_property
    def _whole(self) -> list[ReviewQueue]:
        return self._dockets(None)

    def _cases(self, goal: str | None) -> list[tuple[ReviewQueue, Case]]:
        if goal is None:
            return [(docket, case) for docket in self._whole for case in docket.undecided()]
        (docket,) = self._dockets(goal)
        if docket.case(goal).run_id is None:
            # Without a run's record of it, only the whole graph can tell whether it blocks.
            (docket,) = self._whole
        return [(docket, docket.case(goal))]

    def _show(self, docket: ReviewQueue, case: Case, counter: str = "") -> None:
        click.echo(paint(counter + headline(docket.run.graph.path, case.record), "bold"))
        if case.outdated:
            changed = " and ".join(case.outdated)
            click.echo(paint(f"This is out of date: its {changed} changed since.", "yellow"))
        if lacking := docket.lacking_beneath(case.record.id):
            note = f"The gate has yet to give {counted(lacking, 'goal')} under it a verdict."
            click.echo(paint(note, "yellow"))
        click.echo(f"\n{evidence(case.record, self._terminal)}")

    def _mention_errors(self) -> None:
        if errors := sum(len(docket.errors()) for docket in self._whole):
            click.echo(
                f"That leaves {counted(errors, 'goal')} without any verdict. `dog run` asks for "
                "them, and `dog review GRAPH GOAL` lets you decide one."
            )

    def _warn_if_ignored(self) -> None:
        if self.setup.settings.ignore_lock:
            click.echo("It counts only in runs without --dog-ignore-lock.", err=True)


def _as_json(docket: ReviewQueue, case: Case) -> dict[str, Any]:
    where = {"path": docket.run.graph.path, "runId": case.run_id, "outdated": case.outdated}
    return {**where, **msgspec.to_builtins(case.record)}


def _commit(dockets: list[ReviewQueue]) -> str:
    return f"Commit {', '.join(docket.lock.path.name for docket in dockets)} to share it."


def _choice() -> str:
    click.echo()
    while True:
        typed = click.prompt("[p]ass, [f]ail, [s]kip or [q]uit").strip().lower()
        if typed and (meant := [choice for choice in _CHOICES if choice.startswith(typed)]):
            return meant[0]


def _reason() -> str:
    while not (reason := str(click.prompt("Why")).strip()):
        pass
    return reason
