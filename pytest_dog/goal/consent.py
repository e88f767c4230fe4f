"""Comparing a gate with the one that the user accepted, and accepting it anew."""

from collections.abc import Iterable, Iterator
from difflib import unified_diff
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from pytest_dog.core import verdict
from pytest_dog.core.errors import DogError
from pytest_dog.goal import account, lifecycle, wording
from pytest_dog.goal.account import Failure, RunLog
from pytest_dog.goal.edits import edit_lines
from pytest_dog.goal.inspection import Inspection, InspectionRequest, inspect
from pytest_dog.goal.records import (
    AgentGoal,
    FirstTexts,
    Gate,
    Moved,
    SourceText,
    SourceTexts,
    Targets,
    now,
)
from pytest_dog.goal.storage import GoalFolder


class NewGate(NamedTuple):
    """A graph that the user has just named, and that no goal has yet."""

    graph: str
    since: str
    inspection: Inspection

    @classmethod
    def read(cls, project: Path, graph: str) -> "NewGate":
        return cls(graph, verdict.now(), inspect(project, InspectionRequest(graph, texts=True)))

    def give_to(self, goal: AgentGoal, folder: GoalFolder, allow_recorded: bool | None) -> None:
        """Where the user has not said, recorded verdicts count while there is no judge."""
        keyless = allow_recorded is None and self.inspection.keyless
        goal.gate = Gate(self.graph, {}, bool(allow_recorded), keyless=keyless)
        log = account.start(self.since, self.inspection, int(goal.budget.tokens.spent))
        account.take_in(log, self.inspection)
        folder.write(log)
        folder.write(FirstTexts(self.inspection.texts))
        _accept(goal.gate, folder, self.inspection)


def look(project: Path, goal: AgentGoal, folder: GoalFolder, *, texts: bool = False) -> Inspection:
    """Inspect the goal's gate. It takes a second or so: hold no lock meanwhile."""
    request = InspectionRequest(lifecycle.gate_of(goal).graph)
    request.texts = texts or not folder.has(SourceTexts)
    if log := folder.read(RunLog):
        request.since, request.seen, request.reads = log.since, log.seen, list(log.reads)
        request.watched = sorted({failure.goal.target for failure in log.failures.values()})
    return inspect(project, request)


def edits_so_far(
    folder: GoalFolder, inspection: Inspection, failures: Iterable[Failure]
) -> list[str]:
    """The inspection must have the texts."""
    first = folder.read(FirstTexts) or FirstTexts({})
    quotes = (quote for failure in failures for quote in failure.goal.quotes)
    return edit_lines(first.files, inspection.texts, quotes)


class GateComparison:
    """An inspection against the accepted gate.

    Making one brings `goal` up to date, in memory: its account, its tokens, and what has moved.
    Only `save` and `accept` write, and they need the owner's lock.
    """

    def __init__(self, goal: AgentGoal, folder: GoalFolder, inspection: Inspection) -> None:
        self._goal, self._folder, self.inspection = goal, folder, inspection
        self._gate = gate = lifecycle.gate_of(goal)
        if gate.graph != inspection.graph:
            raise DogError(f"The goal's gate became {gate.graph} in the meantime. Try again.")
        self._log = folder.read(RunLog) or account.start(verdict.now(), inspection)
        accepted = folder.read(SourceTexts) or SourceTexts({})
        self._sources = accepted.parts | {"reads": self._log.reads}
        self._targets = folder.read(Targets) or _targets(inspection)
        account.take_in(self._log, inspection)
        goal.budget.tokens.spent = self._log.tokens
        if gate.standard.get("context") == inspection.earlier_context:
            gate.standard["context"] = inspection.standard["context"]
        self._parts = self._changed_parts()
        self._give_account()
        self.moved = self._moved()
        if self.moved != gate.moved:
            gate.moved = self.moved if self.moved.changed else None
            gate.moved_since = now() if self.moved.changed else ""
        if inspection.worktree:
            gate.worktrees[inspection.worktree] = self.moved
        gate.worktrees = {k: v for k, v in gate.worktrees.items() if v.changed and Path(k).is_dir()}

    def save(self) -> None:
        self._folder.write(self._log)
        # Format 1 kept less. What has not changed since is still what the user accepted.
        if not self._folder.has(SourceTexts):
            parts = self.inspection.sources.items()
            self._folder.write(SourceTexts({k: v for k, v in parts if k not in self._parts}))
            sizes = self.inspection.sizes
            self._folder.write(replace(self._targets, sizes=self._targets.sizes or sizes))
        elif not self._folder.has(Targets):
            self._folder.write(self._targets)

    def accept(self) -> None:
        """The inspection must have the texts."""
        account.accept(self._log, self.inspection)
        if "judges" in self._parts:  # Another judge may well answer otherwise.
            self._log.verdicts.clear()
        self._give_account()
        self._folder.write(self._log)
        _accept(self._gate, self._folder, self.inspection)

    def diff(self) -> Iterator[str]:
        """All that consent would accept, as lines. The inspection must have the texts."""
        for part in self._parts:
            if part not in self._sources:
                yield f"Changed: {wording.PARTS[part]}. The earlier text was not kept."
            elif not self._changed_sources(part):
                yield f"Changed: {wording.PARTS[part]}, in something that has no text to show."
            for name, old, new in self._changed_sources(part):
                yield from _diff(name, old, new)
        yield from (f"No longer judged: {name}" for name in self.moved.missing)
        yield from (f"Emptied: {name}" for name in self.moved.emptied)
        reasons = {it.goal: (it, failure) for failure, it in self._vanished if it.needs_consent}
        for it, failure in reasons.values():
            yield f"{wording.vanished_line(it)} The gate had said: {failure.goal.failure}"
        yield from (wording.flip_line(it) for it in self._log.flips.values() if it.needs_consent)
        if self.moved.missing or self.moved.emptied or reasons:
            failures = self._log.failures.values()
            yield from edits_so_far(self._folder, self.inspection, failures)

    def _changed_parts(self) -> list[str]:
        gate, standard = self._gate, self.inspection.standard
        parts = [part for part, digest in standard.items() if gate.standard.get(part) != digest]
        parts += ["reads"] if self._changed_sources("reads") else []
        return [part for part in parts if not (part == "recorded" and gate.takes_recorded)]

    def _give_account(self) -> None:
        self._vanished = account.vanished(self._log, self.inspection)
        found = self._goal.account
        found.vanished = list({(it.goal, it.accepted): it for _, it in self._vanished}.values())
        found.flipped = list(self._log.flips.values())

    def _moved(self) -> Moved:
        found, sizes = self._goal.account, self.inspection.sizes
        files = (name for part in self._parts for name, _, _ in self._changed_sources(part))
        moved = Moved(
            changed=list(self._parts),
            missing=sorted({*self._targets.files} - {*sizes}),
            files=list(dict.fromkeys(files)),
            emptied=[it for it, size in self._targets.sizes.items() if size and sizes.get(it) == 0],
            vanished=[it.goal for it in found.vanished if it.needs_consent],
            flipped=[it.goal for it in found.flipped if it.needs_consent],
        )
        others = {
            "targets": moved.missing + moved.emptied,
            "vanished": moved.vanished,
            "flipped": moved.flipped,
        }
        moved.changed += [name for name, items in others.items() if items]
        return moved

    def _changed_sources(self, part: str) -> list[tuple[str, SourceText | None, SourceText | None]]:
        if part not in self._sources:
            return []
        old, new = self._sources[part], self.inspection.sources.get(part, self.inspection.reads)
        # A script may read the gate's targets and includes, and those are still free to change.
        work = {*self.inspection.sizes, *self._log.includes}
        names = old.keys() - work if part == "reads" else {*old, *new}
        pairs = ((name, old.get(name), new.get(name)) for name in sorted(names))
        return [(name, a, b) for name, a, b in pairs if not (a and b and a.digest == b.digest)]


def _accept(gate: Gate, folder: GoalFolder, inspection: Inspection) -> None:
    gate.standard, gate.moved, gate.moved_since = inspection.standard, None, ""
    gate.worktrees = {}
    gate.keyless &= inspection.keyless
    folder.write(SourceTexts(inspection.sources))
    folder.write(_targets(inspection))


def _targets(inspection: Inspection) -> Targets:
    return Targets(list(inspection.sizes), inspection.sizes)


def _diff(name: str, old: SourceText | None, new: SourceText | None) -> Iterator[str]:
    before, after = old.text if old else "", new.text if new else ""
    how = "Changed" if old and new else "Added" if new else "Removed"
    if before is None or after is None:
        yield f"{how}: {name}, which is binary, secret, too large or was not kept."
    elif before.splitlines() == after.splitlines():
        why = "in its encoding or line ends" if old and new else "which is empty"
        yield f"{how}: {name}, {why}."
    else:
        labels = f"{name} (accepted)", f"{name} (now)"
        yield from unified_diff(before.splitlines(), after.splitlines(), *labels, lineterm="")
