"""Servers that drop part of a prompt without a word."""

import json
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from judge_server import JudgeServer, reply
from staging import FAIL, PASS, error_of, goal, judges, long_text, tokens

from pytest_dog.judges.api.truncation import TruncationCheck, is_short, least_tokens

READ = [("read_file", {"file": "context:big.md"})]


def counting(judge, context=10**6, ruling=PASS):
    """A server with one token for each word, the fewest there can be, and a limited context."""

    def respond(request):
        words = sum(len(str(message["content"]).split()) for message in request.messages)
        return reply(ruling, usage=tokens(min(words, context)))

    judge.respond = respond


@pytest.mark.parametrize("ruling", [PASS, FAIL], ids=["pass", "fail"])
@pytest.mark.parametrize(
    ("words", "context"), [(9000, 3000), (9000, 4096), (4000, 4096), (2000, 2050)]
)
def test_a_prompt_that_ollama_truncates_is_an_error(project, judge, words, context, ruling):
    project.write("a.md", "word " * words)
    goal(project)
    counting(judge, context, ruling)
    assert f"truncated it to {context:,} tokens" in error_of(project.run())
    counting(judge)
    assert project.run().goals["root"]["source"] == "judged"


def size(message):
    """Two tokens a word, as for code, so that the lower bound is far from the count."""
    words = str(message["content"]).split()
    return 2 * len(words) - words.count("yes") + len(message.get("reasoning", "").split()) + 4


def dropping(judge, context, *, keeps, reads, fingerprint="fp_ollama"):
    """It drops whole messages, the earliest first, but for the first `keeps` and the last."""

    def respond(request):
        messages = list(request.messages)
        while sum(map(size, messages)) > context and messages[keeps + 1 :]:
            del messages[keeps]
        usage = tokens(sum(map(size, messages)))
        is_done = sum(message["role"] == "tool" for message in request.messages) >= reads
        response = reply(PASS, usage=usage) if is_done else reply(calls=READ, usage=usage)
        response.body["system_fingerprint"] = fingerprint
        return response

    judge.respond = respond


@pytest.fixture
def lookups(project, judge):
    """A goal whose judge reads three times, and the count of its last request with all shown."""
    project.write("big.md", long_text(3))
    goal(project, context="big.md")
    dropping(judge, 10**6, keeps=1, reads=3)
    assert project.run("--dog-store=elsewhere").code == 0
    return sum(map(size, judge.requests[3].messages))


@pytest.mark.parametrize("missing", [1, 20, 2000, 9000])
@pytest.mark.parametrize("fingerprint", ["fp_ollama", None], ids=["Ollama", "behind a gateway"])
def test_ollama_dropping_the_instruction_is_an_error(project, judge, lookups, missing, fingerprint):
    dropping(judge, lookups - missing, keeps=1, reads=3, fingerprint=fingerprint)
    assert "truncated" in error_of(project.run())


def test_lm_studio_dropping_the_middle_is_an_error(project, judge, lookups):
    dropping(judge, lookups - 100, keeps=2, reads=3, fingerprint=None)
    assert "truncated" in error_of(project.run())


class LmStudio(JudgeServer):
    """With MLX, it keeps under half its context of a prompt that does not fit."""

    def __init__(self, context, *, counts_all=False, says=True):
        super().__init__()
        self.context, self.counts_all = context, counts_all
        listed = json.dumps({"data": [{"id": "m", "loaded_context_length": context}]}).encode()

        class Handler(self.RequestHandlerClass):
            def do_GET(self):
                data = listed if says and self.path == "/api/v0/models" else b"Not found"
                self.send_response(200 if data is listed else 404)
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

        self.RequestHandlerClass, self.respond = Handler, self.complete

    def complete(self, request):
        sent = sum(map(size, request.messages))
        counted = sent if self.counts_all or sent < self.context else (self.context - 92) // 2
        response = reply(PASS, usage=tokens(counted))
        response.body |= {"model": "m", "system_fingerprint": "m", "stats": {}}
        return response


@pytest.mark.parametrize(
    ("server", "code", "requests"),
    [
        ({"context": 8192}, 1, 2),
        ({"context": 8192, "says": False}, 1, 2),
        ({"context": 8192, "counts_all": True}, 1, 1),
        ({"context": 16384}, 0, 2),
        ({"context": 32768}, 0, 1),
    ],
)
def test_lm_studio_cutting_the_middle_is_an_error_however_it_counts(
    project, server, code, requests
):
    project.write("a.md", "word " * 4200)
    goal(project)
    with closing(LmStudio(**server)) as studio:
        judges(project, default={"model": "m", "base_url": studio.url})
        result = project.run()
    assert (result.code, len(studio.requests)) == (code, requests)
    assert ("truncated" in result.output) == bool(code)


def test_a_count_that_does_not_grow_is_probed_even_where_requests_cost_money():
    """A slighter doubt is probed only on the user's own server, which all of these tests have."""
    check = TruncationCheck("The rules.", ["word " * 300])
    assert check.doubt(900, 0, 10, is_ollama=False) is None
    check.add("line " * 100)
    assert check.doubt(890, 0, 10, is_ollama=False) == "likely"


def test_a_conversation_that_fits_is_probed_once_at_most(project, judge, lookups):
    dropping(judge, lookups + 100, keeps=1, reads=3)
    result = project.run()
    assert result.code == 0
    assert result.graph["usage"]["requests"] <= 5


def test_a_server_that_estimates_its_count_from_bytes_passes_the_probe(project, judge, lookups):
    def respond(request):
        usage = tokens(len(str(request.messages)) // 4)
        is_done = any(message["role"] == "tool" for message in request.messages)
        response = reply(PASS, usage=usage) if is_done else reply(calls=READ, usage=usage)
        response.body["system_fingerprint"] = None
        return response

    judge.respond = respond
    result = project.run()
    assert (result.code, result.graph["usage"]["requests"]) == (0, 3)


def test_a_count_may_fall_when_old_reasoning_is_stripped(project, judge):
    project.write("a.md", "word " * 400)
    goal(project)

    def respond(request):
        *earlier, last = request.messages
        if last["role"] == "user":
            earlier = [message | {"reasoning": ""} for message in earlier]
        usage = tokens(sum(map(size, [*earlier, last])), 900)
        return {
            2: reply(calls=[("submit_verdict", {})], usage=usage, reasoning="Hm. " * 900),
            4: reply("Hm.", usage=usage),
        }.get(len(request.messages), reply(PASS, usage=usage))

    judge.respond = respond
    result = project.run()
    assert (result.code, len(judge.requests)) == (0, 4)


def test_a_prompt_that_has_a_round_count_by_chance_is_judged(project, judge):
    goal(project)
    judge.script(reply(PASS, usage=tokens(1024)), reply(FAIL, usage=tokens(1056)))
    assert project.run().code == 0


def test_ollama_cutting_a_prompt_to_an_odd_context_is_an_error(project, judge):
    project.write("a.md", "word " * 9000)
    goal(project)
    cut = reply(PASS, usage=tokens(10_000))
    cut.body["system_fingerprint"] = "fp_ollama"
    judge.script(cut)
    assert "truncated it to 10,000" in error_of(project.run())


@pytest.mark.parametrize(
    "usage",
    [tokens(0), tokens(30), tokens(400, cached=9000)],
    ids=["no count", "only what was not cached", "cached tokens apart"],
)
def test_a_server_that_counts_otherwise_is_believed(project, judge, usage):
    project.write("a.md", "word " * 9000)
    goal(project)
    judge.script(reply(PASS, usage=usage))
    assert project.run().code == 0


def test_the_check_can_be_turned_off_but_its_verdicts_are_kept_apart(project, judge):
    project.write("a.md", "word " * 9000)
    goal(project)
    counting(judge, 3000)
    judges(project, default={"check_truncation": False})
    assert project.run().code == 0
    judges(project)
    assert "truncated" in error_of(project.run())


@pytest.mark.parametrize("text", [" " * 9000, "-" * 9000, "| --- " * 900, "_" * 9000, "}\n" * 900])
def test_text_that_packs_into_few_tokens_adds_nothing_to_the_bound(text):
    assert least_tokens(text) == 0


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.sampled_from(["a", "é", "語", "x" * 70, " ", "\n", "\xa0", "-", "_"]), max_size=9)
)
def test_the_quick_bound_never_hides_a_short_count(pieces):
    texts = ["".join(pieces) * 500, "word " * 400]
    least = sum(map(least_tokens, texts))
    assert (is_short(least - 1, texts), is_short(least, texts)) == (True, False)
