"""Gateways that drop a connection which is idle while a model thinks."""

import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from judge_server import DROP, Response, failure, verdict
from openai.types.chat import ChatCompletionChunk
from staging import FAIL, PASS, error_of, goal, goals, judges, response, said, tokens

from pytest_dog.judges.api import endpoint
from pytest_dog.judges.api.streams import assembled


def chunk(finish=None, **delta):
    about = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return about | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def chunks(arguments, size=5):
    call = {"index": 0, "id": "call_0", "type": "function", "function": {"name": "submit_verdict"}}
    signed = call | {"extra_content": {"google": {"thought_signature": "c2ln"}}}
    pieces = (arguments[at : at + size] for at in range(0, len(arguments), size))
    return [
        chunk(role="assistant", reasoning_content="Let me "),
        chunk(role="assistant", reasoning_content="think.", content=None),
        chunk(tool_calls=[signed]),
        *(chunk(tool_calls=[{"index": 0, "function": {"arguments": each}}]) for each in pieces),
        chunk("tool_calls"),
        chunk() | {"choices": [], "usage": tokens(100) | {"total_tokens": 110}},
    ]


def streamed(events):
    return Response(iter([*events, "[DONE]"]))


@pytest.mark.parametrize("ending", [DROP, failure(504), Response(b"<h1>Timeout</h1>", 524)])
def test_after_an_idle_connection_is_dropped_replies_are_streamed(
    project, judge, monkeypatch, ending
):
    monkeypatch.setattr(endpoint, "_IDLE_SECONDS", 0.1)
    for each in chunks(PASS):
        ChatCompletionChunk.model_validate(each)
    goals(project, 2)
    judge.respond = lambda request: (
        streamed(chunks(PASS)) if request.body.get("stream") else time.sleep(0.15) or ending
    )
    result = project.run("--dog-concurrency=1")
    assert (result.code, result.graph["usage"]["inputTokens"]) == (0, 200)
    assert [request.body.get("stream") for request in judge.requests] == [None, True, True]
    assert judge.requests[1].body["stream_options"] == {"include_usage": True}


def test_a_quick_drop_changes_nothing(project, judge):
    goal(project)
    judge.script(DROP, verdict("pass"))
    assert project.run().code == 0
    assert "stream" not in judge.requests[1].body


def test_a_server_that_will_not_stream_is_asked_as_before(project, judge):
    goal(project)
    unverified = failure(400, "Your organization must be verified to stream.", param="stream")
    judge.script(failure(504), unverified, verdict("pass"))
    assert project.run().code == 0
    assert [request.body.get("stream") for request in judge.requests] == [None, True, None]


@pytest.fixture
def streaming(project):
    goal(project)
    judges(project, default={"body": {"stream": True}})


def test_a_streamed_message_goes_back_whole(project, judge, streaming):
    judge.script(streamed(chunks("{}")), streamed(chunks(PASS)))
    assert project.run().code == 0
    call = {
        "id": "call_0",
        "type": "function",
        "function": {"name": "submit_verdict", "arguments": "{}"},
        "extra_content": {"google": {"thought_signature": "c2ln"}},
    }
    message = {"role": "assistant", "reasoning_content": "Let me think.", "tool_calls": [call]}
    assert judge.requests[1].messages[2] == message


@pytest.mark.parametrize("last", [[], [{"error": {"code": 502, "message": "Gone."}}]], ids=str)
def test_a_stream_that_stops_early_is_no_verdict(project, judge, streaming, last):
    judge.script(streamed(chunks(PASS)[:-2] + last), streamed(chunks(FAIL)))
    assert project.run().goals["root"]["verdict"] == "fail"


@pytest.mark.parametrize("event", ["[1]", "{", {"choices": [7]}, {"choices": [{"delta": [1]}]}])
def test_a_malformed_stream_is_an_error(project, judge, streaming, event):
    judge.script(streamed([event]))
    assert "cannot be used" in error_of(project.run())


def test_a_key_that_comes_back_in_pieces_is_not_shown(project, judge, streaming, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up-key")
    judge.script(streamed(chunks(FAIL.replace("Poor.", "sk-made-up-key"))))
    assert project.run().goals["root"]["evidence"]["summary"] == "[key]"


def test_a_streamed_response(project, judge):
    goal(project)
    judges(project, default={"api": "responses", "body": {"stream": True}})
    draft = {"type": "response.created", "response": response(said(PASS)).body}
    last = {"type": "response.completed", "response": response(said(FAIL)).body}
    judge.script(streamed([draft]), streamed([draft, last]))
    assert project.run().goals["root"]["verdict"] == "fail"


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.text(min_size=1), st.integers(1, 9), st.sampled_from(["\n", "\r\n"]))
def test_any_text_in_any_pieces_is_put_together(text, size, end):
    events = (json.dumps(each, ensure_ascii=False) for each in chunks(text, size))
    whole = json.loads(assembled("".join(f"data: {each}{end}{end}" for each in events).encode()))
    assert whole["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] == text
