"""Where a fix lands in a text, also one that has changed since it was judged."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_dog.changes.fixes import Fixer, TextFile, Unfit
from pytest_dog.changes.lines import Lines
from pytest_dog.core.record import GoalRecord
from pytest_dog.core.verdict import Evidence, Finding


def fixed(judged, quote, fix, now=None, line=None):
    """With `line`, the finding is a script's."""
    finding = Finding("", quote, "a.md", line, fix=fix)
    evidence, script = Evidence("", (finding,)), line and "check"
    goal = GoalRecord(id="a", kind="leaf", state="failure", evidence=evidence, script=script)
    file = TextFile("a.md", (now or judged).encode())
    try:
        file.choose(Fixer(goal, file, Lines(judged), whole=True).replacement(finding))
    except Unfit:
        return None
    return file.fixed().decode()


@pytest.mark.parametrize(
    ("text", "quote", "fix", "expected"),
    [
        ("Adjust it, or just go.", "just", "simply", "Adjust it, or simply go."),
        ("It is unclear.", "un", "", "It is clear."),
        ("请简单地运行。", "简单地", "", "请运行。"),
        ("She said “no  way”.", '"no way"', "no", "She said no."),
        ("One\r\ntwo\nthree.\n", "two three", "2\n3", "One\r\n2\n3.\n"),
        ("You just go.", " just ", " simply ", "You simply go."),
        ("You just go.", " just ", " ", "You go."),
        ("You just go.", "just ", "", "You go."),
        ("Go, really.", ", really", "", "Go."),
        ("It is easy indeed.", "indeed", "", "It is easy."),
        ("  Well. Go.", "Well.", "", "  Go."),
        ("One.\nTwo.\nThree.\n", "Two.", "", "One.\nThree.\n"),
        ("One.\n\nTwo.\n\nThree.\n", "Two.", "", "One.\n\nThree.\n"),
        ("One.\nTwo.\n\nThree.\n", "Two.", "", "One.\n\nThree.\n"),
        ("One.\r\n\r\nTwo.\r\n", "Two.", "", "One.\r\n"),
        ("Two  spaces.", "Two  spaces", "Two spaces", "Two spaces."),
    ],
)
def test_in_the_text_that_was_judged(text, quote, fix, expected):
    assert fixed(text, quote, fix) == expected


@pytest.mark.parametrize(
    ("text", "fix", "fits"),
    [
        ('<img alt="Press Save">', '"Save"', False),
        ('<img alt="Press Save">', "Bob's", True),
        ("<img alt='Press Save'>", "Bob's", False),
        ("<img alt='Press Save'>", '"Save"', True),
        ('<img title="a > b"\n  alt = "x=1\nSave" />', '"Save"', False),
        ("<img alt=Save>", "Keep it", False),
        ("<img alt=Save src=a.png>", "", False),
        ("<img alt=Save>", "Keep", True),
        ('<p class="a">Save</p><p class="b">', 'Bob\'s "Save"', True),
        ('Set mode="Save" if a < b.', 'a" or "b', True),
    ],
)
def test_an_attribute_keeps_its_value_in_one_piece(text, fix, fits):
    assert fixed(text, "Save", fix) == (text.replace("Save", fix) if fits else None)


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ("New.\nA so b.\nC so d.\n", "New.\nA so b.\nC X d.\n"),
        ("C so d.\nA so b.\n", "C X d.\nA so b.\n"),
        ("A so b.\nChanged so d.\n", "A so b.\nChanged X d.\n"),
        ("A so b.\nC d.\n", None),
        ("C d.\nA so b.\n", None),
        ("A so b.\nC also d.\n", None),
        ("A so b.\nC so d.\nNew.\n", "A so b.\nC X d.\nNew.\n"),
        ("New.\nC so d.\nC so d.\n", None),
    ],
)
def test_after_an_edit_the_rest_of_the_line_tells_which_passage_is_meant(now, expected):
    assert fixed("A so b.\nC so d.\n", "so", "X", now, line=2) == expected


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ("New words. You just run it.", "New words. You run it."),
        ("You run it. It is just a script.", None),
        ("You run it.\nYou just wait.", None),
    ],
)
def test_a_short_passage_is_not_taken_for_the_same_words_written_since(now, expected):
    assert fixed("You just run it.", "just", "", now) == expected


@pytest.mark.parametrize(
    ("shown", "own", "quote", "fix", "expected"),
    [
        ("  a\n  b", "a\nb", "a\n  b", "a\n  \n  c\n    d", "a\n\nc\n  d"),
        ("  a\n  b", "a\r\nb", "  a\n  b\n", "  a\n  c\n", "a\r\nc"),
        ("  a\n  \tb", "a\n\tb", "a\n  \tb", "a\n  \tb2\n  c", "a\n\tb2\nc"),
        ("  a\n\n  b", "a\n\nb", "a\n\n  b", "a\n\n  c", "a\n\nc"),
        # The page takes indentation away.
        ("a\n  b", "\ta\n\t  b", "a\n  b", "c\n  d\ne", "\tc\n\t  d\n\te"),
        # The quote leaves the page's indentation out.
        ("  a\n    b", "a\n  b", "a\n  b", "a\n  c", "a\n  c"),
        ("  a\n  b", "a\nb", "a b", "c\nd", "c\nd"),
        ("    a", "  a", "a", "c", "  c"),
        # The two spaces may be the page's, or the fix's own.
        ("  a", "a", "a", "c\n  d", None),
        ("  a", "a", "a", "  c", None),
        ("> a", "a", "a", "c\n> d", None),
        ("    a", "  a", "a", "c\nd", None),
        ("  a\n  b", "a\nb", "a\n  b", "c\nd", None),
        ("  a\n    b\n  c", "a\n  b\nc", "a\nb\nc", "a\nb\nd", None),
        # The page shows the text as it is.
        ("  a", "  a", "a", "c\n  d", "  c\n  d"),
    ],
)
def test_included_text_keeps_its_own_indentation(shown, own, quote, fix, expected):
    assert fixed(shown, quote, fix, own) == expected


words = st.lists(st.sampled_from(["so", "also", "it", "é", "\n", "\r\n", "\n\n"]), max_size=8)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(words, words, st.sampled_from(["", "it", "so so", "so it", "it so", "So"]))
def test_a_fix_changes_only_its_passage_and_only_once(before, after, fix):
    head, tail = " ".join(before), " ".join(after)
    text = f"{head} so {tail}"
    once = fixed(text, "so", fix, line=head.count("\n") + 1)
    if once is not None:
        assert once.split() == f"{head} {fix} {tail}".split()
    if once and "so" not in (*before, *after):
        assert fixed(text, "so", fix, once, line=head.count("\n") + 1) is None
