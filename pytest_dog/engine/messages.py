"""What the driver and its clients tell each other, in one process or across a link."""

from msgspec import Struct

from pytest_dog.changes.edits import Edit
from pytest_dog.core.record import GoalRecord
from pytest_dog.core.verdict import Turn, Usage, Verdict
from pytest_dog.graph.model import Graph
from pytest_dog.planning.tasks import Task
from pytest_dog.verifiers.question import Question


class Submission(Struct, frozen=True):
    """A graph to run. Submitting a key again only subscribes to its run."""

    key: str
    graph: Graph
    selected: tuple[str, ...]
    #: For a gate, the graph as written. A run that a test asks for answers to that test alone.
    definition: Graph | None = None
    #: The tasks, if the targets exist only where the client is.
    tasks: dict[str, Task] | None = None
    #: The id of the graph's node in pytest.
    node: str = ""
    #: With `--dog-changed`, what was done to the files that were there before.
    edits: dict[str, Edit] = {}


class Message(Struct, frozen=True, tag=True):
    pass


class Blob(Message, frozen=True):
    digest: str
    data: bytes


class Submit(Message, frozen=True):
    submissions: tuple[Submission, ...]


class AcceptJobs(Message, frozen=True):
    """This client will do jobs: any, or only those of one run."""

    only: str | None = None


class Withdraw(Message, frozen=True):
    """This client wants no more jobs. The answer is `Drained`, once it has none."""


class AskPermit(Message, frozen=True):
    job: int
    usage: Usage
    throttled_for: float | None


class Idle(Message, frozen=True):
    """This job waits for its judge to be ready, and will ask before its next request."""

    job: int


class Done(Message, frozen=True):
    job: int
    verdict: Verdict | None
    error: str | None
    usage: Usage
    seconds: float
    transcript: list[Turn]


class Cancel(Message, frozen=True):
    reason: str
    #: Whether pytest should stop too, as it does by itself after `--maxfail`.
    interrupt: bool = True


class Lost(Message, frozen=True):
    """The other end has gone."""


class Start(Message, frozen=True):
    job: int
    question: Question


class Permit(Message, frozen=True):
    job: int
    refusal: str | None = None


class Settled(Message, frozen=True):
    key: str
    goals: list[GoalRecord]


class Drained(Message, frozen=True):
    pass


class Abort(Message, frozen=True):
    """Drop every job."""


ToEngine = Blob | Submit | AcceptJobs | Withdraw | AskPermit | Idle | Done | Cancel | Lost
ToClient = Blob | Start | Permit | Settled | Drained | Abort | Cancel | Lost
