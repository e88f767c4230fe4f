import json
import signal
import subprocess
import sys
from itertools import cycle

import pytest
from click.testing import CliRunner
from gates import eventually
from judge_server import by_instruction, failure, verdict
from staging import goal, judges

from pytest_dog.cli import main


@pytest.fixture(autouse=True)
def _controls(project):
    for number in range(4):
        project.write(f"good/{number}.md", f"Plain words {number}.")
        project.write(f"bad/{number}.md", f"Let us delve {number}.")
    goal(project, "avoid delve", controls={"pass": ["good/*.md"], "fail": ["bad/*.md"]})


def calibrate(*arguments):
    return CliRunner().invoke(main, ["calibrate", *arguments], catch_exceptions=False)


def scores(result):
    return {score["judge"]: score for score in json.loads(result.stdout)["judges"]}


def labels(project, *lines, name="labels.jsonl"):
    project.write(name, "\r\n".join(map(json.dumps, lines)).encode("utf-16"))


def test_judges_are_compared_on_a_graphs_controls(project, judge):
    judges(project, careful={"model": "big", "prices": {"input": 10, "output": 100}})
    unsure = cycle(["fail", "inconclusive"])
    judge.respond = lambda request: {
        "big": lambda: by_instruction(request),
        "lenient": lambda: verdict("pass", "All good."),
        "unsure": lambda: verdict(next(unsure)),
    }[request.body["model"]]()
    arguments = ["g.dog.yaml", "--judge=careful", "--model=lenient", "--model=unsure"]
    result = calibrate(*arguments, "--json", "--dog-concurrency=1")
    assert "big for up to 16 judgments" in result.stderr
    assert (result.exit_code, len(judge.requests)) == (0, 48)
    careful, lenient, doubter = scores(result).values()
    # Wilson's interval for none of four cases, not of eight answers.
    assert careful["falsePasses"] == {"count": 0, "of": 8, "rate": 0, "low": 0, "high": 0.4899}
    assert (careful["selfAgreement"], careful["misses"]) == (1, [])
    assert careful["usage"]["cost"] == pytest.approx(16 * 0.002)
    assert lenient["falsePasses"] == {"count": 8, "of": 8, "rate": 1, "low": 0.5101, "high": 1}
    assert lenient["falseFails"]["count"] == 0
    assert (doubter["abstentions"]["rate"], doubter["abstentions"]["of"]) == (0.5, 16)

    lines = [" ".join(line.split()) for line in calibrate(*arguments[:3]).stdout.splitlines()]
    assert "false passes 0 of 8: 0% (0% to 49%) 8 of 8: 100% (51% to 100%)" in lines
    assert "USD for 1,000 2.00" in lines
    assert "g.dog.yaml::root, bad/0.md: must fail; said pass, pass" in lines


def test_self_agreement_is_over_pairs_of_answers(project, judge):
    labels(project, {"instruction": "Any.", "text": "Hi.", "expected": "pass"})
    judge.script(verdict("fail"), verdict("pass"))
    score = scores(calibrate("labels.jsonl", "--repeats=4", "--json"))["scripted"]
    assert (score["selfAgreement"], score["falsePasses"]["rate"]) == (0.5, None)
    assert "self-agreement" not in calibrate("labels.jsonl", "--repeats=1").stdout


def test_it_neither_inherits_nor_leaves_anything(project, judge, monkeypatch):
    project.run("--dog-record")
    judge.requests.clear()

    def files():
        return {path: path.read_bytes() for path in project.path.rglob("*") if path.is_file()}

    before = files()
    monkeypatch.setenv("DOG_RECORD", "1")
    assert calibrate("g.dog.yaml", "--repeats=1").exit_code == 0
    assert (len(judge.requests), files()) == (8, before)


def test_the_copies_of_a_goal_share_their_cases(project, judge):
    project.graph("{each: good/*.md, instruction: avoid delve, controls: {fail: [bad/0.md]}}")
    assert scores(calibrate("g.dog.yaml", "--json"))["scripted"]["cases"] == 1


def test_a_labelled_file_needs_no_graph_and_hides_its_names(project, judge):
    project.write("cases/broken.dog.yaml", "nonsense: true")
    labels(
        project,
        {"instruction": "avoid delve", "file": "../bad/1.md", "expected": "fail", "why": "Note."},
        {"instruction": "avoid delve", "text": "Fine.", "context": "../a.md", "expected": "fail"},
        name="cases/labels.jsonl",
    )
    score = scores(calibrate("cases/labels.jsonl", "--json"))["scripted"]
    assert [miss["source"] for miss in score["misses"]] == ["labels.jsonl:2"]
    assert not any("1.md" in request.prompt for request in judge.requests)
    assert sum("The first claim" in request.prompt for request in judge.requests) == 2


def test_a_plugins_judge_is_measured_too(project):
    project.code(
        "conftest.py",
        """
        def pytest_dog_judges():
            return {"sour": lambda brief: {"verdict": "fail", "summary": "No."}}
        """,
    )
    result = project.dog("calibrate", "g.dog.yaml", "--judge=sour", "--json")
    assert scores(result)["sour"]["falseFails"]["rate"] == 1


def test_every_wrong_line_is_named_before_anything_is_spent(project, judge):
    good = {"instruction": "Any.", "file": "a.md", "expected": "pass"}
    wrong = [{"expected": "good"}, {"file": "gone.md"}, {"text": "Both."}, {"instruction": " "}]
    labels(project, good, *(good | change for change in wrong))
    result = calibrate("labels.jsonl")
    assert (result.exit_code, judge.requests) == (2, [])
    assert [line.split(":")[1] for line in result.stderr.splitlines()] == ["2", "3", "4", "5"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["g.dog.yaml"], "no judge to measure"),
        (["g.dog.yaml", "--judge=locl"], "Did you mean 'local'?"),
        (["g.dog.yaml", "--model=m", "--repeats=9999"], "the limit is 50,000"),
        (["plain.dog.yaml"], "no case with a known answer"),
        (["a.md"], "neither a graph nor"),
    ],
)
def test_what_cannot_be_measured_is_explained(project, arguments, words):
    goal(project, name="plain.dog.yaml")
    result = calibrate(*arguments, "--dog-max-requests=0")
    assert result.exit_code == 2
    assert words in result.stderr


def test_errors_are_counted_apart_and_fail_the_command(judge):
    judge.script(verdict("pass"), failure(401))
    result = calibrate("g.dog.yaml", "--dog-concurrency=1")
    assert result.exit_code == 1
    assert "15 errors: The judge scripted answered 401" in result.stdout


def test_the_budget_holds(judge):
    result = calibrate("g.dog.yaml", "--dog-max-requests=5", "--json")
    assert (result.exit_code, scores(result)["scripted"]["answers"]) == (1, 5)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_an_interruption_keeps_the_answers_so_far(project, judge):
    judge.script(verdict("pass"), verdict("pass"), None)
    command = [sys.executable, "-m", "pytest_dog", "calibrate", "g.dog.yaml", "--json"]
    with subprocess.Popen([*command, "--dog-concurrency=1"], stdout=subprocess.PIPE) as run:
        eventually(lambda: len(judge.requests) == 3, 90)
        run.send_signal(signal.SIGINT)
        result = json.loads(run.communicate(timeout=60)[0])
    assert (run.returncode, result["complete"]) == (2, False)
    assert result["judges"][0]["answers"] in (1, 2)
