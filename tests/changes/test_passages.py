"""Passages are followed through seeded random edits."""

import random
import textwrap

import pytest

from pytest_dog.capture.snapshot import File
from pytest_dog.changes.alignment import TokenList, align
from pytest_dog.changes.passages import Edit, Text
from pytest_dog.core.verdict import Finding
from pytest_dog.formats.document import Document, Page

COMMON = ["the", "a", "of", "just", "run", "it", "and", "naïve", "文", "字"]


class Documents:
    """Here a file's blob is its text."""

    def document(self, file):
        return Document((Page(file.blob),))


def text_of(*parts):
    return Text([File("a.md", "a.md", part, part, len(part)) for part in parts], Documents())


def paragraph(dice, mark):
    """`mark` is in its middle, and every third word is its own."""
    words = [
        f"{mark}w{n}" if n % 3 == 0 else dice.choice(COMMON) for n in range(dice.randint(12, 40))
    ]
    words.insert(len(words) // 2, f"just run {mark}x")
    return " ".join(words) + "."


def page(dice, paragraphs):
    width = dice.choice([30, 72, 1000])
    return "\n\n".join(textwrap.fill(each, width) for each in paragraphs) + "\n"


def edited(dice, paragraphs):
    """By their marks, in their new order. Some are deleted, added, or edited at an end."""
    kept = {mark: each for mark, each in paragraphs.items() if dice.random() > 0.2}
    for mark in kept:
        kept[mark] = dice.choice(["{}", "Also {}", "{} And so on."]).format(kept[mark])
    order = [*kept.items(), *((f"n{n}", paragraph(dice, f"n{n}")) for n in range(3))]
    if dice.random() < 0.5:
        dice.shuffle(order)
    return dict(order)


@pytest.mark.parametrize("seed", range(60))
def test_a_passage_is_old_exactly_if_it_was_kept(seed):
    dice = random.Random(seed)
    before = {f"p{n}": paragraph(dice, f"p{n}") for n in range(dice.randint(1, 12))}
    after = edited(dice, before)
    edit = Edit(text_of(page(dice, before.values())), text_of(page(dice, after.values())))
    for mark in {*before, *after}:
        quote = f"just run {mark}x"
        (old,), (new,) = (text.locate(0, [Finding("", quote)]) for text in (edit.old, edit.new))
        is_kept = mark in before and mark in after
        assert edit.forward(old) == (new if is_kept else None)
        assert edit.back(new) == (old if is_kept else None)


@pytest.mark.parametrize("seed", range(60))
def test_no_word_is_paired_twice_or_with_another(seed):
    dice = random.Random(seed)
    pieces = [*COMMON[: dice.randint(1, 10)], "\n", "\n\n", "."]
    old, new = (TokenList(" ".join(dice.choices(pieces, k=dice.randint(0, 300)))) for _ in range(2))
    pairs = align(old, new)
    assert len(set(pairs.values())) == len(pairs)
    assert all(old.words[before] == new.words[now] for before, now in pairs.items())


@pytest.mark.parametrize("seed", range(20))
def test_likeness_is_within_its_quick_bound(seed):
    dice = random.Random(seed)
    paragraphs = {f"p{n}": paragraph(dice, f"p{n}") for n in range(6)}
    old, new = page(dice, paragraphs.values()), page(dice, edited(dice, paragraphs).values())
    edit = Edit(text_of(old), text_of(new))
    assert 0 < edit.likeness <= edit.most_likeness < 1


@pytest.mark.parametrize("seed", range(20))
def test_a_copy_is_old_only_once(seed):
    dice = random.Random(seed)
    paragraphs = [paragraph(dice, f"p{n}") for n in range(5)]
    copied = paragraphs.copy()
    copied.insert(dice.randint(0, 5), paragraphs[2])
    edit = Edit(text_of(page(dice, paragraphs)), text_of(page(dice, copied)))
    assert sum(bool(edit.back(span)) for span in edit.new.occurrences("just run p2x")) == 1


def test_a_long_page_can_be_wrapped_again_and_edited_throughout():
    dice = random.Random(0)
    paragraphs = [paragraph(dice, f"p{n}") for n in range(1000)]
    new = "\n\n".join(textwrap.fill(f"Also {each}", 50) for each in paragraphs)
    edit = Edit(text_of("\n\n".join(paragraphs)), text_of(new))
    assert all(edit.back(span) for span in edit.new.occurrences("just run p999x"))
    assert edit.likeness > 0.9


@pytest.mark.parametrize(
    ("old", "new", "is_old"),
    [
        ("We simply run the tool here.", "You simply call the tool here.", True),
        ("simply old", "simply new", False),
        ("- one\n- simply\n- two", "- simply\n- one\n- two", True),
        ("First, simply install it.\n\nEnd.", "End.\n\nThen you simply leave.", False),
    ],
)
def test_a_word_needs_its_neighbours(old, new, is_old):
    edit = Edit(text_of(old), text_of(new))
    assert bool(edit.back(edit.new.occurrences("simply")[0])) == is_old


@pytest.mark.parametrize(
    ("old", "new", "is_same", "has_old_words"),
    [
        ("``OSError``", "`OSError`", True, True),
        (":exc:`OSError`", "{exc}`OSError`", True, True),
        (":py:class:`Path`", "{py:class}`Path`", True, True),
        ("`the site <http://a.example>`_", "[the site](http://a.example)", False, True),
        ("one, two", "one two", False, True),
        (":exc:`OSError`", "{class}`OSError`", False, False),
        ("one not two", "one two", False, False),
    ],
)
def test_another_markup(old, new, is_same, has_old_words):
    edit = Edit(*(text_of(f"The tool names {each} in its report.") for each in (old, new)))
    (span,) = edit.new.occurrences(f"names {new} in")
    assert (bool(edit.back(span)), edit.has_old_words(span)) == (is_same, has_old_words)


def test_a_part_has_one_heir_and_a_shared_line_makes_no_descendant():
    dice = random.Random(0)
    one, two, other = (paragraph(dice, mark) for mark in "abc")
    edit = Edit(
        text_of(f"{one}\n\n{two} {two}\n\n---"), text_of(one, f"{two} {two}", f"{other}\n---")
    )
    assert [each and each.is_heir for each in map(edit.ancestor, range(3))] == [False, True, None]
