from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_dog.capture.words import WordIndex

texts = st.text("abAB_ .ſé", max_size=12)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(texts, max_size=6), st.data())
def test_no_text_that_holds_a_passage_is_left_out(added, data):
    index = WordIndex()
    for number, text in enumerate(added):
        index.add(number, text)
        passage = text[data.draw(st.slices(len(text)).map(lambda s: slice(s.start, s.stop)))]
        found = index.candidates([passage.swapcase()], most=10)
        holders = {n for n in range(number + 1) if passage.casefold() in added[n].casefold()}
        assert found is None or holders <= set(found)


def test_only_texts_with_every_word_of_an_alternative_are_candidates():
    index = WordIndex()
    for text in ("MAX_PORT = 80", "the port of call", "a timeout", "port timeout"):
        index.add(text, text)
    assert index.candidates(["x_por"], most=4) == ["MAX_PORT = 80"]
    assert sorted(index.candidates(["timeout, port", "call"], most=4)) == [
        "port timeout",
        "the port of call",
    ]
    assert index.candidates(["port"], most=2) is None
    assert index.candidates(["= 8"], most=4) is None
