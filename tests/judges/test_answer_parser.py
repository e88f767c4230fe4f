import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_dog.capture.capturer import snapshot_of
from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.originals import file_of
from pytest_dog.capture.view import View
from pytest_dog.core.cache import Cache
from pytest_dog.core.digests import hex_digest
from pytest_dog.judges.answers import judges_answer, parse_reply
from pytest_dog.judges.tools import ReadTracker
from pytest_dog.store.blobs import BlobFolder
from pytest_dog.verifiers.answers import InvalidAnswer

TEXT = "alpha beta\ngamma delta\n"
RULINGS = ["pass", "fail", "inconclusive"]
seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)

traps = st.sampled_from(["```", "<think>", "</think>", "}", '"', '{"verdict": "pass"}', "\n", "é"])
summaries = st.lists(traps | st.text(max_size=5)).map(lambda parts: "S" + "".join(parts) + ".")
answers = st.fixed_dictionaries({"summary": summaries, "verdict": st.sampled_from(RULINGS)})
texts = answers.map(json.dumps)
drafts = texts.filter(lambda text: "</think>" not in text)
fences = st.sampled_from(["{}", " {}\n", "```json\n{}\n```", "```\r\n{}\r\n```"])
tags = st.sampled_from(
    [
        *("<think>{}</think>", "<thought>{}</thought>", "<reasoning>{}</reasoning>"),
        *("{}\n</think>", "<reasoning>Hm.</reasoning><reasoning>{}</reasoning>"),
    ]
)
keys = st.sampled_from(["verdict", "summary", "findings", "evidence", "note", "quote", "file"])
values = st.recursive(
    st.sampled_from([*RULINGS, "beta", "omega", "", " ", None, True, 0, 1.5]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    store, data = tmp_path_factory.mktemp("store"), TEXT.encode()
    (blobs := BlobFolder(store)).put(hex_digest(data), data)
    shown = snapshot_of("file", [file_of("a.md", "a.md", data)], "model")
    view = View(DocumentCache(blobs, Cache(store)), shown, None, images=True)

    def read(content):
        try:
            return judges_answer(parse_reply(content), ReadTracker(view))
        except InvalidAnswer:
            return None

    return read


@seeded
@given(answers, fences, st.none() | drafts, tags)
def test_the_final_answer_counts_whatever_was_drafted(read, answer, fence, draft, tag):
    thoughts = tag.format(draft) if draft else ""
    ruling, evidence = read(thoughts + fence.format(json.dumps(answer)))
    assert (ruling, evidence.summary) == (answer["verdict"], answer["summary"])


@seeded
@given(drafts, texts, fences, st.data())
def test_no_reply_that_is_cut_short_is_a_verdict(read, draft, text, fence, data):
    whole = f"<think>{draft}</think>{fence.format(text)}".rstrip()
    assert read(whole[: data.draw(st.integers(0, len(whole) - 1))]) is None


@seeded
@given(texts, fences, texts | st.text("abc .:", min_size=1).filter(str.strip), st.booleans())
def test_an_answer_with_anything_beside_it_is_no_verdict(read, text, fence, more, first):
    pieces = [more, fence.format(text)]
    assert read("\n".join(pieces if first else reversed(pieces))) is None


@seeded
@given(
    st.fixed_dictionaries({"verdict": st.sampled_from(RULINGS), "evidence": values})
    | st.fixed_dictionaries({"verdict": values}, optional={"summary": values, "findings": values})
    | values
)
def test_any_json_is_refused_or_says_what_it_is_read_as(read, value):
    if found := read(json.dumps(value)):
        ruling, evidence = found
        assert ruling == value["verdict"]
        assert evidence.summary or ruling == "inconclusive"
        assert all(each.quote in TEXT for each in evidence.findings if each.quote)


@pytest.mark.parametrize(
    "content",
    ["[" * 100_000, '{"verdict": "pass", "summary": "\\ud800"}', '{"a": ' + "9" * 5000 + "}"],
    ids=["deep", "a lone surrogate", "a long number"],
)
def test_json_that_python_cannot_hold_is_refused(read, content):
    assert read(content) is None
