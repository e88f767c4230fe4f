"""Anthropic's own API."""

import json
import sys

import pytest
from judge_server import Response, failure
from sdk_types import assert_conforms
from staging import FAIL, PASS, error_of, goal, goals, judges, picture

anthropic = pytest.importorskip("anthropic")

THINKING = {"type": "thinking", "thinking": PASS, "signature": "c2ln"}
MARK = {"type": "ephemeral"}


def message(*content, stop=None, **more):
    has_call = any(block["type"] == "tool_use" for block in content)
    body = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": list(content),
        "stop_reason": stop or ("tool_use" if has_call else "end_turn"),
        "usage": {"input_tokens": 100, "output_tokens": 10},
        **more,
    }
    anthropic.types.Message.model_validate(body)
    return Response(body)


def text(words):
    return {"type": "text", "text": words}


def use(arguments, name="submit_verdict", id="toolu_1"):
    return {"type": "tool_use", "id": id, "name": name, "input": json.loads(arguments)}


@pytest.fixture
def claude(project, make_server, monkeypatch):
    server = make_server()
    server.script(message(use(PASS)))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url.removesuffix("/v1"))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-made-up")
    monkeypatch.delenv("ANTHROPIC_CUSTOM_HEADERS", raising=False)
    goal(project)
    table(project)
    return server


def table(project, **more):
    judges(project, default={"model": "m", "api": "anthropic", **more})


READABLE = {
    "a call": [message(THINKING, text(PASS), use(FAIL))],
    "text": [message(THINKING, text(FAIL))],
    "after nothing": [message(), message(text(" ")), message(text(FAIL))],
    "after an overload": [failure(529, "Overloaded", type="overloaded_error"), message(use(FAIL))],
}
UNUSABLE = {
    "cut off (max_tokens)": message(use(PASS), stop="max_tokens"),
    "more room": message(text(PASS), stop="model_context_window_exceeded"),
    "refused: Not this": message(
        use(PASS), stop="refusal", stop_details={"type": "refusal", "explanation": "Not this."}
    ),
    "'each'": failure(400, "prompt is too long: 250000 tokens > 200000 maximum"),
    "Check the key in ANTHROPIC_API_KEY": failure(401, type="authentication_error"),
    "the address of Anthropic's API": Response({"choices": []}),
}


@pytest.mark.parametrize("name", READABLE)
def test_a_message_is_read_rightly(project, claude, name):
    claude.script(*READABLE[name])
    assert project.run().goals["root"]["verdict"] == "fail"
    blocks = [block for each in claude.requests[-1].messages for block in each["content"]]
    assert all(block["text"].strip() for block in blocks)


@pytest.mark.parametrize("words", UNUSABLE)
def test_an_unusable_message_is_an_error(project, claude, words):
    claude.script(UNUSABLE[words])
    assert words in error_of(project.run())


def test_a_conversation_is_what_the_sdk_describes(project, claude):
    pytest.importorskip("PIL")
    for number in range(9):
        picture(project, f"{number}.png")
    goal(project, target=["a.md", "*.png"], sample=True)
    calls = [use(f'{{"file": "{n}.png"}}', "view_picture", f"toolu_{n}") for n in (0, 1)]
    claude.script(message(THINKING, *calls), message(use("{}")), message(use(PASS)))
    assert project.run("-W", "error").code == 0
    request = claude.requests[-1]
    assert request.path == "/v1/messages" and request.headers["anthropic-version"]
    assert request.headers["content-type"] == "application/json"
    params = anthropic.types.message_create_params.MessageCreateParamsNonStreaming
    assert_conforms(request.body, params)
    _, said, results, _, repair = request.messages
    assert said == {"role": "assistant", "content": [THINKING, *calls]}
    kinds = [block["type"] for block in results["content"]]
    assert (kinds[:2], kinds.count("image")) == (["tool_result"] * 2, 2)
    assert repair["content"][-1]["cache_control"] == MARK
    assert json.dumps(request.body).count("cache_control") == 2


def test_goals_on_one_object_share_all_up_to_the_mark(project, claude):
    goals(project, 2)
    assert project.run().code == 0
    one, two = (request.body for request in claude.requests)
    for body in (one, two):
        shared, task = body["messages"][0]["content"]
        assert shared["cache_control"] == MARK and "The first claim" in shared["text"]
        assert "Rule" in task.pop("text")
    assert one == two


def test_reading_and_writing_the_cache_have_their_prices(project, claude):
    table(project, prices={"input": 4, "cached": 0.4, "output": 20})
    cache = {"cache_read_input_tokens": 5000, "cache_creation_input_tokens": 2000}
    claude.script(message(use(PASS), usage={"input_tokens": 100, "output_tokens": 10, **cache}))
    used = project.run().graph["usage"]
    assert (used["inputTokens"], used["cachedTokens"]) == (7100, 5000)
    assert used["cost"] == pytest.approx((100 * 4 + 2000 * 5 + 5000 * 0.4 + 10 * 20) / 1e6)


def test_a_user_can_set_the_limit_and_add_fields(project, claude):
    table(project, body={"max_tokens": 4096, "thinking": {"type": "adaptive"}})
    project.run()
    body = claude.requests[0].body
    assert (body["max_tokens"], body["thinking"]) == (4096, {"type": "adaptive"})


def test_a_streamed_message(project, claude):
    def events(arguments):
        yield {"type": "message_start", "message": message().body | {"stop_reason": None}}
        thinking = THINKING | {"thinking": "", "signature": ""}
        for index, block in enumerate([thinking, use("{}")]):
            yield {"type": "content_block_start", "index": index, "content_block": block}
        for index, delta in [
            (0, {"type": "thinking_delta", "thinking": PASS}),
            (0, {"type": "signature_delta", "signature": "c2ln"}),
            *((1, {"type": "input_json_delta", "partial_json": each}) for each in arguments),
        ]:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        ending = {"delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 50}}
        yield {"type": "message_delta", **ending}
        yield {"type": "message_stop"}

    early = list(events(PASS))[:-1]
    claude.script(failure(504), *map(Response, (iter(early), events(""), events(FAIL))))
    record = project.run().goals["root"]
    assert (record["verdict"], record["usage"]["outputTokens"]) == ("fail", 100)
    assert claude.requests[-1].messages[1]["content"] == [THINKING, use("{}")]


def test_each_vendors_variables_go_only_to_its_own_address(
    project, claude, judge, make_server, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up-openai")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-OpenAI: made-up-openai")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Gateway: made-up-gateway")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "made-up-token")
    other = make_server()
    other.script(message(use(PASS)))
    own = {"model": "m", "api": "anthropic"}
    judges(project, own=own, other=own | {"base_url": other.url})
    project.code(
        "dog_scripts/environment.py",
        """
        import json, os
        print(json.dumps({"verdict": "fail" if "made-up" in str(os.environ) else "pass",
                          "evidence": "Looked."}))
        """,
    )
    children = {name: {"instruction": "Fine.", "judge": name} for name in ("own", "other")}
    children |= {"default": "Fine.", "script": {"script": "environment"}}
    project.graph(json.dumps({"target": "a.md", "all": children}))
    assert project.run().code == 0
    assert [
        {value for value in server.requests[0].headers.values() if "made-up" in value}
        for server in (claude, other, judge)
    ] == [
        {"Bearer sk-ant-made-up", "made-up-gateway"},
        set(),
        {"Bearer sk-made-up-openai", "made-up-openai"},
    ]
    assert other.requests[0].path == "/v1/messages"


def test_no_secret_header_is_logged(project, claude, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Gateway: made-up-gateway")
    monkeypatch.setenv("PROXY_KEY", "made-up-proxy")
    table(project, headers_env={"X-Proxy": "PROXY_KEY"})
    result = project.run("--log-cli-level=DEBUG")
    assert result.code == 0 and "/v1/messages" in result.output
    assert "made-up" not in result.output


def test_a_redirect_is_not_followed(project, claude, make_server):
    elsewhere = make_server()
    claude.script(Response({}, 307, {"Location": f"{elsewhere.url}/messages"}))
    assert "307" in error_of(project.run())
    assert not elsewhere.requests


def test_without_the_extra_it_says_what_to_install(project, claude, monkeypatch):
    monkeypatch.setitem(sys.modules, "anthropic", None)
    assert "pytest-dog[anthropic]" in error_of(project.run())
