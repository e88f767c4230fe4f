"""What a verifier answers, and the anchor that the answer holds for."""

from datetime import UTC, datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct

from pytest_dog.core.digests import digest_of

Ruling = Literal["pass", "fail", "inconclusive"]

#: In place of a judge, in the anchor of a script's verdict.
SCRIPT = "script"
#: Who a dispute is credited to.
AUDIT = "audit"

#: A finding's labels. The first two excuse it.
KNOWN, WAIVED, UNTOUCHED = "known", "waived", "not in this change"

#: Entries of a trace that no judge asked for, and what each stands for.
_NOT_CALLS = {
    "whole_context": "the context",
    "context_size": "the context's size",
    "gaps": "what could not be shown",
    "open_files": "a file that cannot be shown",
}
#: What a trace adds to a judge's own arguments, in order to make the lookup again.
_NOT_ARGUMENTS = {"skip", "in_object", "in_context", "copies", "last"}


class Finding(Struct, frozen=True, gc=False):
    """One observation, and where it was made.

    In a `Verdict`, `file` is the name that the verifier was shown and `line` counts within what it
    was shown. In a run's record, both are places in the project.
    """

    note: str = ""
    quote: str | None = None
    file: str | None = None
    line: int | None = None
    #: Such as "slide 3", in files that have no lines.
    page: str | None = None
    #: What a run adds about it: `KNOWN`, `WAIVED` or `UNTOUCHED`.
    label: str | None = None
    #: The text that should replace the quote. An empty one deletes it.
    fix: str | None = None

    @property
    def place(self) -> str:
        """`path:line`, or as much of it as is known."""
        place = (self.file or "") + (f":{self.line}" if self.file and self.line else "")
        return f"{place} ({self.page})" if self.page else place


class Evidence(Struct, frozen=True):
    """What a verifier gives in support of its verdict."""

    summary: str = ""
    findings: tuple[Finding, ...] = ()
    #: A script's evidence, as it gave it.
    data: Any = None


class Lookup(Struct, frozen=True, omit_defaults=True):
    """One call of a judge's tool on a context that it was not shown. It holds no result."""

    tool: str
    arguments: dict[str, Any]
    #: Of the result, in a form that does not change when text only moves.
    digest: str

    @property
    def is_a_call(self) -> bool:
        return self.tool not in _NOT_CALLS

    @property
    def subject(self) -> str:
        """What its digest is of, in words."""
        return _NOT_CALLS.get(self.tool, f"the result of {self}")

    def __str__(self) -> str:
        """The call as its judge made it. Two lookups that differ may read alike."""
        given = (f"{k}={v!r}" for k, v in self.arguments.items() if k not in _NOT_ARGUMENTS)
        return f"{self.tool}({', '.join(given)})"


class Trace(Struct, frozen=True, omit_defaults=True):
    """All that a judge learned of a context. Its verdict stands while these results do."""

    #: The digest of the object alone, without the context.
    object: str
    lookups: tuple[Lookup, ...]
    #: The context's files that the results came from, as the judge knows them.
    files: tuple[str, ...] = ()


class Verdict(Struct, frozen=True, omit_defaults=True):
    """A verifier's answer, in the form that is stored and inherited."""

    verdict: Ruling
    evidence: Evidence
    by: str
    #: When it was given, in UTC. These strings sort by time.
    at: str
    #: The judgments that were combined into this one: votes, or the sides of a dispute.
    votes: tuple["Verdict", ...] = ()
    #: What the judge could not be shown.
    gaps: tuple[str, ...] = ()
    #: The share of the object that the judge was shown.
    read: float = 1.0
    #: Without one, the verdict depends on all of the context.
    trace: Trace | None = None
    #: The digest of each project file that a script read besides its object, context and code.
    #: None if that is not known.
    reads: dict[str, str] | None = None
    #: For a person's review of pages that link to pictures, the digest of each that was there.
    pictures: dict[str, str] | None = None
    #: The versions of our converters that made the text which it was given on.
    conversion: str = ""
    #: Whether it already holds those findings of an earlier verdict that still stand.
    merged: bool = False

    def to_json(self) -> str:
        """What `pytest_dog_lookup` can return later."""
        return msgspec.json.encode(self).decode()


class Anchor(Struct, frozen=True, gc=False):
    """All that a verdict depends on. An equal anchor inherits the verdict."""

    object: str
    judgment: str
    judge: str

    @property
    def key(self) -> str:
        """The three parts as one hex string, to file a verdict under."""
        return digest_of(self.object, self.judgment, self.judge).removeprefix("sha256:")


class Usage(Struct, frozen=True, gc=False, rename="camel"):
    """What was spent on judges."""

    requests: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    #: Zero without prices.
    cost: float = 0.0
    #: That of the judges' prices. Older records have a cost without one.
    currency: str | None = None

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.requests + other.requests,
            self.input_tokens + other.input_tokens,
            self.cached_tokens + other.cached_tokens,
            self.output_tokens + other.output_tokens,
            self.cost + other.cost,
            self.currency or other.currency,
        )

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class Turn(Struct, frozen=True, gc=False):
    """One step of a verifier's transcript. It describes what was shown, and holds none of it."""

    role: Literal["dog", "judge", "script"]
    text: str


def base_judgment(judgment: str) -> str:
    """The goal's own judgment, which that of each of its blame judgments starts with."""
    return judgment.partition(" ")[0]


def is_dispute(verdict: Verdict) -> bool:
    """Whether it is what an audit left in place of two verdicts that disagree."""
    return verdict.by == AUDIT and bool(verdict.votes)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
