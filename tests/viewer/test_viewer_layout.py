"""Folding and layout hold for graphs of any shape."""

import random

import pytest

from pytest_dog.core.record import GoalRecord, RunRecord
from pytest_dog.reports.session import SessionRecord
from pytest_dog.viewer.html import saved_page

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect

#: The keys of the boxes that overlap a later one.
OVERLAPPING = """boxes => {
    const places = boxes.map(box => box.getBoundingClientRect());
    const meet = (a, b) =>
        a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    return boxes.filter((_, at) => places.slice(at + 1).some(other => meet(places[at], other)))
        .map(box => box.dataset.key);
}"""


def random_run(seed):
    """Goal 0 is the root, and every edge leads to a higher number, so there is no cycle."""
    chance = random.Random(seed)
    size, reach = chance.choice([3, 12, 28, 70, 300]), chance.choice([0.03, 0.3, 1])
    children = {number: set() for number in range(size)}
    for number in range(1, size):
        for _ in range(1 + (chance.random() < 0.1)):
            children[int(chance.random() * reach * number)].add(number)
    blocking, goals = {chance.randrange(size)}, {}
    for number in reversed(range(size)):
        if children[number] & blocking:
            blocking.add(number)
        earlier = range(number + 1, size) if chance.random() < 0.15 else []
        goals[f"g{number}"] = GoalRecord(
            id=f"g{number}",
            kind="composite" if children[number] else "leaf",
            rule="all" if children[number] else None,
            state="failure" if number in blocking else "success",
            blocking=number in blocking,
            origin=number == max(blocking),
            children=tuple(f"g{child}" for child in sorted(children[number])),
            depends_on=tuple(f"g{other}" for other in chance.sample(earlier, min(2, len(earlier)))),
        )
    names = dict.fromkeys(("id", "path", "digest", "run_id"), f"seed-{seed}")
    return RunRecord(**names, state="failure", started="2000-01-01T00:00:00Z", goals=goals)


def test_the_failure_is_drawn_and_no_boxes_overlap(page, tmp_path):
    runs = [random_run(seed) for seed in range(20)]
    (saved := tmp_path / "run.html").write_bytes(
        saved_page(SessionRecord(runs=runs), tmp_path / "store")
    )
    for run in runs:
        page.goto(f"{saved.as_uri()}#graph={run.path}&view=graph")
        expect(page.locator("h1:visible")).to_have_text(run.id)
        expect(page.locator("#canvas .origin")).to_be_in_viewport()
        assert page.locator("#canvas .node").evaluate_all(OVERLAPPING) == []
