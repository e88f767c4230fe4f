"""A session's result, and its reports."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import pytest
from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.core.answer import ExitCode, gate_answer
from pytest_dog.core.files import write_output
from pytest_dog.core.record import RunRecord
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import Usage
from pytest_dog.plugin import _compat, options
from pytest_dog.reports.json import json_report
from pytest_dog.reports.phrases import indented, usage_words
from pytest_dog.reports.terminal import Terminal, totals

_OFF = ("", "false", "0")
_ANSWERS = {
    ExitCode.PASSED: ("The gate passed", "green"),
    ExitCode.NEEDS_PERSON: ("The gate needs a person", "purple"),
}
_DID_NOT_PASS = ("The gate did not pass", "red")


class SessionResult(Struct, frozen=True):
    """All that a session's gates came to."""

    runs: list[RunRecord] = []
    #: What went wrong with the session as a whole. Any of these fails it.
    problems: list[str] = []
    #: The graphs of which `--dog-changed` ran nothing.
    unchanged: list[str] = []
    usage: Usage = Usage()
    root: Path = Path()
    store: Path = Path()

    def account(self) -> str:
        """How many goals were settled, and what was spent."""
        spent = usage_words(self.usage)
        return f"{totals(self.runs)}; {spent}" if self.runs else spent

    def failing_on_problems(self) -> "SessionResult":
        """No run has passed in a session that went wrong, even if it had ended by then."""
        if not self.problems:
            return self
        runs = [
            replace(run, passed=False, error=run.error or self.problems[0]) for run in self.runs
        ]
        return replace(self, runs=runs)


NO_RESULT = SessionResult()
result_key = pytest.StashKey[SessionResult]()
unchanged_key = pytest.StashKey[set[str]]()


class ReportPlugin:
    """Writes the session's result to the terminal, to files and to GitHub."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._invalid: list[str] = []
        self._environ = dict(os.environ)

    @property
    def _result(self) -> SessionResult:
        return self._config.stash.get(result_key, NO_RESULT)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed and options.is_of_a_graph(report.nodeid):
            lines = report.longreprtext.splitlines()
            self._invalid = list(dict.fromkeys([*self._invalid, *filter(None, lines)]))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        writers: dict[str, Callable[[], bytes]] = {
            "json": lambda: json_report(
                self._result.runs, int(session.exitstatus), self._result.unchanged
            ),
            "sarif": lambda: self._sarif(int(session.exitstatus)),
            "html": lambda: self._html(int(session.exitstatus)),
        }
        for kind, path in options.report_paths(self._config).items():
            try:
                write_output(path, writers[kind](), durable=False)
            except OSError as error:
                problem = f"Cannot write {path}: {error.strerror}. Mend --dog-{kind}."
                result = replace(self._result, problems=[*self._result.problems, problem])
                self._config.stash[result_key] = result.failing_on_problems()
                session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
        if self._has_news_for_github() and (file := self._environ.get("GITHUB_STEP_SUMMARY")):
            self._add_step_summary(Path(file))
        if reporter := self._config.pluginmanager.get_plugin("terminalreporter"):
            _compat.forget_steps(reporter, self._is_of_use)

    def _html(self, exit_code: int) -> bytes:
        from pytest_dog.viewer.html import html_report
        from pytest_dog.viewer.page import page

        if not self._result.runs:
            return page([])
        return html_report(self._result.runs, self._result.store, exit_code)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if (
            self._result.runs
            or self._result.problems
            or self._result.usage.requests
            or self._result.unchanged
        ):
            self._show(terminalreporter)
        if self._has_news_for_github():
            from pytest_dog.reports.github import annotations

            for command in annotations(self._result.runs, [*self._invalid, *self._result.problems]):
                terminalreporter.write_line(command)

    def _show(self, terminalreporter: pytest.TerminalReporter) -> None:
        config, write = self._config, terminalreporter.write_line
        writer = config.get_terminal_writer()

        def paint(text: str, style: str) -> str:
            return writer.markup(text, **{style: True}) if text else text

        terminalreporter.write_sep("=", "dog")
        cwd = config.invocation_params.dir.resolve()
        terminal = Terminal(self._result.root, cwd, paint, writer.fullwidth)
        verbose, notes = config.get_verbosity() > 0, config.option.tbstyle in ("no", "line")
        for run in self._result.runs:
            for line in terminal.tree(run, verbose=verbose, notes=notes):
                write(line)
            write("")
        for problem in self._result.problems:
            write(f"error: {indented(problem)}", red=True)
        for line in self._unchanged_lines():
            write(line, yellow=True)
        if self._result.runs:
            answer, colour = self._answer()
            write(f"{paint(answer, colour)}: {self._result.account()}")
        elif self._result.problems or self._result.usage.requests:
            write(self._result.account())

    def _answer(self) -> tuple[str, str]:
        """In words, and as a colour."""
        others = [ExitCode.FAILED] if self._result.problems or self._invalid else []
        return _ANSWERS.get(gate_answer(self._result.runs, *others), _DID_NOT_PASS)

    def _unchanged_lines(self) -> Iterator[str]:
        if self._result.unchanged:
            yield one_line(
                f"Nothing to judge in {', '.join(self._result.unchanged)}: no goal has changed "
                f"since {self._config.getoption('dog_changed')}. This run is not complete."
            )

    def _sarif(self, exit_code: int) -> bytes:
        from pytest_dog.reports.sarif import sarif_report

        return sarif_report(
            self._result.runs,
            exit_code,
            [*self._invalid, *self._result.problems],
            self._result.unchanged,
        )

    def _has_news_for_github(self) -> bool:
        news = self._result.runs or self._result.problems or self._invalid or self._result.unchanged
        return bool(news) and self._environ.get("GITHUB_ACTIONS", "").lower() not in _OFF

    def _add_step_summary(self, path: Path) -> None:
        from pytest_dog.reports.github import SUMMARY_BYTES, Summary

        notes = [*self._invalid, *self._result.problems, *self._unchanged_lines()]
        notes += [self._result.account()] if self._result.runs else []
        # A container may have the variable without the file, which says nothing of the gate.
        with suppress(OSError), path.open("ab") as file:
            room = SUMMARY_BYTES - file.tell()
            file.write(
                Summary(self._environ).render(self._answer()[0], notes, self._result.runs, room)
            )

    def _is_of_use(self, step: pytest.TestReport) -> bool:
        """Whether pytest may show this setup or teardown: for its output, or in `--durations`."""
        is_slow = step.duration >= 0.005 and self._config.option.durations is not None
        return not options.is_of_a_graph(step.nodeid) or bool(step.sections) or is_slow
