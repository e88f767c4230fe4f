"""Graphs for the `dog` command, collected by pytest so that it sees what a gate would."""

import io
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from pytest_dog.engine.preparation import prepare
from pytest_dog.engine.run import Run
from pytest_dog.engine.setup import Loaded
from pytest_dog.errors import DogError, did_you_mean
from pytest_dog.plugin.configuration import setup_of
from pytest_dog.plugin.inheritance import Inheritance
from pytest_dog.plugin.runner import Runner
from pytest_dog.store.blobs import BlobFolder
from pytest_dog.store.ledger import Ledger

#: Keeps a project's settings for its own tests away from a gate.
ISOLATION = ("--override-ini", "addopts=", "-p", "no:cacheprovider")


class CollectionFailed(DogError):
    """A graph or a setting is invalid."""


class Graphs:
    """The graphs at some paths. `options` are pytest's, such as `--dog-model=NAME`."""

    def __init__(self, paths: Sequence[Path], options: Sequence[str] = ()) -> None:
        self._complaints: list[str] = []
        output = io.StringIO()
        arguments = ["--collect-only", "-qq", *ISOLATION, "-o", "python_files=", *options]
        with redirect_stdout(output), redirect_stderr(output):
            status = pytest.main([*arguments, "--", *map(str, paths)], plugins=[self])
        if self._complaints or status not in (
            pytest.ExitCode.OK,
            pytest.ExitCode.NO_TESTS_COLLECTED,
        ):
            raise CollectionFailed("\n".join(self._complaints) or output.getvalue().strip())
        self._collected = Runner.of(self._config).graphs
        if not self._collected:
            where = ", ".join(map(str, paths)) or "this project"
            raise CollectionFailed(f"There is no *.dog.yaml in {where}. `dog init` writes one.")
        self.setup = setup_of(self._config)
        self.loaded: list[Loaded] = [each.loaded for each in self._collected.values()]

    def pytest_configure(self, config: pytest.Config) -> None:
        self._config = config

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._complaints.append(report.longreprtext)

    def prepared(self, ledger: Ledger, goal: str | None = None) -> list[Run]:
        """Runs with their targets captured and earlier verdicts looked up, but not started."""
        capturer = self.setup.capturer(BlobFolder(self.setup.store))
        runs = []
        for collected in self._collected.values():
            goals = collected.loaded.graph.goals
            if goal is not None and goal not in goals:
                hint = did_you_mean(goal, goals) or " `pytest --collect-only` lists them."
                raise DogError(f"{collected.loaded.graph.path} has no goal {goal!r}.{hint}")
            run = Run(collected.submission([goal] if goal else goals), strict=False)
            prepare(run, self.setup, ledger, capturer, Inheritance.of(self._config).lookup)
            runs.append(run)
        return runs
