"""The Responses API."""

import pytest
from judge_server import failure
from openai.types.responses import Response
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from sdk_types import assert_conforms
from staging import FAIL, PASS, called, error_of, goal, goals, judges, picture, response, said

from pytest_dog.config.judges import JudgeSettings
from pytest_dog.config.settings import Settings
from pytest_dog.judges.registry import Judges

DRAFT = [{"type": "summary_text", "text": PASS}]
REASONING = {"type": "reasoning", "id": "rs_1", "summary": DRAFT, "encrypted_content": "gAAA"}


def failed(code):
    return response(status="failed", error={"code": code, "message": "It went wrong."})


def incomplete(reason):
    return response(said(PASS), status="incomplete", incomplete_details={"reason": reason})


READABLE = {
    "a call": [response(REASONING, called("submit_verdict", FAIL))],
    "text": [response(REASONING, said(FAIL))],
    "after commentary": [response(said(PASS, phase="commentary"), said(FAIL))],
    "after a repair": [response(said("Hm.")), response(said(FAIL))],
    "after a server's error": [failed("server_error"), response(said(FAIL))],
    "after throttling": [failed("rate_limit_exceeded"), response(said(FAIL))],
}
UNUSABLE = {
    "max_output_tokens": incomplete("max_output_tokens"),
    "content_filter": incomplete("content_filter"),
    "in_progress": response(said(PASS), status="in_progress"),
    "incomplete": response(called("submit_verdict", PASS, status="incomplete")),
    "I cannot": response(said(refusal="I cannot."), called("submit_verdict", PASS)),
    "It went wrong": failed("invalid_prompt"),
    "no usable answer": response(REASONING, said(PASS, phase="commentary")),
    "truncated": response(said(PASS), sent=3000),
}


@pytest.fixture(autouse=True)
def _responses(project):
    goal(project)
    judges(project, default={"api": "responses"})


@pytest.mark.parametrize("name", READABLE)
def test_a_response_is_read_rightly(project, judge, name):
    for each in READABLE[name]:
        Response.model_validate(each.body)
    judge.script(*READABLE[name])
    assert project.run().goals["root"]["verdict"] == "fail"


def test_broken_arguments_do_not_go_back(project, judge):
    judge.script(response(called("submit_verdict", PASS[:-3])), response(said(FAIL)))
    assert project.run().goals["root"]["verdict"] == "fail"
    assert judge.requests[1].body["input"][2] == called("submit_verdict", "{}")


@pytest.mark.parametrize("words", UNUSABLE)
def test_an_unusable_response_is_an_error_and_is_not_kept(project, judge, words):
    Response.model_validate(UNUSABLE[words].body)
    project.write("a.md", "word " * 9000)
    judge.script(UNUSABLE[words])
    assert words in error_of(project.run())
    judge.script(response(said(PASS)))
    assert project.run().goals["root"]["source"] == "judged"


def test_the_tool_loop_is_stateless_and_what_the_sdk_describes(project, judge):
    pytest.importorskip("PIL")
    picture(project)
    goal(project, target=["a.md", "a.png"])
    viewing = called("view_picture", '{"file": "a.png"}')
    judge.script(response(REASONING, viewing), response(called("submit_verdict", PASS)))
    result = project.run()
    usage = {"requests": 2, "inputTokens": 200, "cachedTokens": 80, "outputTokens": 20}
    assert result.code == 0
    assert usage.items() <= result.graph["usage"].items()
    request = judge.requests[-1]
    assert (request.path, request.body["store"]) == ("/v1/responses", False)
    assert request.body.keys() == {"model", "input", "store", "tools", "include"}
    assert_conforms(request.body, ResponseCreateParamsNonStreaming)
    *_, reasoning, call, output, shown = request.body["input"]
    assert (reasoning, call, output["call_id"]) == (REASONING, viewing, "call_1")
    assert shown["content"][-1]["image_url"].startswith("data:image/")


def test_cache_options_put_a_breakpoint_after_what_goals_share(project, judge):
    goals(project, 2)
    judge.script(response(said(PASS)))
    project.run()
    assert "prompt_cache_breakpoint" not in str(judge.requests[0].body)

    options = {"prompt_cache_options": {"mode": "explicit"}}
    judges(project, default={"api": "responses", "body": options})
    project.run()
    one, two = (request.body["input"][1]["content"] for request in judge.requests[2:])
    assert one[0] == two[0]
    assert one[0]["prompt_cache_breakpoint"] == {"mode": "explicit"}
    assert_conforms(judge.requests[-1].body, ResponseCreateParamsNonStreaming)


@pytest.mark.parametrize("encrypts", [True, False], ids=["reasoning model", "other model"])
def test_azure_is_sent_no_reasoning_that_it_would_have_to_look_up(project, judge, encrypts):
    def respond(request):
        is_asked = "reasoning.encrypted_content" in request.body.get("include", ())
        if is_asked and not encrypts:
            words = "Encrypted content is not supported with this model."
            return failure(400, words, param="include")
        earlier = request.body["input"][2:]
        if any("id" in item for item in earlier) and not earlier[0].get("encrypted_content"):
            return failure(400, "Item with id 'rs_1' not found. Items are not persisted.")
        reasoning = REASONING | ({} if is_asked else {"encrypted_content": None})
        return response(reasoning, called("submit_verdict", PASS if earlier else "{}"))

    judge.respond = respond
    assert project.run().code == 0
    assert (REASONING in judge.requests[-1].body["input"]) == encrypts


def test_it_too_does_without_tools(project, judge):
    judge.script(failure(400, "This model does not support tools."), response(said(PASS)))
    assert project.run().code == 0
    assert "tools" not in judge.requests[1].body


@pytest.mark.parametrize(
    ("url", "api"),
    [
        ("", "responses"),
        ("https://eu.api.openai.com/v1", "responses"),
        ("https://Team.openai.azure.com/openai/v1/", "responses"),
        ("https://team.services.ai.azure.com/openai/v1/", "responses"),
        ("https://api.openai.com.example/v1", "chat"),
        ("https://gateway.example/api.openai.com/v1", "chat"),
        ("http://localhost/v1", "chat"),
    ],
)
def test_the_default_is_responses_for_openais_and_azures_own_hosts_only(url, api):
    """Describing a judge contacts nothing."""
    settings = Settings(model="m", judges={"old": JudgeSettings("m", api="chat")})
    described = Judges(settings, {}, {"OPENAI_BASE_URL": url})
    assert described.get(None).settings.api == api
    assert described.get("old").settings.api == "chat"
