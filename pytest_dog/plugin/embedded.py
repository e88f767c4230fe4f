"""pytest inside the `dog` command, so that the command sees and does what a gate would."""

import io
import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from pytest_dog import ALL_SUFFIXES, GRAPH_SUFFIXES
from pytest_dog.config.pytest_config import Configuration, configuration, joined
from pytest_dog.core.errors import DogError, no_such_goal
from pytest_dog.engine.plan import Planner
from pytest_dog.engine.run import Run, new_record, new_run_id
from pytest_dog.graph.model import Graph
from pytest_dog.planning.setup import Loaded
from pytest_dog.plugin.conftests import is_installed
from pytest_dog.plugin.items import selection
from pytest_dog.plugin.reporting import by_command_key, record_key
from pytest_dog.plugin.sources import plugin_sources
from pytest_dog.plugin.wiring import Plugins, activate, active, start_reporting
from pytest_dog.reports.session import SessionRecord
from pytest_dog.store.ledger import Ledger
from pytest_dog.verifiers.subject import Check

_ADDOPTS = "PYTEST_ADDOPTS"
_GRAPHS_ONLY = ("-oaddopts=", "-opython_files=", "-m", "dog", "-p", "pytest_dog.plugin.graphs_only")
# These say that the installed packages are not those of the project's tests. After a filter that
# turns warnings into errors they would end the session, so they follow every filter.
_HARMLESS = ("ignore::pytest.PytestConfigWarning", "ignore::DeprecationWarning")


class GraphSession:
    """One pytest session over graphs alone.

    Of `addopts` and PYTEST_ADDOPTS it takes pytest-dog's settings, `-o`, what is said of warnings
    and the plugins that are installed. The rest is meant for the project's other tests.
    """

    def __init__(self) -> None:
        #: Why graphs could not be collected.
        self.complaints: list[str] = []
        #: What pytest printed, if it was run quietly.
        self.output = ""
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

    def run_quietly(self, arguments: Sequence[str], *, ignoring: Sequence[str] = ()) -> int:
        with redirect_stdout(output := io.StringIO()), redirect_stderr(output):
            code = self.run(["-qq", *arguments], ignoring=ignoring)
        self.output = output.getvalue().strip()
        return code

    @property
    def problems(self) -> list[str]:
        return [line for each in self.complaints for line in each.splitlines()]

    @property
    def gates(self) -> list[Run]:
        """The runs that have ended, with their plans and outcomes."""
        plugins = active(self._config)
        return plugins.session.gates if plugins and plugins.session and self.result.runs else []

    @property
    def graphs(self) -> list[Graph]:
        """Those that were collected in this process."""
        plugins = active(self._config)
        return [each.loaded.graph for each in plugins.collector.graphs.values()] if plugins else []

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
        config.stash[by_command_key] = True
        config.option.no_header |= config.get_verbosity() <= 0

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed and report.longreprtext not in self.complaints:
            self.complaints.append(report.longreprtext)


class Collection(GraphSession):
    """A session that runs no item, and so leaves the last gate's reports and `--lf` as they are."""

    _items: Sequence[pytest.Item] = ()

    def collect(self, arguments: Sequence[str], *, ignoring: Sequence[str] = ()) -> Plugins:
        """Raises DogError if a graph or a setting is invalid."""
        with TemporaryDirectory() as cache:
            given = ["--collect-only", "-pno:unraisableexception", f"-ocache_dir={cache}"]
            code = self.run_quietly([*given, *arguments], ignoring=ignoring)
        if self.complaints or code not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            raise DogError("\n".join(self.complaints) or self.output)
        assert self._config is not None
        return activate(self._config)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._items = session.items
        self._keep_reports(session.config)

    def _keep_reports(self, config: pytest.Config) -> None:
        config.pluginmanager.unregister(start_reporting(config))


class Graphs(Collection):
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
        for path in paths:
            _refuse_non_graph(path)
        arguments = [*["--dog-items=none"] * whole, *options, *(str(p.absolute()) for p in paths)]
        self._active = self.collect(arguments, ignoring=["--dog-changed"] * whole)
        self._collected = self._active.collector.graphs
        if required and not self._collected:
            raise DogError(no_graph(paths))
        self.setup = self._active.setup
        self.loaded: list[Loaded] = [each.loaded for each in self._collected.values()]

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
        planner, chosen = Planner(setup, ledger, session.lookup), selection(self._items)
        for path, collected in self._collected.items():
            graph = collected.loaded.graph
            if goal is not None and goal not in graph.goals:
                raise no_such_goal(path, goal, graph.goals)
            if selected := [goal or graph.root] if self._whole else chosen.get(path):
                submission = collected.submission(selected)
                record, plan = new_record(submission, new_run_id()), planner.plan(submission)
                runs.append(Run(submission, record, plan, setup.settings.strict))
        return runs


def no_graph(paths: Sequence[Path]) -> str:
    """What to say when there is none at these paths. One above them may be what was meant."""
    places = ", ".join(str(path) for path in paths if path.parts)
    none = f"There is no *.dog.yaml {f'in {places}' if places else 'here'}."
    for folder in Path(*paths[:1]).resolve().parents:
        above = (file for suffix in GRAPH_SUFFIXES for file in sorted(folder.glob(f"*{suffix}")))
        if graph := next(above, None):
            return f"{none} Did you mean {os.path.relpath(graph)}?"
    return f"{none} `dog init` writes one."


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
        raise DogError(f"{path} does not exist. Name a graph, or a folder of graphs.")
    if path.is_file() and not path.name.endswith(ALL_SUFFIXES):
        endings = ", ".join(ALL_SUFFIXES)
        raise DogError(
            f"{path} is no graph: a graph's name ends in {endings}. Name the graph that judges it."
        )


@contextmanager
def _without_addopts() -> Iterator[None]:
    before = os.environ.get(_ADDOPTS)
    os.environ[_ADDOPTS] = ""
    try:
        yield
    finally:
        del os.environ[_ADDOPTS]
        os.environ.update({} if before is None else {_ADDOPTS: before})
