"""`dog status`, `wait` and `cancel`: following a run from outside, without loading pytest."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import click
from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.cli.common import Amount, echo_json, find_store, json_option, paint, store_option
from pytest_dog.core.answer import STILL_RUNNING, ExitCode, gate_answer
from pytest_dog.core.errors import DogError
from pytest_dog.core.record import RunRecord
from pytest_dog.core.text import one_line
from pytest_dog.reports.json import VERSION, json_report
from pytest_dog.reports.next_steps import NextStep, dog_command
from pytest_dog.reports.phrases import exit_words, indented, run_words, was_cancelled
from pytest_dog.reports.session import SessionRecord
from pytest_dog.reports.terminal import Terminal
from pytest_dog.store.detached import Detached
from pytest_dog.store.prefixes import existing_ledger, find_run

_CANCEL_SECONDS = 30
_POLL_SECONDS = 0.05
_LOG_LINES = 40


@click.command()
@click.argument("run_id", required=False)
@click.option("-v", "--verbose", is_flag=True, help="Show every goal and finding.")
@json_option
@store_option
def status(run_id: str | None, verbose: bool, as_json: bool, store: str | None) -> None:
    """Show a run as it is now, without waiting.

    The default is the run that decides the latest session. The start of an id, or of its last
    part, will do. The exit code does not tell whether the gate passed: use `dog wait` for that.
    """
    try:
        with closing(Watch(store, run_id)) as watch:
            watch.show(watch.look(), as_json=as_json, verbose=verbose)
    except NoRuns as none:
        empty = {"version": VERSION, "passed": False, "graphs": [], "runId": None}
        echo_json(empty) if as_json else click.echo(one_line(str(none)))


@click.command()
@click.argument("run_id", required=False)
@click.option(
    "--timeout",
    type=Amount(min=0),
    metavar="SECONDS",
    help=f"Stop waiting, and exit {STILL_RUNNING}. The run goes on.",
)
@json_option
@store_option
def wait(run_id: str | None, timeout: float | None, as_json: bool, store: str | None) -> None:
    """Wait for a run to end, show it, and exit as its gate did.

    The default is the run that decides the latest session.
    """
    with closing(Watch(store, run_id)) as watch:
        watch.wait(timeout)
        watch.show(now := watch.look(), as_json=as_json)
    sys.exit(STILL_RUNNING if now.exit_code is None else now.exit_code)


@click.command()
@click.argument("run_id")
@json_option
@store_option
def cancel(run_id: str, as_json: bool, store: str | None) -> None:
    """Stop a run. The verdicts that it already has are kept.

    The other graphs of its pytest session stop too. A run that has ended is left as it is.
    """
    with closing(Watch(store, run_id)) as watch:
        watch.wait(_CANCEL_SECONDS, cancelling=True)
        watch.show(now := watch.look(), as_json=as_json)
    if now.exit_code is None:
        click.echo(f"It has not stopped in {_CANCEL_SECONDS} seconds. Try again.", err=True)
        sys.exit(STILL_RUNNING)


class NoRuns(DogError):
    """The store has no run yet."""


class RunStatus(Struct, frozen=True):
    """A run at one moment."""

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
    """Reads one run from the store: the one whose id starts with `prefix`.

    Without one, it is the run that decides the latest session, so that a pass hides no failure.
    """

    def __init__(self, store: str | None, prefix: str | None) -> None:
        self._root, folder = find_store(store)
        ledger = existing_ledger(folder)
        run_id = ledger and find_run(ledger, prefix)
        if not (ledger and run_id):
            if prefix is None:
                raise NoRuns(f"There are no runs in {folder} yet. `dog run` starts one.")
            raise DogError(f"There is no run {prefix!r} in {folder}. `dog history` lists them.")
        self.run_id = run_id
        self._options = [f"--dog-store={store}"] if store else []
        self._ledger = ledger
        self._detached = Detached(folder, run_id)
        self._candidates = [run_id, *(() if prefix else (run.run_id for run in self._others()))]

    def close(self) -> None:
        self._ledger.close()

    def wait(self, seconds: float | None, *, cancelling: bool = False) -> None:
        started = time.monotonic()
        while self._is_running():
            # A run that is still starting can only be asked once it is in the ledger.
            if cancelling:
                self._ledger.ask_to_cancel(self.run_id)
                self._ledger.commit()
            if seconds is not None and time.monotonic() - started >= seconds:
                return
            time.sleep(_POLL_SECONDS)

    def look(self) -> RunStatus:
        is_running = self._is_running()
        runs = list(filter(None, map(self._ledger.run, self._candidates)))
        answer = gate_answer(runs)
        run = next((each for each in runs if gate_answer([each]) == answer), None)
        self.run_id = run.run_id if run else self.run_id
        order = [goal.id for goal in self._ledger.outline(self.run_id)]
        if run:
            run = replace(run, goals={id: run.goals[id] for id in order if id in run.goals})
        if is_running:
            return RunStatus(run, len(order), None)
        ending = self._detached.ending
        if ending and ending.unchanged:
            return RunStatus(run, len(order), ending.exit_code, ending.unchanged)
        # The session can fail where its run passed, as when a lock file cannot be written.
        code = gate_answer([run]) if run else ExitCode.STOPPED
        return RunStatus(run, len(order), ending.exit_code or code if ending else code)

    def show(self, now: RunStatus, *, as_json: bool, verbose: bool = False) -> None:
        if as_json:
            facts = {"exitCode": now.exit_code, "runId": self.run_id, "state": now.state}
            echo_json(json_report(self._session(now)) | facts)
        else:
            click.echo("\n".join(self._lines(now, verbose)))

    def _lines(self, now: RunStatus, verbose: bool) -> Iterator[str]:
        terminal = Terminal(self._root, Path.cwd(), paint, shutil.get_terminal_size().columns)
        session = self._session(now)
        if now.run and now.run.goals:
            # While it runs, the last line says how far it is.
            run = replace(now.run, complete=now.run.complete or now.exit_code is None)
            yield from terminal.tree(run, "within", verbose=verbose)
            yield ""
        if error := now.run.error if now.run else "\n".join(session.problems):
            yield f"error: {indented(error)}"
        yield from terminal.advice(session)
        yield from map(str, self._others_to_see())
        yield one_line(f"Run {self.run_id} {self._summary(now)}.")

    def _session(self, now: RunStatus) -> SessionRecord:
        if now.run:
            session = SessionRecord.of_run(now.run, self._options)
        else:
            problems = self._why_it_never_ran() if now.exit_code else []
            session = SessionRecord(problems=problems, options=self._options)
        code = STILL_RUNNING if now.exit_code is None else now.exit_code
        return replace(session, exit_code=code, unchanged=now.unchanged)

    def _others(self) -> list[RunRecord]:
        """The other runs of its session, without their goals."""
        runs = self._ledger.runs()
        session = next((run.session for run in runs if run.run_id == self.run_id), None)
        return [r for r in runs if session and r.session == session and r.run_id != self.run_id]

    def _others_to_see(self) -> Iterator[NextStep]:
        for other in self._others():
            if not other.passed:
                words = run_words(self._ledger.run(other.run_id) or other)
                command = dog_command("status", [other.run_id], self._options)
                yield NextStep(f"To see {other.path} of the same session ({words})", command)

    def _summary(self, now: RunStatus) -> str:
        if now.unchanged and not now.exit_code:
            return "had nothing to do: no goal has changed"
        if (run := now.run) is None:
            return "is starting" if now.exit_code is None else "did not start"
        if now.exit_code is None:
            return f"of {run.path} is running: {len(run.goals):,} of {now.goals:,} goals settled"
        answer = "was cancelled" if was_cancelled(run) else exit_words(now.exit_code)
        why = f". See {self._detached.log}" if run.passed and now.exit_code else ""
        return f"{answer}: {self._session(now).account()}{why}"

    def _is_running(self) -> bool:
        with self._ledger.database.guarded():
            if self._detached.is_alive:
                return True
        return any(map(self._ledger.is_running, self._candidates))

    def _why_it_never_ran(self) -> list[str]:
        if (ending := self._detached.ending) and ending.problems:
            return ending.problems
        with self._ledger.database.guarded():
            log = self._detached.log.read_bytes().decode(errors="replace")
        lines = [line for line in log.splitlines() if line.strip()]
        return ["The run ended before it reached its goals.", *lines[-_LOG_LINES:]]
