"""Every case, put to every judge several times, as one run of the engine."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from pytest_dog.calibration.cases import LabelledCase
from pytest_dog.calibration.scores import Score, score
from pytest_dog.config.judges import Judge
from pytest_dog.core import limits
from pytest_dog.core.digests import digest_of
from pytest_dog.core.errors import DogError
from pytest_dog.core.record import GoalRecord
from pytest_dog.engine.messages import Submission
from pytest_dog.engine.run import new_run_id
from pytest_dog.graph.model import Combination, Edge, Goal, Graph, Ref
from pytest_dog.judges.registry import DEFAULT
from pytest_dog.planning.tasks import VerifierTask
from pytest_dog.verifiers.question import Question, pose


class Trial:
    """With no `judges`, each case goes to the judge that a gate would ask."""

    def __init__(
        self, cases: Sequence[LabelledCase], judges: Sequence[Judge], repeats: int
    ) -> None:
        if (total := len(cases) * max(1, len(judges)) * repeats) > limits.GOALS:
            raise DogError(
                f"That is {total:,} judgments, and the limit is {limits.GOALS:,}. Use fewer "
                "cases, judges or repeats."
            )
        self.key = new_run_id()
        self.questions: dict[str, Question] = {}
        self._judges: dict[str, Judge] = {}
        #: By judge, each case with the ids of its goals.
        self._asked: dict[str, list[tuple[LabelledCase, list[str]]]] = defaultdict(list)
        for case in cases:
            for judge in judges or [_own_judge(case)]:
                self._judges[judge.name] = judge
                ids = [self._ask(case.known.question, judge) for _ in range(repeats)]
                self._asked[judge.name].append((case, ids))

    def submission(self) -> Submission:
        goals = {
            id: Goal(id=id, file="", line=1, verifier=question.verifier)
            for id, question in self.questions.items()
        }
        # The root is not selected, so each goal answers for itself.
        everything = Combination("all", tuple(map(Ref, goals)))
        root = Goal(
            id="root", file="", line=1, completion=everything, edges=tuple(map(Edge, goals))
        )
        graph = Graph(id="dog calibrate", path="", root=root.id, goals={root.id: root, **goals})
        tasks = {id: VerifierTask(question) for id, question in self.questions.items()}
        return Submission(self.key, graph, tuple(goals), tasks=tasks)

    def scores(self, goals: Mapping[str, GoalRecord]) -> Iterator[Score]:
        """Of the goals that have settled, which after an interruption are not all."""
        settled = {id: goal for id, goal in goals.items() if goal.state != "cancelled"}
        for name, asked in self._asked.items():
            answers = [(case, [settled[id] for id in ids if id in settled]) for case, ids in asked]
            label = self._judges[name].label
            yield score(label if name in (DEFAULT, f"--model {label}") else name, label, answers)

    def _ask(self, question: Question, judge: Judge) -> str:
        id = str(len(self.questions))
        question = pose(question.verifier, question.object, question.context, judge)
        # With an anchor of its own it inherits nothing, and no gate inherits from it.
        judgment = digest_of(question.anchor.judgment, self.key, id)
        self.questions[id] = replace(question, anchor=replace(question.anchor, judgment=judgment))
        return id


def _own_judge(case: LabelledCase) -> Judge:
    if case.known.question.judge is None:
        raise DogError("There is no judge to measure. Give --judge or --model, or set DOG_MODEL.")
    return case.known.question.judge
