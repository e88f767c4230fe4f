"""`dog calibrate` as a pytest session, with a gate's settings, hooks, budget and pace."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from msgspec import Struct

from pytest_dog import ALL_SUFFIXES
from pytest_dog.calibration.cases import LabelledCase, controls_of, labelled_in
from pytest_dog.calibration.scores import Score
from pytest_dog.calibration.trial import Trial
from pytest_dog.core.errors import DogError
from pytest_dog.core.files import located
from pytest_dog.plugin.embedded import Collection
from pytest_dog.plugin.wiring import Plugins, activate
from pytest_dog.verifiers.question import most_judgments

LABELS_SUFFIX = ".jsonl"


class Calibration(Struct, frozen=True):
    """Every judge's score."""

    #: False after an interruption.
    complete: bool
    repeats: int
    currency: str
    judges: list[Score]


class Calibrator(Collection):
    """A session that collects graphs for their controls, and runs a `Trial` in place of items."""

    def __init__(
        self,
        judges: Sequence[str],
        models: Sequence[str],
        repeats: int,
        announce: Callable[[Counter[str]], None],
    ) -> None:
        super().__init__()
        self._judges = dict.fromkeys(judges)
        self._models = dict.fromkeys(models)
        self._repeats = repeats
        self._announce = announce
        self._labels: list[Path] = []
        self._graphs: list[Path] = []
        self._result: Calibration | None = None

    def measure(self, paths: Sequence[Path], options: Sequence[str]) -> Calibration:
        """`paths` are graphs and labelled files. Raises DogError if nothing could be asked."""
        for path in dict.fromkeys(located(path.absolute()) for path in paths):
            if not path.name.endswith((*ALL_SUFFIXES, LABELS_SUFFIX)):
                raise DogError(f"{path.name} is neither a graph nor a *{LABELS_SUFFIX} file.")
            (self._labels if path.suffix == LABELS_SUFFIX else self._graphs).append(path)
        named = [*self._graphs, *(path.parent for path in self._labels)]
        # These verdicts answer no goal, so they are kept out of the project's store.
        with TemporaryDirectory(prefix="dog-", ignore_cleanup_errors=True) as store:
            apart = ["--dog-rejudge", "--dog-items=none", f"--dog-store={store}"]
            try:
                self.collect([*apart, *options, *map(str, named)])
            except DogError:
                if self._result is None:  # An interruption leaves the answers so far.
                    raise
        if self._result is None or self.result.problems:
            raise DogError("\n".join(self.result.problems) or self.output)
        return self._result

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """A labelled file's folder is named only for its settings and `conftest.py`."""
        wanted = (*self._graphs, *self._labels)
        return None if any(path.is_relative_to(collection_path) for path in wanted) else True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if not self.complaints:
            try:
                self._run_trial(activate(session.config))
            except DogError as error:
                self.complaints.append(str(error))
        self._keep_reports(session.config)
        return True

    def _run_trial(self, plugins: Plugins) -> None:
        setup = plugins.setup
        judges = [
            *filter(None, map(setup.judges.get, self._judges)),
            *map(setup.judges.of_model, self._models),
        ]
        trial = Trial(self._cases(plugins), judges, self._repeats)
        self._announce(most_judgments(trial.questions.values()))
        client = plugins.items.client()
        try:
            client.submit([trial.submission()])
            client.accept_jobs(only=trial.key)
            states = {client.wait(trial.key, id).state for id in trial.questions}
            complete = "cancelled" not in states
        except KeyboardInterrupt:
            complete = False
        scores = list(trial.scores(dict(client.goals[trial.key])))
        self._result = Calibration(complete, self._repeats, setup.judges.currency, scores)

    def _cases(self, plugins: Plugins) -> list[LabelledCase]:
        setup, client = plugins.setup, plugins.items.client()
        cases: list[LabelledCase] = []
        for collected in plugins.collector.graphs.values():
            cases += controls_of(collected.loaded.graph, setup, client)
        for path in self._labels:
            cases += labelled_in(path, setup, client)
        if not cases:
            raise DogError(
                "There is no case with a known answer. Give a goal 'controls', or name a labelled "
                f"{LABELS_SUFFIX} file."
            )
        return cases
