"""Lookups, as a gate's user meets them."""

import json

import pytest
from click.testing import CliRunner
from judge_server import Response, reply, verdict
from staging import PASS, error_of, goal, judges, long_text, picture, tokens

from pytest_dog.cli import main

SEARCH = reply(calls=[("search", {"text": "PORT ="})])


def after(*replies):
    """A judge that gives these replies in turn, in every conversation."""

    def respond(request):
        done = sum(message["role"] == "assistant" for message in request.messages)
        return replies[min(done, len(replies) - 1)]

    return respond


@pytest.fixture
def code(project):
    project.write("src/filler.py", long_text(3))
    project.write("src/settings.py", "# Settings\n\n\nPORT = 8080\n")
    goal(project, context="src")


@pytest.mark.parametrize(
    "first",
    [
        verdict("pass"),
        reply(calls=[("list_files", {})]),
        reply(calls=[("read_file", {"file": "a.md"})]),
    ],
    ids=["nothing", "only the list of files", "only the object"],
)
def test_a_pass_that_never_opened_the_context_is_an_error(project, judge, code, first):
    judge.respond = after(first, verdict("pass"))
    error = error_of(project.run())
    assert "context to be searched or read" in error
    assert "inline_limit" in error


def test_such_a_pass_is_sent_back_first(project, judge, code):
    judge.respond = after(verdict("pass"), SEARCH, verdict("pass"))
    assert project.run().code == 0
    assert "settings.py" not in judge.requests[0].prompt
    assert "4: PORT = 8080" in judge.requests[-1].messages[-1]["content"]


def test_a_verdict_stands_until_what_was_looked_up_changes(project, judge, code):
    finding = {"note": "It says 80.", "quote": "PORT = 8080"}
    judge.respond = after(SEARCH, verdict("fail", "No.", [finding]))
    project.run()
    judge.requests.clear()
    project.write("src/settings.py", "import os\n\n# Settings\n\n\nPORT = 8080\n")
    project.write("src/new.py", "HOST = 'localhost'\n")
    (found,) = project.run().goals["root"]["evidence"]["findings"]
    assert (found["file"], found["line"], judge.requests) == ("src/settings.py", 6, [])

    project.write("src/new.py", "PORT = 80\n")
    assert project.run().goals["root"]["source"] == "judged"


def test_a_votes_lookups_count_although_it_was_outvoted(project, judge, code):
    goal(project, context="src", votes=3)
    host = reply(calls=[("search", {"text": "HOST ="})])
    judge.script(SEARCH, verdict("pass"), host, verdict("fail"), SEARCH, verdict("pass"))
    assert project.run().code == 0
    project.write("src/new.py", "HOST = 'localhost'\n")
    judge.respond = after(SEARCH, verdict("pass"))
    assert project.run().goals["root"]["source"] == "judged"


def planned(*options):
    result = CliRunner().invoke(main, ["plan", "--json", *options], catch_exceptions=False)
    return json.loads(result.stdout)["graphs"][0]["goals"]["root"]


def counting(respond, extra=0):
    """A server that counts four bytes a token."""

    def counted(request):
        usage = tokens(len(json.dumps(request.body)) // 4 + extra)
        return Response(respond(request).body | {"usage": usage})

    return counted


def test_a_plan_is_close_to_what_a_run_spends_and_names_the_lookup(project, judge, code):
    judge.respond = counting(after(SEARCH, verdict("pass")))
    estimate = planned()["inputTokens"]
    spent = project.run().graph["usage"]["inputTokens"]
    assert spent / 2 < estimate < spent * 2

    project.write("src/settings.py", "PORT = 9090\n")
    assert planned()["why"] == "the result of search(text='PORT =') changed"


def test_a_plan_uses_what_the_goal_cost_when_it_was_last_judged(project, judge, code):
    judge.respond = counting(after(SEARCH, SEARCH, SEARCH, verdict("pass")), extra=9000)
    spent = project.run().graph["usage"]["inputTokens"]
    assert project.run().goals["root"]["source"] == "store"
    assert planned("--dog-rejudge")["inputTokens"] == spent
    project.write("a.md", "Another page.\n")
    assert planned()["inputTokens"] == spent
    project.write("a.md", long_text(10))
    assert planned()["inputTokens"] > 4 * len(long_text(10)) / 4


def test_a_plan_tells_of_an_object_past_the_context_window(project, judge):
    project.write("a.md", long_text(3))
    goal(project)
    judges(project, default={"context_window": 10_000})
    step = planned()
    assert step["action"] == "error"
    assert "context_window is 10,000" in step["why"]


@pytest.fixture
def pictures(project):
    pytest.importorskip("PIL")
    project.write("a.md", "# Charts\n\n![One](one.png) ![Two](two.png)\n")
    picture(project, "one.png")
    picture(project, "two.png")
    goal(project)


def attached(request):
    parts = (message["content"] for message in request.messages)
    return sum(part["type"] == "image_url" for each in parts if type(each) is list for part in each)


def test_a_pages_picture_counts_once_it_has_been_viewed(project, judge, pictures):
    judge.respond = after(reply(calls=[("view_picture", {"file": "one.png"})]), verdict("pass"))
    assert project.run().code == 0
    assert "one.png\ntwo.png" in judge.requests[0].material
    assert list(map(attached, judge.requests)) == [0, 1]

    picture(project, "two.png", "blue")
    assert project.run().goals["root"]["source"] == "store"
    picture(project, "one.png", "blue")
    assert project.run().goals["root"]["source"] == "judged"


def test_a_judge_without_tools_is_sent_a_pages_pictures(project, judge, pictures):
    judges(project, default={"tools": False})
    judge.script(reply(PASS))
    assert project.run().code == 0
    assert attached(judge.requests[0]) == 2
    picture(project, "two.png", "blue")
    assert project.run().goals["root"]["source"] == "judged"


def test_a_picture_that_cannot_be_shown_is_a_gap(project, judge, pictures):
    project.write("one.png", b"no picture")
    judge.respond = after(reply(calls=[("view_picture", {"file": "one.png"})]), verdict("pass"))
    (gap,) = project.run().goals["root"]["gaps"]
    assert gap.startswith("one.png: one.png is damaged")

    judges(project, default={"images": False})
    judge.script(verdict("pass"))
    assert "one.png, two.png: This judge is shown no" in project.run().goals["root"]["gaps"][0]
