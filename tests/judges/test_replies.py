"""Whatever a server replies is read rightly, or is an error that is not stored."""

import json

import pytest
from judge_server import Response, failure, reply, verdict
from staging import FAIL, PASS, error_of, goal


def submitted(*answers, **more):
    return reply(calls=[("submit_verdict", answer) for answer in answers], **more)


def with_arguments_as_data():
    response = submitted(FAIL)
    call = response.body["choices"][0]["message"]["tool_calls"][0]
    call["function"]["arguments"] = json.loads(FAIL)
    return response


READABLE = {
    "a call": (submitted(PASS), "pass"),
    "a call that ends with stop": (submitted(FAIL, finish="stop"), "fail"),
    "a call after a draft": (submitted(FAIL, content=PASS), "fail"),
    "the same call twice": (submitted(FAIL, FAIL), "fail"),
    "arguments as data": (with_arguments_as_data(), "fail"),
    "bare JSON": (reply(FAIL), "fail"),
    "a fence": (reply(f"```json\n{PASS}\n```"), "pass"),
    "evidence as text": (reply('{"verdict": "fail", "evidence": "Poor."}'), "fail"),
    "evidence as data": (reply('{"verdict": "pass", "evidence": {"checked": 3}}'), "pass"),
    "a draft pass in thoughts": (reply(f"<think>{PASS}</think>{FAIL}"), "fail"),
    "a draft fail in thoughts": (reply(f"<think>{FAIL}</think>\n{PASS}"), "pass"),
    "a draft in a field": (reply(FAIL, reasoning_content=PASS), "fail"),
    "a draft in a part": (
        reply([{"type": "thinking", "text": PASS}, {"type": "text", "text": FAIL}]),
        "fail",
    ),
    "a bare inconclusive": (reply('{"verdict": "inconclusive"}'), "inconclusive"),
    "no usage": (Response({"choices": [{"message": {"content": PASS}}], "usage": None}), "pass"),
}
TO_REPAIR, AT_ONCE, RETRIED = 3, 1, 4
UNUSABLE = {
    "prose": (reply("This is a clear pass."), TO_REPAIR),
    "JSON in prose": (reply(f"Here it is: {PASS}"), TO_REPAIR),
    "an empty object": (reply("{}"), TO_REPAIR),
    "nothing": (reply(None), TO_REPAIR),
    "a verdict only in reasoning": (reply("", reasoning_content=PASS), TO_REPAIR),
    "JSON cut short": (reply(PASS[:-3]), TO_REPAIR),
    "open thoughts": (reply(f"<think>{PASS}"), TO_REPAIR),
    "no evidence": (reply('{"verdict": "pass"}'), TO_REPAIR),
    "empty evidence": (reply('{"verdict": "pass", "evidence": {}}'), TO_REPAIR),
    "another word": (reply('{"verdict": "passed", "summary": "Fine."}'), TO_REPAIR),
    "a repeated key": (reply('{"verdict": "fail", "summary": "?", "verdict": "pass"}'), TO_REPAIR),
    "two verdicts": (submitted(PASS, FAIL), TO_REPAIR),
    "cut off in thoughts": (reply(f"<think>{PASS}", finish="length"), AT_ONCE),
    "cut off after a verdict": (reply(PASS, finish="length"), AT_ONCE),
    "a call that was cut off": (submitted(PASS, finish="length"), AT_ONCE),
    "a refusal": (reply(PASS, refusal="I cannot help."), AT_ONCE),
    "no choice": (Response({"choices": []}), AT_ONCE),
    "two choices": (Response({"choices": reply(PASS).body["choices"] * 2}), AT_ONCE),
    "an empty body": (Response({}), AT_ONCE),
    "a page": (Response(b"<html>Sign in</html>", headers={"Content-Type": "text/html"}), AT_ONCE),
    "bytes": (Response(b"\xff\xfe"), AT_ONCE),
    "a lasting 500": (failure(500), RETRIED),
}


@pytest.mark.parametrize("name", READABLE)
def test_a_reply_is_read_rightly(project, judge, name):
    response, ruling = READABLE[name]
    goal(project)
    judge.script(response)
    result = project.run()
    assert result.goals["root"]["verdict"] == ruling
    assert result.code == {"pass": 0, "fail": 1, "inconclusive": 10}[ruling]
    assert len(judge.requests) == 1


@pytest.mark.parametrize("name", UNUSABLE)
def test_an_unusable_reply_is_an_error_and_is_not_kept(project, judge, name):
    response, requests = UNUSABLE[name]
    goal(project)
    judge.script(response)
    assert "The judge scripted" in error_of(project.run("--dog-record"))
    assert len(judge.requests) == requests
    assert not (project.path / "g.dog.lock").exists()

    judge.script(verdict("fail"))
    again = project.run().goals["root"]
    assert (again["verdict"], again["source"]) == ("fail", "judged")


def test_an_answer_goes_back_for_repair_with_what_is_wrong(project, judge):
    goal(project)
    judge.script(reply("Looks good."), submitted('{"verdict": "pass"}'), verdict("pass"))
    assert project.run().code == 0
    *_, prose, first, call, second = judge.requests[-1].messages
    assert prose["content"] == "Looks good."
    assert (first["role"], second["role"]) == ("user", "tool")
    assert "not one JSON object" in first["content"]
    assert "needs a summary" in second["content"]
    assert second["tool_call_id"] == call["tool_calls"][0]["id"]


def test_an_empty_message_goes_back_with_content(project, judge):
    goal(project)
    judge.script(reply(None), verdict("pass"))
    assert project.run().code == 0
    assert judge.requests[1].messages[2] == {"role": "assistant", "content": "(Nothing.)"}


def test_a_quote_gets_its_line_from_us(project, judge):
    project.write("a.md", "One.\n\nIt’s a “long”\n  claim.\nOne.\n")
    goal(project)
    quotes = ['It\'s a "long" claim.', "One.", "One."]
    judge.script(verdict("fail", findings=[{"note": "No.", "quote": q, "line": 9} for q in quotes]))
    findings = project.run().goals["root"]["evidence"]["findings"]
    assert [(f["file"], f["line"]) for f in findings] == [("a.md", 3), ("a.md", 1), ("a.md", 5)]


@pytest.mark.parametrize("ruling", ["pass", "fail"])
def test_an_invented_quote_is_repaired_or_is_an_error(project, judge, ruling):
    goal(project)
    invented = verdict(ruling, findings=[{"note": "See.", "quote": "The third claim."}])
    judge.script(invented)
    assert '"The third claim."' in error_of(project.run())

    judge.script(invented, verdict(ruling, findings=[{"note": "See.", "quote": "first claim"}]))
    record = project.run().goals["root"]
    assert (record["verdict"], record["evidence"]["findings"][0]["line"]) == (ruling, 3)
