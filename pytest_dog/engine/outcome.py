"""How a question was answered, or why it was not."""

from msgspec import Struct

from pytest_dog.core.record import Source
from pytest_dog.core.verdict import Usage, Verdict


class Outcome(Struct, frozen=True):
    verdict: Verdict | None = None
    source: Source | None = None
    error: str | None = None
    #: False for a verdict that only says why there is none, such as a dispute.
    reusable: bool = True
    usage: Usage = Usage()
    started: float | None = None
    seconds: float = 0.0
