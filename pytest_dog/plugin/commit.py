"""The gate as a git hook runs it: apart from the project's other tests, and in few words."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pytest
from msgspec.structs import replace

from pytest_dog import NAMED_SUFFIX
from pytest_dog.capture.git import LOCATING
from pytest_dog.changes.unsure import may_have_read
from pytest_dog.config.options import REPORTS
from pytest_dog.core.answer import gate_answer
from pytest_dog.core.record import GoalRecord
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import Verdict
from pytest_dog.plugin import GraphFile
from pytest_dog.plugin.conftests import Conftests, installed_extensions
from pytest_dog.plugin.embedded import GraphSession
from pytest_dog.plugin.options import environ_key
from pytest_dog.plugin.wiring import activate
from pytest_dog.reports.phrases import exit_words, indented
from pytest_dog.reports.terminal import Terminal

_APART = (
    *("--noconftest", "--assert=plain", "--capture=no", "--no-header"),
    *("-pno:cacheprovider", "--disable-plugin-autoload"),
    # A gate has no use for these, and they take a tenth of its time.
    *(f"-pno:{name}" for name in ("unraisableexception", "doctest", "junitxml", "pastebin")),
    # These name plugins, warnings and versions that the hook's environment may not have.
    *("-orequired_plugins=", "-ofilterwarnings=", "-ominversion=", "-ostrict_config=false"),
    "-ousefixtures=",
)
_IGNORED = ("--dog-changed", *(each.flag for each in REPORTS), "--pythonwarnings", "--max-warnings")
_MOST_GOALS = 20


class CommitGate(GraphSession):
    """A session over these graphs alone, which keeps pytest's output back and gives its own."""

    def __init__(self, root: Path, graphs: Sequence[str], untracked: Sequence[str]) -> None:
        super().__init__()
        self._root = root
        self._graphs = [root / graph for graph in graphs]
        self._wanted = {path for graph in self._graphs for path in (graph, *graph.parents)}
        self._untracked = frozenset(untracked)
        self._reads: list[Mapping[str, str] | None] = []

    def judge(self, arguments: Sequence[str]) -> int:
        # For each file that it is given, pytest collects that file's whole folder again.
        folder = os.path.commonpath({graph.parent for graph in self._graphs})
        given = [*_APART, "--dog-tracked-only", "--dog-items=changed", *arguments, folder]
        return self.run_quietly(given, ignoring=_IGNORED)

    def pytest_addoption(self, pluginmanager: pytest.PytestPluginManager) -> None:
        for name in ("pytest_dog.plugin", *installed_extensions()):
            pluginmanager.import_plugin(name)

    def _import_plugins(self, manager: pytest.PytestPluginManager) -> None:
        """The plugins that `addopts` names are treated as `conftest.py` is."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        super().pytest_configure(config)
        # A hook that changes a tracked file fails the commit.
        config.option.dog_record = False
        # A script that runs git must not act on the commit that is being made.
        config.stash[environ_key] = {k: v for k, v in os.environ.items() if k not in LOCATING}
        conftests = Conftests(config)
        config.pluginmanager.register(conftests)
        conftests.load(self._root, self._graphs, self._plugins)
        for name, error in conftests.broken.items():
            self.complaints.append(
                f"{name} cannot be imported ({type(error).__name__}: {error}), and may hold checks "
                "or judges. Install what it imports: under pre-commit, name that in the hook's "
                "additional_dependencies."
            )

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool:
        return collection_path not in self._wanted

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> GraphFile | None:
        is_named = file_path.name.endswith(NAMED_SUFFIX)
        return GraphFile.from_parent(parent, path=file_path) if is_named else None

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        graphs = {} if self.complaints else activate(session.config).collector.graphs
        for path, collected in graphs.items():
            for name in sorted(self._untracked.intersection(collected.loaded.definition.sources)):
                self.complaints.append(f"{path} uses {name}, which is not staged. Add it.")
        if self.complaints:
            pytest.exit("A graph is invalid.", pytest.ExitCode.INTERRUPTED)

    def pytest_dog_settled(
        self, goal: GoalRecord, verdict: Verdict | None, config: pytest.Config
    ) -> None:
        if goal.script and goal.verdict and goal.source != "review":
            self._reads.append(verdict.reads if verdict else None)
        elif goal.instruction and goal.verdict:
            self._reads += (each.reads for each in activate(config).setup.judges.functions.values())

    def scripts_may_have_read(self, files: Sequence[str]) -> bool:
        """Whether the answer of a script or a Python judge could depend on these files."""
        names = frozenset(file.rstrip("/") for file in files)
        return bool(names) and any(may_have_read(reads, names) for reads in self._reads)

    def lines(self, code: int, given: Sequence[str]) -> Iterator[str]:
        """One line if all is well. Suggested commands repeat only options that the user gave."""
        result, terminal = self.result, Terminal(self._root, self._root)
        problems = [*self.complaints, *result.problems]
        yield from (one_line(line) for problem in problems for line in problem.splitlines())
        yield from terminal.failures(result.runs, _MOST_GOALS)
        if code and not (problems or gate_answer(self.result.runs)):
            yield indented(self.output)
        options = [option for option in result.options if option in given]
        yield from terminal.advice(replace(result, options=options), committing=True)
        answer = exit_words(code)
        if result.runs:
            yield f"dog: {answer}: {result.account()}"
        else:
            yield f"dog: {answer if code else 'no goal has changed'}"
