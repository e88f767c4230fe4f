import subprocess
import sys

import pytest
from command_help import answer, as_reviewer, dog, graph, lock_entries, refusal
from document_files import GREEN, RED, png

PASS = ("--verdict", "pass", "--reason", "I read it.")


@pytest.fixture(autouse=True)
def _reviewer(project, judge):
    as_reviewer(project)


def test_a_person_overrules_a_judge_for_those_bytes_only(project, judge):
    graph(project, plain="avoid claim")
    assert project.run().code == 1
    assert answer(project, "review", "g.dog.yaml", "plain", *PASS)["by"] == "Tester"
    assert [(each["kind"], each["goal"]) for each in lock_entries(project)] == [("person", "plain")]
    result = project.run("--dog-rejudge")
    assert (result.code, result.goals["plain"]["source"]) == (0, "review")
    assert "reviewed by Tester" in result.output
    assert len(judge.requests) == 1
    project.write("a.md", "Another claim.\n")
    assert project.run().code == 1


def test_a_second_review_replaces_the_first(project):
    graph(project, good="Is good.")
    answer(project, "review", "g.dog.yaml", "good", *PASS)
    answer(project, "review", "g.dog.yaml", "good", "--verdict=fail", "--reason=On reflection.")
    assert [each["answer"]["verdict"] for each in lock_entries(project)] == ["fail"]
    assert project.run().goals["good"]["reason"] == "On reflection."


def test_the_walk_offers_what_is_undecided_whether_or_not_it_blocks(project):
    soft = {"instruction": "inconclusive too", "constraint": "soft"}
    graph(project, good="Is good.", hard="inconclusive here", soft=soft, bad="error now")
    project.run()
    assert [each["id"] for each in answer(project, "review")["pending"]] == ["hard", "soft"]
    done = dog(project, "review", stdin="what\np\n \nLooks right.\ns\n")
    assert done.returncode == 0
    for shown in ("inconclusive here", "The judge says inconclusive.", "[2/2]", "advisory"):
        assert shown in done.stdout
    assert "1 goal without any verdict" in done.stdout
    (entry,) = lock_entries(project)
    assert (entry["goal"], entry["answer"]["evidence"]["summary"]) == ("hard", "Looks right.")
    assert [each["id"] for each in answer(project, "review")["pending"]] == ["soft"]


def test_a_fresh_clone_is_offered_what_the_lock_file_leaves_open(project):
    graph(project, hard="inconclusive here")
    project.run("--dog-record")
    done = dog(project, "review", "--dog-store=elsewhere", stdin="f\nIt is not.\n")
    assert "recorded by scripted" in done.stdout
    assert project.run().states["hard"] == "failure"


def test_a_judge_that_failed_a_control_is_put_to_a_person(project):
    project.write("bad.md", "Bad.\n")
    graph(project, good={"instruction": "Is good.", "controls": {"fail": ["bad.md"]}})
    assert project.run().code == 10
    assert "is not believed" in dog(project, "review", stdin="p\nFine.\n").stdout
    assert project.run().code == 0


@pytest.mark.parametrize("what", ["target", "instruction"])
def test_it_refuses_after_a_change_since_the_evidence(project, what):
    graph(project, hard="inconclusive here")
    project.run()
    project.write("a.md", "New.\n") if what == "target" else graph(project, hard="inconclusive now")
    assert what in refusal(project, "review", "g.dog.yaml", "hard", *PASS)
    walked = dog(project, "review", stdin="p\nFine.\n")
    assert walked.returncode == 1
    assert "changed since its last run" in walked.stderr
    assert lock_entries(project) == []


def test_it_refuses_a_change_made_while_the_person_was_reading(project):
    graph(project, hard="inconclusive here")
    project.run()
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-m", "pytest_dog", "review"]
    with subprocess.Popen(command, text=True, **pipes) as process:
        assert "hard" in process.stdout.readline()
        project.write("a.md", "New.\n")
        _, errors = process.communicate("p\nFine.\n")
    assert "changed since the review began" in errors
    assert lock_entries(project) == []


def test_what_is_missing_cannot_be_passed(project):
    graph(project, target="gone.md", read="Is good.", there={"script": "file-non-empty"})
    project.run()
    assert "does not exist" in refusal(project, "review", "g.dog.yaml", "read", *PASS)
    assert "target is missing" in refusal(project, "review", "g.dog.yaml", "there", *PASS)
    assert lock_entries(project) == []


def test_mistakes_are_named(project, monkeypatch):
    graph(project, good="Is good.")
    assert "Did you mean 'good'" in refusal(project, "review", "g.dog.yaml", "god", *PASS)
    assert "goals under it" in refusal(project, "review", "g.dog.yaml", "root", *PASS)
    assert "--reason" in refusal(project, "review", "g.dog.yaml", "good", "--verdict=pass", code=2)
    project.git("config", "user.name", "")
    assert "git config user.name" in refusal(project, "review", "g.dog.yaml", "good", *PASS)


def test_explain_gives_verdict_anchor_evidence_and_transcript(project, judge):
    graph(project, plain="avoid claim")
    anchor = project.run().goals["plain"]["anchor"]
    project.run()
    text = dog(project, "explain", "g.dog.yaml", "plain").stdout
    for shown in ("failure, blocking", "a.md:3: Banned.", anchor["object"], "submit_verdict("):
        assert shown in text
    assert answer(project, "explain", "g.dog.yaml", "root")["reason"] == "plain failed."

    project.write("a.md", "New.\n")
    old = answer(project, "explain", "g.dog.yaml", "plain")
    assert (old["verdict"], old["outdated"], old["anchor"]) == ("fail", ["object"], anchor)
    assert len(judge.requests) == 1


def test_explain_shows_a_review_at_once_and_without_the_judges_transcript(project):
    graph(project, plain="avoid claim")
    project.run()
    answer(project, "review", "g.dog.yaml", "plain", *PASS)
    now = answer(project, "explain", "g.dog.yaml", "plain")
    assert (now["source"], now["by"], now["transcript"]) == ("review", "Tester", [])


def test_a_judges_escapes_stay_text(project, judge):
    from judge_server import verdict

    judge.script(verdict("inconclusive", "Look \x1b]0;title\x07 here."))
    graph(project, hard="Is good.")
    project.run()
    for command in (("explain", "g.dog.yaml", "hard"), ("review",), ("status",)):
        text = dog(project, *command, stdin="q\n").stdout
        assert "\\x1b]0;title" in text
        assert "\x1b" not in text


@pytest.mark.parametrize("name", ["light.png", "misnamed.png"])
def test_a_review_lapses_with_a_picture_of_its_page(project, judge, name):
    project.write("a.md", "The light is green.\n\n![The light](light.png)\n")
    project.write(name, png(GREEN))
    graph(project, plain="fail")
    project.run()
    answer(project, "review", "g.dog.yaml", "plain", *PASS)
    assert project.run().code == 0
    project.write("light.png", png(RED))
    assert project.run().code == 1
    answer(project, "review", "g.dog.yaml", "plain", *PASS)
    assert (project.run().code, len(lock_entries(project))) == (0, 1)


def test_a_goal_can_be_named_as_its_failure_prints_it(project):
    project.graph("all:\n  plain: {each: '*.md', instruction: avoid claim}")
    name = "g.dog.yaml::plain[a.md]"
    assert f"FAILURE {name}" in dog(project, "run").stdout
    assert "a.md:3: Banned." in dog(project, "explain", name).stdout
    assert "It says claim." in dog(project, "history", name).stdout
    assert dog(project, "review", name, *PASS).returncode == 0
    assert project.run().code == 0


def test_with_nothing_undecided_it_says_how_to_overrule_a_finding(project):
    graph(project, plain="avoid claim")
    project.run()
    assert "dog review GRAPH GOAL --waive QUOTE --reason TEXT" in dog(project, "review").stdout
