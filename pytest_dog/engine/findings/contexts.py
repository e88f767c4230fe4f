"""How a goal's context has changed, as far as its judge could have noticed."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.snapshot import CONTEXT_PREFIX, File, Snapshot
from pytest_dog.changes.accepted import AcceptedFiles
from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Lookup, Verdict
from pytest_dog.engine.findings.looked_at import may_miss
from pytest_dog.engine.findings.texts import Texts, parts_in
from pytest_dog.planning.lock_keys import short
from pytest_dog.store.lock import CONTEXT, Accepted, Entry
from pytest_dog.verifiers.question import Question


class FileChange(Struct, frozen=True):
    """A file or part before and after. It is None on the side that does not have it."""

    name: str
    old: File | None
    new: File | None
    #: For a file of a context that was not shown, all that its judges looked up in that.
    lookups: tuple[Lookup, ...] = ()


def was_looked_up(verdict: Verdict) -> bool:
    """Whether its judge learned of the context only by lookups."""
    trace = verdict.trace
    return trace is not None and all(each.tool != "whole_context" for each in trace.lookups)


class ContextChanges:
    """Many goals share a context, so each pair of its versions is compared once."""

    def __init__(self, entries: Iterable[Entry], texts: Texts, git: AcceptedFiles) -> None:
        self._texts = texts
        self._git = git
        self._accepted = {e.judgment: e.accepted for e in entries if e.judgment.startswith(CONTEXT)}
        self._changes: dict[tuple[str, str], list[FileChange]] = {}

    def since_accepted(
        self, digest: str, question: Question, verdict: Verdict, looked_up: Collection[str]
    ) -> list[FileChange]:
        """From the baseline's context with this digest. Raises DogError if that cannot be had."""
        now = question.context
        if (key := (digest, now.digest if now else "")) not in self._changes:
            accepted = self._accepted.get(CONTEXT + digest) if digest else Accepted()
            if accepted is None:
                raise DogError("The lock file has lost the entry for the accepted context.")
            self._changes[key] = list(self._from_git(accepted, self._texts.by_name(now)))
        return self._noticed(self._changes[key], question, [verdict], looked_up)

    def since(
        self, old: Snapshot | None, question: Question, verdicts: Sequence[Verdict]
    ) -> list[FileChange]:
        if not (old and (now := question.context)):
            return []
        if (key := (old.digest, now.digest)) not in self._changes:
            self._changes[key] = list(_between(self._texts.by_name(old), self._texts.by_name(now)))
        return self._noticed(self._changes[key], question, verdicts, ())

    def _from_git(self, accepted: Accepted, now: dict[str, File]) -> Iterator[FileChange]:
        digests = {name: short(file.content) for name, file in now.items()}
        changed = sorted({name for name, _ in digests.items() ^ accepted.digests.items()})
        with self._git.as_they_were(self._needed(accepted, changed, now)) as capturer:
            for name in changed:
                was_there = name in accepted.digests
                old = parts_in(capturer, name, "file", "model")[0] if was_there else None
                new = now.get(name)
                yield FileChange(CONTEXT_PREFIX + (new.name if new else name), old, new)

    def _needed(
        self, accepted: Accepted, changed: list[str], now: dict[str, File]
    ) -> dict[str, str]:
        """The git ids of the changed files, and of those that they may have included."""
        included = (path for name in changed if name in now for path in now[name].sources)
        only_included = accepted.files.keys() - accepted.digests.keys()
        needed = {*changed, *map(self._texts.own_name, included), *only_included}
        return {name: id for name, id in accepted.files.items() if name in needed}

    def _noticed(
        self,
        changes: list[FileChange],
        question: Question,
        verdicts: Sequence[Verdict],
        looked_up: Collection[str],
    ) -> list[FileChange]:
        own = question.context.left_out if question.context else ""
        changes = [each for each in changes if not (each.new and each.new.path == own)]
        if not all(map(was_looked_up, verdicts)):
            return changes
        traces = [verdict.trace for verdict in verdicts if verdict.trace]
        names = {*looked_up, *(name for trace in traces for name in trace.files)}
        lookups = tuple(lookup for trace in traces for lookup in trace.lookups)

        def is_noticed(change: FileChange) -> bool:
            missed = (may_miss(each, change.old, change.new, self._texts.lines) for each in lookups)
            return change.name in names or any(missed)

        return [replace(change, lookups=lookups) for change in filter(is_noticed, changes)]


def _between(old: dict[str, File], new: dict[str, File]) -> Iterator[FileChange]:
    for name, file in sorted((old | new).items()):
        before, now = old.get(name), new.get(name)
        if not (before and now and before.content == now.content):
            yield FileChange(CONTEXT_PREFIX + file.name, before, now)
