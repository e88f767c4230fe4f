"""Keeping a goal's author from moving the bar unseen: by its standard, or by deleting a page."""

from pathlib import Path
from typing import NamedTuple

from pytest_dog.core.errors import DogError
from pytest_dog.goal import lifecycle, reminders, wording
from pytest_dog.goal.commands import dog
from pytest_dog.goal.errors import NeedsConsent
from pytest_dog.goal.owner import Change, Owner
from pytest_dog.goal.records import Moved


class Bar(NamedTuple):
    #: Digests of all that decides the gate, other than the work that it judges.
    standard: dict[str, str]
    #: The files that it judges.
    targets: list[str]


def read_bar(project: Path, graph: str) -> Bar:
    match dog(project, "validate", "--", graph):
        case 0, {"graphs": [{"standard": dict(standard), "targets": list(targets)}]}, _:
            return Bar(standard, targets)
    raise DogError(f"{graph} is not one valid graph. See what `dog validate` prints for it.")


def give(owner: Owner) -> Moved:
    goal = owner.required()
    bar = read_bar(owner.project, lifecycle.gate_of(goal).graph)
    with owner.change(goal.id) as change:
        moved = _compare(change, bar)
        if moved.changed:
            lifecycle.gate_of(change.goal).standard = bar.standard
            lifecycle.note(change.goal, "consented", wording.names(moved.changed + moved.missing))
            reminders.user_acted(change.goal, "consented")
            change.save()
        change.folder.write_targets(bar.targets)
    return moved


def require(owner: Owner, goal_id: str, graph: str) -> None:
    bar = read_bar(owner.project, graph)
    with owner.change(goal_id) as change:
        moved = _compare(change, bar)
    if moved.changed:
        lines = [
            f"The goal is not complete: what decides {graph} has changed since the user "
            "accepted it.",
            *wording.moved_lines(moved),
            "Put it back, or ask the user to look at the change and run `dog goal consent`.",
        ]
        raise NeedsConsent("\n".join(lines), moved.changed, moved.missing)


def _compare(change: Change, bar: Bar) -> Moved:
    gate = lifecycle.gate_of(change.goal)
    changed = [
        part
        for part in {**gate.standard, **bar.standard}
        if gate.standard.get(part) != bar.standard.get(part)
        and not (part == "recorded" and gate.allow_recorded)
    ]
    accepted = change.folder.read_targets()
    if accepted is None:
        change.folder.write_targets(accepted := bar.targets)
    missing = sorted({*accepted} - {*bar.targets})
    return Moved([*changed, "targets"] if missing else changed, missing)
