"""Faults that pass are retried, within bounds. Those that last stop the judge."""

import socket

import pytest
from judge_server import BABBLE, DROP, Response, by_instruction, failure, verdict
from staging import error_of, goal, goals, judges


def gemini_429(period):
    quota = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [quota]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.6s"},
    ]
    error = {"code": 429, "message": "You exceeded your current quota.", "details": details}
    return Response([{"error": error}], 429)


GEMINI_KEY = {"code": 400, "message": "API key not valid.", "status": "INVALID_ARGUMENT"}
LASTING = {
    "a wrong key": (failure(401, "Incorrect API key"), "Check the key in OPENAI_API_KEY"),
    "no rights": (failure(403), "Check the key"),
    "Gemini's wrong key": (Response([{"error": GEMINI_KEY}], 400), "Check the key"),
    "a spent quota": (failure(429, type="insufficient_quota"), "quota or credit is spent"),
    "no billing": (failure(429, code="billing_not_active"), "credit is spent"),
    "a project's limit": (failure(429, code="project_spend_limit_exceeded"), "credit is spent"),
    "LiteLLM's budget": (failure(429, type="budget_exceeded", code="429"), "credit is spent"),
    "no credit": (failure(402), "quota or credit is spent"),
    "no credit, as a 400": (failure(400, "Your credit balance is too low"), "credit is spent"),
    "an unknown model": (failure(404, code="model_not_found"), "Check the model's name"),
    "an unknown model, as a 400": (failure(400, "x is not a valid model ID"), "the model's name"),
    "Gemini's daily quota": (gemini_429("Day"), "quota or credit is spent"),
    "Bedrock's daily quota": (
        Response({"message": "Too many tokens per day, please wait before trying again."}, 429),
        "quota or credit is spent",
    ),
    "Anthropic's usage limit": (
        failure(400, "You have reached your specified API usage limits."),
        "quota or credit is spent",
    ),
    "Anthropic's spend limit": (
        failure(429, details={"error_code": "enforced_spend_limit_reached"}),
        "quota or credit is spent",
    ),
    "Bedrock's unknown model": (
        Response({"message": "The provided model identifier is invalid."}, 400),
        "the model's name",
    ),
    "LM Studio without /v1": (
        Response({"error": "Unexpected endpoint or method. (POST /chat/completions)"}),
        "and the address",
    ),
    "a day's rest": (failure(429, headers={"Retry-After": 86400}), "1,440 minutes"),
}


@pytest.mark.parametrize("name", LASTING)
def test_a_lasting_fault_stops_the_judge_at_once_with_one_message(project, judge, name):
    response, mend = LASTING[name]
    goals(project, 30)
    judge.script(response)
    result = project.run("--dog-concurrency=2", "-rN")
    assert len({error_of(result, f"g{number}") for number in range(30)}) == 1
    assert result.output.count(mend) == 2  # Once in full, and once in the last lines.
    assert len(judge.requests) <= 2


def test_a_stopped_judge_leaves_the_others_at_work(either, judge, make_server):
    judge.script(failure(401))
    judges(either, other={"model": "other", "base_url": make_server().url})
    goals(either, 30)
    goal(either, name="other.dog.yaml", judge="other")
    result = either.run("--dog-concurrency=2", "-rN")
    assert [graph["passed"] for graph in result.report["graphs"]] == [False, True]
    assert result.output.count("Check the key") == 2
    assert len(judge.requests) <= 4


@pytest.mark.parametrize(
    "fault",
    [DROP, BABBLE, failure(500), failure(408), Response(b"<h1>Bad gateway</h1>", 502)],
    ids=["dropped", "not HTTP", "500", "408", "502"],
)
def test_a_passing_fault_is_retried(project, judge, fault):
    goal(project)
    judge.script(fault, verdict("pass"))
    result = project.run()
    assert (result.code, result.goals["root"]["usage"]["requests"]) == (0, 2)


def test_a_refused_request_is_not_retried_and_stops_no_other(project, judge):
    project.graph("{target: a.md, all: {a: error here, b: It is fine.}}")
    result = project.run("--dog-concurrency=1")
    assert "Bad request here" in error_of(result, "a")
    assert (result.states["b"], len(judge.requests)) == ("success", 2)


def test_a_server_that_is_down_is_given_up_once(project):
    goals(project, 20)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        judges(project, default={"model": "m", "base_url": url})
        result = project.run("--dog-concurrency=1")
    assert f"at {url} failed 4 times" in error_of(result, "g19")
    assert result.graph["usage"]["requests"] == 4


def test_a_request_that_times_out_is_sent_again(project, judge):
    goal(project)
    judges(project, default={"request_timeout": 1})
    judge.script(None, verdict("pass"))
    assert project.run().code == 0
    assert len(judge.requests) >= 2


def test_a_slow_server_is_met_with_the_settings_that_help(project, judge):
    goal(project)
    judges(project, default={"request_timeout": 0.1})
    judge.script(None)
    assert "request_timeout (0.1 s), or set its concurrency = 1" in error_of(project.run())


def test_a_verifier_that_times_out_is_an_error_and_is_not_kept(project, judge):
    goal(project)
    judge.script(None)
    assert "no verdict within 0.3 s" in error_of(project.run("--dog-timeout=0.3"))
    judge.respond = by_instruction
    assert project.run().goals["root"]["source"] == "judged"


def test_waiting_for_a_judges_own_concurrency_is_not_timed(project, judge):
    goals(project, 10)
    judges(project, default={"concurrency": 1})
    judge.delay = 0.3
    assert project.run("--dog-timeout=2.5").code == 0
    assert judge.most_in_flight == 1


def test_the_delay_in_geminis_body_is_kept(project, judge):
    goal(project)
    judge.script(gemini_429("Minute"), verdict("pass"))
    assert project.run().code == 0
    first, second = judge.requests
    assert second.at - first.at >= 0.6


def test_a_lasting_500_that_asks_for_short_waits_is_given_up_in_its_own_words(project, judge):
    goal(project)
    judge.script(failure(500, "The GPU fell over.", {"retry-after-ms": 20}))
    assert "failed 4 times: 500, The GPU fell over." in error_of(project.run())
    assert len(judge.requests) == 4


def test_a_lasting_429_that_asks_for_short_waits_is_tried_ever_less(project, judge):
    goal(project)
    judge.script(failure(429, headers={"retry-after-ms": 1}))
    assert error_of(project.run("--dog-timeout=1.5"))
    assert len(judge.requests) < 20
