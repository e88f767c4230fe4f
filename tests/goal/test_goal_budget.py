import json
import sys
import time

import pytest

from pytest_dog.core.errors import DogError
from pytest_dog.goal import GateRefused, Goals, read_goals


def advance(goals):
    version = len(goals.reports())
    goals.report(version, "advanced" if version else "baseline", "Onwards")


def test_turns_are_limited_by_default_even_if_every_report_claims_an_advance(goals, cli):
    goals.revise(max_minutes=600)
    prompts = 0
    while prompt := goals.inbox.take(turn_ended=True):
        prompts += 1
        goals.inbox.acknowledge(prompt.id)
        advance(goals)
    assert (prompts, goals.current().state) == (50, "paused")
    assert "Reason: Its budget is spent: 50 of 50 turns (--max-turns)." in cli("status").stdout
    assert [need.why for need in read_goals()[0][0].needs] == ["budget"]


def test_a_resume_allows_as_much_again_and_a_revision_sets_the_total(cli):
    def turns():
        return len([*iter(lambda: cli("hook", "--max-reminders=99").stdout, "")])

    cli("create", "Ship", "--max-turns", "2")
    assert turns() == 2
    assert "2 of 2 turns" in cli("hook").stderr
    assert "2 of 2 turns" in cli("complete", "--summary", "Done", code=1).stderr
    cli("resume")
    assert turns() == 2
    cli("revise", "--max-turns", "5")
    cli("resume")
    assert turns() == 1
    assert "Budget: 5 turns" in cli("revise", "--max-turns", "none").stdout


@pytest.mark.parametrize("value", ["0", "-1", "nan", "many"])
def test_a_limit_is_a_number_above_zero(cli, value):
    assert "--max-minutes" in cli("create", "Ship", f"--max-minutes={value}", code=2).stderr


WEEKEND = 3 * 24 * 60


@pytest.fixture
def wait(monkeypatch):
    """Stops the clock, and moves it on by so many minutes."""
    now = [1e9]
    monkeypatch.setattr(time, "time", lambda: now[-1])
    return lambda minutes: now.append(now[-1] + 60 * minutes)


def test_the_clock_runs_only_while_the_work_can_go_on(repo, wait):
    (goals := Goals()).create("Ship", max_minutes=15)
    advance(goals)
    wait(7)
    question = goals.wait_for_user("Which?").wait.id
    wait(WEEKEND)
    goals.answer(question, "This")
    wait(WEEKEND)
    goals.tasks.add("a", "A", assignee="w")
    goals.wait_for_tasks(["a"])
    wait(7)
    assert (goals.inbox.take(), goals.current().state) == (None, "waiting")
    wait(2)
    assert goals.inbox.take() is None
    assert goals.current().pause_reason == "Its budget is spent: 16 of 15 minutes (--max-minutes)."


def test_a_goal_that_nobody_works_on_keeps_its_minutes(cli, wait):
    cli("create", "Ship", "--max-minutes=60")
    for command in ["revise", "--criterion=Clear"], ["pause"], ["resume"]:
        cli(*command)
        wait(WEEKEND)
    assert " 0 of 60 minutes" in cli("status").stdout
    cli("plan", "Start on Friday.")
    wait(WEEKEND)
    assert "Budget: 1 of 50 turns, 10 of 60 minutes" in cli("hook").stdout


@pytest.mark.parametrize(("went_on", "minutes"), [(True, "90 of 60"), (False, "20 of 60")])
def test_a_turn_that_the_hook_began_counts_however_silent_it_is(cli, wait, went_on, minutes):
    cli("create", "Ship", "--max-minutes=60")
    cli("plan", "Start on Friday.")
    wait(WEEKEND)
    cli("hook")
    wait(80)
    stopped = cli("hook", stdin=json.dumps({"stop_hook_active": went_on}))
    assert f"{minutes} minutes" in (stopped.stderr if went_on else stopped.stdout)


@pytest.fixture
def thrifty(project, judge, monkeypatch):
    """A goal that can pay for two of its gate's five judgments."""
    monkeypatch.setenv("DOG_CONCURRENCY", "1")
    project.graph("target: a.md\nall:\n" + "".join(f"  g{n}: Claim {n}.\n" for n in range(5)))
    goals = Goals()
    goals.create("Ship", gate="g.dog.yaml", max_tokens=200)
    return goals


def test_the_gate_stops_at_the_tokens_that_are_left(thrifty, judge):
    with pytest.raises(GateRefused, match="paused: Its budget is spent: 220 of 200 tokens"):
        thrifty.complete("Done")
    with pytest.raises(DogError, match="is paused"):
        thrifty.sync()
    assert len(judge.requests) == 2
    thrifty.revise(max_tokens=1000)
    thrifty.resume()
    assert thrifty.complete("Done").budget.tokens.spent == 550


def test_a_run_in_a_shell_counts_too(thrifty, project):
    project.run("g.dog.yaml")
    assert thrifty.inbox.take(turn_ended=True) is None
    assert "550 of 200 tokens" in thrifty.current().pause_reason


def test_tokens_need_a_gate(cli):
    assert "--gate" in cli("create", "Ship", "--max-tokens=5", code=1).stderr


def test_a_check_that_runs_the_gate_keeps_to_the_tokens(repo, cli, judge, monkeypatch):
    monkeypatch.setenv("DOG_CONCURRENCY", "1")
    (repo / "a.md").write_text("Text.\n")
    claims = "".join(f"  g{n}: Claim {n}.\n" for n in range(5))
    (repo / "g.dog.yaml").write_text(f"target: a.md\nall:\n{claims}")
    check = f'--check="{sys.executable}" -m pytest -q'
    cli("create", "Ship", "--gate=g.dog.yaml", "--max-tokens=200", check)
    assert "(--max-tokens)" in cli("complete", "--summary=Done.", code=1).stderr
    assert len(judge.requests) == 2
