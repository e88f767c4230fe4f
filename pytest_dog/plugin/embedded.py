"""pytest inside the `dog` command, so that the command sees and does what a gate would."""

import io
import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from pytest_dog import ALL_SUFFIXES
from pytest_dog.config.pytest_config import Configuration, configuration, joined
from pytest_dog.core.errors import DogError, no_such_goal
from pytest_dog.engine.plan import Planner
from pytest_dog.engine.run import Run, new_record, new_run_id
from pytest_dog.planning.setup import Loaded
from pytest_dog.plugin.conftests import is_installed
from pytest_dog.plugin.items import selection
from pytest_dog.plugin.reporting import record_key
from pytest_dog.plugin.sources import plugin_sources
from pytest_dog.plugin.wiring import activate, start_reporting
from pytest_dog.reports.session import SessionRecord
from pytest_dog.store.ledger import Ledger
from pytest_dog.verifiers.subject import Check

_ADDOPTS = "PYTEST_ADDOPTS"
#: For a session that runs no test, and so has no use for the slow check for unraisable exceptions.
COLLECTING = ("--collect-only", "-qq", "-pno:unraisableexception")
_GRAPHS_ONLY = ("-oaddopts=", "-opython_files=", "-m", "dog", "-p", "pytest_dog.plugin.graphs_only")
# These say that the installed packages are not those of the project's tests. After a filter that
# turns warnings into errors they would end the session, so they follow every filter.
_HARMLESS = ("ignore::pytest.PytestConfigWarning", "ignore::DeprecationWarning")


class CollectionFailed(DogError):
    """A graph or a setting is invalid."""


class GraphSession:
    """One pytest session over graphs alone.

    Of `addopts` and PYTEST_ADDOPTS it takes pytest-dog's settings, `-o`, what is said of warnings
    and the plugins that are installed. The rest is meant for the project's other tests.
    """

    def __init__(self) -> None:
        #: Why graphs could not be collected.
        self.complaints: list[str] = []
        self._config: pytest.Config | None = None
        self._plugins: list[str] = []

    def run(self, arguments: Sequence[str], *, ignoring: Sequence[str] = ()) -> int:
        found = configuration(arguments, os.environ)
        kept = [f"--dog-argument-file={file}" for file in found.argument_files]
        if any(each.startswith("--dog-revision=") for each in arguments):
            ignoring = [*ignoring, "--dog-changed"]
        for name, value in found.options:
            if name == "-p" and value and not value.startswith("no:"):
                self._plugins.append(value)
            elif name == "-p":
                kept += [name, str(value)]
            elif name == "--pythonwarnings" and name not in ignoring:
                kept += [f"{name}={each}" for each in (value, *_HARMLESS)]
            elif name not in ignoring:
                kept.append(name if value is None else f"{name}={value}")
        every = [*_without_test_packages(found), *kept, *_GRAPHS_ONLY, *joined(arguments)]
        with _without_addopts():
            return int(pytest.main(every, plugins=[self]))

    @property
    def problems(self) -> list[str]:
        return [line for each in self.complaints for line in each.splitlines()]

    @property
    def gates(self) -> list[Run]:
        """The runs that have ended, with their plans and outcomes."""
        session = activate(self._config).session if self._config and self.result.runs else None
        return session.gates if session else []

    @property
    def result(self) -> SessionRecord:
        return (self._config and self._config.stash.get(record_key, None)) or SessionRecord()

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(
        self, early_config: pytest.Config, parser: pytest.Parser
    ) -> None:
        parser.prog = "dog"
        self._import_plugins(early_config.pluginmanager)

    def _import_plugins(self, manager: pytest.PytestPluginManager) -> None:
        for name in filter(is_installed, self._plugins):
            manager.import_plugin(name, consider_entry_points=True)
            os.environ[_ADDOPTS] += f" -p {shlex.quote(name)}"  # for xdist's workers

    def pytest_configure(self, config: pytest.Config) -> None:
        self._config = config

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed and report.longreprtext not in self.complaints:
            self.complaints.append(report.longreprtext)


class Graphs(GraphSession):
    """The graphs at some paths. `options` are pytest's, such as `--dog-model=NAME`.

    If `whole`, a `--dog-changed` in `addopts` leaves no goal out. Unless `required`, there may be
    no graph.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        options: Sequence[str] = (),
        *,
        whole: bool = False,
        required: bool = True,
    ) -> None:
        super().__init__()
        self._whole = whole
        self._selected: dict[str, dict[str, None]] = {}
        for path in paths:
            _refuse_non_graph(path)
        output, errors = io.StringIO(), io.StringIO()
        named = [str(path.absolute()) for path in paths]
        with redirect_stdout(output), redirect_stderr(errors), TemporaryDirectory() as cache:
            arguments = [
                *COLLECTING,
                f"-ocache_dir={cache}",
                *["--dog-items=none"] * whole,
                *options,
                *named,
            ]
            status = self.run(arguments, ignoring=["--dog-changed"] if whole else [])
        if self.complaints or status not in (
            pytest.ExitCode.OK,
            pytest.ExitCode.NO_TESTS_COLLECTED,
        ):
            said = errors.getvalue().strip() or output.getvalue().strip()
            raise CollectionFailed("\n".join(self.complaints) or said)
        assert self._config is not None
        self._active = activate(self._config)
        self._collected = self._active.collector.graphs
        if required and not self._collected:
            places = [str(path) for path in paths if path.parts]
            where = ", ".join(places) or ("this folder" if paths else "this project")
            raise CollectionFailed(f"There is no *.dog.yaml in {where}. `dog init` writes one.")
        self.setup = self._active.setup
        self.loaded: list[Loaded] = [each.loaded for each in self._collected.values()]

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        keep_reports(session.config)
        self._selected = selection(session.items)

    def checks(self, graph: str) -> Mapping[str, Check]:
        return self._active.collector.checks[graph]

    def plugin_sources(self, graph: str) -> list[Path]:
        file = self._collected[graph].file
        return plugin_sources(file.config.pluginmanager, self.setup.project.root, file.path)

    def planned(self, ledger: Ledger, goal: str | None = None) -> list[Run]:
        """The runs that a gate would start now.

        With `goal`, each of `whole` graphs holds only that goal and what it needs.
        """
        ledger.show_life()
        setup, session, runs = self.setup, self._active.session, []
        assert session is not None
        planner = Planner(setup, ledger, session.lookup)
        for path, collected in self._collected.items():
            graph = collected.loaded.graph
            if goal is not None and goal not in graph.goals:
                raise no_such_goal(path, goal, graph.goals)
            if selected := [goal or graph.root] if self._whole else self._selected.get(path):
                submission = collected.submission(selected)
                plan = planner.plan(submission)
                runs.append(
                    Run(
                        submission,
                        new_record(submission, new_run_id()),
                        plan,
                        setup.settings.strict,
                    )
                )
        return runs


def keep_reports(config: pytest.Config) -> None:
    """For a session that runs no gate, so that the last one's reports stay as they are."""
    config.pluginmanager.unregister(start_reporting(config))


def _without_test_packages(found: Configuration) -> list[str]:
    """Options under which the project's settings hold without the packages of its other tests."""
    written = found.listed("filterwarnings", "\n")
    filters = [*(each for line in written for each in (line, *_HARMLESS))] or _HARMLESS
    plugins = [name for name in found.listed("required_plugins") if "dog" in name]
    return [
        "-ofilterwarnings=" + "\n".join(filters),
        "-orequired_plugins=" + " ".join(plugins),
        "-ostrict_config=false",
    ]


def _refuse_non_graph(path: Path) -> None:
    if not path.exists():
        raise CollectionFailed(f"{path} does not exist. Name a graph, or a folder of graphs.")
    if path.is_file() and not path.name.endswith(ALL_SUFFIXES):
        endings = ", ".join(ALL_SUFFIXES)
        raise CollectionFailed(f"{path} is no graph: a graph's name ends in {endings}.")


@contextmanager
def _without_addopts() -> Iterator[None]:
    before = os.environ.get(_ADDOPTS)
    os.environ[_ADDOPTS] = ""
    try:
        yield
    finally:
        del os.environ[_ADDOPTS]
        os.environ.update({} if before is None else {_ADDOPTS: before})
