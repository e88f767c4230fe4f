import os
import random
import time
from math import inf

from pytest_dog.goal import Goals

WRITER = """
import sys
from pytest_dog.goal import Conflict, Goals

tasks, name = Goals().tasks, sys.argv[1]
for number in range(200):
    task = tasks.get(f"t{number % 4}")
    while True:
        try:
            done = tasks.update(task.id, task.version, summary=str(int(task.summary) + 1))
            break
        except Conflict as conflict:
            task = conflict.current
    print(done.id, done.version)
"""

BUSY = """
from pytest_dog.goal import Goals

goals = Goals()
print("ready", flush=True)
while True:
    task = goals.tasks.get("t")
    task = goals.tasks.update("t", task.version, summary=str(task.version + 1) * 5000)
    print("task", task.version, flush=True)
    print("report", goals.report(len(goals.reports()), "advanced", "More").version, flush=True)
    goals.write_plan("step\\n" * 5000)
    prompt = goals.inbox.take()
    print("reminder", prompt.id.split("/")[1], flush=True)
    goals.inbox.acknowledge(prompt.id)
"""


def test_16_processes_making_200_updates_each_lose_none(goals, spawn):
    for number in range(4):
        goals.tasks.add(f"t{number}", "Count", summary="0")
    writers = [spawn("-c", WRITER, number) for number in range(16)]
    outputs = [writer.communicate() for writer in writers]
    assert [errors for _, errors in outputs] == [""] * 16
    assert len({line for output, _ in outputs for line in output.splitlines()}) == 16 * 200
    assert [(task.summary, task.version) for task in goals.tasks.list().tasks] == [("800", 801)] * 4


def test_a_kill_at_any_moment_leaves_every_file_whole(goals, spawn):
    goals.revise(max_turns=inf)
    goals.tasks.add("t", "Task", summary="1" * 5000)
    goals.report(0, "baseline", "Start")
    goals.write_plan("step\n" * 5000)
    moments, delivered = random.Random(8), set()
    for _ in range(int(os.environ.get("SOAK_KILLS", "20"))):
        process = spawn("-c", BUSY)
        lines = [process.stdout.readline() for _ in range(4)]
        time.sleep(moments.uniform(0, 0.03))
        process.kill()
        lines += process.stdout.readlines()
        assert process.stderr.read() == ""
        told = [line.split() for line in lines[1:] if line.endswith("\n")]
        last = {what: int(number) for what, number in told}
        delivered |= {int(number) for what, number in told if what == "reminder"}

        status, task = Goals().status(), goals.tasks.get("t")
        assert status.damaged == []
        assert task.version - last["task"] in (0, 1)
        assert task.summary == str(task.version) * 5000
        assert status.report_version - last["report"] in (0, 1)
        assert goals.plan() == "step\n" * 5000
        if task.version > last["task"]:
            assert "task" in [signal.kind for signal in status.reminders.pending]
        # Every id was delivered or is still to be: none is skipped, so none was made twice.
        outstanding = {status.reminders.issued} if status.reminders.outstanding else set()
        assert delivered | outstanding == set(range(1, status.reminders.issued + 1))


def test_of_racing_creates_one_wins(repo, spawn):
    racers = [spawn("-m", "pytest_dog", "goal", "create", f"Goal {n}") for n in range(4)]
    assert sorted(racer.wait() for racer in racers) == [0, 1, 1, 1]
    assert len(Goals().history()) == 1
