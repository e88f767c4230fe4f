"""Opens a store only if there is one, and finds its runs and revisions by a prefix."""

from collections.abc import Iterable
from pathlib import Path

from pytest_dog.core.errors import DogError
from pytest_dog.store.detached import Detached
from pytest_dog.store.ledger import Ledger

_MOST_NAMED = 5


def existing_ledger(store: Path) -> Ledger | None:
    return Ledger(store) if (store / "ledger.sqlite").exists() else None


def find_run(ledger: Ledger, prefix: str | None) -> str | None:
    """The run whose id, or its id's last part, starts so. With no prefix, the latest."""
    known = [id for (id,) in ledger.database.read("SELECT id FROM runs ORDER BY number")]
    store = ledger.database.folder
    unknown = sorted(set(Detached.ids(store)).difference(known))
    if prefix is None:
        # Ids start with the time, to the second.
        return max([*unknown[-1:], *known[-1:]], key=lambda id: id[:15], default=None)
    if prefix in known:
        return prefix
    starts = (
        id for id in (*known, *unknown) if any(part.startswith(prefix) for part in (id, id[16:]))
    )
    return _only(starts, prefix, "run")


def find_revision(ledger: Ledger, prefix: str) -> str | None:
    start = "sha256:" + prefix.removeprefix("sha256:")
    digests = (each.digest for each in ledger.revisions() if each.digest.startswith(start))
    return _only(digests, prefix, "revision")


def _only(matches: Iterable[str], prefix: str, noun: str) -> str | None:
    found = list(matches)
    if len(found) > 1:
        some = ", ".join(found[-_MOST_NAMED:])
        raise DogError(f"{len(found):,} {noun}s start with {prefix!r} ({some}). Give more of it.")
    return found[0] if found else None
