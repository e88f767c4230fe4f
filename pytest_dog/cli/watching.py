"""Follows one run from outside its process."""

import time
from pathlib import Path
from typing import Self

import click
import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.cli.common import echo_json, find_store, paint
from pytest_dog.core.answer import ExitCode, gate_answer
from pytest_dog.core.errors import DogError
from pytest_dog.core.record import RunRecord
from pytest_dog.core.text import one_line
from pytest_dog.reports.json import json_report
from pytest_dog.reports.terminal import Terminal, totals
from pytest_dog.reports.words import exit_words, indented, usage_words
from pytest_dog.store.detached import Detached
from pytest_dog.store.prefixes import existing_ledger, find_run

_POLL_SECONDS = 0.05
_LOG_LINES = 40


class NoRuns(DogError):
    pass


class Sight(Struct, frozen=True):
    #: None if it is still starting, or ended before it reached the ledger.
    run: RunRecord | None
    goals: int
    #: None while it goes on.
    exit_code: int | None
    unchanged: list[str] = []

    @property
    def state(self) -> str:
        if self.exit_code is None:
            return "running" if self.run else "starting"
        return self.run.state if self.run else "unchanged" if self.unchanged else "cancelled"


class Watch:
    def __init__(self, store: str | None, prefix: str | None) -> None:
        self._root, folder = find_store(store)
        ledger = existing_ledger(folder)
        run_id = ledger and find_run(ledger, prefix)
        if not (ledger and run_id):
            if prefix is None:
                raise NoRuns(f"There are no runs in {folder} yet. `dog run` starts one.")
            raise DogError(f"There is no run {prefix!r} in {folder}. `dog history` lists them.")
        self.run_id = run_id
        self._ledger = ledger
        self._detached = Detached(folder, run_id)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._ledger.close()

    def wait(self, seconds: float | None, *, cancelling: bool = False) -> None:
        started = time.monotonic()
        while self._goes_on():
            # A run that is still starting can only be asked once it is in the ledger.
            if cancelling:
                self._ledger.ask_to_cancel(self.run_id)
                self._ledger.commit()
            if seconds is not None and time.monotonic() - started >= seconds:
                return
            time.sleep(_POLL_SECONDS)

    def look(self) -> Sight:
        goes_on = self._goes_on()
        run = self._ledger.run(self.run_id)
        order = [goal.id for goal in self._ledger.outline(self.run_id)]
        if run:
            run = replace(run, goals={id: run.goals[id] for id in order if id in run.goals})
        if goes_on:
            return Sight(run, len(order), None)
        ending = self._detached.ending
        if ending and ending.unchanged:
            return Sight(run, len(order), ending.exit_code, ending.unchanged)
        # The session can fail where its run passed, as when a lock file cannot be written.
        code = gate_answer([run]) if run else ExitCode.STOPPED
        return Sight(run, len(order), ending.exit_code or code if ending else code)

    def show(self, sight: Sight, *, as_json: bool, verbose: bool = False) -> None:
        problems = self._last_words() if sight.run is None and sight.exit_code else []
        if as_json:
            runs = [sight.run] if sight.run else []
            report = msgspec.json.decode(json_report(runs, sight.exit_code != 0, sight.unchanged))
            report |= {"exitCode": sight.exit_code, "runId": self.run_id, "state": sight.state}
            echo_json(report | ({"problems": problems} if problems else {}))
            return
        if sight.run and sight.run.goals:
            terminal = Terminal(self._root, Path.cwd(), paint)
            # While it runs, the last line says how far it is.
            run = replace(sight.run, complete=sight.run.complete or sight.exit_code is None)
            click.echo("\n".join(terminal.tree(run, verbose=verbose, notes=True)) + "\n")
        if error := "\n".join(problems) or (sight.run and sight.run.error):
            click.echo(f"error: {indented(error)}")
        click.echo(one_line(f"Run {self.run_id} {self._summary(sight)}."))

    def _summary(self, sight: Sight) -> str:
        if sight.unchanged and not sight.exit_code:
            return "had nothing to do: no goal has changed"
        if (run := sight.run) is None:
            return "is starting" if sight.exit_code is None else "did not start"
        if sight.exit_code is None:
            return f"of {run.path} is running: {len(run.goals):,} of {sight.goals:,} goals settled"
        answer = "was cancelled" if run.state == "cancelled" else exit_words(sight.exit_code)
        why = f". See {self._detached.log}" if run.passed and sight.exit_code else ""
        return f"{answer}: {totals([run])}; {usage_words(run.usage)}{why}"

    def _goes_on(self) -> bool:
        with self._ledger.database.guarded():
            if self._detached.is_alive:
                return True
        return self._ledger.is_running(self.run_id)

    def _last_words(self) -> list[str]:
        if (ending := self._detached.ending) and ending.problems:
            return ending.problems
        with self._ledger.database.guarded():
            log = self._detached.log.read_bytes().decode(errors="replace")
        lines = [line for line in log.splitlines() if line.strip()]
        return ["The run ended before it reached its goals.", *lines[-_LOG_LINES:]]
