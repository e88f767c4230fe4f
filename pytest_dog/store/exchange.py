"""A store's verdicts as one file, to carry to another store. It holds no object or transcript."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.core.digests import digest_of
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import decode
from pytest_dog.core.verdict import SCRIPT, Anchor, Verdict, is_dispute
from pytest_dog.store.ledger import Ledger

FORMAT = "pytest-dog verdicts"
VERSION = 1
_FROM_BEST = ("pass", "inconclusive", "fail")


class Anchored(Struct, frozen=True):
    """One exported verdict."""

    anchor: Anchor
    verdict: Verdict


class _File(Struct):
    """An export. Its verdicts are decoded only once the version and checksum are right."""

    format: str
    version: int
    checksum: str = ""
    verdicts: Any = None


def exportable(verdicts: Iterable[tuple[Anchor, Verdict]]) -> list[tuple[Anchor, Verdict]]:
    """Without what a script said, and free-form data: either may hold a whole object."""
    return [
        (anchor, _without_data(verdict))
        for anchor, verdict in verdicts
        if anchor.judge.partition(" ")[0] != SCRIPT
    ]


def _without_data(verdict: Verdict) -> Verdict:
    votes = tuple(map(_without_data, verdict.votes))
    return replace(verdict, evidence=replace(verdict.evidence, data=None), votes=votes)


def pack(verdicts: Iterable[tuple[Anchor, Verdict]]) -> bytes:
    """The same verdicts always give the same bytes."""
    ordered = sorted(verdicts, key=lambda each: msgspec.structs.astuple(each[0]))
    plain = msgspec.to_builtins([Anchored(*each) for each in ordered])
    return msgspec.json.encode(_File(FORMAT, VERSION, digest_of(plain), plain)) + b"\n"


def unpack(data: bytes, name: str) -> list[Anchored]:
    """All of the file's verdicts, or an error."""
    mend = "Nothing was imported. Write it again with `dog export`."
    try:
        file = msgspec.json.decode(decode(data, name), type=_File)
        if file.format != FORMAT:
            raise DogError(f"{name} is no file of verdicts. {mend}")
        if file.version != VERSION:
            raise DogError(
                f"{name} has version {file.version}, and this pytest-dog reads {VERSION}. Nothing "
                "was imported. Use the same pytest-dog on both sides."
            )
        if digest_of(file.verdicts) != file.checksum:
            raise DogError(f"{name} is damaged: its checksum does not match. {mend}")
        return msgspec.convert(file.verdicts, list[Anchored])
    except (msgspec.DecodeError, RecursionError) as error:
        raise DogError(f"{name} is damaged, or is no file of verdicts ({error}). {mend}") from None


def merge(ledger: Ledger, verdicts: Iterable[Anchored]) -> int:
    """Take, all at once, the verdicts that outrank the store's own. Says how many those are."""
    best: dict[Anchor, Verdict] = {}
    for each in verdicts:
        best[each.anchor] = max(each.verdict, best.get(each.anchor, each.verdict), key=_rank)
    taken = sum(
        ledger.verdicts.offer(anchor, verdict, partial(_outranks, verdict))
        for anchor, verdict in best.items()
    )
    ledger.commit(durable=True)
    return taken


def _outranks(verdict: Verdict, other: Verdict) -> bool:
    return _rank(verdict) > _rank(other)


def _rank(verdict: Verdict) -> tuple[bool, str, int]:
    """An audit's dispute, then the newer, then the worse: the order of imports does not matter."""
    return is_dispute(verdict), verdict.at, _FROM_BEST.index(verdict.verdict)
