"""One question for one verifier, and the anchor of its answer."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog import formats
from pytest_dog.capture.snapshot import Snapshot
from pytest_dog.config.judges import Judge
from pytest_dog.core.digests import digest_of
from pytest_dog.core.verdict import SCRIPT, Anchor, Turn, Usage, Verdict
from pytest_dog.formats.document import Picture
from pytest_dog.graph.model import Agentic, Programmatic

NO_JUDGE = "none"
#: In place of the digest of a judge's code, if that may read any file.
READS_UNKNOWN = "unknown"
FUNCTION_FORM = '{"function": FUNCTION, "reads": [PATH, ...]}'
#: Raised with any change to what a model is told, or to its tools.
PROMPT_VERSION = 2


class Supplement(Struct, frozen=True):
    """Makes a judgment one about something besides the object, such as a change to it.

    The judge may quote any of a context that it is not shown.
    """

    #: What the judge is asked to decide. It comes after the instruction.
    task: str
    #: The title and the text of each fenced block.
    blocks: tuple[tuple[str, str], ...] = ()
    pictures: tuple[Picture, ...] = ()
    #: Whether a pass needs a lookup in such a context, as other passes do.
    must_consult: bool = False


class Question(Struct, frozen=True):
    """All that a verifier needs. It says nothing of goals or graphs."""

    anchor: Anchor
    object: Snapshot
    context: Snapshot | None
    verifier: Agentic | Programmatic
    judge: Judge | None
    supplement: Supplement | None = None

    @property
    def key(self) -> Hashable:
        """Equal for questions that can share one answer. No anchor covers a page's pictures."""
        pictures = tuple(each.blob for file in self.object.files for each in file.pictures)
        return (self.anchor, pictures) if pictures else self.anchor

    @property
    def pictures(self) -> dict[str, str]:
        """The digest of each picture that its pages link to."""
        files = self.object.files
        return {
            f"{file.name}: {each.name}": each.content for file in files for each in file.pictures
        }

    @property
    def conversion(self) -> str:
        """The versions of our converters that it needs. Those of libraries differ by machine."""
        used = {*self.object.converters, *(self.context.converters if self.context else ())}
        return ", ".join(sorted(set(map(formats.without_libraries, used))))

    @property
    def on_every_run(self) -> str:
        """If its judge's verdicts are never reused, a phrase that says so and gives the mend."""
        names = " and ".join(dict.fromkeys(_reading_anything(self.judge)))
        return names and (
            f"on every run, until pytest_dog_judges gives {names} as {FUNCTION_FORM}, with the "
            "files that it reads, if any, and no secret"
        )

    def distrusts(self, earlier: Verdict) -> bool:
        """Whether it is by this question's judge, which may have read what has since changed."""
        judge = self.judge
        return bool(judge and judge.code == READS_UNKNOWN and earlier.by in judge.models)

    def about(self, object: Snapshot, context: Snapshot | None) -> "Question":
        """The same question about other files."""
        anchor = replace(self.anchor, object=_digest_of_both(object, context))
        return replace(self, anchor=anchor, object=object, context=context)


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
        judgment = _judgment(verifier.instruction, verifier.votes, controls, verifier.sample)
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
    anchor = Anchor(_digest_of_both(object, context), judgment, identity)
    return Question(anchor, object, context, verifier, judge)


def most_judgments(questions: Iterable[Question]) -> Counter[str]:
    """The most judgments that these can take of each judge. Equal anchors are judged once."""
    judgments = Counter[str]()
    for question in {question.key: question for question in questions}.values():
        if (judge := question.judge) and isinstance(question.verifier, Agentic):
            why = question.on_every_run and f" ({question.on_every_run})"
            for name, count in judge.judgments(question.verifier.votes).items():
                judgments[name + why] += count
    return judgments


def _reading_anything(judge: Judge | None) -> Iterator[str]:
    if judge and judge.code == READS_UNKNOWN:
        if judge.kind == "python":
            yield judge.name
        for other in (*judge.panel, judge.escalate):
            yield from _reading_anything(other)


@lru_cache(maxsize=256)  # All the copies of a goal have the same.
def _judgment(text: str, votes: int, controls: tuple[tuple[str, str], ...], sample: bool) -> str:
    return digest_of(text, votes, sorted(controls), sample)


def _digest_of_both(object: Snapshot, context: Snapshot | None) -> str:
    return digest_of(object.digest, context.digest) if context else object.digest


def _converters(object: Snapshot, context: Snapshot | None) -> str:
    used = {*object.converters, *(context.converters if context else ())}
    return f" converters:{digest_of(sorted(used))[-12:]}" if used else ""
