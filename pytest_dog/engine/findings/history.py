"""A goal's last verdict: in the previous run, in a compared revision, or in the lock file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.capturer import Capturer
from pytest_dog.capture.snapshot import File, Snapshot
from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Anchor, Verdict
from pytest_dog.engine.findings.texts import Texts
from pytest_dog.engine.reuse import VerdictLookup
from pytest_dog.graph.model import Goal, written_id
from pytest_dog.store.last import LastVerdict, LastVerdicts
from pytest_dog.store.lock import Entry
from pytest_dog.verifiers.question import Question


class Earlier(Struct, frozen=True):
    """A fail on an earlier version of a goal's file. Without an object, its text is not known."""

    verdict: Verdict
    object: Snapshot | None
    context: Snapshot | None


class ComparedRevision(Struct, frozen=True):
    """The files and the verdicts of the revision that `--dog-changed` compares with."""

    capturer: Capturer
    verdicts: VerdictLookup

    def fails(self, goal: Goal, question: Question, own: frozenset[Path]) -> Iterator[Earlier]:
        """Its fails on the goal's target: on every section or page of it, if the goal has one."""
        assert goal.target is not None
        with suppress(DogError):
            targets, kind = [goal.target], question.object.kind
            if kind in ("section", "page"):
                targets = self.capturer.matches(replace(goal.target, part=None), kind, own)
            context = self.capturer.capture(goal.context, "model", own) if goal.context else None
            if context and question.context:
                context = replace(context, left_out=question.context.left_out)
            for object in (self.capturer.capture(each, "model", own) for each in targets):
                found = self.verdicts.find(question.about(object, context))
                if found and found.verdict and found.verdict.verdict == "fail":
                    yield Earlier(found.verdict, object, context)


class History:
    """The last verdicts of one graph's goals, as they were when its run started."""

    def __init__(self, graph: str, table: LastVerdicts, entries: Sequence[Entry]) -> None:
        self._graph = graph
        self._table = table
        self._entries = entries
        self._last = table.of_graph(graph)

    def last(self, id: str) -> LastVerdict | None:
        return self._last.get(id)

    def stored_fails(self, id: str, question: Question, texts: Texts) -> list[Earlier] | None:
        """The previous run's on the goal's files. None if it did not ask this of them."""
        by_file = self._by_file.get((written_id(id), question.anchor.judgment), {})
        own = self._last.get(id)
        if question.object.kind == "folder":
            found = [own] if own and own.anchor.judgment == question.anchor.judgment else []
        else:
            file = question.object.files[0]
            found = by_file.get(file.path, [])
            if not (found or own):
                gone = (
                    each for path, each in by_file.items() if texts.is_gone(texts.own_name(path))
                )
                parts = texts.siblings(question, file)[0]
                found = texts.renamed(parts, ((each, _parts(each)) for each in gone)) or []
        fails = [
            Earlier(
                each.verdict,
                each.object,
                self._table.context(each.context) if each.context else None,
            )
            for each in found
            if each.verdict
        ]
        return fails if fails or own else None

    def recorded_fails(self, id: str, anchor: Anchor) -> list[Earlier]:
        """The lock file's newest verdict for this goal on other text, if that is a fail."""
        others = (
            entry.answer
            for entry in self._recorded.get(id, ())
            if entry.judgment == anchor.judgment and entry.object != anchor.object
        )
        newest = max(others, key=lambda verdict: verdict.at, default=None)
        return [Earlier(newest, None, None)] if newest and newest.verdict == "fail" else []

    def keep(self, id: str, question: Question, verdict: Verdict) -> None:
        known = self._last.get(id)
        if not known or (known.anchor, known.at) != (question.anchor, verdict.at):
            last, context = LastVerdict(question.anchor, verdict.at), None
            if verdict.verdict == "fail":
                context = question.context
                digest = context.digest if context else None
                last = replace(last, verdict=verdict, object=question.object, context=digest)
            self._table.put(self._graph, id, last, context)

    def keep_only(self, goals: Mapping[str, object]) -> None:
        for id in self._last.keys() - goals.keys():
            self._table.forget(self._graph, id)

    @cached_property
    def _by_file(self) -> dict[tuple[str, str], dict[str, list[LastVerdict]]]:
        """The fails of each written goal and judgment. Parts are not known by their numbers."""
        found: dict[tuple[str, str], dict[str, list[LastVerdict]]] = defaultdict(dict)
        for id, last in self._last.items():
            if last.object and last.object.files:
                files = found[written_id(id), last.anchor.judgment]
                files.setdefault(last.object.files[0].path, []).append(last)
        return found

    @cached_property
    def _recorded(self) -> dict[str, list[Entry]]:
        found = defaultdict(list)
        for entry in self._entries:
            if entry.kind == "model":
                found[entry.goal].append(entry)
        return found


def _parts(lasts: list[LastVerdict]) -> tuple[File, ...]:
    return tuple(each.object.files[0] for each in lasts if each.object)
