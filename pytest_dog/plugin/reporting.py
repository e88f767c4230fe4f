"""Gathers the session's runs, and writes its reports."""

from collections.abc import Callable
from pathlib import Path

import pytest

from pytest_dog.files import write_atomically
from pytest_dog.plugin import options
from pytest_dog.plugin.base import Part
from pytest_dog.plugin.configuration import setup_of
from pytest_dog.record import RunRecord
from pytest_dog.reports.json import json_report
from pytest_dog.reports.terminal import Terminal, totals
from pytest_dog.reports.words import indented, usage_words
from pytest_dog.verdict import Usage


class Reporting(Part):
    def __init__(self, config: pytest.Config) -> None:
        super().__init__(config)
        self.usage = Usage()
        #: What went wrong with the session as a whole. Any of these fails it.
        self.problems: list[str] = []
        self._runs: list[RunRecord] = []

    @property
    def runs(self) -> list[RunRecord]:
        return sorted(self._runs, key=lambda run: run.path)

    @pytest.hookimpl(tryfirst=True)
    def pytest_dog_finished(self, run: RunRecord) -> None:
        self._runs.append(run)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        writers: dict[str, Callable[[], bytes]] = {
            "json": lambda: json_report(self.runs, int(session.exitstatus)),
        }
        for kind, path in options.report_paths(self.config).items():
            try:
                _write(path, writers[kind]())
            except OSError as error:
                self.problems.append(f"Cannot write {path}: {error.strerror}. Mend --dog-{kind}.")
                session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if not (self._runs or self.problems or self.usage.requests):
            return
        setup, config, write = setup_of(self.config), self.config, terminalreporter.write_line
        markup = config.get_terminal_writer().markup

        def paint(text: str, style: str) -> str:
            return markup(text, **{style: True}) if text else text

        terminalreporter.write_sep("=", "dog")
        terminal = Terminal(setup.project.root, config.invocation_params.dir.resolve(), paint)
        verbose, notes = config.get_verbosity() > 0, config.option.tbstyle in ("no", "line")
        for run in self.runs:
            for line in terminal.tree(run, verbose=verbose, notes=notes):
                write(line)
            write("")
        for problem in self.problems:
            write(f"error: {indented(problem)}", red=True)
        prices = (judge.prices for judge in setup.settings.judges.values())
        currency = "/".join(sorted({each.currency for each in prices if each})) or "USD"
        spent = usage_words(self.usage, currency)
        if not self._runs:
            write(spent)
            return
        codes = {run.exit_code for run in self._runs} - {0} | ({1} if self.problems else set())
        answer = "did not pass" if 1 in codes else "needs a person" if codes else "passed"
        colour = "red" if 1 in codes else "purple" if codes else "green"
        write(f"{paint(f'The gate {answer}', colour)}: {totals(self._runs)}; {spent}")


def _write(path: Path, data: bytes) -> None:
    if path.exists() and not path.is_file():
        path.write_bytes(data)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data, durable=False)
