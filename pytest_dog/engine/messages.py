"""What the engine and its clients tell each other, in one process or across a link."""

from msgspec import Struct

from pytest_dog.changes.unsure import Unsure
from pytest_dog.core.record import GoalRecord, Outcome
from pytest_dog.core.verdict import Turn, Usage
from pytest_dog.graph.model import Goal, Graph
from pytest_dog.planning.tasks import VerifierTask
from pytest_dog.verifiers.question import Question


class Submission(Struct, frozen=True):
    """A graph to run. Submitting a key again only subscribes to its run."""

    key: str
    graph: Graph
    selected: tuple[str, ...]
    #: For a gate, the graph as written. A run that a test asks for answers to that test alone.
    definition: Graph | None = None
    #: The tasks, if the targets exist only where the client is.
    tasks: dict[str, VerifierTask] | None = None
    #: The id of the graph's node in pytest.
    node: str = ""
    #: The revision that `--dog-changed` compared with, and the goals that it could not tell about.
    since: str | None = None
    unsure: Unsure = Unsure()

    @property
    def is_gate(self) -> bool:
        return self.definition is not None

    def goals(self) -> dict[str, Goal]:
        """The selected goals and all that they need, with children before their parents."""
        needed = self.graph.needed_by(self.selected)
        return {goal.id: goal for goal in self.graph.bottom_up() if goal.id in needed}


class Message(Struct, frozen=True, tag=True):
    """Its class is its tag on a link."""


class Blob(Message, frozen=True):
    """Captured bytes, for a process that has no copy."""

    digest: str
    data: bytes


class Submit(Message, frozen=True):
    """Start these graphs, and send this client their goals as they settle."""

    submissions: tuple[Submission, ...]


class AcceptJobs(Message, frozen=True):
    """This client will do jobs: any, or only those of one run."""

    only: str | None = None


class Withdraw(Message, frozen=True):
    """This client wants no more jobs. The answer is `Drained`, once it has none."""


class AskPermit(Message, frozen=True):
    """A job wants to send another request, and has spent this much so far."""

    job: int
    usage: Usage
    throttled_for: float | None


class Idle(Message, frozen=True):
    """This job waits for its judge to be ready, and will ask before its next request."""

    job: int


class Trouble(Message, frozen=True):
    """Why this job is held up, or None once it is not."""

    job: int
    words: str | None


class Done(Message, frozen=True):
    """A job has ended."""

    job: int
    outcome: Outcome
    transcript: list[Turn]


class Cancel(Message, frozen=True):
    """Stop the session."""

    reason: str
    #: Whether pytest should stop too, as it does by itself after `--maxfail`.
    interrupt: bool = True


class Lost(Message, frozen=True):
    """The other end has gone."""


class Start(Message, frozen=True):
    """Do this job. Its first request is already permitted."""

    job: int
    question: Question


class Permit(Message, frozen=True):
    """The job may send its request, unless there is a refusal."""

    job: int
    refusal: str | None = None


class Settled(Message, frozen=True):
    """Goals of a run that have been decided."""

    key: str
    goals: list[GoalRecord]


class Drained(Message, frozen=True):
    """The client has no job left."""


class Abort(Message, frozen=True):
    """Drop every job."""


FromJob = AskPermit | Idle | Trouble | Done
ToEngine = Blob | Submit | AcceptJobs | Withdraw | FromJob | Cancel | Lost
ToClient = Blob | Start | Permit | Settled | Drained | Abort | Cancel | Lost
