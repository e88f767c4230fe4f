"""What each common server needs over Chat Completions. See docs/reference/servers.md."""

import json

import pytest
from judge_server import Response, failure, reply, verdict
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from sdk_types import assert_conforms
from staging import (
    FAIL,
    PASS,
    error_of,
    goal,
    goals,
    judges,
    long_text,
    picture,
    response,
    said,
)

from pytest_dog.config.judges import JudgeSettings
from pytest_dog.config.settings import Settings
from pytest_dog.judges.registry import Judges

READ = [("read_file", {"file": "a.md"})]
OVER_A_MINUTES_TOKENS = (
    "Request too large for m on tokens per min (TPM): Limit 30000, Requested 31538."
)
MALFORMED = {
    "Gemini": reply(finish="function_call_filter: MALFORMED_FUNCTION_CALL"),
    "Vertex": Response({"choices": [{"finish_reason": "malformed_function_call"}]}),
    "Vertex's refusal": reply(finish="unexpected_tool_call", refusal="An undeclared function."),
    "Groq": failure(
        400,
        "Failed to call a function. Please adjust your prompt.",
        code="tool_use_failed",
        failed_generation="<function=submit_verdict>The prompt is too long",
    ),
    "Ollama": failure(500, "error parsing tool call: raw='{', err=unexpected end of JSON input"),
}
NO_TOOLS = {
    "vLLM": Response(
        {
            "object": "error",
            "message": '"auto" tool choice requires --enable-auto-tool-choice to be set',
            "code": 400,
        },
        400,
    ),
    "Ollama": failure(400, "library/gemma does not support tools"),
    "llama.cpp": failure(500, "tools param requires --jinja flag"),
    "OpenRouter": failure(404, "No endpoints found that support tool use."),
}


def test_requests_are_what_the_sdk_describes(project, judge):
    pytest.importorskip("PIL")
    picture(project)
    goal(project, target=["a.md", "a.png"])
    viewing = reply(calls=[*READ, ("view_picture", {"file": "a.png"})])
    ChatCompletion.model_validate(
        {"id": "c", "created": 1, "model": "m"} | viewing.body | {"usage": None}
    )
    judge.script(viewing, reply("Hm."), verdict("pass"))
    assert project.run().code == 0
    assert judge.requests[-1].path == "/v1/chat/completions"
    assert_conforms(judge.requests[-1].body, CompletionCreateParamsNonStreaming)


def test_nothing_is_sent_that_some_server_refuses(project, judge):
    """Anthropic's layer and DeepSeek refuse a forced tool, and vLLM a format beside tools."""
    goal(project)
    judge.script(reply("Hm."), verdict("pass"))
    project.run()
    body = judge.requests[-1].body
    assert body.keys() == {"model", "messages", "tools"}
    assert all("strict" not in tool["function"] for tool in body["tools"])
    assert [each["role"] for each in body["messages"]] == ["system", "user", "assistant", "user"]


def test_a_user_can_add_fields_and_headers(project, judge):
    goal(project)
    judges(project, default={"body": {"temperature": 0}, "headers": {"X-Title": "Docs"}})
    project.run()
    (request,) = judge.requests
    assert (request.body["temperature"], request.headers["x-title"]) == (0, "Docs")


def test_geminis_signature_and_deepseeks_reasoning_go_back_unchanged(project, judge):
    goal(project)
    thinking = reply(calls=READ, reasoning_content="Let me look.")
    message = thinking.body["choices"][0]["message"]
    message["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "c2ln/+=="}}
    judge.script(thinking, verdict("pass"))
    assert project.run().code == 0
    assert judge.requests[1].messages[2] == message


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        (failure(400, "The prompt was filtered.", code="content_filter"), "content filter"),
        (reply(PASS, finish="content_filter"), "cut off (content_filter)"),
        (failure(403, "No.", metadata={"reasons": ["x"], "flagged_input": "y"}), "content filter"),
        (reply(PASS, finish="error"), "cut off (error)"),
        (failure(400, "It exceeds the available context size"), "'each'"),
        (failure(429, OVER_A_MINUTES_TOKENS, code="rate_limit_exceeded"), "Requested 31538"),
        (failure(413, OVER_A_MINUTES_TOKENS, code="rate_limit_exceeded"), "'each'"),
        (Response({"error": "Context size has been exceeded."}), "'each'"),
        (failure(404, "No endpoints found that support image input"), "images = false"),
        (failure(400, "m is not a multimodal model"), "images = false"),
        (failure(500, "image input is not supported - hint: mmproj"), "images = false"),
        (failure(400, "unknown variant `image_url`, expected `text`"), "images = false"),
        (failure(500, "this model is missing data required for image input"), "images = false"),
        (failure(400, "Provider returned error", metadata={"raw": "Bad role"}), "Bad role"),
        (Response({"choices": [{"message": None, "finish_reason": "length"}]}), "cut off (length)"),
    ],
    ids=[
        *("Azure's prompt", "Azure's output", "OpenRouter's 403", "OpenRouter's 200", "llama.cpp"),
        *("OpenAI's 429", "Groq's 413", "LM Studio's 200", "OpenRouter's pictures"),
        *("vLLM's pictures", "llama.cpp's pictures", "DeepSeek's pictures", "Ollama's pictures"),
        *("OpenRouter's provider", "Vertex with no message"),
    ],
)
def test_an_error_about_one_object_leaves_the_others_judged(project, judge, sent, words):
    goals(project, 2)
    judge.script(sent, verdict("pass"))
    result = project.run("--dog-concurrency=1")
    assert words in error_of(result, "g0")
    assert result.states["g1"] == "success"


@pytest.mark.parametrize("code", [502, 429, "500"])
@pytest.mark.parametrize("place", ["body", "choice"])
def test_openrouters_errors_inside_a_200_are_retried(project, judge, place, code):
    goal(project)
    broken = reply(PASS)
    holder = broken.body if place == "body" else broken.body["choices"][0]
    holder["error"] = {"code": code, "message": "The provider went away."}
    judge.script(broken, verdict("fail"))
    assert project.run().goals["root"]["verdict"] == "fail"


@pytest.mark.parametrize("server", NO_TOOLS)
def test_a_server_that_refuses_tools_still_judges_small_objects(project, judge, server):
    goals(project, 3)
    judge.respond = lambda request: NO_TOOLS[server] if "tools" in request.body else reply(PASS)
    assert project.run("--dog-concurrency=1").code == 0
    assert ["tools" in request.body for request in judge.requests] == [True, False, False, False]
    assert "submit_verdict" not in str(judge.requests[-1].body)

    project.write("guide.md", long_text(3))
    goals(project, 3, context="guide.md")
    assert "no tools to read it with" in error_of(project.run(), "g0")


def test_an_error_that_only_mentions_tools_does_not_turn_them_off(project, judge):
    goals(project, 2)
    too_long = failure(400, "You requested 9000 tokens (8700 of text input, 300 of tool input).")
    judge.script(too_long, too_long, verdict("pass"))
    assert "9000 tokens" in error_of(project.run("--dog-concurrency=1"), "g0")
    assert "tools" in judge.requests[-1].body


def test_tools_that_the_user_added_are_not_sent_again_and_again(project, judge):
    goal(project)
    project.write("dog.toml", 'judges.default.body.tools = [{type = "web_search"}]')
    judge.script(NO_TOOLS["Ollama"])
    assert "does not support tools" in error_of(project.run("--dog-max-requests=9"))
    assert len(judge.requests) == 2


def test_a_draft_that_vllm_took_for_a_call_is_no_verdict(project, judge):
    goal(project)
    draft = reply("<think>At first sight I would call", calls=[("submit_verdict", PASS)])
    judge.script(draft, reply("<think>No.</think>", calls=[("submit_verdict", FAIL)]))
    assert project.run().goals["root"]["verdict"] == "fail"


def submitting(ruling, text, reasoning=None, **choice):
    response = reply(text, calls=[("submit_verdict", ruling)], reasoning=reasoning)
    response.body["choices"][0] |= choice
    return response


@pytest.mark.parametrize(
    "replies",
    [
        [submitting(PASS, "At first sight I would call", stop_reason=None)],
        [submitting(PASS, "Perhaps. No.</think>It fails.", matched_stop=2)],
        [submitting(PASS, "Perhaps", provider_specific_fields={"stop_reason": None})],
        [reply("I will look.</think>", calls=READ), submitting(PASS, "Perhaps")],
        [submitting(PASS, FAIL)],
        [submitting(PASS, "On reflection, **Verdict:** FAIL")],
        [submitting(PASS, "<reasoning>Perhaps")],
    ],
    ids=["vLLM", "SGLang", "LiteLLM", "any gateway", "two verdicts", "one in prose", "Bedrock"],
)
def test_a_pass_that_may_be_a_draft_is_sent_back(project, judge, replies):
    goal(project)
    judge.script(*replies, submitting(FAIL, "So it fails."))
    assert project.run().goals["root"]["verdict"] == "fail"


ABOUT_VERDICTS = f"It prints verdict: fail, or with --json {FAIL}.\n"


@pytest.mark.parametrize(
    "text", ["Verdict: fail", FAIL, "My verdict is 'fail'.", 'So, "verdict: inconclusive".']
)
def test_another_verdict_is_not_excused_by_a_page_about_verdicts(project, judge, text):
    project.write("a.md", ABOUT_VERDICTS)
    goal(project)
    judge.script(submitting(PASS, text), submitting(FAIL, None))
    assert project.run().goals["root"]["verdict"] == "fail"


@pytest.mark.parametrize(
    "final",
    [
        submitting(PASS, f"{FAIL}? No.</think>\n", stop_reason=None),
        submitting(PASS, "It is fine.", reasoning="Let me see.", stop_reason=None),
        submitting(PASS, "It is fine."),
        submitting(PASS, "Here is my verdict. Failures and inconclusive runs are explained."),
        submitting(PASS, "Verdict: failure modes are all covered."),
        submitting(PASS, 'The page\'s "prints verdict: fail" is right.'),
        submitting(PASS, f"It shows `{FAIL}` and “verdict: fail”."),
    ],
)
def test_a_final_pass_takes_one_request(project, judge, final):
    project.write("a.md", ABOUT_VERDICTS)
    goal(project)
    judge.script(final)
    assert (project.run().code, len(judge.requests)) == (0, 1)


def test_a_server_that_ignores_tools_still_judges_small_objects(project, judge):
    goal(project)
    judge.script(reply(FAIL))
    assert project.run().goals["root"]["verdict"] == "fail"
    assert "If you cannot call tools" in judge.requests[0].messages[0]["content"]


@pytest.mark.parametrize("server", MALFORMED)
def test_a_malformed_call_is_repaired_and_tools_are_kept(project, judge, server):
    goals(project, 2)
    judge.script(MALFORMED[server], verdict("pass"))
    assert project.run("--dog-concurrency=1").code == 0
    assert ["tools" in request.body for request in judge.requests] == [True] * 3
    assert "could not be read" in judge.requests[1].messages[-1]["content"]


@pytest.mark.parametrize("broken", ['{"summary": "It says "hi"."}', "[]", ""])
def test_broken_arguments_do_not_go_back_since_vllm_refuses_them(project, judge, broken):
    goal(project)
    judge.script(reply(calls=[("submit_verdict", broken)]), verdict("pass"))
    assert project.run().code == 0
    *_, called, repair = judge.requests[1].messages
    assert called["tool_calls"][0]["function"] == {"name": "submit_verdict", "arguments": "{}"}
    assert "not one JSON object" in repair["content"]


def test_calls_of_an_unknown_tool_are_repaired_only_twice(project, judge):
    goal(project)
    judge.script(reply(calls=[("functions.submit_verdict", PASS)]))
    assert "unknown tool" in error_of(project.run())
    assert len(judge.requests) == 3


def test_malformed_calls_are_repaired_only_twice(project, judge):
    goal(project)
    judge.script(MALFORMED["Groq"])
    assert "Failed to call a function" in error_of(project.run())
    assert len(judge.requests) == 3


def test_a_gateway_that_wants_responses_gets_it_with_tools(project, judge):
    goals(project, 2)
    words = (
        "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. "
        "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
    )
    judge.script(failure(400, words), response(said(PASS)))
    assert project.run("--dog-concurrency=1").code == 0
    assert [(request.path, "tools" in request.body) for request in judge.requests[1:]] == [
        ("/v1/responses", True)
    ] * 2

    judge.script(failure(400, words))  # as a gateway does that turns Responses back into chat
    assert "use /v1/responses" in error_of(project.run("--dog-rejudge"), "g0")
    assert all("tools" in request.body for request in judge.requests)


def test_mistral_gets_no_users_message_straight_after_a_result(project, judge):
    pytest.importorskip("PIL")
    for number in range(9):
        picture(project, f"{number}.png")
    goal(project, target=["a.md", "*.png"], sample=True)

    def respond(request):
        roles = " ".join(message["role"] for message in request.messages)
        if "tool user" in roles:
            words = "Unexpected role 'user' after role 'tool'"
            return Response({"object": "error", "message": words, "code": "3230"}, 400)
        looking = reply(calls=[("view_picture", {"file": "0.png"})])
        return verdict("pass") if "tool" in roles else looking

    judge.respond = respond
    assert project.run().code == 0
    assert "image_url" in str(judge.requests[-1].messages[-1])


def test_geminis_thinking_is_billed_as_output(project, judge):
    goal(project)
    judges(project, default={"prices": {"input": 2, "output": 12}})
    usage = {"prompt_tokens": 1500, "completion_tokens": 100, "total_tokens": 5600}
    judge.script(reply(PASS, usage=usage))
    used = project.run().graph["usage"]
    assert (used["outputTokens"], used["cost"]) == (4100, pytest.approx(0.0522))


def test_tools_keep_to_geminis_subset_of_json_schema(project, judge):
    def check(schema):
        assert schema.keys() <= {"type", "description", "properties", "required", "items", "enum"}
        assert schema["type"] in ("object", "array", "string", "integer", "number", "boolean")
        assert "enum" not in schema or schema["type"] == "string"
        if schema["type"] == "object":
            assert schema["properties"]
            assert set(schema.get("required", ())) <= schema["properties"].keys()
            for each in schema["properties"].values():
                check(each)
        elif schema["type"] == "array":
            check(schema["items"])

    project.write("big.md", long_text(3))
    goal(project, "fail", context="big.md")
    project.run()
    tools = judge.requests[0].body["tools"]
    assert len(tools) > 1
    for tool in tools:
        check(tool["function"]["parameters"])


def test_deepseeks_blank_lines_and_its_count_of_cached_tokens(project, judge):
    goal(project)
    usage = {"prompt_tokens": 200, "completion_tokens": 10, "prompt_cache_hit_tokens": 128}
    late = b"\n\n\n" + json.dumps(reply(PASS, usage=usage).body).encode()
    broken_off = (reply(FAIL, finish=it) for it in ("insufficient_system_resource", "aborted"))
    judge.script(Response(b"\n\n\n"), *broken_off, Response(late))
    result = project.run()
    assert (result.code, result.graph["usage"]["cachedTokens"]) == (0, 128)


def test_a_cache_mark_follows_what_goals_share(project, judge):
    goals(project, 2)
    judges(project, default={"cache_marks": True})
    assert project.run().code == 0
    one, two = (request.messages[1]["content"] for request in judge.requests)
    assert one[0] == two[0] and "The first claim" in one[0]["text"]
    assert [part.get("cache_control") for part in one] == [{"type": "ephemeral"}, None]


@pytest.mark.parametrize(
    ("url", "api", "marks"),
    [
        ("https://openrouter.ai/api/v1", "chat", True),
        ("https://api.anthropic.com/v1/", "anthropic", True),
        ("https://notopenrouter.ai/v1", "chat", False),
        ("", "responses", False),
    ],
)
def test_the_hosts_that_get_cache_marks(url, api, marks):
    """Describing a judge contacts nothing."""
    described = Judges(Settings(judges={"j": JudgeSettings("m")}), {}, {"OPENAI_BASE_URL": url})
    assert (described.get("j").settings.api, described.get("j").settings.cache_marks) == (
        api,
        marks,
    )
