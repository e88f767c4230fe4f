"""Writes a session's record to the terminal, to files, to GitHub and, if invalid, to the ledger."""

import os
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

import pytest
from msgspec.structs import replace

from pytest_dog.config.project import Project
from pytest_dog.core.errors import DogError
from pytest_dog.core.files import located, write_output
from pytest_dog.core.record import RunRecord
from pytest_dog.core.verdict import now
from pytest_dog.engine.run import new_run_id
from pytest_dog.planning.setup import Setup
from pytest_dog.plugin import options
from pytest_dog.plugin.items import spends_nothing
from pytest_dog.reports.json import json_file, json_report
from pytest_dog.reports.session import SessionRecord
from pytest_dog.reports.terminal import Layout, Terminal
from pytest_dog.store.prefixes import existing_ledger

#: What the session came to, from its end on.
record_key = pytest.StashKey[SessionRecord]()
#: Missing if a setting is invalid, or no graph was used.
setup_key = pytest.StashKey[Setup]()
#: The graphs of which `--dog-changed` runs nothing.
unchanged_key = pytest.StashKey[set[str]]()
#: Set under the `dog` command, whose reader wants findings and not tests.
by_command_key = pytest.StashKey[bool]()

_OFF = ("", "false", "0")
# pytest's time to print its sections of failures grows with the square of their number.
_MOST_FAILURES = 500


def with_problems(record: SessionRecord, problems: list[str]) -> SessionRecord:
    """No run has passed in a session that went wrong, even if it had ended by then."""
    if not problems:
        return record
    runs = [replace(run, passed=False, error=run.error or problems[0]) for run in record.runs]
    return replace(record, runs=runs, problems=[*record.problems, *problems])


class ReportPlugin:
    """Completes the session's record with its invalid graphs and exit code, and reports it."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._cwd = config.invocation_params.dir.resolve()
        self._maxfail: int | None = config.option.maxfail or None
        self._invalid: dict[str, str] = {}
        self._environ = dict(os.environ)

    @property
    def _record(self) -> SessionRecord:
        return self._config.stash.get(record_key, SessionRecord())

    @property
    def _project(self) -> Project:
        setup = self._config.stash.get(setup_key, None)
        return setup.project if setup else Project(self._config.rootpath)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed and options.is_of_a_graph(report.nodeid):
            self._invalid[report.nodeid] = report.longreprtext

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        stash = self._config.stash
        stash[record_key] = replace(
            self._record, invalid=self._invalid_runs(), exit_code=int(session.exitstatus)
        )
        self._store_invalid_runs()
        for kind, path in options.report_paths(self._config).items():
            try:
                write_output(path, self._report(kind), durable=False)
            except OSError as error:
                problem = f"Cannot write {path}: {error.strerror}. Mend --dog-{kind}."
                session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
                failed = replace(self._record, exit_code=int(session.exitstatus))
                stash[record_key] = with_problems(failed, [problem])
        if self._has_news_for_github() and (file := self._environ.get("GITHUB_STEP_SUMMARY")):
            self._add_step_summary(Path(file))

    # The conclusion comes after pytest's list of failures, which would push it off the screen.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> Generator[None]:
        config, record, write = self._config, self._record, terminalreporter.write_line
        layout = self._arrange(terminalreporter)
        yield
        if self._has_news() or record.usage.requests:
            writer = config.get_terminal_writer()

            def paint(text: str, style: str) -> str:
                return writer.markup(text, **{style: True}) if text else text

            terminal = Terminal(self._project.root, self._cwd, paint, writer.fullwidth)
            terminalreporter.write_sep("=", "dog")
            verbose = config.get_verbosity() > 0
            for line in terminal.summary(record, layout, verbose=verbose, most=self._maxfail):
                write(line)
        if config.getoption("dog_editor") == "-":
            for line in self._report("editor").decode().splitlines():
                write(line)
        if self._has_news_for_github():
            from pytest_dog.reports.github import workflow_commands

            for command in workflow_commands(record):
                write(command)

    def _arrange(self, reporter: pytest.TerminalReporter) -> Layout:
        """Choose where evidence is shown, and turn off the sections that would repeat it."""
        option, by_command = self._config.option, by_command_key in self._config.stash
        if option.tbstyle != "auto":
            return "within" if option.tbstyle in ("no", "line") else "above"
        if by_command and option.reportchars == "fE":
            reporter.reportchars = ""
        failed = [*reporter.stats.get("failed", ()), *reporter.stats.get("error", ())]
        only_goals = self._record.runs and all(hasattr(report, "dog") for report in failed)
        if only_goals and (by_command or len(failed) > _MOST_FAILURES):
            option.tbstyle = "no"
            return "below"
        return "above"

    def _report(self, kind: str) -> bytes:
        record = self._record
        if kind == "json":
            return json_file(json_report(record))
        if kind == "sarif":
            from pytest_dog.reports.sarif import sarif_report

            return json_file(sarif_report(record, self._project))
        if kind == "editor":
            from pytest_dog.reports.editor import editor_report

            return editor_report(record, self._project, self._cwd)
        from pytest_dog.viewer.html import saved_page

        setup = self._config.stash.get(setup_key, None)
        return saved_page(record, setup.store if setup else self._project.root / ".dog")

    def _invalid_runs(self) -> list[RunRecord]:
        session = next((run.session for run in self._record.runs), new_run_id())
        files = {located(self._config.rootpath / id): why for id, why in self._invalid.items()}
        return [
            RunRecord(
                id=file.name,
                path=self._project.name_of(file),
                digest="",
                run_id=new_run_id(),
                session=session,
                state="failure",
                started=now(),
                finished=now(),
                error=why,
                invalid=True,
            )
            for file, why in files.items()
        ]

    def _store_invalid_runs(self) -> None:
        """Otherwise `dog view` and `dog status` would go on showing the graph's last pass."""
        setup = self._config.stash.get(setup_key, None)
        if setup and self._invalid and not spends_nothing(self._config):
            with suppress(DogError):  # The session has failed already.
                if ledger := existing_ledger(setup.store):
                    with ledger:
                        for run in self._record.invalid:
                            ledger.start_run(run, [])
                            ledger.finish_run(run)
                        ledger.commit()

    def _has_news(self) -> bool:
        record = self._record
        return bool(record.runs or record.problems or record.invalid or record.unchanged)

    def _has_news_for_github(self) -> bool:
        return self._has_news() and self._environ.get("GITHUB_ACTIONS", "").lower() not in _OFF

    def _add_step_summary(self, path: Path) -> None:
        from pytest_dog.reports.github import SUMMARY_BYTES, StepSummary

        # A container may have the variable without the file, which says nothing of the gate.
        with suppress(OSError), path.open("ab") as file:
            file.write(StepSummary(self._environ).render(self._record, SUMMARY_BYTES - file.tell()))
