"""Noticing that a gate is no longer the one that the user accepted."""

from pathlib import Path
from typing import NamedTuple

from pytest_dog.core.errors import DogError
from pytest_dog.goal import lifecycle, reminders, wording
from pytest_dog.goal.commands import dog
from pytest_dog.goal.errors import NeedsConsent
from pytest_dog.goal.owner import Owner, Transaction
from pytest_dog.goal.records import Moved


class CurrentGate(NamedTuple):
    """A gate as `dog validate` finds it now."""

    #: Digests of all that decides the gate, other than the work that it judges.
    standard: dict[str, str]
    #: The files that it judges.
    targets: list[str]


def read_standard(project: Path, graph: str) -> CurrentGate:
    match dog(project, "validate", "--", graph):
        case 0, {"graphs": [{"standard": dict(standard), "targets": list(targets)}]}, _:
            return CurrentGate(standard, targets)
    raise DogError(f"{graph} is not one valid graph. See what `dog validate` prints for it.")


def give(owner: Owner) -> Moved:
    goal = owner.required()
    current = read_standard(owner.project, lifecycle.gate_of(goal).graph)
    with owner.change(goal.id) as change:
        moved = _compare(change, current)
        if moved.changed:
            lifecycle.gate_of(change.goal).standard = current.standard
            lifecycle.note(change.goal, "consented", wording.names(moved.changed + moved.missing))
            reminders.user_acted(change.goal, "consented")
            change.save()
        change.folder.write_targets(current.targets)
    return moved


def require(owner: Owner, goal_id: str, graph: str) -> None:
    current = read_standard(owner.project, graph)
    with owner.change(goal_id) as change:
        moved = _compare(change, current)
    if moved.changed:
        lines = [
            f"The goal is not complete: what decides {graph} has changed since the user "
            "accepted it.",
            *wording.moved_lines(moved),
            "Put it back, or ask the user to look at the change and run `dog goal consent`.",
        ]
        raise NeedsConsent("\n".join(lines), moved.changed, moved.missing)


def _compare(change: Transaction, current: CurrentGate) -> Moved:
    gate = lifecycle.gate_of(change.goal)
    changed = [
        part
        for part in {**gate.standard, **current.standard}
        if gate.standard.get(part) != current.standard.get(part)
        and not (part == "recorded" and gate.allow_recorded)
    ]
    accepted = change.folder.read_targets()
    if accepted is None:
        change.folder.write_targets(accepted := current.targets)
    missing = sorted({*accepted} - {*current.targets})
    return Moved([*changed, "targets"] if missing else changed, missing)
