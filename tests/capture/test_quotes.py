import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from judge_server import verdict

from pytest_dog.capture.quotes import Searchable, possible_holders, squeeze

seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)
pieces = st.sampled_from(
    ["a", "f", "i", "ﬁ", " ", "\n", "\xad", "\u200b", "é", "e\u0301", "“", "語"]
)
texts = st.lists(pieces, max_size=8).map("".join)


@pytest.mark.parametrize(
    ("text", "quote", "passages"),
    [
        ("One two\n  three. Two three.", "two three", ["two\n  three"]),
        ("aa aa", " aa ", ["aa", "aa"]),
        ("Re\xadplace the seal.", "Replace the", ["Re\xadplace the"]),
        ("Clean the ﬁlter\u200b.", "the filter", ["the ﬁlter"]),
        ("Clean the filter.", "the ﬁlter", ["the filter"]),
        ("A “cafe\u0301”, e\u2011mail…", '"café", e-mail...', ["“cafe\u0301”, e\u2011mail…"]),
        ("Un cafe\u0301 noir", "café", ["cafe\u0301"]),
        ("Replace, Re\xadplace", "Re\xadplace", ["Re\xadplace"]),
        ("a\u200bb", "\u200b", ["\u200b"]),
        ("a replace-\nment, well-known", "replacement, well-known", ["replace-\nment, well-known"]),
        ("an e-mail", "email", []),
        ("ﬁlter", "ilter", []),
        ("10⁶ cafés", "106", []),
        ("cafe\u0301", "cafe", []),
        ("a b", " ", []),
        ("語" * 15 + "e\u0301文", "é文", ["e\u0301文"]),
        ("語" * 15 + "\u1100\u1161\u11a8", "각", ["\u1100\u1161\u11a8"]),
        ("中文" * 20, "文中文中", ["文中文中"] * 9),
    ],
)
def test_the_passages_that_a_quote_means(text, quote, passages):
    assert [text[start:end] for start, end in Searchable(text).spans_of(quote)] == passages


@seeded
@given(texts, texts.filter(str.strip), texts)
def test_a_passage_is_found_where_it_is(before, passage, after):
    text = f"{before}<{passage}>{after}"
    assert Searchable(text).spans_of(f"<{passage}>") == [(len(before), len(text) - len(after))]
    assert list(Searchable(text).lines_of(f"<{passage}>")) == [before.count("\n") + 1]


@seeded
@given(texts.filter(str.strip))
def test_a_waivers_quote_still_matches_in_every_spelling_that_it_did(quote):
    respelled = " ".join(unicodedata.normalize("NFD", quote).replace("“", '"').split())
    assert squeeze(respelled) == squeeze(quote) != ""


def test_a_judge_may_quote_across_a_soft_hyphen_and_a_ligature(project, judge):
    project.write("a.md", "# Care\n\nRe\xadplace the ﬁlter.\n")
    project.graph("{target: a.md, instruction: It is clear.}")
    judge.script(verdict("fail", "No.", [{"note": "Which?", "quote": "Replace the filter"}]))
    assert project.run().goals["root"]["evidence"]["findings"][0]["line"] == 3


@seeded
@given(texts, st.lists(texts | st.just("a-\nf"), min_size=3, max_size=3).map("".join), texts)
def test_no_text_that_has_a_quote_is_sifted_out(before, quote, after):
    text = before + quote + after
    for each in (quote, squeeze(quote), squeeze(quote).replace("-", "")):
        if Searchable(text).spans_of(each):
            assert possible_holders([each], {"page": text}) == {each: ["page"]}


def test_texts_without_a_quote_are_sifted_out():
    pages = {f"p{n}": f"Step {n} comes\nnext." for n in range(10, 50)}
    found = possible_holders(["Step 23 comes next", "unheard of"], pages)
    assert found == {"Step 23 comes next": ["p23"], "unheard of": []}
