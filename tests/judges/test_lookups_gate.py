"""Lookups, as a gate's user meets them."""

import pytest
from judge_server import reply, verdict
from staging import error_of, goal, long_text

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
