"""Gates under xdist, and beside other plugins."""

import os
import shutil

import pytest
from gates import eventually
from judge_server import by_instruction

GRAPH = """
    target: a.md
    instruction: pass whole
    all:
      there: {script: file-non-empty}
      twin: pass
      same: pass
      group: {dependsOn: there, any: {bad: avoid second, unsure: inconclusive}}
      advice: {instruction: fail, constraint: soft}
"""
ASKED = ["avoid second", "fail", "inconclusive", "pass", "pass whole"]

ORDINARY_TESTS = """
import logging, os, time
import pytest

@pytest.mark.parametrize("n", range(3))
def test_quiet(n, capfd, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("IN_A_TEST", "1")
    time.sleep(0.1)
    assert capfd.readouterr() == ("", "")
    assert caplog.records == []
"""


def essentials(result):
    keys = ("state", "verdict", "blocking", "origin", "trail", "reason", "evidence", "anchor")
    return result.code, [(id, [goal[key] for key in keys]) for id, goal in result.goals.items()]


@pytest.mark.parametrize(
    "mode", ["load", "loadscope", "loadfile", "loadgroup", "worksteal", "each"]
)
def test_every_mode_gives_what_a_plain_run_gives(project, judge, mode):
    project.graph(GRAPH)
    plain = project.run()
    judge.requests.clear()
    spread = project.run("--dog-rejudge", "-n", "2", f"--dist={mode}", subprocess=True)
    assert essentials(spread) == essentials(plain)
    assert (spread.code, judge.instructions) == (10, ASKED)


def test_ordinary_tests_and_verifiers_do_not_disturb_each_other(either, judge):
    either.code(
        "conftest.py",
        """
        import os, time

        def calm(subject):
            time.sleep(0.05)
            return {"verdict": "fail" if "IN_A_TEST" in os.environ else "pass", "evidence": 1}

        def pytest_dog_checks():
            return {"calm": calm}
        """,
    )
    judge.delay = 0.05
    either.graph("target: a.md\ninstruction: pass first", "first.dog.yaml")
    either.write("test_between.py", ORDINARY_TESTS)
    goals = "".join(f"  m{n}: pass {n}\n  c{n}: {{script: calm, args: {n}}}\n" for n in range(6))
    either.graph(f"target: a.md\nall:\n{goals}", "z.dog.yaml")
    result = either.run("--dog-concurrency=2", "first.dog.yaml", "test_between.py", "z.dog.yaml")
    assert (result.code, result.outcomes, len(judge.requests)) == (0, {"passed": 17}, 7)


WHERE = """
import os, pathlib, time

def where(subject):
    meeting = pathlib.Path(subject.args["meeting"])
    (meeting / os.environ["PYTEST_XDIST_WORKER"]).touch()
    while len(list(meeting.iterdir())) < 2:
        time.sleep(0.01)
    return {"verdict": "pass", "evidence": [os.getcwd(), subject.path.read_text()]}

def pytest_dog_checks():
    return {"where": where}
"""


def test_remote_workers_get_bytes_by_digest_and_use_their_own_keys(
    project, judge, socket_worker, tmp_path, monkeypatch
):
    (tmp_path / "meeting").mkdir()
    project.write("conftest.py", WHERE)
    project.write("pytest.ini", "")
    where = f"{{script: where, args: {{meeting: '{tmp_path / 'meeting'}', n: %d}}}}"
    goals = "".join(f"  m{n}: pass {n}\n" for n in range(200))
    project.graph(f"target: a.md\nall:\n  one: {where % 1}\n  two: {where % 2}\n{goals}")
    options = []
    for name in ("east", "west"):
        shutil.copytree(project.path, tmp_path / name, ignore=shutil.ignore_patterns("a.md"))
        options.append(socket_worker(tmp_path / name, {**os.environ, "OPENAI_API_KEY": name}))
    project.write("a.md", text := "Only the controller has this.\n" * 20_000)
    project.write("dog.toml", "[judges.default]\ncontext_window = 1_000_000")
    monkeypatch.setenv("OPENAI_API_KEY", "controller")
    result = project.run("--dist=load", *(f"{each}//chdir=." for each in options), subprocess=True)
    assert result.code == 0, result.output
    seen = sorted(result.goals[id]["evidence"]["data"] for id in ("one", "two"))
    assert seen == [[str(tmp_path / name), text] for name in ("east", "west")]
    keys = {request.headers["authorization"] for request in judge.requests}
    assert (len(judge.requests), keys - {"Bearer east", "Bearer west"}) == (200, set())
    assert not (tmp_path / "east/.dog/ledger.sqlite").exists()


DIES = """
import os, pathlib

def dies(subject):
    with open("deaths", "a") as deaths:
        if deaths.tell() < subject.args:
            deaths.write("x")
            deaths.flush()
            os._exit(1)
    return {"verdict": "pass", "evidence": 1}

def pytest_dog_checks():
    return {"dies": dies}
"""


@pytest.mark.parametrize("mode", ["load", "loadfile", "worksteal"])
def test_a_dead_workers_jobs_go_to_another(project, judge, mode):
    project.write("conftest.py", DIES)
    goals = "".join(f"  m{n}: pass {n}\n" for n in range(6))
    project.graph(f"target: a.md\nall:\n  fatal: {{script: dies, args: 1}}\n{goals}")
    judge.delay = 0.2
    result = project.run("-n", "2", f"--dist={mode}", subprocess=True)
    assert (result.code, result.outcomes) == (0, {"passed": 8})
    assert (project.path / "deaths").read_text() == "x"


def test_a_verifier_that_kills_every_worker_is_an_error(project, judge):
    project.write("conftest.py", DIES)
    project.graph("target: a.md\nall: {fatal: {script: dies, args: 99}, model: pass}")
    result = project.run("-n", "2", subprocess=True)
    assert result.code == 1
    assert "3 workers died" in result.goals["fatal"]["error"]


@pytest.mark.parametrize(
    "option", ["--timeout=1.5", "--randomly-seed=3", "--cov=.", "--reruns=2", "--asyncio-mode=auto"]
)
def test_beside_other_plugins(either, judge, monkeypatch, option):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    monkeypatch.delenv("PYTEST_PLUGINS")
    either.graph(GRAPH)
    judge.delay = 1 if "timeout" in option else 0
    if "asyncio" in option:
        either.write("test_a.py", "async def test_a(dog): assert dog.judge('pass', path='a.md')")
    result = either.run(option, subprocess=True)
    assert (result.code, judge.instructions) == (10, ASKED)
    assert (result.outcomes["failed"], result.outcomes["xfailed"]) == (3, 2)


def test_runs_can_share_a_store(project, judge):
    judge.respond = lambda request: (
        eventually(lambda: len(judge.requests) >= 3) and by_instruction(request)
    )
    for name in "abc":
        goals = "".join(f"  g{n}: pass {name}{n}\n" for n in range(30))
        project.graph(f"target: a.md\nall:\n{goals}", f"{name}.dog.yaml")
    gates = [project.start(f"{name}.dog.yaml", "--dog-concurrency=1") for name in "abc"]
    assert [(gate.communicate(), gate.returncode)[1] for gate in gates] == [0, 0, 0]
    assert (project.run().code, len(judge.requests)) == (0, 90)
