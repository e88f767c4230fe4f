import json
from pathlib import Path
from sys import executable

import pytest

AGENT = Path(__file__).with_name("scripted_agent.py")
COMPLETE = {"goal": ["complete", "--summary", "Done"]}


@pytest.fixture
def drive(goals, spawn):
    def start(steps, *options):
        agent = [executable, AGENT, json.dumps(steps)]
        return spawn("-m", "pytest_dog", "goal", "drive", *options, "--", *agent)

    return start


def logged(key):
    entries = map(json.loads, Path("agent.log").read_text().splitlines())
    return [entry[key] for entry in entries if key in entry]


def read_until(process, words):
    return next(line for line in process.stdout if words in line)


def test_one_session_lasts_through_a_question_and_a_pause(goals, drive, cli, monkeypatch):
    monkeypatch.setenv("DOG_MODEL", "a-model")
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    driver = drive([{"goal": ["wait", "--question", "Which?"]}, {"goal": ["pause"]}, COMPLETE])
    question = read_until(driver, "dog goal answer").split()[-2]
    assert "Another `dog goal drive`" in cli("drive", "--", "agent", code=1).stderr
    goals.answer(question, "This one")
    read_until(driver, "dog goal resume")
    goals.resume()
    read_until(driver, "is completed")
    assert driver.wait(30) == 0
    first, second, third = logged("prompt")
    assert "Ship the guide" in first
    assert "the user said: This one" in second
    assert "the user resumed" in third
    [[server]] = logged("servers")
    assert {"name": "DOG_MODEL", "value": "a-model"} in server["env"]
    assert "made-up" not in json.dumps(server)


def test_prompting_stops_without_new_reports(goals, drive):
    report = ["report", "--expected-version", "0", "--progress", "baseline", "--summary", "Start"]
    driver = drive([{}, {"goal": report}], "--max-reminders", "2")
    assert "no advance after 2 reminders" in driver.communicate(timeout=60)[1]
    assert (driver.returncode, len(logged("prompt")), goals.current().state) == (1, 4, "active")


def test_a_crashed_agent_is_sent_the_same_reminder_again(drive):
    _, errors = drive([{"exit": 7}]).communicate(timeout=60)
    assert "exited with code 7" in errors
    assert "It last said:\nOut of luck" in errors
    assert "'refusal'" in drive([{"stop": "refusal"}]).communicate(timeout=60)[1]
    first, second = logged("prompt")
    assert first == second


def test_permission_requests_go_to_the_user_and_default_to_no(drive):
    step = {"say": "Hi\x1b[2J\nGoal", "ask": ["read", "edit", "edit", "execute"], **COMPLETE}
    output, _ = drive([step], "--allow", "read").communicate("yes\n1\n2\n", timeout=60)
    assert logged("permission") == ["allow_once", "allow_once", "reject_once", "reject_once"]
    assert (
        '| Hi\\x1b[2J\n| Goal\nThe agent asks permission (edit): Do edit\n  input: {"a"' in output
    )
    assert "`--allow execute`" in output


def test_a_missing_agent_is_named(goals, cli):
    assert "'no-such-agent' is not a program" in cli("drive", "--", "no-such-agent", code=1).stderr


def test_a_spent_budget_ends_the_session_and_says_why(goals, drive):
    goals.revise(max_turns=2)
    driver = drive([])
    assert "2 of 2 turns" in driver.communicate(timeout=60)[0]
    assert (driver.returncode, len(logged("prompt")), goals.current().state) == (1, 2, "paused")


@pytest.mark.parametrize("first", [["status"], ["wait", "--question=Which?"], ["pause"]])
def test_a_turn_that_outlasts_the_minutes_is_ended_whatever_the_agent_did(goals, drive, first):
    goals.revise(max_minutes=0.1)
    driver = drive([{"goal": first, "sleep": 600}])
    said, _ = driver.communicate(timeout=120)
    assert first == ["pause"] or "of 0.1 minutes" in said
    goal = goals.current()
    assert (driver.returncode, goal.state, goal.budget.minutes.spent >= 0.1) == (1, "paused", True)
