"""One question for one verifier, and the anchor of its answer."""

from collections import Counter
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Protocol

from msgspec import Struct

from pytest_dog.capture.snapshot import Snapshot
from pytest_dog.config.judges import Judge
from pytest_dog.core.digests import digest_of
from pytest_dog.core.verdict import SCRIPT, Anchor, Turn, Usage
from pytest_dog.graph.model import Agentic, Programmatic

NO_JUDGE = "none"
#: Raised with any change to what a model is told, or to its tools.
PROMPT_VERSION = 2


class Question(Struct, frozen=True):
    """All that a verifier needs. It says nothing of goals or graphs."""

    anchor: Anchor
    object: Snapshot
    context: Snapshot | None
    verifier: Agentic | Programmatic
    judge: Judge | None


class Meter(Protocol):
    """Where a verifier at work accounts for what it does."""

    usage: Usage
    transcript: list[Turn]

    async def permit(self, *, throttled_for: float | None = None) -> None:
        """Wait until a request may be sent. Raises DogError once the budget is spent."""

    def report(self, trouble: str | None) -> None:
        """Say in a few words why this judgment is held up, or None once it is not."""

    def idle(self) -> AbstractContextManager[None]:
        """While it waits for its judge to be ready, its clock stops and it holds up no request."""


def pose(
    verifier: Agentic | Programmatic,
    object: Snapshot,
    context: Snapshot | None,
    judge: Judge | None,
    controls: tuple[tuple[str, str], ...] = (),
) -> Question:
    """`controls` holds the expected answer and the digest of each control."""
    if isinstance(verifier, Agentic):
        judgment = digest_of(
            verifier.instruction, verifier.votes, sorted(controls), verifier.sample
        )
        identity = NO_JUDGE
        if judge:
            words = {"code": judge.code, "setup": judge.setup, "prompt": str(PROMPT_VERSION)}
            identity = judge.identity + _converters(object, context)
            identity += "".join(f" {name}:{value[-16:]}" for name, value in words.items() if value)
    else:
        assert verifier.program is not None
        judgment = digest_of(verifier.program.digest, verifier.args)
        identity = SCRIPT + _converters(object, context)
        if context and context.left_out:
            identity += " context:without-own-file"
        if verifier.program.imports:
            identity += f" imports:{verifier.program.imports[-16:]}"
    seen = digest_of(object.digest, context.digest) if context else object.digest
    return Question(Anchor(seen, judgment, identity), object, context, verifier, judge)


def most_judgments(questions: Iterable[Question]) -> Counter[str]:
    """The most judgments that these can take of each judge. Equal anchors are judged once."""
    judgments = Counter[str]()
    for question in {question.anchor: question for question in questions}.values():
        if question.judge and isinstance(question.verifier, Agentic):
            judgments.update(question.judge.judgments(question.verifier.votes))
    return judgments


def _converters(object: Snapshot, context: Snapshot | None) -> str:
    used = {*object.converters, *(context.converters if context else ())}
    return f" converters:{digest_of(sorted(used))[-12:]}" if used else ""
