"""What a judge is shown, and how much of it a pass needs."""

import pytest
from judge_server import reply, verdict
from staging import FAIL, error_of, goal, judges, long_text, picture


def reads(*parts):
    return reply(calls=[("read_file", {"file": "a.md", "part": part}) for part in parts])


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


def test_a_large_object_is_read_in_parts_with_nothing_left_out(project, judge):
    project.write("a.md", text := long_text(3))
    goal(project)
    judge.script(reads(1, 2), reads(3), verdict("pass"))
    assert project.run().goals["root"]["read"] == 1
    assert "Line 00001" not in judge.requests[0].prompt
    shown = [line for part in results(judge.requests[-1]) for line in part.splitlines()[1:-1]]
    assert shown == text.splitlines()


def test_a_pass_needs_all_of_the_object(project, judge):
    project.write("a.md", long_text(3))
    goal(project)
    judge.script(reads(1, 3), verdict("pass"))
    error = error_of(project.run())
    assert "a.md part 2" in error
    assert "'each'" in error

    judge.script(reads(1, 3), verdict("pass"), reads(2), verdict("pass"))
    assert project.run().code == 0


def test_a_fail_needs_only_its_evidence(project, judge):
    project.write("a.md", long_text(3))
    goal(project)
    finding = {"note": "Bad.", "quote": "Line 02000"}
    judge.script(reply(calls=[("search", {"text": "LINE 02000"})]), verdict("fail", "?", [finding]))
    assert project.run().goals["root"]["evidence"]["findings"][0]["line"] == 2001
    assert "a.md, part 2: Line 02000 is here." in results(judge.requests[1])[0]


def test_a_sample_may_pass_but_not_an_empty_one(project, judge):
    project.write("a.md", long_text(4))
    goal(project, sample=True)
    assert "without reading" in error_of(project.run())

    judge.script(reads(2), verdict("pass"))
    result = project.run()
    assert (result.code, result.goals["root"]["read"]) == (0, 0.25)
    assert "read 25%" in result.output


@pytest.mark.parametrize("guess", [reply(FAIL), verdict("fail")], ids=["text", "call"])
def test_a_judge_that_has_looked_at_nothing_cannot_even_fail(project, judge, guess):
    project.write("a.md", long_text(3))
    goal(project)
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
        "context:guide.md: 1 part": ("list_files", ""),
        "In the guide.": ("read_file", {"file": "guide.md"}),
        "no such file": ("read_file", {"file": "../a.md"}),
        "There is no such": ("read_file", {"file": str(project.path / "a.md")}),
        "from 1 to 1": ("read_file", {"file": "b.md", "part": 2}),
        "None.": ("search", {"text": "first claim"}),
        "It has none": ("view_picture", {"file": "b.md"}),
        "The tools are": ("shell", {}),
        "not one JSON": ("search", "{"),
    }
    judge.script(reply(calls=calls.values()), verdict("pass"))
    assert project.run().code == 0
    for expected, result in zip(calls, results(judge.requests[1]), strict=True):
        assert expected in result


def test_a_judge_that_never_ends_is_stopped(project, judge):
    goal(project)
    judge.script(reads(1))
    assert "64 rounds" in error_of(project.run())


def test_pictures_come_in_a_users_message_and_count_towards_a_pass(project, judge):
    pytest.importorskip("PIL")
    (project.path / "shots").mkdir()
    for number in range(9):
        picture(project, f"shots/{number}.png")
    goal(project, target="shots")
    assert "0.png picture 1" in error_of(project.run())

    views = [("view_picture", {"file": f"{number}.png"}) for number in range(9)]
    judge.script(reply(calls=views), verdict("pass"))
    assert project.run().code == 0
    last = judge.requests[-1].messages[-1]
    assert last["role"] == "user"
    assert sum(part["type"] == "image_url" for part in last["content"]) == 9


def test_a_judge_without_tools_is_not_asked_about_context_that_it_cannot_read(project, judge):
    project.write("guide.md", long_text(3))
    goal(project, context="guide.md")
    judges(project, default={"tools": False})
    assert "no tools" in error_of(project.run())
    assert not judge.requests
