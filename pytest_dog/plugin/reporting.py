"""Gathers the session's runs, and writes its reports."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import pytest
from msgspec.structs import replace

from pytest_dog import ALL_SUFFIXES
from pytest_dog.core.answer import gate_answer
from pytest_dog.core.files import write_output
from pytest_dog.core.record import RunRecord
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import Usage
from pytest_dog.plugin import is_of_a_graph, options
from pytest_dog.plugin.base import Part
from pytest_dog.plugin.configuration import setup_of
from pytest_dog.reports.json import json_report
from pytest_dog.reports.terminal import Terminal, totals
from pytest_dog.reports.words import indented, usage_words


class Reporting(Part):
    def __init__(self, config: pytest.Config) -> None:
        super().__init__(config)
        self.usage = Usage()
        #: What went wrong with the session as a whole. Any of these fails it.
        self.problems: list[str] = []
        #: The graphs of which `--dog-changed` ran nothing.
        self.unchanged: list[str] = []
        self._runs: list[RunRecord] = []
        self._invalid: list[str] = []
        self._environ = dict(os.environ)

    @property
    def runs(self) -> list[RunRecord]:
        """No run has passed in a session that went wrong, even if it had ended by then."""
        runs = sorted(self._runs, key=lambda run: run.path)
        if self.problems:
            return [replace(run, passed=False, error=run.error or self.problems[0]) for run in runs]
        return runs

    @pytest.hookimpl(tryfirst=True)
    def pytest_dog_finished(self, run: RunRecord) -> None:
        self._runs.append(run)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed and report.nodeid.endswith(ALL_SUFFIXES):
            lines = report.longreprtext.splitlines()
            self._invalid = list(dict.fromkeys([*self._invalid, *filter(None, lines)]))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        writers: dict[str, Callable[[], bytes]] = {
            "json": lambda: json_report(self.runs, int(session.exitstatus), self.unchanged),
            "sarif": lambda: self._sarif(int(session.exitstatus)),
            "html": lambda: self._html(int(session.exitstatus)),
        }
        for kind, path in options.report_paths(self.config).items():
            try:
                write_output(path, writers[kind](), durable=False)
            except OSError as error:
                self.problems.append(f"Cannot write {path}: {error.strerror}. Mend --dog-{kind}.")
                session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
        if self._has_news_for_github() and (file := self._environ.get("GITHUB_STEP_SUMMARY")):
            self._add_step_summary(Path(file))
        if reporter := self.config.pluginmanager.get_plugin("terminalreporter"):
            _forget_idle_steps(reporter)

    def _html(self, exit_code: int) -> bytes:
        from pytest_dog.viewer.html import html_report
        from pytest_dog.viewer.page import page

        if not self._runs:
            return page([])
        return html_report(self.runs, setup_of(self.config).store, exit_code)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._runs or self.problems or self.usage.requests or self.unchanged:
            self._show(terminalreporter)
        if self._has_news_for_github():
            from pytest_dog.reports.github import annotations

            for command in annotations(self.runs, [*self._invalid, *self.problems]):
                terminalreporter.write_line(command)

    def _show(self, terminalreporter: pytest.TerminalReporter) -> None:
        setup, config, write = setup_of(self.config), self.config, terminalreporter.write_line
        writer = config.get_terminal_writer()

        def paint(text: str, style: str) -> str:
            return writer.markup(text, **{style: True}) if text else text

        terminalreporter.write_sep("=", "dog")
        cwd = config.invocation_params.dir.resolve()
        terminal = Terminal(setup.project.root, cwd, paint, writer.fullwidth)
        verbose, notes = config.get_verbosity() > 0, config.option.tbstyle in ("no", "line")
        for run in self.runs:
            for line in terminal.tree(run, verbose=verbose, notes=notes):
                write(line)
            write("")
        for problem in self.problems:
            write(f"error: {indented(problem)}", red=True)
        for line in self._unchanged_lines():
            write(line, yellow=True)
        if self._runs:
            answer, colour = self._answer()
            write(f"{paint(answer, colour)}: {self.account()}")
        elif self.problems or self.usage.requests:
            write(self.account())

    def account(self) -> str:
        """How many goals were settled, and what was spent."""
        spent = usage_words(self.usage)
        return f"{totals(self._runs)}; {spent}" if self._runs else spent

    def _answer(self) -> tuple[str, str]:
        """In words, and as a colour."""
        codes = {gate_answer([run]) for run in self._runs} - {0}
        if codes - {10} or self.problems or self._invalid:
            return "The gate did not pass", "red"
        return ("The gate needs a person", "purple") if codes else ("The gate passed", "green")

    def _unchanged_lines(self) -> Iterator[str]:
        if self.unchanged:
            yield one_line(
                f"Nothing to judge in {', '.join(self.unchanged)}: no goal has changed since "
                f"{self.config.getoption('dog_changed')}. This run is not complete."
            )

    def _sarif(self, exit_code: int) -> bytes:
        from pytest_dog.reports.sarif import sarif_report

        return sarif_report(self.runs, exit_code, [*self._invalid, *self.problems], self.unchanged)

    def _has_news_for_github(self) -> bool:
        news = self._runs or self.problems or self._invalid or self.unchanged
        return bool(news) and options.on_github(self._environ)

    def _add_step_summary(self, path: Path) -> None:
        from pytest_dog.reports.github import SUMMARY_BYTES, Summary

        notes = [*self._invalid, *self.problems, *self._unchanged_lines()]
        notes += [self.account()] if self._runs else []
        # A container may have the variable without the file, which says nothing of the gate.
        with suppress(OSError), path.open("ab") as file:
            room = SUMMARY_BYTES - file.tell()
            file.write(Summary(self._environ).render(self._answer()[0], notes, self.runs, room))


def _forget_idle_steps(reporter: pytest.TerminalReporter) -> None:
    """For each failure, pytest searches every setup and teardown for what its own printed.

    With thousands of goals that takes minutes. Slow steps are kept for `--durations`.
    """
    if steps := reporter.stats.get(""):
        steps[:] = (
            step
            for step in steps
            if not is_of_a_graph(step.nodeid)
            or (step.when == "teardown" and step.sections)
            or (step.duration >= 0.005 and reporter.config.option.durations is not None)
        )
