"""What each common server needs of a client over Chat Completions. See docs/judges.md."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from judge_server import Response, failure, reply, verdict
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from sdk_types import assert_conforms
from staging import FAIL, PASS, error_of, goal, goals, judges, long_text, picture, tokens

from pytest_dog.judges.api.truncation import is_short, least_tokens

READ = [("read_file", {"file": "a.md"})]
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
    ("response", "words"),
    [
        (failure(400, "The prompt was filtered.", code="content_filter"), "content filter"),
        (reply(PASS, finish="content_filter"), "cut off (content_filter)"),
        (failure(403, "No.", metadata={"reasons": ["x"], "flagged_input": "y"}), "content filter"),
        (reply(PASS, finish="error"), "cut off (error)"),
        (failure(400, "It exceeds the available context size"), "'each'"),
    ],
    ids=["Azure's prompt", "Azure's output", "OpenRouter's 403", "OpenRouter's 200", "llama.cpp"],
)
def test_an_error_about_one_object_leaves_the_others_judged(project, judge, response, words):
    goals(project, 2)
    judge.script(response, verdict("pass"))
    result = project.run("--dog-concurrency=1")
    assert words in error_of(result, "g0")
    assert result.states["g1"] == "success"


@pytest.mark.parametrize("code", [502, 429])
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

    project.write("a.md", long_text(3))
    assert "no tools to read it with" in error_of(project.run(), "g0")


def test_an_error_that_only_mentions_tools_does_not_turn_them_off(project, judge):
    goals(project, 2)
    too_long = failure(400, "You requested 9000 tokens (8700 of text input, 300 of tool input).")
    judge.script(too_long, too_long, verdict("pass"))
    assert "9000 tokens" in error_of(project.run("--dog-concurrency=1"), "g0")
    assert "tools" in judge.requests[-1].body


def test_a_server_that_ignores_tools_still_judges_small_objects(project, judge):
    goal(project)
    judge.script(reply(FAIL))
    assert project.run().goals["root"]["verdict"] == "fail"
    assert "If you cannot call tools" in judge.requests[0].messages[0]["content"]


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


def test_what_tools_gave_counts_towards_the_prompt(project, judge):
    project.write("a.md", long_text(3))
    goal(project, sample=True)
    judge.script(reply(calls=READ, usage=tokens(700)), reply(PASS, usage=tokens(3000)))
    assert "truncated" in error_of(project.run())


def test_a_prompt_that_has_a_round_count_by_chance_is_judged(project, judge):
    goal(project)
    judge.script(reply(PASS, usage=tokens(1024)), reply("OK", usage=tokens(1044)))
    assert project.run().code == 0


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
