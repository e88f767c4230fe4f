"""Stopping cleanly, and losing nothing."""

import json
import os
import random
import signal
import sys
import time

import pytest
from gates import eventually
from judge_server import by_instruction

from pytest_dog.store.ledger import Ledger

posix_only = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")

#: `make soak` raises this.
KILLS = int(os.environ.get("SOAK_KILLS", "4"))

SPAWNS = """
import os, subprocess, sys, time
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
with open(os.environ["PIDS"] + ".new", "w") as file:
    file.write(f"{os.getpid()} {child.pid}")
os.replace(file.name, os.environ["PIDS"])
time.sleep(600)
"""


def is_alive(pid):
    return os.popen(f"ps -o stat= -p {int(pid)}").read().strip()[:1] not in ("", "Z")


def latest_run(project):
    if (project.path / ".dog/ledger.sqlite").exists():
        with Ledger(project.path / ".dog") as ledger:
            return next((ledger.run(run.run_id) for run in ledger.runs(limit=1)), None)
    return None


@posix_only
@pytest.mark.parametrize("how", ["ctrl-c", "sigint", "sigterm"])
def test_a_signal_ends_all_work_and_still_reports(either, judge, tmp_path, monkeypatch, how):
    pids = tmp_path / "pids"
    monkeypatch.setenv("PIDS", str(pids))
    either.write("dog_scripts/spawns.py", SPAWNS)
    either.graph("target: a.md\nall: {slow: hang, quick: pass, script: {script: spawns}}")
    gate = either.start("--dog-record", "--junitxml=out.xml", start_new_session=True)
    eventually(lambda: pids.exists() and (run := latest_run(either)) and "quick" in run.goals)
    send = os.killpg if how == "ctrl-c" else os.kill
    send(gate.pid, signal.SIGTERM if how == "sigterm" else signal.SIGINT)
    output = gate.communicate(timeout=30)[0]
    assert gate.returncode == 2, output
    eventually(lambda: judge.in_flight == 0 and not any(map(is_alive, pids.read_text().split())))
    (graph,) = either.last_report()["graphs"]
    states = {id: goal["state"] for id, goal in graph["goals"].items()}
    assert states == {"quick": "success", **dict.fromkeys(["slow", "script", "root"], "cancelled")}
    assert (graph["passed"], graph["complete"], latest_run(either).state) == (
        False,
        False,
        "cancelled",
    )
    assert json.loads((either.path / "g.dog.lock").read_text())["goal"] == "quick"
    assert (either.path / "out.xml").exists()


@posix_only
def test_a_signal_ends_a_job_whose_inner_time_limit_has_just_fired(project):
    """As happens, by chance, to a script between two looks at its output."""
    project.code(
        "conftest.py",
        """
        import asyncio, contextlib, pathlib

        async def slow(brief):
            async with asyncio.timeout(0):
                with contextlib.suppress(asyncio.CancelledError):
                    await asyncio.sleep(600)
                pathlib.Path("fired").touch()
                try:
                    await asyncio.sleep(600)
                except asyncio.CancelledError:
                    pathlib.Path("ended").touch()
                    raise

        def pytest_dog_judges():
            return {"slow": slow}
        """,
    )
    project.graph("{target: a.md, instruction: pass, judge: slow}")
    gate = project.start()
    eventually((project.path / "fired").exists)
    gate.terminate()
    output = gate.communicate(timeout=30)[0]
    assert (gate.returncode, (project.path / "ended").exists()) == (2, True), output


def test_exitfirst_stops_at_the_first_failure_wherever_its_item_is(either, judge):
    either.graph(
        "target: a.md\nall: {slow: hang, bad: fail, later: {instruction: x, dependsOn: bad}}"
    )
    result = either.run("-x")
    assert (result.code, result.outcomes["failed"] >= 1) == (1, True)
    assert [id for id, state in result.states.items() if state != "cancelled"] == ["bad"]
    assert "FAILED g.dog.yaml::bad" in result.output
    assert "x" not in judge.instructions
    assert either.dog("wait").returncode == 1
    again = either.run("--lf", "--collect-only", "-q").output
    assert all(f"g.dog.yaml::{id}" in again for id in result.goals)


def test_exitfirst_spares_a_failure_that_does_not_block(either, judge):
    either.graph("target: a.md\nany: {bad: fail, good: {instruction: pass, dependsOn: bad}}")
    assert either.run("-x").code == 0


def test_an_ordinary_failure_stops_the_gate_too(project, judge):
    project.graph("target: a.md\nall: {slow: hang}")
    project.write("test_a.py", "import time\ndef test_a(): time.sleep(1); assert False")
    result = project.run("-x", "-n", "2", "--dist=loadfile", subprocess=True)
    assert (result.code, result.graph["state"]) == (1, "cancelled")


def test_other_processes_see_a_run_and_can_cancel_it(either, judge):
    either.graph("target: a.md\nall: {slow: hang, quick: pass}")
    gate = either.start()
    run = eventually(lambda: (run := latest_run(either)) and run.goals and run)
    with Ledger(either.path / ".dog") as ledger:
        assert (run.state, list(run.goals)) == ("running", ["quick"])
        steps = [event.kind for event in ledger.events(run.run_id) if event.goal == "slow"]
        assert steps == ["queued", "running"]
        assert [goal.id for goal in ledger.outline(run.run_id)] == ["slow", "quick", "root"]
        assert ledger.revision(run.digest).goals["slow"].verifier.instruction == "hang"
        assert "submit_verdict" in ledger.verdicts.transcript(run.goals["quick"].anchor)[-1].text
        ledger.ask_to_cancel(run.run_id)
        ledger.commit()
    gate.communicate(timeout=30)
    assert (gate.returncode, latest_run(either).state) == (2, "cancelled")


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_kill_at_any_moment_loses_no_settled_verdict(project, judge, seed):
    rng = random.Random(seed)
    project.graph("target: a.md\nall:\n" + "".join(f"  g{n}: pass {n}\n" for n in range(60)))
    judge.respond = lambda request: time.sleep(0.005) or by_instruction(request)
    gate = project.start("--dog-concurrency=4")
    if seed % 4:
        requests = rng.randint(1, 60)
        eventually(lambda: len(judge.requests) >= requests)
    else:
        eventually((project.path / ".dog").exists)
    time.sleep(rng.uniform(0, 0.02 if seed % 4 else 0.3))
    gate.kill()
    gate.communicate()
    eventually(lambda: judge.in_flight == 0)
    killed = latest_run(project)
    settled = {id for id in killed.goals if id != "root"} if killed else set()
    assert killed is None or killed.state in ("cancelled", "success")
    result = project.run()
    assert result.code == 0
    assert {id for id, goal in result.goals.items() if goal["inherited"]} == settled
    with Ledger(project.path / ".dog") as ledger:
        assert ledger.database.read("SELECT id FROM runs WHERE process IS NOT NULL") == []


@posix_only
@pytest.mark.parametrize("room", [0, 150_000])
def test_a_full_disk_is_named_and_stops_the_spending(project, judge, room):
    import resource

    project.graph("target: a.md\ninstruction: pass")
    project.run()
    project.graph("target: a.md\nall:\n" + "".join(f"  g{n}: pass {n}\n" for n in range(300)))
    gate = project.start(
        "-p", "no:cacheprovider", "-s",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )  # fmt: skip
    output = gate.communicate()[0]
    assert (gate.returncode, "Traceback" in output) == (1, False), output
    assert "Check that its disk has room" in output
    assert len(judge.requests) < 300
    assert project.run().code == 0


@posix_only
def test_progress_on_a_terminal(either, judge):
    import pty

    either.graph("target: a.md\nall: {slow: hang, quick: pass}")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "pytest", "--color=yes", *either.options]
    gate = either.pytester.popen(command, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    while b"[1 of 3 settled, 1 running, 1 waiting, 110 tokens]" not in shown:
        shown += os.read(ours, 4096)
    gate.terminate()
    assert gate.wait(30) == 2
    os.close(ours)
    assert b"dog: asking scripted for up to 2 judgments" in shown


@posix_only
def test_slow_lookups_do_not_hold_up_a_signal(project, judge):
    hook = "def pytest_dog_lookup(): open('looking', 'w').close(); time.sleep(0.5)"
    project.write("conftest.py", f"import time\n{hook}")
    project.graph("target: a.md\nall:\n" + "".join(f"  g{n}: pass {n}\n" for n in range(600)))
    gate = project.start()
    eventually((project.path / "looking").exists)
    gate.terminate()
    gate.communicate(timeout=60)
    assert (gate.returncode, judge.requests) == (2, [])


def test_progress_in_a_log_is_whole_lines(project, judge):
    project.graph("target: a.md\nall: {quick: pass, slow: hang}")
    gate = project.start("-n", "2")
    line = next(line for line in gate.stdout if "1 of 3 settled" in line)
    gate.terminate()
    gate.communicate(timeout=30)
    assert line == "dog: 1 of 3 settled, 1 running, 1 waiting, 110 tokens\n"
