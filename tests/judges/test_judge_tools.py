"""What a judge is shown, and how much of it a pass needs."""

import json
import re

import pytest
from judge_server import reply, verdict
from staging import FAIL, error_of, goal, judges, long_text, picture


def reads(*ranges):
    calls = [("read_file", {"file": "a.md", "start": a, "end": b}) for a, b in ranges]
    return reply(calls=calls)


def offered(request):
    return [tool["function"]["name"] for tool in request.body["tools"]]


def results(request):
    return [message["content"] for message in request.messages if message["role"] == "tool"]


def test_goals_on_one_object_share_a_prefix_and_know_nothing_of_each_other(project, judge):
    project.graph("{target: a.md, all: {hidden-id: It is short., other: It is kind.}}")
    assert project.run().code == 0
    one, two = judge.requests
    assert one.material == two.material
    assert "The first claim." in one.material
    assert one.messages[0] == two.messages[0]
    assert two.instruction not in str(one.body)
    assert "hidden-id" not in str([one.body, two.body])


def test_no_reading_tools_are_sent_when_there_is_nothing_to_read(project, judge):
    project.write("guide.md", "In the guide.")
    goal(project, context="guide.md")
    assert project.run().code == 0
    (request,) = judge.requests
    assert offered(request) == ["submit_verdict"]
    assert len(request.messages[0]["content"] + json.dumps(request.body["tools"])) < 1600


@pytest.mark.parametrize("ruling", ["pass", "fail"])
def test_a_large_object_is_sent_whole_in_one_request(project, judge, ruling):
    project.write("a.md", text := long_text(12))
    goal(project, ruling)
    root = project.run().goals["root"]
    assert (root["verdict"], root["read"]) == (ruling, 1)
    (request,) = judge.requests
    assert text in request.material


def test_an_object_past_the_context_window_costs_nothing(project, judge):
    project.write("a.md", long_text(3))
    goal(project)
    judges(project, default={"context_window": 10_000})
    error = error_of(project.run())
    assert "context_window is 10,000" in error
    assert "'sample: true'" in error
    assert not judge.requests

    goal(project, sample=True)
    judge.script(reads((1, 100)), verdict("pass"))
    assert project.run().code == 0


def test_reading_on_from_where_a_result_ends_leaves_nothing_out(project, judge):
    project.write("a.md", text := long_text(3) + "word " * 9000 + "\nThe end.\n")
    goal(project, sample=True)

    def read_on(request):
        last = (results(request) or ["read from start 1."])[-1]
        more = re.search(r"read from start (\d+)\.$", last)
        return reads((int(more[1]), None)) if more else verdict("pass")

    judge.respond = read_on
    assert project.run().goals["root"]["read"] == 1
    assert "Line 00001" not in judge.requests[0].prompt
    shown = [line for part in results(judge.requests[-1]) for line in part.splitlines()[1:-2]]
    assert "".join(shown) == text.replace("\n", "")


def test_a_fail_on_a_sample_says_how_little_was_read(project, judge):
    project.write("a.md", long_text(3))
    goal(project, sample=True)
    finding = {"note": "Bad.", "quote": "Line 02000"}
    judge.script(reply(calls=[("search", {"text": "LINE 02000"})]), verdict("fail", "?", [finding]))
    root = project.run().goals["root"]
    assert (root["evidence"]["findings"][0]["line"], root["read"]) == (2001, 0)
    assert "2001: Line 02000 is here." in results(judge.requests[1])[0]


def test_a_sample_may_pass_but_not_an_empty_one(project, judge):
    project.write("a.md", long_text(4))
    goal(project, sample=True)
    assert "without reading" in error_of(project.run())

    judge.script(reads((1, 1175)), verdict("pass"))
    result = project.run()
    assert (result.code, result.goals["root"]["read"]) == (0, 0.25)
    assert "read 25%" in result.output


@pytest.mark.parametrize("guess", [reply(FAIL), verdict("fail")], ids=["text", "call"])
def test_a_judge_that_has_looked_at_nothing_cannot_even_fail(project, judge, guess):
    project.write("a.md", long_text(3))
    goal(project, sample=True)
    judge.script(guess)
    assert "None of the object has been read" in error_of(project.run())


def test_a_verdict_beside_a_read_does_not_count(project, judge):
    goal(project)
    calls = [("read_file", {"file": "a.md"}), ("submit_verdict", {"verdict": "pass"})]
    judge.script(reply(calls=calls), verdict("fail"))
    assert project.run().goals["root"]["verdict"] == "fail"


def test_tools_reach_only_the_view_and_explain_bad_calls(project, judge):
    project.write("docs/b.md", "In the folder.")
    project.write("guide.md", "In the guide.")
    goal(project, target="docs", context="guide.md")
    calls = {
        "b.md\ncontext:guide.md": ("list_files", ""),
        "In the guide.": ("read_file", {"file": "guide.md"}),
        "no such file": ("read_file", {"file": "../a.md"}),
        "There is no such": ("read_file", {"file": str(project.path / "a.md")}),
        "only 1 line": ("read_file", {"file": "b.md", "start": 2}),
        "before 'start'": ("read_file", {"file": "b.md", "start": 2, "end": 1}),
        "takes file, start, end, and not part": ("read_file", {"file": "b.md", "part": 2}),
        "`$.start`": ("read_file", {"file": "b.md", "start": -1}),
        "In the folder.": ("read_file", {"file": "b.md", "start": "1", "end": None}),
        "shown all of it": ("search", {"text": "folder"}),
        "cannot be used": ("search", {"text": "(", "regex": True}),
        "Give the text": ("search", {"text": "two\nlines"}),
        "It has 0 pictures": ("view_picture", {"file": "b.md"}),
        "The tools are": ("shell", {}),
        "not one JSON": ("search", "{"),
    }
    judge.script(reply(calls=calls.values()), verdict("pass"))
    assert project.run().code == 0
    for expected, result in zip(calls, results(judge.requests[1]), strict=True):
        assert expected in result


def test_a_judge_that_never_ends_is_stopped(project, judge):
    goal(project)
    judge.script(reads((1, 1)))
    assert "64 rounds" in error_of(project.run())


def test_all_pictures_of_an_object_come_at_once_unless_a_sample_will_do(project, judge):
    pytest.importorskip("PIL")
    (project.path / "shots").mkdir()
    for number in range(9):
        picture(project, f"shots/{number}.png")
    goal(project, target="shots")
    assert project.run().code == 0
    (request,) = judge.requests
    assert sum(part["type"] == "image_url" for part in request.messages[-1]["content"]) == 9

    goal(project, target="shots", sample=True)
    views = [("view_picture", {"file": f"{number}.png"}) for number in range(3)]
    judge.script(reply(calls=views), verdict("pass"))
    assert project.run().goals["root"]["read"] == pytest.approx(1 / 3, abs=0.01)
    last = judge.requests[-1].messages[-1]
    assert last["role"] == "user"
    assert sum(part["type"] == "image_url" for part in last["content"]) == 3


def test_a_fix_is_kept_only_for_a_quote_of_the_object_that_it_changes(project, judge):
    project.write("guide.md", "In the guide.")
    goal(project, context="guide.md")
    fixes = {"first": "1st", ", longer": "", "wraps": "wraps", "the guide": "it", None: "More."}
    fixes["Title"] = "..."
    findings = [{"note": "No.", "quote": quote, "fix": fix} for quote, fix in fixes.items()]
    judge.script(verdict("fail", "No.", findings))
    found = project.run().goals["root"]["evidence"]["findings"]
    assert [each.get("fix") for each in found] == ["1st", "", None, None, None, None]


def test_a_judge_without_tools_is_not_asked_about_context_that_it_cannot_read(project, judge):
    project.write("guide.md", long_text(3))
    goal(project, context="guide.md")
    judges(project, default={"tools": False})
    assert "no tools" in error_of(project.run())
    assert not judge.requests
