"""The session's pace, budget and bill."""

import random
import threading
import time
from collections import Counter
from email.utils import formatdate

import pytest
from judge_server import DROP, by_instruction, failure, reply, verdict
from staging import PASS, error_of, goal, goals, judges, tokens

from pytest_dog.config.settings import Settings
from pytest_dog.engine.throttle import Throttle
from pytest_dog.plugin import progress


def test_with_a_third_throttled_or_dropped_500_goals_settle_once_each(either, judge):
    goals(either, 500)
    either.code(
        "conftest.py",
        """
        def pytest_dog_settled(goal):
            with open("settled.txt", "a") as file:
                print(goal.id, file=file)
        """,
    )
    dice, answered = {}, []
    faults = [DROP, DROP, failure(429), failure(429, headers={"retry-after-ms": 5})]

    def respond(request):
        # Each goal has its own dice, so that the order of requests changes nothing.
        die = dice.setdefault(request.instruction, random.Random(request.instruction))
        if die.random() < 1 / 3:
            return die.choice(faults)
        answered.append(request.instruction)
        return verdict("pass")

    judge.respond = respond
    result = either.run("-q")
    assert (result.code, result.outcomes["passed"]) == (0, 501)
    assert len(answered) == len(set(answered)) == 500
    assert result.graph["usage"]["requests"] == len(judge.requests) > 700
    settled = Counter((either.path / "settled.txt").read_text().split())
    assert (len(settled), set(settled.values())) == (501, {1})


@pytest.mark.parametrize(
    ("status", "headers"),
    [
        (429, lambda: {"Retry-After": "0.6"}),
        (429, lambda: {"retry-after-ms": "600", "Retry-After": "3600"}),
        (429, lambda: {"Retry-After": formatdate(time.time() + 1.7, usegmt=True)}),
        (503, lambda: {"Retry-After": "0.6"}),
        (402, lambda: {"Retry-After": "0.6"}),
    ],
    ids=["seconds", "milliseconds", "a date", "503", "402"],
)
def test_retry_after_is_obeyed(project, judge, status, headers):
    goal(project)
    judge.respond = lambda _: (
        verdict("pass") if judge.requests[1:] else failure(status, headers=headers())
    )
    assert project.run().code == 0
    first, second = judge.requests
    assert second.at - first.at >= 0.6


def test_one_throttled_request_pauses_the_others(project, judge):
    goals(project, 40)
    once = threading.Lock()

    def respond(request):
        if once.acquire(blocking=False):
            return failure(429, headers={"Retry-After": 1.5})
        time.sleep(0.3 if len(judge.requests) <= 4 else 0)
        return verdict("pass")

    judge.respond = respond
    assert project.run("--dog-concurrency=4").code == 0
    assert sum(request.at < judge.requests[0].at + 1.5 for request in judge.requests) <= 8


def test_goals_that_wait_for_their_judge_do_not_hold_up_a_throttled_one(project, judge):
    goals(project, 20)
    judges(project, default={"concurrency": 1})
    judge.script(failure(429), verdict("pass"))
    assert project.run("--dog-timeout=20", "--dog-max-requests=21").code == 0


def test_the_pace_narrows_and_recovers():
    throttle = Throttle(Settings(concurrency=16))
    for second in range(20):
        throttle.throttled(second, 0.5)
    assert not throttle.admits(19.4, in_flight=0)
    assert throttle.admits(20, in_flight=0)
    assert not throttle.admits(20, in_flight=1)
    for _ in range(100):
        throttle.answered()
    assert throttle.admits(20, in_flight=15)
    assert not throttle.admits(20, in_flight=16)


def test_throttling_long_ago_refuses_nothing_now():
    throttle = Throttle(Settings())
    throttle.throttled(0, 1)
    assert throttle.refusal(1000) is None
    throttle.throttled(1000, 1)
    assert throttle.refusal(1001) is None


def test_a_throttled_goal_outlasts_the_bound_on_retries(project, judge):
    goal(project)
    judge.script(*[failure(429, headers={"retry-after-ms": 1})] * 14, verdict("pass"))
    assert project.run().code == 0


def test_a_lasting_429_is_an_error_at_the_deadline_and_is_not_kept(project, judge):
    goals(project, 60)
    judge.script(failure(429, "Slow down."))
    result = project.run("--dog-timeout=1", "--dog-concurrency=2")
    assert all(error_of(result, f"g{number}") for number in range(60))
    for id in ("g0", "g59"):
        assert "scripted is throttling: 429, Slow down." in error_of(result, id)
    judge.respond = by_instruction
    assert "(60 judged)" in project.run().output


@pytest.fixture
def progress_lines(project, monkeypatch):
    monkeypatch.setattr(progress, "_TICK_SECONDS", 0.02)
    monkeypatch.setattr(progress, "_PLAIN_EVERY_SECONDS", 0)
    return lambda: [line for line in project.run().output.splitlines() if " settled, " in line]


@pytest.mark.parametrize(("status", "doing"), [(429, "throttling"), (503, "failing")])
def test_the_progress_line_gives_the_servers_words_while_they_hold(
    project, judge, progress_lines, status, doing
):
    goal(project)
    busy = failure(status, "Busy.\n::error::\x1b[2J ##[group]", {"Retry-After": 0.4})
    judge.script(busy, reply("Hm."), verdict("pass"))
    judge.delay = 0.3
    lines = progress_lines()
    (troubled,) = {line.partition("tokens")[2] for line in lines} - {""}
    assert troubled.startswith(f"; scripted is {doing}: {status}, Busy.")
    assert "\x1b" not in troubled and "##[" not in troubled
    assert lines[-1].endswith("tokens")


def test_goals_that_wait_for_a_slot_are_not_called_running(project, judge, progress_lines):
    goals(project, 4)
    judges(project, default={"concurrency": 1})
    judge.delay = 0.2
    assert any("1 of 5 settled, 1 running, 3 waiting" in line for line in progress_lines())


def test_a_run_stops_at_its_requests_and_the_next_goes_on(either, judge):
    goals(either, 10)
    result = either.run("--dog-max-requests=6")
    assert (result.code, len(judge.requests)) == (1, 6)
    assert "--dog-max-requests" in result.output
    result = either.run("--dog-max-requests=4")
    assert (result.code, len(judge.requests)) == (0, 10)


def test_repairs_and_votes_count_against_the_budget(project, judge):
    goal(project, votes=5)
    judge.script(reply("Hm."), verdict("pass"))
    assert "3 requests" in error_of(project.run("--dog-max-requests=3"))
    assert len(judge.requests) == 3


def test_a_run_stops_at_its_tokens(project, judge):
    goals(project, 10)
    result = project.run("--dog-max-tokens=300", "--dog-concurrency=1")
    assert (result.code, len(judge.requests)) == (1, 3)
    assert list(result.states.values()).count("success") == 3
    assert "--dog-max-tokens" in result.output


def test_a_run_first_says_how_many_judgments_it_may_ask_for(project, judge):
    goals(project, 4, votes=3)
    judges(project, default={"escalate": "big"}, big={"model": "big"})
    line = "dog: asking scripted for up to 12 judgments, big for up to 12 judgments"
    assert line in project.run().output
    assert "asking" not in project.run().output


def test_prices_give_money(project, judge):
    goals(project, 2)
    prices = {"input": 2, "cached": 0.5, "output": 10, "currency": "EUR"}
    judges(project, default={"prices": prices})
    judge.script(reply(PASS, usage=tokens(300_000, 50_000, cached=100_000)))
    result = project.run()
    assert result.goals["g0"]["usage"]["cost"] == pytest.approx(0.4 + 0.05 + 0.5)
    assert "600,000 tokens in (200,000 cached), 100,000 out, 1.90 EUR" in result.output
    assert "1.90 EUR" in project.dog("status").stdout
    assert "0.9500 EUR" in project.dog("explain", "g.dog.yaml", "g0").stdout

    judges(project, default={"prices": prices | {"input": 3}})
    assert project.run().graph["usage"]["requests"] == 0
