"""Diffs of seeded random edits."""

import random

import pytest

from pytest_dog.changes.diffs import hunks


@pytest.mark.parametrize("seed", range(100))
def test_its_hunks_turn_the_old_lines_into_the_new(seed):
    dice = random.Random(seed)
    words = [str(n) for n in range(dice.choice([2, 20, 2000]))]
    old = dice.choices(words, k=dice.choice([0, 1, 30, 600]))
    new = old.copy()
    for _ in range(dice.randrange(12)):
        at = dice.randint(0, len(new))
        new[at : at + dice.randrange(3)] = dice.choices(words, k=dice.randrange(3))
    made = old.copy()
    for hunk in hunks(old, new, dice.choice([1, 3])):
        was, now = ([line[1:] for line in hunk.lines if line[0] in s] for s in (" -", " +"))
        assert was == old[hunk.old.start : hunk.old.stop]
        assert now == new[hunk.new.start : hunk.new.stop]
        made[hunk.new.start : hunk.new.start + len(was)] = now
    assert made == new


def test_it_shows_only_the_edits_and_the_lines_around_them():
    found = hunks(["a", "b", "c", "d", "e", "f", "g"], ["a", "B", "c", "d", "e", "g"], 1)
    assert [list(hunk.lines) for hunk in found] == [
        ["@@ -1,3 +1,3 @@", " a", "-b", "+B", " c"],
        ["@@ -5,3 +5,2 @@", " e", "-f", " g"],
    ]
