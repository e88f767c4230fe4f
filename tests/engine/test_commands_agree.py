"""`plan`, `explain`, `review`, `status` and `wait` say what the gate does, after random events."""

import json
import random

import pytest
from click.testing import CliRunner
from judge_server import verdict

from pytest_dog.cli import main

GRAPH = """
each: docs/*.md
all:
  plain: first
  advice: {instruction: second, constraint: soft}
  checked: {instruction: third, controls: {fail: [control.md]}}
  either: {any: {one: fourth, short: {script: word-count, args: {max: 2}}}}
"""


def dog(*arguments):
    done = CliRunner().invoke(main, [*arguments, "--json"], catch_exceptions=False)
    return done.exit_code, json.loads(done.stdout)


def verdicts_of(result):
    return {id: goal for id, goal in result.goals.items() if goal["verdict"]}


@pytest.mark.parametrize("seed", range(4))
def test_commands_agree_with_the_gate(project, judge, seed, monkeypatch):
    rng, runs = random.Random(seed), []
    monkeypatch.setenv("GIT_AUTHOR_NAME", "Tester")
    project.graph(GRAPH)
    project.write("control.md", "The control.")

    def respond(request):
        # Requests come in any order, so each has dice of its own.
        dice = random.Random(f"{seed} {len(runs)} {request.prompt}")
        if "The control." in request.material:
            return verdict(dice.choice(["fail", "fail", "pass"]))
        return verdict(dice.choice(["pass"] * 6 + ["fail", "inconclusive"]))

    def run(*options):
        runs.append(options)
        return project.run(*options)

    judge.respond = respond
    for step in range(5):
        project.write(f"docs/{rng.choice('ab')}.md", "word " * rng.randint(1, 4))
        options = rng.choice([[], ["--dog-rejudge"], ["--dog-audit=0.5"], ["--dog-record"], ["-x"]])
        result = run(*options)
        assert dog("wait")[0] == dog("status")[1]["exitCode"] == result.code, (step, options)

        _, plan = dog("plan")
        asked = len(judge.requests)
        result = run()
        assert len(judge.requests) - asked <= plan["judgments"]
        for id, planned in plan["graphs"][0]["goals"].items():
            if not planned["why"].startswith("the same question"):
                assert (planned["action"] == "inherit") == result.goals[id]["inherited"], id

        goals = verdicts_of(result)
        waiting = {id for id, goal in goals.items() if goal["verdict"] == "inconclusive"}
        assert {each["id"] for each in dog("review")[1]["pending"]} == waiting
        for id in {*rng.sample(sorted(goals), 1), *sorted(waiting)[:1], "root"}:
            _, shown = dog("explain", "g.dog.yaml", id)
            for field in ("state", "verdict", "blocking"):
                assert shown[field] == result.goals[id][field], (step, id)
        if waiting and rng.random() < 0.5:
            assert (
                dog("review", "g.dog.yaml", min(waiting), "--verdict=pass", "--reason=So.")[0] == 0
            )


def test_a_control_that_is_failed_later_puts_the_verdict_in_doubt_everywhere(project, judge):
    project.graph("{target: a.md, instruction: first, controls: {fail: [control.md]}}")
    project.write("control.md", "The control.")
    judge.respond = lambda asked: verdict("fail" if "The control." in asked.material else "pass")
    assert project.run().code == 0
    judge.respond = lambda _: verdict("pass")
    assert project.run("--dog-rejudge").code == project.run().code == 10
    assert [each["id"] for each in dog("review")[1]["pending"]] == ["root"]
    assert dog("explain", "g.dog.yaml", "root")[1]["state"] == "needs_human"
    assert dog("plan")[1]["graphs"][0]["goals"]["root"]["why"].startswith("inconclusive")
